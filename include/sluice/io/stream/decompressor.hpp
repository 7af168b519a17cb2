#pragma once
#include <sluice/io/stream/signatures.hpp>

#include <functional>
#include <memory>

// The place where the archive component adds its compressions to every reader.
namespace sluice::inline SLUICE_ABI::detail {

class decompressor {
public:
  /// Gives the next of the compressed bytes, which stay valid until the next call, or none at their end.
  using input = std::function<std::string_view()>;

  decompressor() = default;
  decompressor(const decompressor&) = delete;
  decompressor& operator=(const decompressor&) = delete;
  virtual ~decompressor() = default;

  /// Writes some bytes and says how many. 0 is the end of the data, or a fault, which it then describes.
  virtual std::size_t read(char* out, std::size_t count, std::string& fault) = 0;
};

/// Null unless some part of the program includes `archive.hpp`.
inline std::shared_ptr<decompressor> (*make_decompressor)(decompressor::input) = nullptr;

}  // namespace sluice::inline SLUICE_ABI::detail
