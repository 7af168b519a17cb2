#pragma once
#include <sluice/core/state/codec.hpp>

#include <optional>

// Bytes that remember which file they are.
namespace sluice::inline SLUICE_ABI {

/// A string that keeps the name of its file through a pipeline, so that an error in decoding it can say which.
struct file_bytes : std::string {
  std::string path;
  /// For an image that came with boxes: the height and width that those assume, or -1 where that is not said.
  std::optional<std::array<std::int64_t, 2>> labelled_size{};
};

template <>
struct detail::codec<file_bytes> {
  static std::string name() { return "string"; }
  static void write(state_writer& out, const file_bytes& value) {
    out.write(static_cast<const std::string&>(value), value.path);
  }
  static file_bytes read(state_reader& in) { return {in.read<std::string>(), in.read<std::string>()}; }
};

}  // namespace sluice::inline SLUICE_ABI
