#pragma once
#include <sluice/data/runtime/pairing.hpp>

// The count of what a pipeline passed over.
namespace sluice::inline SLUICE_ABI {

/// Given to `ignore_errors`, or to a reader as `.skip_bad`, it counts what they skip. Copies share the count.
class skipped_records {
public:
  [[nodiscard]] index_t count() const {
    const std::lock_guard lock(state_->mutex);
    return state_->count;
  }
  /// What was wrong with the first hundred.
  SLUICE_ON_DEMAND
  [[nodiscard]] std::vector<std::string> messages() const {
    const std::lock_guard lock(state_->mutex);
    return state_->messages;
  }

private:
  /// `key` is the one with which the stage described itself. Throws if a `zip` must hear of the record.
  SLUICE_ON_DEMAND
  friend void skip_record(const skipped_records& self, const detail::context& where, std::uint64_t key,
                          const std::string& fault) {
    const void* const zip = detail::zip_that_drops(where, key, fault);
    const std::lock_guard lock(self.state_->mutex);
    if (self.state_->count++ < 100) self.state_->messages.push_back(fault);
    if (zip != nullptr) throw detail::dropped_place(zip);
  }

  struct state {
    detail::fork_safe_mutex mutex;
    index_t count = 0;
    std::vector<std::string> messages;
  };
  std::shared_ptr<state> state_ = std::make_shared<state>();
};

}  // namespace sluice::inline SLUICE_ABI
