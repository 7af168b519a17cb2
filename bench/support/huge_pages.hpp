#pragma once
#include <sys/mman.h>

#include <cstddef>
#include <memory>

namespace bench {

/// Gives a baseline the huge pages that sluice's buffers ask for, by the same rule: from 4 MiB up. The memory still
/// comes from `operator new`, so `mallinfo2` counts it.
template <class T>
struct huge_page_allocator {
  using value_type = T;

  huge_page_allocator() = default;
  template <class U>
  huge_page_allocator(const huge_page_allocator<U>&) {}

  [[nodiscard]] T* allocate(std::size_t count) {
    constexpr std::size_t page = 4096;
    T* const values = std::allocator<T>().allocate(count);
    void* start = values;
    std::size_t bytes = count * sizeof(T);
    if (bytes >= (std::size_t{4} << 20U) && std::align(page, page, start, bytes) != nullptr)
      ::madvise(start, bytes, MADV_HUGEPAGE);
    return values;
  }
  void deallocate(T* values, std::size_t count) { std::allocator<T>().deallocate(values, count); }

  bool operator==(const huge_page_allocator&) const = default;
};

}  // namespace bench
