#pragma once
#include <sluice/core/storage.hpp>
#include <sluice/interop/cuda/runtime.hpp>

#include <algorithm>
#include <bit>
#include <list>
#include <vector>

// Device memory that is used again only after every stream that read it has finished.
namespace sluice::inline SLUICE_ABI::detail {

class device_buffer {
public:
  explicit device_buffer(std::size_t bytes) : capacity_(bytes) {
    check_cuda(cudaMalloc(&memory_, bytes), "allocate on the device");
  }
  device_buffer(const device_buffer&) = delete;
  device_buffer& operator=(const device_buffer&) = delete;
  ~device_buffer() {
    (void)cudaEventSynchronize(filled_.get());
    for (const reader& each : readers_) (void)cudaEventSynchronize(each.finished.get());
    (void)cudaFree(memory_);
  }

  [[nodiscard]] void* memory() const { return memory_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  /// The host's bytes must stay as they are until `stream` has come this far.
  void fill(const void* pinned, std::size_t bytes, cudaStream_t stream) {
    for (const reader& each : readers_)
      check_cuda(cudaStreamWaitEvent(stream, each.finished.get(), 0), "wait for a stream");
    if (bytes > 0)
      check_cuda(cudaMemcpyAsync(memory_, pinned, bytes, cudaMemcpyHostToDevice, stream), "copy to the device");
    check_cuda(cudaEventRecord(filled_.get(), stream), "record an event");
    readers_.clear();
  }

  /// What `stream` is given from now on comes after the copy.
  void add_reader(cudaStream_t stream, bool outlives_buffer) {
    // That handle names another stream on each thread. The legacy stream is ordered with all of those, so it stands in.
    if (stream == cudaStreamPerThread)
      check_cuda(cudaStreamWaitEvent(std::exchange(stream, cudaStreamLegacy), filled_.get(), 0), "wait for a copy");
    const std::lock_guard lock(mutex_);
    if (std::any_of(readers_.begin(), readers_.end(), [&](const reader& each) { return each.stream == stream; }))
      return;
    check_cuda(cudaStreamWaitEvent(stream, filled_.get(), 0), "wait for a copy");
    if (outlives_buffer || stream == nullptr || stream == cudaStreamLegacy)
      return readers_.push_back({stream, make_event()});
    has_unknown_reader_ = true;
  }

  /// Marks the end of what the readers have been given. If false, the buffer must be freed, which waits for the
  /// whole device.
  [[nodiscard]] bool release() const {
    return !has_unknown_reader_ && std::all_of(readers_.begin(), readers_.end(), [](const reader& each) {
      return cudaEventRecord(each.finished.get(), each.stream) == cudaSuccess;
    });
  }

private:
  struct reader {
    cudaStream_t stream;
    cuda_event finished;
  };

  cuda_event filled_ = make_event();
  std::size_t capacity_;
  void* memory_ = nullptr;
  std::mutex mutex_;
  std::vector<reader> readers_;
  /// One whose stream may be gone by now.
  bool has_unknown_reader_ = false;
};

/// The buffers of one pass that no tensor holds.
struct idle_buffers {
  int device = 0;
  std::mutex mutex;
  /// The oldest comes first, being the likeliest to have no reader left.
  std::list<device_buffer> buffers;
  /// Once the pass has ended, a buffer that comes back is freed.
  bool is_closed = false;
};

/// A buffer while tensors hold it.
class device_loan {
public:
  device_loan(std::shared_ptr<idle_buffers> home, std::size_t bytes) : home_(std::move(home)) {
    // Four sizes to each doubling, so that batches of varying size share a few buffers.
    const std::size_t step = std::max<std::size_t>(std::bit_floor(bytes) / 4, 256);
    const std::size_t capacity = std::max((bytes + step - 1) / step * step, step);
    {
      const std::lock_guard lock(home_->mutex);
      auto& idle = home_->buffers;
      const auto found =
          std::find_if(idle.begin(), idle.end(), [&](const auto& each) { return each.capacity() == capacity; });
      if (found != idle.end()) held_.splice(held_.end(), idle, found);
    }
    if (held_.empty()) held_.emplace_back(capacity);
  }
  device_loan(const device_loan&) = delete;
  device_loan& operator=(const device_loan&) = delete;
  ~device_loan() {
    const device_scope scope(device());
    if (buffer().release()) {
      const std::lock_guard lock(home_->mutex);
      if (!home_->is_closed) home_->buffers.splice(home_->buffers.end(), held_);
    }
    held_.clear();
  }

  [[nodiscard]] int device() const { return home_->device; }
  [[nodiscard]] device_buffer& buffer() { return held_.front(); }

private:
  std::shared_ptr<idle_buffers> home_;
  /// One, in a list so that giving it back allocates nothing.
  std::list<device_buffer> held_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
