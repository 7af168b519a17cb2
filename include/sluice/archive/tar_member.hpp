#pragma once
#include <sluice/archive/handle.hpp>
#include <sluice/io/text/number.hpp>

#include <archive_entry.h>

#include <algorithm>
#include <string>
#include <string_view>

// The header of one member of a tar file, and what its name means to WebDataset.
namespace sluice::inline SLUICE_ABI::detail {

inline constexpr std::size_t tar_block = 512;

/// Each header gets a reader of its own, so that reading can start at any member, and on any thread.
struct tar_member {
  /// From bytes that start with its header. If they do not hold all of that, or it is damaged, `fault` says why.
  explicit tar_member(std::string_view bytes) {
    const archive_handle reader = new_archive_reader();
    archive_read_support_format_tar(reader.get());
    archive_entry* entry = nullptr;
    int status = archive_read_open_memory(reader.get(), bytes.data(), bytes.size());
    if (status == ARCHIVE_OK) status = archive_read_next_header(reader.get(), &entry);
    // A warning is of a name that the locale cannot spell, which then stays as it is stored.
    if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) || archive_entry_pathname(entry) == nullptr) {
      fault = last_error(reader);
      return;
    }
    name = archive_entry_pathname(entry);
    start = static_cast<std::uint64_t>(archive_filter_bytes(reader.get(), 0));
    size = static_cast<std::uint64_t>(std::max<la_int64_t>(archive_entry_size(entry), 0));
    is_link = archive_entry_hardlink(entry) != nullptr || archive_entry_filetype(entry) == AE_IFLNK;
    if (archive_entry_sparse_count(entry) > 0) fault = name + " is stored as a sparse file";

    const std::size_t base = name.rfind('/') + 1;
    const std::size_t dot = name.find('.', base);
    const std::string_view top = std::string_view(name).substr(0, name.find('/'));
    const bool is_metadata = top.size() >= 4 && top.starts_with("__") && top.ends_with("__");
    if (dot != std::string::npos && dot > base && !is_metadata &&
        (is_link || archive_entry_filetype(entry) == AE_IFREG))
      key_size = dot;
  }

  /// Members of one sample share their name up to the first dot. Folders, hidden files and the like have no key.
  [[nodiscard]] std::string_view key() const { return std::string_view(name).substr(0, key_size); }
  [[nodiscard]] std::string extension() const { return lower_case(std::string_view(name).substr(key_size + 1)); }
  /// From the start of its header to the start of the next.
  [[nodiscard]] std::uint64_t stored_size() const { return start + ((size + tar_block - 1) / tar_block * tar_block); }

  std::string fault;
  std::string name;
  /// Where its data starts.
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  bool is_link = false;
  std::size_t key_size = 0;
};

}  // namespace sluice::inline SLUICE_ABI::detail
