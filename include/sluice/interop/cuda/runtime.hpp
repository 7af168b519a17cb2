#pragma once
#include <sluice/core/error.hpp>
#include <sluice/core/threads/thread_pool.hpp>

#include <cuda_runtime_api.h>

#include <map>
#include <memory>
#include <memory_resource>
#include <mutex>

// The few parts of CUDA's runtime that copying needs, as objects that clean up after themselves.
namespace sluice::inline SLUICE_ABI::detail {

inline void check_cuda(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  (void)cudaGetLastError();  // Or the user's next check would find this one.
  if (status == cudaErrorMemoryAllocation) throw std::bad_alloc();
  fail<failed_precondition>("to_cuda: cannot ", action, ": ", cudaGetErrorString(status));
}

/// While it lives, this thread's calls go to one device, and do not disturb a graph that another thread is capturing.
class device_scope {
public:
  explicit device_scope(int device) noexcept : device_(device) {
    if (cudaGetDevice(&before_) == cudaSuccess && before_ != device) (void)cudaSetDevice(device);
    (void)cudaThreadExchangeStreamCaptureMode(&mode_);
  }
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;
  /// One of our own threads stays on the device. It was on device 0 only by default, and going back would start a
  /// context there.
  ~device_scope() {
    (void)cudaThreadExchangeStreamCaptureMode(&mode_);
    if (before_ != device_ && !is_pool_thread) (void)cudaSetDevice(before_);
  }

private:
  int device_;
  int before_ = device_;
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

template <auto Destroy>
struct cuda_deleter {
  void operator()(auto* handle) const { (void)Destroy(handle); }
};
using cuda_event = std::unique_ptr<CUevent_st, cuda_deleter<cudaEventDestroy>>;
using cuda_stream = std::unique_ptr<CUstream_st, cuda_deleter<cudaStreamDestroy>>;

inline cuda_event make_event() {
  cudaEvent_t made = nullptr;
  check_cuda(cudaEventCreateWithFlags(&made, cudaEventDisableTiming | cudaEventBlockingSync), "make an event");
  return cuda_event(made);
}

/// One that does not wait for the default stream.
inline cuda_stream make_stream() {
  cudaStream_t made = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking), "make a stream");
  return cuda_stream(made);
}

/// Host memory that a device can copy from while the host goes on.
class pinned_memory final : public std::pmr::memory_resource {
public:
  /// Never destroyed, since a batch may outlive `main`.
  static pinned_memory& of_device(int device) {
    static auto* const all = new std::pair<std::mutex, std::map<int, pinned_memory>>;
    const std::lock_guard lock(all->first);
    return all->second.try_emplace(device, device).first->second;
  }
  explicit pinned_memory(int device) : device_(device) {}

  [[nodiscard]] bool holds(const void* address) const {
    const std::lock_guard lock(mutex_);
    const auto found = starts_.upper_bound(static_cast<const char*>(address));
    return found != starts_.end() && std::less_equal<const void*>()(found->second, address);
  }

private:
  /// CUDA's blocks are aligned to pages.
  void* do_allocate(std::size_t bytes, std::size_t) override {
    const device_scope scope(device_);
    void* made = nullptr;
    check_cuda(cudaHostAlloc(&made, bytes, cudaHostAllocPortable), "pin memory");
    const std::lock_guard lock(mutex_);
    starts_.emplace(static_cast<const char*>(made) + bytes, made);
    return made;
  }
  void do_deallocate(void* memory, std::size_t bytes, std::size_t) override {
    {
      const std::lock_guard lock(mutex_);
      starts_.erase(static_cast<const char*>(memory) + bytes);
    }
    const device_scope scope(device_);
    (void)cudaFreeHost(memory);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  int device_;
  mutable std::mutex mutex_;
  /// Each block's start, by its end.
  std::map<const char*, const void*> starts_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
