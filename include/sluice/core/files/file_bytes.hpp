#pragma once
#include <sluice/core/state/codec.hpp>

// Bytes that remember which file they are.
namespace sluice::inline SLUICE_ABI {

/// A string that keeps the name of its file through a pipeline, so that an error in decoding it can say which.
struct file_bytes : std::string {
  std::string path;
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
