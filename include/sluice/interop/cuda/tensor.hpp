#pragma once
#include <sluice/interop/cuda/buffers.hpp>
#include <sluice/tensor/codec.hpp>

// `cuda_tensor`, which `to_cuda` yields.
namespace sluice::inline SLUICE_ABI {

/// Row-major values on a CUDA device, as a shared handle. Work that reads them may still be queued when the last handle
/// goes, as long as it is on the stream that `to_cuda` was given, or on one named to `use_on`.
template <detail::number T, index_t... Extents>
class cuda_tensor {
public:
  using value_type = T;
  using stream_type = cudaStream_t;
  static constexpr std::size_t rank = sizeof...(Extents);

  /// Made by `to_cuda`.
  cuda_tensor(std::shared_ptr<detail::device_loan> loan, const sluice::shape<Extents...>& extents)
      : loan_(std::move(loan)), shape_(extents) {}

  /// An address on the device.
  [[nodiscard]] T* data() const { return static_cast<T*>(loan_->buffer().memory()); }
  [[nodiscard]] const sluice::shape<Extents...>& shape() const { return shape_; }
  [[nodiscard]] index_t size() const { return shape_.size(); }
  [[nodiscard]] index_t extent(detail::integer axis) const { return shape_[axis]; }
  template <index_t Axis>
    requires detail::passes<detail::axis_check<Axis, sluice::shape<Extents...>>>
  [[nodiscard]] index_t extent() const {
    return shape_[detail::axis_in<Axis, sluice::shape<Extents...>>];
  }
  /// The number of its device.
  [[nodiscard]] int cuda_device() const { return loan_->device(); }

  /// Lets another stream use it too, from now until the last handle goes. The stream must live that long.
  void use_on(cudaStream_t stream) const {
    const detail::device_scope scope(cuda_device());
    loan_->buffer().add_reader(stream, true);
  }

private:
  friend std::string shown_type(std::type_identity<cuda_tensor>, bool with_axis_names) {
    using host = tensor<T, Extents...>;
    return "cuda " + (with_axis_names ? detail::type_name<host, true>() : detail::type_name<host>());
  }
  /// As `use_on`, for a stream that may go before the tensor does.
  friend void use_once_on(const cuda_tensor& x, cudaStream_t stream) {
    const detail::device_scope scope(x.cuda_device());
    x.loan_->buffer().add_reader(stream, false);
  }
  friend std::size_t held_bytes(const cuda_tensor& x) { return detail::to_size(x.size()) * sizeof(T); }

  std::shared_ptr<detail::device_loan> loan_;
  sluice::shape<Extents...> shape_;
};

}  // namespace sluice::inline SLUICE_ABI
