#pragma once
#include <sluice/data/node/element.hpp>
#include <sluice/interop/cuda/tensor.hpp>

#include <deque>

// Copies the elements of one pass to a device, on a stream of its own.
namespace sluice::inline SLUICE_ABI::detail {

template <class Leaf>
concept goes_to_device = owning<Leaf> && number<value_of<Leaf>>;

template <class Leaf>
struct device_leaf : std::type_identity<Leaf> {};
template <number T, index_t... Extents>
struct device_leaf<tensor<T, Extents...>> : std::type_identity<cuda_tensor<T, Extents...>> {};
template <class Leaf>
using device_leaf_t = typename device_leaf<Leaf>::type;

class uploader {
public:
  uploader(int device, index_t depth) : depth_(to_size(depth)), memory_(pinned_memory::of_device(device)) {
    const device_scope scope(device);
    idle_->device = device;
    stream_ = make_stream();
  }
  uploader(const uploader&) = delete;
  uploader& operator=(const uploader&) = delete;
  ~uploader() {
    const device_scope scope(idle_->device);
    (void)cudaStreamSynchronize(stream_.get());
    const std::lock_guard lock(idle_->mutex);
    idle_->is_closed = true;
    idle_->buffers.clear();
  }

  /// A batch that is made in one of these needs no copy on the host.
  [[nodiscard]] pool* pinned_buffers() { return &pinned_; }

  /// Starts the copies of an owned element. Whatever is no tensor of numbers stays as it is.
  template <class Element>
  with_leaves<Element, device_leaf_t> upload(Element element) {
    const device_scope scope(idle_->device);
    let_go_of_copied();
    copy_under_way& added = copies_.emplace_back();
    const auto send = [&]<class Leaf>(Leaf& leaf) -> device_leaf_t<Leaf> {
      if constexpr (goes_to_device<Leaf>) {
        if (!memory_.holds(leaf.data())) leaf = materialize(leaf, &pinned_);
        added.sources.push_back(tensor_access::owner(leaf));
        return {start_copy(leaf.data(), bytes_held(leaf), added), leaf.shape()};
      } else {
        return std::move(leaf);
      }
    };
    return transform_leaves(send, element);
  }

private:
  /// Pinned buffers are held until the device has read them.
  struct copy_under_way {
    cuda_event done = make_event();
    std::vector<storage> sources;
  };

  std::shared_ptr<device_loan> start_copy(const void* pinned, std::size_t bytes, const copy_under_way& copy) {
    auto loan = std::make_shared<device_loan>(idle_, bytes);
    loan->buffer().fill(pinned, bytes, stream_.get());
    check_cuda(cudaEventRecord(copy.done.get(), stream_.get()), "record an event");
    return loan;
  }

  /// It waits if too many are under way, which bounds the pinned memory however far behind the device is.
  void let_go_of_copied() {
    for (; !copies_.empty(); copies_.pop_front()) {
      cudaEvent_t oldest = copies_.front().done.get();
      const cudaError_t status = copies_.size() > depth_ ? cudaEventSynchronize(oldest) : cudaEventQuery(oldest);
      if (status == cudaErrorNotReady) return;
      check_cuda(status, "finish a copy");
    }
  }

  std::size_t depth_;
  pinned_memory& memory_;
  std::shared_ptr<idle_buffers> idle_ = std::make_shared<idle_buffers>();
  cuda_stream stream_;
  pool pinned_{SIZE_MAX, &memory_};
  std::deque<copy_under_way> copies_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
