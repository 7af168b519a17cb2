#pragma once
#include <archive.h>
#include <sluice/core/attributes.hpp>

#include <memory>
#include <new>

// A reader of libarchive that frees itself.
namespace sluice::inline SLUICE_ABI::detail {

struct free_archive {
  void operator()(::archive* reader) const { archive_read_free(reader); }
};
using archive_handle = std::unique_ptr<::archive, free_archive>;

inline archive_handle new_archive_reader() {
  archive_handle reader(archive_read_new());
  if (!reader) throw std::bad_alloc();
  return reader;
}

inline const char* last_error(const archive_handle& reader) {
  const char* const reason = archive_error_string(reader.get());
  return reason != nullptr ? reason : "no reason given";
}

}  // namespace sluice::inline SLUICE_ABI::detail
