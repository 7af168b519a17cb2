#pragma once
#include <sluice/core/bytes.hpp>
#include <sluice/core/error.hpp>
#include <sluice/core/fingerprint.hpp>
#include <sluice/core/state/state.hpp>

#include <cstdint>
#include <string>
#include <string_view>

// The container: magic, version (4 bytes), payload length (8), payload, Fingerprint64 of all that (8).
namespace sluice::inline SLUICE_ABI::detail {

inline constexpr std::string_view checkpoint_magic = "SLUICE\x1a\n";
inline constexpr std::size_t checkpoint_header_size = checkpoint_magic.size() + 4 + 8;
inline constexpr std::size_t checkpoint_overhead = checkpoint_header_size + 8;

/// `bytes` are the payload, after room for the header.
SLUICE_ON_DEMAND
[[nodiscard]] std::string seal_in_place(std::string bytes) {
  std::string header(checkpoint_magic);
  append_little(header, checkpoint_version);
  append_little(header, std::uint64_t{bytes.size() - checkpoint_header_size});
  header.copy(bytes.data(), header.size());
  append_little(bytes, fingerprint64(bytes));
  return bytes;
}

SLUICE_ON_DEMAND
[[nodiscard]] std::string seal_checkpoint(std::string_view payload) {
  return seal_in_place(std::string(checkpoint_header_size, '\0').append(payload));
}

/// Checks all that the first bytes of a file of `size` bytes can show.
SLUICE_ON_DEMAND
void check_checkpoint_header(std::string_view start, std::uint64_t size) {
  if (!checkpoint_magic.starts_with(start.substr(0, checkpoint_magic.size()))) {
    fail<data_loss>("not a sluice checkpoint: the magic number is wrong");
  }
  if (size < checkpoint_overhead || start.size() < checkpoint_header_size) {
    fail<data_loss>("the file is cut: it has only ", size, " bytes");
  }
  const auto version = load_little<std::uint32_t>(&start[checkpoint_magic.size()]);
  if (version > checkpoint_version) {
    fail<failed_precondition>("format version ", version, " is newer than this library's version ", checkpoint_version);
  }
  const auto length = load_little<std::uint64_t>(&start[checkpoint_magic.size() + 4]);
  const std::uint64_t present = size - checkpoint_overhead;
  if (length != present) {
    fail<data_loss>("the file is ", length > present ? "cut" : "altered", ": expected ", length,
                    " bytes of state, found ", present);
  }
}

struct unsealed_checkpoint {
  std::uint32_t format;
  std::string_view payload;
};

SLUICE_ON_DEMAND
[[nodiscard]] unsealed_checkpoint unseal_checkpoint(std::string_view bytes) {
  check_checkpoint_header(bytes, bytes.size());
  const std::string_view sealed = bytes.substr(0, bytes.size() - 8);
  if (fingerprint64(sealed) != load_little<std::uint64_t>(&bytes[sealed.size()])) {
    fail<data_loss>("the file is altered: its checksum does not match");
  }
  return {load_little<std::uint32_t>(&bytes[checkpoint_magic.size()]), sealed.substr(checkpoint_header_size)};
}

}  // namespace sluice::inline SLUICE_ABI::detail
