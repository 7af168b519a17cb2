#pragma once
#include <sluice/io/byte_reader.hpp>
#include <sluice/tensor/any_tensor.hpp>

namespace sluice {
namespace detail {

/// An IDX file whose header has been read.
class idx_file {
public:
  SLUICE_COLD explicit idx_file(const path& location) : in_("read_idx", location) {
    const std::uint32_t magic = next_word();
    constexpr std::array types{dtype::uint8, dtype::int8,    dtype::string, dtype::int16,
                               dtype::int32, dtype::float32, dtype::float64};
    const std::uint32_t code = (magic >> 8U) - 8;
    if (code >= types.size() || types[code] == dtype::string) {
      const extents<3> found{magic >> 24U, (magic >> 16U) & 0xFFU, (magic >> 8U) & 0xFFU};
      in_.refuse({"not an IDX file: expected two zero bytes and a type code, got the bytes ", found});
    }
    type_ = types[code];
    shape_ = std::span(room_).first(magic & 0xFFU);
    for (index_t& extent : shape_) extent = next_word();
  }

  /// The values, still big-endian, if they have this type and shape; `found` gets the extents.
  /// Memory grows with what has really been read, whatever the header claims.
  SLUICE_COLD std::pair<storage, char*> read(dtype type, std::span<const index_t> wanted, index_t* found) {
    if (type != type_ || !std::equal(shape_.begin(), shape_.end(), wanted.begin(), wanted.end(), may_equal)) {
      throw_message<invalid_argument>({in_.where(), "expected ", name_of(type), shape_text(wanted),
                                       ", but the file holds ", name_of(type_), shape_});
    }
    std::copy(shape_.begin(), shape_.end(), found);
    const std::size_t total = promised_bytes();
    std::pair<storage, char*> values;
    for (std::size_t done = 0, room = std::max<std::size_t>(in_.size().value_or(0), 4096);; room = 2 * done) {
      room = std::min(room, total);
      auto larger = allocate<char>(static_cast<index_t>(room), nullptr);
      std::copy_n(values.second, done, larger.second);
      values.swap(larger);
      done += in_.read(values.second + done, room - done);
      if (done < room)
        in_.refuse(
            {"the file is cut: its header promises ", name_of(type_), shape_, ", but only ", done, " bytes follow"});
      if (done == total) break;
    }
    if (char extra = 0; in_.read(&extra, 1) > 0)
      in_.refuse({"more bytes follow the ", name_of(type_), shape_, " that its header promises"});
    return values;
  }

private:
  SLUICE_COLD std::uint32_t next_word() {
    std::array<char, 4> word{};
    if (in_.read(word.data(), word.size()) < word.size()) in_.refuse({"the file is cut: it ends inside its header"});
    return swap_bytes(load_little<std::uint32_t>(word.data()));
  }
  [[nodiscard]] std::size_t promised_bytes() const {
    auto bytes = static_cast<index_t>(facts_of(type_).size);
    bool empty = false;
    for (const index_t extent : shape_) {
      empty = empty || extent == 0;
      if (extent > 0 && __builtin_mul_overflow(bytes, extent, &bytes))
        in_.refuse({"its header promises ", name_of(type_), shape_, ", which no file can hold"});
    }
    return empty ? 0 : to_size(bytes);
  }

  byte_reader in_;
  dtype type_;
  extents<255> room_;
  std::span<index_t> shape_;
};

}  // namespace detail

/// Reads an IDX file, the format of MNIST, plain or gzip: `read_idx<std::uint8_t, dyn, 28, 28>(path)`.
/// Another type or shape throws `invalid_argument`, and a cut or damaged file `data_loss`.
template <detail::arithmetic T, index_t... Extents>
[[nodiscard]] tensor<T, Extents...> read_idx(const detail::path& path) {
  using wanted = shape<Extents...>;
  detail::extents<wanted::rank> found{};
  auto [owner, bytes] = detail::idx_file(path).read(dtype_of<T>, wanted::static_extents, found.data());
  auto result = detail::tensor_access::wrap(std::move(owner), reinterpret_cast<std::remove_const_t<T>*>(bytes),
                                            wanted(detail::unchecked{}, found));
  if constexpr (sizeof(T) > 1) {
    for (auto& value : result) value = detail::swap_bytes(value);
  }
  return result;
}

}  // namespace sluice
