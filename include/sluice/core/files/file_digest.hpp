#pragma once
#include <sluice/core/files/file.hpp>
#include <sluice/core/fingerprint.hpp>

// How a checkpoint knows a file again, wherever it has moved. Part of the checkpoint format.
namespace sluice::inline SLUICE_ABI::detail {

/// Of its size and version when it was listed.
template <class Later = void>
[[nodiscard]] std::optional<std::uint64_t> digest_url(const std::string& url) {
  if (const std::optional<std::uint64_t> listed = listed_files<Later>::digest(url)) return listed;
  const std::optional<file_info> found = on_behalf_of("digest", [&] { return file_system_of(url).stat(url); });
  return found ? std::optional(digest_of_version(found->size, found->version)) : std::nullopt;
}

/// Of its size and of 4 kB spread from its start to its end. Nothing if it is no regular file: opening a pipe would
/// disturb it.
SLUICE_ON_DEMAND
[[nodiscard]] SLUICE_COLD std::optional<std::uint64_t> digest_file(const std::string& name) {
  constexpr std::uint64_t samples = 8;
  constexpr std::uint64_t sample_bytes = 512;
  if (is_url(name)) return digest_url(name);
  struct stat status{};
  if (::stat(name.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const file source("digest", name);
  const std::uint64_t size = source.size().value_or(0);
  if (size <= samples * sample_bytes) return fingerprint64(source.read_at(0, size));
  std::uint64_t digest = size;
  for (std::uint64_t i = 0; i < samples; ++i) {
    const std::uint64_t offset = (size - sample_bytes) * i / (samples - 1);
    digest = combine_hashes(digest, fingerprint64(source.read_at(offset, sample_bytes)));
  }
  return digest;
}

}  // namespace sluice::inline SLUICE_ABI::detail
