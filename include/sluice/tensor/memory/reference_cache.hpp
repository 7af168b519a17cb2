#pragma once
#include <sluice/core/storage.hpp>

#include <array>

// Spares a hot loop the atomic counting of references that it takes and drops.
namespace sluice::inline SLUICE_ABI::detail {

/// An expression owns its operands, so `row - mean` in a `map` would take and drop a reference to `mean`
/// for every row: two atomic writes, on a line that all threads share. While a `scope` is open, a thread
/// keeps the references that its expressions drop and hands them to the next ones. They are real
/// references throughout, so an expression that escapes the scope is still safe.
class reference_cache {
public:
  SLUICE_INLINE static void retain(block* b) {
    entry* found = find(b);
    if (found != nullptr && found->spare > 0) [[likely]] {
      --found->spare;
    } else {
      b->retain();
    }
  }
  SLUICE_INLINE static void release(block* b) {
    if (entry* found = find(b)) [[likely]] {
      ++found->spare;
    } else {
      admit(b);
    }
  }

  [[nodiscard]] static bool is_in_scope() { return local().depth > 0; }

  class scope {
  public:
    SLUICE_INLINE scope() { ++local().depth; }
    scope(const scope&) = delete;
    scope& operator=(const scope&) = delete;
    ~scope() {
      if (--local().depth == 0 && local().used > 0) flush();
    }
  };

private:
  struct entry {
    block* shared;
    std::size_t spare;
  };
  struct table {
    std::array<entry, 8> entries;
    std::size_t used;
    std::size_t depth;
  };

  // In a shared library each use of a thread-local variable is a call. Behind a function that is declared
  // constant, a loop makes that call once.
#if defined(__PIC__) && !defined(__PIE__)
  [[gnu::const]] SLUICE_NOINLINE
#else
  SLUICE_INLINE
#endif
  static table&
  local() noexcept {
    thread_local constinit table mine{};
    return mine;
  }

  SLUICE_INLINE static entry* find(const block* b) {
    for (std::size_t i = 0; i < local().used; ++i) {
      if (local().entries[i].shared == b) return &local().entries[i];
    }
    return nullptr;
  }
  SLUICE_NOINLINE static void admit(block* b) {
    if (local().depth == 0 || local().used == local().entries.size() || b->unique()) return b->release();
    local().entries[local().used++] = {.shared = b, .spare = 1};
  }
  SLUICE_NOINLINE static void flush() {
    while (local().used > 0) {
      const entry last = local().entries[--local().used];
      if (last.spare > 0) last.shared->release(last.spare);
    }
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
