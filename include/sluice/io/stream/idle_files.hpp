#pragma once
#include <sluice/core/files/file.hpp>

#include <atomic>

// Keeps a job of many lanes within the usual limit of 1,024 descriptors.
namespace sluice::inline SLUICE_ABI::detail {

/// Counts one reader of a file. Beyond so many in the process, a new one holds its file open only while it reads.
class descriptor_share {
public:
  static constexpr int max_held = 256;

  descriptor_share() = default;
  descriptor_share(const descriptor_share&) = delete;
  descriptor_share& operator=(const descriptor_share&) = delete;
  ~descriptor_share() { --readers; }

  /// Call after using a plain file.
  SLUICE_ON_DEMAND
  void rest(file& source) {
    if (is_held_ || source.descriptor() < 0) return;
    offset_ = static_cast<std::uint64_t>(::lseek(source.descriptor(), 0, SEEK_CUR));
    version_ = version_of(source);
    source.close();
  }
  /// Call before using it again.
  SLUICE_ON_DEMAND
  void wake(file& source) const {
    if (source.descriptor() >= 0 || source.url() != nullptr) return;
    source.reopen();
    if (version_of(source) != version_) fail<data_loss>(source.where(), "it was changed while it was being read");
    source.seek(offset_);
  }

private:
  static inline std::atomic<int> readers = 0;

  bool is_held_ = ++readers <= max_held;
  std::uint64_t offset_ = 0;
  std::string version_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
