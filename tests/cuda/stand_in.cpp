// Stands in for CUDA's runtime. Work is done as late as the rules allow: only when the host waits for it, or for
// something that must follow it. So a wait that is missing gives wrong values.
#include "stand_in.hpp"

#include <cuda_runtime_api.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace {

struct work_queue {
  std::deque<std::function<void()>> waiting;
  std::size_t done = 0;

  [[nodiscard]] std::size_t given() const { return done + waiting.size(); }
  void run_to(std::size_t count) {
    for (; done < count; ++done, waiting.pop_front()) waiting.front()();
  }
};

struct runtime {
  std::mutex mutex;
  std::shared_ptr<work_queue> default_queue = std::make_shared<work_queue>();
  /// The size of each block, by its start.
  std::map<const char*, std::size_t> pinned;
};

runtime& state() {
  static auto* const only = new runtime;
  return *only;
}

// As in CUDA, a new thread starts on device 0, in the global capture mode.
thread_local int current_device = 0;
thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;

cudaError_t start_context() {
  ++stand_in::calls_on_device.at(static_cast<std::size_t>(current_device));
  return cudaSuccess;
}
/// For the calls that would end another thread's capture.
cudaError_t synchronising_call() {
  if (stand_in::is_capturing && capture_mode == cudaStreamCaptureModeGlobal) ++stand_in::broken_captures;
  return start_context();
}

cudaError_t locked(const std::function<void()>& work) {
  const std::lock_guard lock(state().mutex);
  work();
  return cudaSuccess;
}

void* allocate(std::size_t bytes) { return std::memset(::operator new(bytes, std::align_val_t{256}), 0xAB, bytes); }
void deallocate(void* memory) { ::operator delete(memory, std::align_val_t{256}); }

bool is_pinned(const void* memory) {
  auto block = state().pinned.upper_bound(static_cast<const char*>(memory));
  return block-- != state().pinned.begin() && memory < block->first + block->second;
}

}  // namespace

struct CUstream_st {
  std::shared_ptr<work_queue> queue = std::make_shared<work_queue>();
};
struct CUevent_st {
  std::shared_ptr<work_queue> queue = std::make_shared<work_queue>();
  std::size_t place = 0;
};

namespace {

const std::shared_ptr<work_queue>& queue_of(cudaStream_t stream) {
  return stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread ? state().default_queue
                                                                                          : stream->queue;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUDA's are abbreviated
extern "C" {

cudaError_t cudaGetDeviceCount(int* count) { return *count = 2, cudaSuccess; }
cudaError_t cudaGetDevice(int* device) { return *device = current_device, cudaSuccess; }
cudaError_t cudaSetDevice(int device) {
  return device == 0 || device == 1 ? (current_device = device, start_context()) : cudaErrorInvalidDevice;
}
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return std::swap(*mode, capture_mode), start_context();
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) { return *memory = allocate(bytes), synchronising_call(); }
cudaError_t cudaFree(void* memory) { return deallocate(memory), synchronising_call(); }
cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned) {
  ++stand_in::pinnings;
  locked([&] { state().pinned[static_cast<const char*>(*memory = allocate(bytes))] = bytes; });
  return synchronising_call();
}
cudaError_t cudaFreeHost(void* memory) {
  locked([&] { state().pinned.erase(static_cast<const char*>(memory)), deallocate(memory); });
  return synchronising_call();
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) { return *stream = new CUstream_st, cudaSuccess; }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return delete stream, cudaSuccess; }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return locked([&] { queue_of(stream)->run_to(queue_of(stream)->given()); });
}
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return locked([&] { queue_of(stream)->waiting.emplace_back([mark = *event] { mark.queue->run_to(mark.place); }); });
}

/// A copy from memory that is not pinned would not overlap other work, so it is refused.
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  const std::lock_guard lock(state().mutex);
  if (kind == cudaMemcpyHostToDevice && !is_pinned(from)) return cudaErrorInvalidValue;
  queue_of(stream)->waiting.emplace_back([=] { std::memcpy(to, from, bytes); });
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return *event = new CUevent_st, cudaSuccess; }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return delete event, cudaSuccess; }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return locked([&] { *event = {queue_of(stream), queue_of(stream)->given()}; });
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  synchronising_call();
  return locked([&] { event->queue->run_to(event->place); });
}
cudaError_t cudaEventQuery(cudaEvent_t event) {
  synchronising_call();
  const std::lock_guard lock(state().mutex);
  return event->queue->done >= event->place ? cudaSuccess : cudaErrorNotReady;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
