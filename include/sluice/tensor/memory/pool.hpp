#pragma once
#include <sluice/core/integer.hpp>
#include <sluice/core/intrinsics.hpp>
#include <sluice/tensor/memory/reference_cache.hpp>

#include <sys/mman.h>

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <new>

// Buffers for tensors, and the pools that recycle them.
namespace sluice::inline SLUICE_ABI::detail {

class free_lists;

/// A block whose values follow it in the same allocation.
struct alignas(cache_line) buffer : block {
  using block::block;

  [[nodiscard]] void* values() { return this + 1; }

  SLUICE_ON_DEMAND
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

  /// In bytes, if the memory is from a user's resource.
  std::size_t capacity = 0;
  std::size_t count = 0;
  void (*destroy_values)(void*, std::size_t) = nullptr;
  std::shared_ptr<free_lists> home;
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

SLUICE_ON_DEMAND
SLUICE_NOINLINE void free_buffer(buffer* idle);

/// Free buffers by size class. Giving one back takes no lock, so a reader never waits for the threads that allocate.
class free_lists {
public:
  explicit free_lists(std::pmr::memory_resource* from) : source(from) {}

  /// Null for the heap.
  std::pmr::memory_resource* const source;

  SLUICE_ON_DEMAND
  buffer* take(std::size_t size_class) {
    const std::lock_guard lock(mutex_);
    is_used_[size_class] = true;
    buffer*& first = kept_[size_class];
    if (first == nullptr) first = returned_[size_class].exchange(nullptr, std::memory_order_acquire);
    return first != nullptr ? std::exchange(first, first->next) : nullptr;
  }
  /// False once the lists are closed.
  SLUICE_ON_DEMAND
  [[nodiscard]] bool put(buffer* idle) {
    std::atomic<buffer*>& first = returned_[idle->size_class];
    const buffer* const closed = closed_mark();
    idle->next = first.load(std::memory_order_relaxed);
    while (idle->next != closed) {
      if (first.compare_exchange_weak(idle->next, idle, std::memory_order_release, std::memory_order_relaxed))
        return true;
    }
    return false;
  }
  SLUICE_ON_DEMAND
  SLUICE_COLD void close() {
    for (std::size_t size_class = 0; size_class < classes; ++size_class) {
      if (!is_used_[size_class]) continue;
      for (buffer* first : {kept_[size_class], returned_[size_class].exchange(closed_mark())}) {
        while (first != nullptr) free_buffer(std::exchange(first, first->next));
      }
    }
  }

private:
  static constexpr std::size_t classes = std::size_t{4} * 64;

  buffer* closed_mark() { return reinterpret_cast<buffer*>(this); }

  std::mutex mutex_;
  std::array<bool, classes> is_used_{};
  std::array<buffer*, classes> kept_{};
  /// The last one back comes first, being the likeliest to be in cache.
  std::array<std::atomic<buffer*>, classes> returned_{};
};

template <class>
void free_buffer(buffer* idle) {
  std::pmr::memory_resource* const source = idle->home ? idle->home->source : nullptr;
  const std::size_t bytes = sizeof(buffer) + idle->capacity;
  void* const memory = idle;
  idle->~buffer();
  if (source != nullptr) return source->deallocate(memory, bytes, cache_line);
  ::operator delete(memory, std::align_val_t{cache_line});
}

SLUICE_ON_DEMAND
void dispose_buffer(block* last) noexcept {
  auto* idle = static_cast<buffer*>(last);
  if (idle->destroy_values != nullptr) std::exchange(idle->destroy_values, nullptr)(idle->values(), idle->count);
  if (!idle->home || !idle->home->put(idle)) free_buffer(idle);
}

SLUICE_ON_DEMAND
SLUICE_NOINLINE std::shared_ptr<free_lists> open_lists(std::pmr::memory_resource* source) {
  return std::make_shared<free_lists>(source);
}
SLUICE_PRECOMPILE(open_lists);

SLUICE_ON_DEMAND
SLUICE_COLD void close_lists(free_lists& lists) { lists.close(); }
SLUICE_PRECOMPILE(close_lists);

/// Recycles buffers: each comes back when its last handle goes, on any thread. One that outlives the
/// pool is simply freed.
class pool {
public:
  /// Buffers above `largest` bytes are not kept.
  SLUICE_ON_DEMAND
  explicit pool(std::size_t largest = SIZE_MAX, std::pmr::memory_resource* source = nullptr)
      : largest_(largest), lists_(open_lists(source)) {}
  pool(const pool&) = delete;
  pool& operator=(const pool&) = delete;
  ~pool() { close_lists(*lists_); }

  SLUICE_ON_DEMAND
  buffer* take(std::size_t bytes) {
    if (bytes > largest_) return buffer::make(bytes, dispose_buffer<>);
    // Four classes to each doubling waste at most a quarter.
    const std::size_t last = (bytes < cache_line ? cache_line : bytes) - 1;
    const auto shift = static_cast<std::size_t>(std::bit_width(last)) - 3;
    const std::size_t size_class = (4 * shift) + ((last >> shift) & 3U);
    if (buffer* idle = lists_->take(size_class)) {
      idle->references.store(1, std::memory_order_relaxed);
      return idle;
    }
    buffer* made = buffer::make(((last >> shift) + 1) << shift, dispose_buffer<>, lists_->source);
    made->home = lists_;
    made->size_class = size_class;
    return made;
  }

private:
  std::size_t largest_;
  std::shared_ptr<free_lists> lists_;
};

/// For the temporaries of an evaluation. Null once it is destroyed, as it is before a program's statics are.
SLUICE_ON_DEMAND
SLUICE_NOINLINE pool* scratch() {
  thread_local constinit bool is_gone = false;
  struct mortal_pool : pool {
    using pool::pool;
    ~mortal_pool() { is_gone = true; }
  };
  if (is_gone) return nullptr;
  thread_local mortal_pool local(std::size_t{8} << 20U);
  return &local;
}
SLUICE_PRECOMPILE(scratch);

/// From the heap if `from` is null. But what a user's function makes for one row is usually dropped before the next, so
/// there it is scratch memory.
SLUICE_ON_DEMAND
SLUICE_NOINLINE buffer* take_buffer(pool* from, std::size_t bytes) {
  constexpr std::size_t row_bytes = std::size_t{1} << 20U;
  if (from == nullptr && bytes <= row_bytes && reference_cache::is_in_scope()) from = scratch();
  return from != nullptr ? from->take(bytes) : buffer::make(bytes, dispose_buffer<>);
}
SLUICE_PRECOMPILE(take_buffer);

/// Room for `count` values, from the heap if `from` is null. Numbers are left uninitialised.
template <class T>
[[nodiscard]] SLUICE_NOINLINE std::pair<storage, T*> allocate(index_t count, pool* from) {
  static_assert(alignof(T) <= cache_line);
  if (to_size(count) > to_size(max_index) / 2 / sizeof(T)) fail("tensor: ", count, " values cannot be allocated");
  buffer* taken = take_buffer(from, to_size(count) * sizeof(T));
  storage owner(taken);
  T* values = static_cast<T*>(taken->values());
  std::uninitialized_default_construct_n(values, count);
  if constexpr (!std::is_trivially_destructible_v<T>) {
    taken->count = to_size(count);
    taken->destroy_values = [](void* first, std::size_t n) { std::destroy_n(static_cast<T*>(first), n); };
  }
  return {std::move(owner), values};
}

}  // namespace sluice::inline SLUICE_ABI::detail
