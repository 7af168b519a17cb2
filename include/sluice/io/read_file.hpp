#pragma once
#include <sluice/core/files/file.hpp>
#include <sluice/core/files/file_bytes.hpp>
#include <sluice/core/integer.hpp>

// A whole file as a string.
namespace sluice::inline SLUICE_ABI {

struct read_file_options {
  detail::integer max_bytes = index_t{1} << 30U;
};

namespace detail {

SLUICE_ON_DEMAND
file_bytes read_whole(const char* operation, const path& location, index_t max_bytes) {
  const file source(operation, location);
  file_bytes all{{}, source.path()};
  const std::optional<std::uint64_t> size = source.size();
  // One byte more than is expected shows where the file ends. A pipe has no size, so its room doubles.
  for (std::size_t done = 0, room = size.value_or(0) + 1;; room = 2 * done) {
    if (std::cmp_greater(std::max<std::uint64_t>(done, size.value_or(0)), max_bytes))
      fail<data_loss>(source.where(), "it is longer than max_bytes, which is ", max_bytes);
    if (done < all.size()) {
      all.resize(done);
      return all;
    }
    all.resize(std::min(room, to_size(max_bytes) + 1));
    done += source.read(&all[done], all.size() - done);
  }
}
SLUICE_PRECOMPILE(read_whole);

}  // namespace detail

/// The bytes of a file, as they are stored. In a `map`, it reads on the pipeline's threads.
SLUICE_ON_DEMAND
[[nodiscard]] file_bytes read_file(const detail::path& location, const read_file_options& options = {}) {
  return detail::read_whole("read_file", location, detail::positive("read_file", "max_bytes", options.max_bytes));
}

}  // namespace sluice::inline SLUICE_ABI
