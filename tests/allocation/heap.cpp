#include "allocation/heap.hpp"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace {

std::atomic<std::size_t> all_allocations = 0;
std::atomic<std::size_t> live_bytes = 0;
std::atomic<std::size_t> peak_bytes = 0;

void* take(std::size_t size, std::align_val_t alignment = std::align_val_t{alignof(std::max_align_t)}) {
  void* memory = nullptr;
  if (::posix_memalign(&memory, std::max(static_cast<std::size_t>(alignment), sizeof(void*)), size) != 0)
    throw std::bad_alloc();
  ++all_allocations;
  peak_bytes = std::max(peak_bytes.load(), live_bytes += ::malloc_usable_size(memory));
  return memory;
}

void give_back(void* memory) noexcept {
  live_bytes -= ::malloc_usable_size(memory);
  std::free(memory);
}

}  // namespace

void* operator new(std::size_t size) { return take(size); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return take(size); }
void* operator new(std::size_t size, std::align_val_t alignment) { return take(size, alignment); }
void operator delete(void* memory) noexcept { give_back(memory); }
void operator delete(void* memory, std::size_t) noexcept { give_back(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { give_back(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { give_back(memory); }

test::heap_use::heap_use() : allocations_(all_allocations), live_(peak_bytes = live_bytes.load()) {}
std::size_t test::heap_use::allocations() const { return all_allocations - allocations_; }
std::size_t test::heap_use::peak() const { return peak_bytes - live_; }
