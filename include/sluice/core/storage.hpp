#pragma once
#include <sluice/core/attributes.hpp>

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

// A counted reference to a block of memory.
namespace sluice::inline SLUICE_ABI::detail {

/// The head of whatever keeps a tensor's values alive. Counting here, not in a `shared_ptr`'s control
/// block, lets a pool hand a buffer out again without allocating.
struct block {
  using disposer = void (*)(block*) noexcept;

  explicit block(disposer on_last_reference) : dispose(on_last_reference) {}

  void retain() { references.fetch_add(1, std::memory_order_relaxed); }
  SLUICE_NOINLINE void release(std::size_t count = 1) {
    if (references.load(std::memory_order_acquire) == count ||
        references.fetch_sub(count, std::memory_order_acq_rel) == count) {
      dispose(this);
    }
  }
  [[nodiscard]] bool unique() const { return references.load(std::memory_order_acquire) == 1; }

  std::atomic<std::size_t> references = 1;
  disposer dispose;
};

/// A counted reference to a block, or to nothing. `Counter` says how references are taken and given back.
template <class Counter>
class counted {
public:
  counted() = default;
  /// Takes over one reference.
  explicit counted(block* owned) : block_(owned) {}
  SLUICE_INLINE counted(const counted& other) : counted(share(other.block_)) {}
  SLUICE_INLINE counted(counted&& other) noexcept : block_(other.detach()) {}
  counted& operator=(counted other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  SLUICE_INLINE ~counted() {
    if (block_ != nullptr) Counter::release(block_);
  }

  SLUICE_INLINE static counted share(block* shared) {
    if (shared != nullptr) Counter::retain(shared);
    return counted(shared);
  }
  [[nodiscard]] block* get() const { return block_; }
  [[nodiscard]] block* detach() { return std::exchange(block_, nullptr); }
  [[nodiscard]] bool unique() const { return block_ != nullptr && block_->unique(); }

private:
  block* block_ = nullptr;
};

struct atomic_counter {
  static void retain(block* b) { b->retain(); }
  static void release(block* b) { b->release(); }
};

using storage = counted<atomic_counter>;

/// Makes an object that keeps a tensor's values alive, such as a mapped file, and returns it with its owner.
template <class T, class... Arguments>
[[nodiscard]] std::pair<storage, T*> make_owner(Arguments&&... arguments) {
  struct holder : block {
    explicit holder(Arguments&&... given)
        : block([](block* self) noexcept { delete static_cast<holder*>(self); }),
          value(std::forward<Arguments>(given)...) {}
    T value;
  };
  auto* const made = new holder(std::forward<Arguments>(arguments)...);
  return {storage(made), &made->value};
}

}  // namespace sluice::inline SLUICE_ABI::detail
