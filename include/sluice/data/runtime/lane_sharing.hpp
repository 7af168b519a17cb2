#pragma once
#include <sluice/core/deferred.hpp>
#include <sluice/core/meta.hpp>

#include <map>
#include <memory>
#include <string>

// Lets the lanes of one `distribute` share what each would otherwise find for itself, such as a list of files.
namespace sluice::inline SLUICE_ABI::detail {

/// While one lives, what this thread asks `shared_by_lanes` for is made once.
template <class Later = void>
struct making_lanes {
  making_lanes() : outer(std::exchange(current, this)) {}
  making_lanes(const making_lanes&) = delete;
  making_lanes& operator=(const making_lanes&) = delete;
  ~making_lanes() { current = outer; }

  static inline thread_local constinit making_lanes* current = nullptr;

  making_lanes* outer;
  /// By type and key.
  std::map<std::pair<deferred<const void*, Later>, std::string>, std::shared_ptr<const void>> made;
};

/// What `make()` returns, or returned for an earlier lane with the same key.
template <class T, class Later = deferred<void, T>>
std::shared_ptr<const T> shared_by_lanes(std::string key, const auto& make) {
  making_lanes<Later>* const scope = making_lanes<Later>::current;
  if (scope == nullptr) return make();
  std::shared_ptr<const void>& known = scope->made[{&type<T>, std::move(key)}];
  if (!known) known = make();
  return std::static_pointer_cast<const T>(known);
}

}  // namespace sluice::inline SLUICE_ABI::detail
