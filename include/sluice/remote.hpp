#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// Teaches every reader s3://, http:// and https://, and every writer s3://. Link with libcurl.
#include <sluice/core/files/mounts.hpp>
#include <sluice/remote/file_system.hpp>

namespace sluice::inline SLUICE_ABI {

/// Replaces the settings. Files that are open keep those that they were opened with.
inline void configure_remote(const remote_options& options) {
  detail::remote::file_system::shared()->configure(options);
}

namespace detail::remote {

inline const bool is_registered = [] {  // NOLINT(cert-err58-cpp): it only allocates
  for (const char* const scheme : {"s3", "http", "https"}) register_file_system(scheme, file_system::shared());
  return true;
}();

}  // namespace detail::remote
}  // namespace sluice::inline SLUICE_ABI
