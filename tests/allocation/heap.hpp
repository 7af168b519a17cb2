#pragma once
#include <cstddef>

namespace test {

/// What `operator new` has done, on any thread, since this was made. One at a time.
class heap_use {
public:
  heap_use();
  [[nodiscard]] std::size_t allocations() const;
  /// The most bytes that were live at once.
  [[nodiscard]] std::size_t peak() const;

private:
  std::size_t allocations_;
  std::size_t live_;
};

template <class F>
std::size_t peak_of(const F& f) {
  const heap_use heap;
  f();
  return heap.peak();
}

/// Reads a pass to its end and keeps nothing.
template <class Dataset>
std::size_t peak_of_pass(const Dataset& dataset) {
  return peak_of([&] {
    for (auto pass = dataset.pass(); pass.next();) {
    }
  });
}

/// The allocations while reading `count` elements, after as many to warm up.
template <class Dataset>
std::size_t steady_allocations(const Dataset& dataset, int count = 50) {
  auto it = dataset.begin();
  for (int i = 0; i < count; ++i, ++it) (void)*it;
  const heap_use heap;
  for (int i = 0; i < count; ++i, ++it) (void)*it;
  return heap.allocations();
}

}  // namespace test
