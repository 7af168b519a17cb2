#pragma once
#include <sluice/core/integer.hpp>
#include <sluice/core/intrinsics.hpp>
#include <sluice/tensor/memory/shared.hpp>

#include <sys/mman.h>

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <new>

namespace sluice::detail {

class shelves;

/// A block whose values follow it in the same allocation.
struct alignas(cache_line) buffer : block {
  using block::block;

  [[nodiscard]] void* values() { return this + 1; }

  static buffer* make(std::size_t bytes, disposer on_last_reference, std::pmr::memory_resource* source = nullptr) {
    if (source != nullptr) {
      auto* made = new (source->allocate(sizeof(buffer) + bytes, cache_line)) buffer(on_last_reference);
      made->capacity = bytes;
      return made;
    }
    void* memory = ::operator new(sizeof(buffer) + bytes, std::align_val_t{cache_line});
    ask_for_huge_pages(memory, bytes);
    return new (memory) buffer(on_last_reference);
  }
  void free();

  /// In bytes, if the memory is from a user's resource.
  std::size_t capacity = 0;
  std::size_t count = 0;
  void (*destroy_values)(void*, std::size_t) = nullptr;
  shared<shelves> home;
  std::size_t size_class = 0;
  buffer* next = nullptr;

private:
  /// Shuffled reads of a large array otherwise miss the TLB on every row.
  static void ask_for_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t page = 4096;
    if (bytes >= (std::size_t{4} << 20U) && std::align(page, page, memory, bytes) != nullptr) {
      ::madvise(memory, bytes, MADV_HUGEPAGE);
    }
#endif
  }
};

/// Free buffers by size class. The last one back is the first out, being the likeliest to be in cache.
class shelves {
public:
  explicit shelves(std::pmr::memory_resource* from) : source(from) {}

  /// Null for the heap.
  std::pmr::memory_resource* const source;

  buffer* take(std::size_t size_class) {
    const std::lock_guard lock(mutex_);
    buffer* found = free_[size_class];
    if (found != nullptr) free_[size_class] = found->next;
    return found;
  }
  [[nodiscard]] bool put(buffer* idle) {
    const std::lock_guard lock(mutex_);
    if (open_) idle->next = std::exchange(free_[idle->size_class], idle);
    return open_;
  }
  SLUICE_COLD void close() {
    const std::lock_guard lock(mutex_);
    open_ = false;
    for (buffer*& first : free_) {
      while (first != nullptr) std::exchange(first, first->next)->free();
    }
  }

private:
  std::mutex mutex_;
  bool open_ = true;
  std::array<buffer*, std::size_t{4} * 64> free_{};
};

SLUICE_NOINLINE inline void buffer::free() {
  std::pmr::memory_resource* const source = home ? home->source : nullptr;
  const std::size_t bytes = sizeof(buffer) + capacity;
  void* const memory = this;
  this->~buffer();
  if (source != nullptr) return source->deallocate(memory, bytes, cache_line);
  ::operator delete(memory, std::align_val_t{cache_line});
}

inline void dispose_buffer(block* last) noexcept {
  auto* idle = static_cast<buffer*>(last);
  if (idle->destroy_values != nullptr) std::exchange(idle->destroy_values, nullptr)(idle->values(), idle->count);
  if (!idle->home || !idle->home->put(idle)) idle->free();
}

/// Recycles buffers: each comes back when its last handle goes, on any thread. One that outlives the
/// pool is simply freed.
class pool {
public:
  /// Buffers above `largest` bytes are not kept.
  explicit pool(std::size_t largest = SIZE_MAX, std::pmr::memory_resource* source = nullptr)
      : largest_(largest), shelves_(shared<shelves>::make(source)) {}
  pool(const pool&) = delete;
  pool& operator=(const pool&) = delete;
  ~pool() { shelves_->close(); }

  SLUICE_NOINLINE buffer* take(std::size_t bytes) {
    if (bytes > largest_) return buffer::make(bytes, dispose_buffer);
    // Four classes to each doubling waste at most a quarter.
    const std::size_t last = (bytes < cache_line ? cache_line : bytes) - 1;
    const auto shift = static_cast<std::size_t>(std::bit_width(last)) - 3;
    const std::size_t size_class = (4 * shift) + ((last >> shift) & 3U);
    if (buffer* idle = shelves_->take(size_class)) {
      idle->references.store(1, std::memory_order_relaxed);
      return idle;
    }
    buffer* made = buffer::make(((last >> shift) + 1) << shift, dispose_buffer, shelves_->source);
    made->home = shelves_;
    made->size_class = size_class;
    return made;
  }

private:
  std::size_t largest_;
  shared<shelves> shelves_;
};

/// For the temporaries of an evaluation. Null once it is destroyed, as it is before a program's statics are.
SLUICE_NOINLINE inline pool* scratch() {
  thread_local constinit bool is_gone = false;
  struct mortal_pool : pool {
    using pool::pool;
    ~mortal_pool() { is_gone = true; }
  };
  if (is_gone) return nullptr;
  thread_local mortal_pool local(std::size_t{8} << 20U);
  return &local;
}

/// Room for `count` values, from the heap if `from` is null. Numbers are left uninitialised.
template <class T>
[[nodiscard]] SLUICE_NOINLINE std::pair<storage, T*> allocate(index_t count, pool* from) {
  static_assert(alignof(T) <= cache_line);
  if (to_size(count) > to_size(max_index) / 2 / sizeof(T)) fail("tensor: ", count, " values cannot be allocated");
  const std::size_t bytes = to_size(count) * sizeof(T);
  buffer* taken = from != nullptr ? from->take(bytes) : buffer::make(bytes, dispose_buffer);
  storage owner(taken);
  T* values = static_cast<T*>(taken->values());
  std::uninitialized_default_construct_n(values, count);
  if constexpr (!std::is_trivially_destructible_v<T>) {
    taken->count = to_size(count);
    taken->destroy_values = [](void* first, std::size_t n) { std::destroy_n(static_cast<T*>(first), n); };
  }
  return {std::move(owner), values};
}

}  // namespace sluice::detail
