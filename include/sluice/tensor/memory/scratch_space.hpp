#pragma once
#include <sluice/tensor/memory/pool.hpp>

// Temporary values for one evaluation.
namespace sluice::inline SLUICE_ABI::detail {

/// Hands out uninitialised arrays that last as long as it does: from the stack, and then from the thread's pool.
class scratch_space {
public:
  // NOLINTNEXTLINE(modernize-use-equals-default): that could zero the bytes
  SLUICE_INLINE scratch_space() {}

  template <class T>
  [[nodiscard]] SLUICE_INLINE T* take(index_t count) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (to_size(count) <= (local_.size() - used_) / sizeof(T)) [[likely]] {
        const std::size_t bytes = ((to_size(count) * sizeof(T)) + cache_line - 1) / cache_line * cache_line;
        T* values = reinterpret_cast<T*>(local_.data() + std::exchange(used_, used_ + bytes));
        asm("" : "+r"(values));  // Or GCC warns of reading unwritten values, on paths that are never taken.
        return values;
      }
    }
    auto [owner, values] = allocate<T>(count, scratch());
    keep(std::move(owner));
    return values;
  }

private:
  SLUICE_ON_DEMAND
  SLUICE_NOINLINE void keep(storage owner) {
    if (pooled_.get() == nullptr) {
      pooled_ = std::move(owner);
      return;
    }
    const auto [both, places] = allocate<storage>(2, scratch());
    places[0] = std::move(owner);
    places[1] = std::exchange(pooled_, both);
  }

  alignas(cache_line) std::array<std::byte, std::size_t{24} << 10U> local_;
  std::size_t used_ = 0;
  storage pooled_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
