#pragma once
#include <sluice/core/diagnostic.hpp>
#include <sluice/core/error_kinds.hpp>
#include <sluice/core/files/replacement_file.hpp>
#include <sluice/core/state/restoration.hpp>
#include <sluice/core/usage.hpp>

// Saving objects to a file, and restoring them.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// The header is checked first, so that a large file of another kind is not read.
SLUICE_ON_DEMAND
[[nodiscard]] std::string read_checkpoint(const file& source) {
  std::string bytes(checkpoint_header_size, '\0');
  bytes.resize(source.read(bytes.data(), bytes.size()));
  const std::uint64_t size = source.size().value_or(bytes.size());
  check_checkpoint_header(bytes, size);
  bytes.resize(size);
  bytes.resize(checkpoint_header_size + source.read(&bytes[checkpoint_header_size], size - checkpoint_header_size));
  return bytes;
}

template <class... Objects>
using saving_check = check_all<check<save_argument<Objects>, diagnostic::cannot_be_saved<plain<object_t<Objects>>>>...>;

}  // namespace detail

/// Writes iterators, other stateful objects and plain values to one file. If the call fails or the
/// process dies, an earlier file at `path` stays whole. An object may have a name, as in `"cities"_f = table`.
template <detail::save_argument... Objects>
void save(const detail::path& path, const Objects&... objects) {
  const std::string bytes = detail::encode_checkpoint(objects...);
  detail::replacement_file out("save", path);
  out.remove_abandoned();  // First, since they may be what fills the disk.
  out.write(bytes);
  out.commit();
}
template <class... Objects>
  requires(!detail::passes<detail::saving_check<Objects...>>)
auto save(const detail::path&, const Objects&...) -> mistake<detail::saving_check<Objects...>>;

/// Reads what `save` wrote into the same kinds of object, by name or else in the same order: all of them or none.
template <detail::restore_argument... Objects>
void restore(const detail::path& path, Objects&&... objects) {
  const detail::file source("restore", path);
  try {
    detail::decode_checkpoint(detail::read_checkpoint(source), objects...);
  } catch (...) {
    detail::rethrow_with(source.where());
  }
}
template <class... Objects>
  requires(!detail::passes<detail::saving_check<Objects...>>)
auto restore(const detail::path&, Objects&&...) -> mistake<detail::saving_check<Objects...>>;

SLUICE_USAGE(save, "save(path, objects...)");
SLUICE_USAGE(restore, "restore(path, objects...)");

}  // namespace sluice::inline SLUICE_ABI
