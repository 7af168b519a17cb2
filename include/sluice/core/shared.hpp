#pragma once
#include <sluice/core/storage.hpp>

// The library's one kind of shared ownership.
namespace sluice::detail {

/// A `std::shared_ptr` with only the basics. A pipeline has several of different types, and each of the
/// standard's adds measurably to a user's compile time.
template <class T>
class shared {
public:
  shared() = default;
  /// From the `owner()` of a `shared<T>`.
  explicit shared(storage owner) : owner_(std::move(owner)) {}

  template <class... Arguments>
  [[nodiscard]] SLUICE_NOINLINE static shared make(Arguments&&... arguments) {
    return shared(storage(new holder(std::forward<Arguments>(arguments)...)));
  }

  [[nodiscard]] SLUICE_INLINE T* get() const { return owner_.get() != nullptr ? &**this : nullptr; }
  SLUICE_INLINE T& operator*() const { return static_cast<holder*>(owner_.get())->value; }
  SLUICE_INLINE T* operator->() const { return &**this; }
  explicit operator bool() const { return owner_.get() != nullptr; }
  [[nodiscard]] const storage& owner() const { return owner_; }

private:
  struct holder : block {
    template <class... Arguments>
    explicit holder(Arguments&&... arguments) : block(&destroy), value(std::forward<Arguments>(arguments)...) {}
    static void destroy(block* self) noexcept { delete static_cast<holder*>(self); }

    T value;
  };

  storage owner_;
};

}  // namespace sluice::detail
