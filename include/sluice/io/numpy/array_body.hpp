#pragma once
#include <sluice/io/stream/byte_reader.hpp>
#include <sluice/tensor/any_tensor.hpp>

// The values that follow an array file's header.
namespace sluice::inline SLUICE_ABI {

struct array_options {
  /// The most that one compressed array may inflate to. Strings also count their `std::string`s, in any file.
  detail::integer max_inflated_bytes = index_t{16} << 30U;
};

namespace detail {

/// What a header promises.
struct array_header {
  dtype type;
  std::span<const index_t> shape;
  /// The bytes that each value takes in the file.
  index_t width;

  SLUICE_ON_DEMAND
  SLUICE_COLD void expect(const byte_reader& in, dtype wanted, std::span<const index_t> extents) const {
    if (type == wanted && std::equal(shape.begin(), shape.end(), extents.begin(), extents.end(), may_equal)) return;
    throw_message<invalid_argument>(
        {in.where(), "expected ", name_of(wanted), shape_text(extents), ", but the file holds ", name_of(type), shape});
  }

  [[nodiscard]] SLUICE_COLD std::size_t bytes(const byte_reader& in) const {
    index_t total = std::max<index_t>(width, 1);
    bool empty = width == 0;
    for (const index_t extent : shape) {
      empty = empty || extent == 0;
      if (extent > 0 && __builtin_mul_overflow(total, extent, &total)) {
        in.refuse({"its header promises ", name_of(type), shape, ", which no file can hold"});
      }
    }
    return empty ? 0 : to_size(total);
  }

  SLUICE_COLD void check_length(const byte_reader& in, std::size_t found) const {
    if (found > bytes(in)) in.refuse({"more bytes follow the ", name_of(type), shape, " that its header promises"});
    if (found < bytes(in)) {
      in.refuse({"the file is cut: its header promises ", name_of(type), shape, ", but only ", found, " bytes follow"});
    }
  }

  SLUICE_ON_DEMAND
  SLUICE_COLD void check_limit(const byte_reader& in, const array_options& options) const {
    if (in.compressed() && std::cmp_greater(bytes(in), options.max_inflated_bytes.value))
      in.refuse(
          {"its header promises ", bytes(in), " bytes, but max_inflated_bytes is ", options.max_inflated_bytes.value});
  }

  /// Memory grows with what has really been read, whatever the header claims.
  SLUICE_ON_DEMAND
  SLUICE_COLD std::pair<storage, char*> read_values(byte_reader& in, const array_options& options) const {
    const std::size_t total = bytes(in);
    check_limit(in, options);
    std::pair<storage, char*> values;
    std::size_t done = 0;
    for (std::size_t room = std::max<std::size_t>(in.size().value_or(0), 4096);; room = 4 * done) {
      room = std::min(room, total);
      auto larger = allocate<char>(static_cast<index_t>(room), nullptr);
      std::copy_n(values.second, done, larger.second);
      values.swap(larger);
      done += in.read(values.second + done, room - done);
      if (done < room || done == total) break;
    }
    char extra = 0;
    check_length(in, done + in.read(&extra, 1));
    return values;
  }
};

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
