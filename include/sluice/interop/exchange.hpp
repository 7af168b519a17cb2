#pragma once
#include <sluice/tensor.hpp>

// What sharing memory with any other library takes.
namespace sluice::inline SLUICE_ABI::detail {

template <class X>
concept numeric_input = tensor_like<X> && (!typed_input<X> || number<input_value<X>>);

/// A tensor that another library may keep and write to: the same memory, unless that is read-only or borrowed.
template <numeric_input X>
any_tensor exported(const char* operation, X&& x) {
  const any_tensor kept = to_tensor(std::forward<X>(x));
  if (kept.dtype() == dtype::string) fail(operation, ": expected numbers, got ", describe(kept));
  return kept.read_only() ? kept.clone() : kept;
}

/// Another library's memory, as a tensor with no owner yet. `strides` count values, and may be null for row-major.
inline any_tensor imported(const char* operation, const void* data, dtype type, std::span<const index_t> shape,
                           const index_t* strides, bool read_only) {
  if (shape.size() > any_tensor::max_rank)
    fail(operation, ": expected at most ", any_tensor::max_rank, " axes, got the shape ", shape);
  const index_t size = checked_size(operation, shape);
  index_t step = 1;
  for (std::size_t axis = shape.size(); axis-- > 0 && strides != nullptr && size > 0; step *= shape[axis]) {
    if (shape[axis] > 1 && strides[axis] != step) {
      fail(operation, ": expected contiguous row-major values, got the shape ", shape, " with the strides ",
           std::span(strides, shape.size()), ": make a contiguous copy first");
    }
  }
  if (size > 0 && (data == nullptr || reinterpret_cast<std::uintptr_t>(data) % facts_of(type).size != 0)) {
    fail(operation, ": the address of the values is ",
         data == nullptr ? "null" : join("not aligned for ", name_of(type)));
  }
  return any_access::wrap({}, data, type, shape, read_only);
}

/// A `cuda_tensor`, told without CUDA's headers.
template <class X>
concept on_device = requires(const plain<X>& x) { x.cuda_device(); };

/// Its address, type and shape, and a handle to it. The values must not be read.
template <on_device X>
any_tensor device_values(const X& x) {
  return any_access::wrap(make_owner<X>(x).first, x.data(), dtype_of<typename X::value_type>, x.shape().extents(),
                          false);
}

inline any_tensor with_owner(const any_tensor& x, storage owner) {
  return any_access::wrap(std::move(owner), x.data(), x.dtype(), x.shape(), x.read_only());
}

}  // namespace sluice::inline SLUICE_ABI::detail
