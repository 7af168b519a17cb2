#pragma once
#include <atomic>
#include <mutex>
#include <sluice/core/attributes.hpp>
#include <utility>

// Tells threads that their work is no longer wanted. It stands for `std::stop_source`, which libc++ 19 lacks.
namespace sluice::inline SLUICE_ABI::detail {

/// Unwinds a worker whose pass was dropped. No reader ever sees it.
struct abandoned {};

/// Ends a reader's wait, as for Ctrl-C. It takes no element's place, so the reader may ask again.
struct interrupted {};

class stop_signal {
public:
  /// While it lives, `call(argument)` is made when a stop is requested, or at once if one has been.
  class listener {
  public:
    listener(stop_signal* signal, void (*call)(void*), void* argument)
        : signal_(signal), call_(call), argument_(argument) {
      if (signal_ == nullptr) return;
      const std::lock_guard lock(signal_->mutex_);
      next_ = std::exchange(signal_->first_, this);
      if (next_ != nullptr) next_->link_ = &next_;
      link_ = &signal_->first_;
      if (signal_->is_requested()) call_(argument_);
    }
    listener(const listener&) = delete;
    listener& operator=(const listener&) = delete;
    ~listener() {
      if (signal_ == nullptr) return;
      const std::lock_guard lock(signal_->mutex_);
      *link_ = next_;
      if (next_ != nullptr) next_->link_ = link_;
    }

  private:
    friend stop_signal;

    stop_signal* signal_;
    void (*call_)(void*);
    void* argument_;
    listener* next_ = nullptr;
    /// The pointer that points here.
    listener** link_ = nullptr;
  };

  /// While one lives, this thread works for that signal's owner. So code that is handed no signal can stop waiting.
  class scope {
  public:
    explicit scope(const stop_signal& signal) : outer_(std::exchange(current, &signal)) {}
    scope(const scope&) = delete;
    scope& operator=(const scope&) = delete;
    ~scope() { current = outer_; }

    [[nodiscard]] static bool is_requested() { return current != nullptr && current->is_requested(); }

  private:
    static inline thread_local constinit const stop_signal* current = nullptr;

    const stop_signal* outer_;
  };

  [[nodiscard]] bool is_requested() const { return requested_.load(std::memory_order_relaxed); }

  void request() {
    const std::lock_guard lock(mutex_);
    if (requested_.exchange(true)) return;
    for (const listener* each = first_; each != nullptr; each = each->next_) each->call_(each->argument_);
  }

private:
  std::atomic<bool> requested_ = false;
  std::mutex mutex_;
  listener* first_ = nullptr;
};

}  // namespace sluice::inline SLUICE_ABI::detail
