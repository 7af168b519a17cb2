#pragma once
#include <sluice/core/threads/thread_pool.hpp>

#include <exception>
#include <functional>

// One call at a time on one of the pool's threads.
namespace sluice::inline SLUICE_ABI::detail {

SLUICE_ON_DEMAND
class background_task {
public:
  background_task() = default;
  background_task(const background_task&) = delete;
  background_task& operator=(const background_task&) = delete;
  ~background_task() {
    if (is_started()) thread_pool<>::of_this_process().finish(request_);
  }

  [[nodiscard]] bool is_started() const { return is_started_; }

  void start(std::function<void()> call) {
    call_ = std::move(call);
    thread_pool<>::of_this_process().start(request_);
    is_started_ = true;
  }
  /// Returns once the call has been made, here if no thread has begun it, and throws what it threw.
  void wait() {
    if (!std::exchange(is_started_, false)) return;
    if (thread_pool<>::of_this_process().finish(request_) > 0) run(this);
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

private:
  static void run(void* erased) noexcept {
    auto& self = *static_cast<background_task*>(erased);
    try {
      self.call_();
    } catch (...) {
      self.error_ = std::current_exception();
    }
  }

  std::function<void()> call_;
  std::exception_ptr error_;
  bool is_started_ = false;
  thread_request request_{&run, this};
};

}  // namespace sluice::inline SLUICE_ABI::detail
