#pragma once
#include <sluice/interop/exchange.hpp>

#include <ATen/core/Tensor.h>
#include <ATen/ops/_sparse_coo_tensor_unsafe.h>
#include <ATen/ops/from_blob.h>

// Tensors to and from libtorch, dense and sparse, without a copy.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// The types that every release of libtorch has.
inline constexpr std::array<std::pair<dtype, at::ScalarType>, 10> torch_types{{{dtype::boolean, at::kBool},
                                                                               {dtype::int8, at::kChar},
                                                                               {dtype::int16, at::kShort},
                                                                               {dtype::int32, at::kInt},
                                                                               {dtype::int64, at::kLong},
                                                                               {dtype::uint8, at::kByte},
                                                                               {dtype::float16, at::kHalf},
                                                                               {dtype::bfloat16, at::kBFloat16},
                                                                               {dtype::float32, at::kFloat},
                                                                               {dtype::float64, at::kDouble}}};

inline at::Tensor share_with_torch(const any_tensor& x, at::Device device = at::kCPU) {
  const auto* found = std::ranges::find(torch_types, x.dtype(), &decltype(torch_types)::value_type::first);
  if (found == torch_types.end()) fail("to_torch: libtorch has no ", name_of(x.dtype()), ": cast the values first");
  return at::from_blob(
      any_access::values<void>(x), {x.shape().data(), x.rank()}, [alive = any_access::owner(x)](void*) {},
      at::TensorOptions(found->second).device(device));
}

struct torch_converter {
  template <class X>
  auto operator()(X&& x) const {
    if constexpr (sparse<X>) {
      const sparse_tensor<value_of<X>, plain<X>::rank> kept = std::forward<X>(x);
      const std::array extents = kept.dense_shape();
      const at::Tensor values = share_with_torch(kept.values());
      // Some of libtorch 2's kernels ignore the strides of indices.
      return at::_sparse_coo_tensor_unsafe(share_with_torch(kept.indices()).t().clone(at::MemoryFormat::Contiguous),
                                           values, extents, values.options().layout(at::kSparse))
          ._coalesced_(true);
    } else if constexpr (on_device<X>) {
      return share_with_torch(device_values(x), {at::kCUDA, static_cast<at::DeviceIndex>(x.cuda_device())});
    } else if constexpr (std::same_as<plain<X>, tensor_map>) {
      std::map<std::string, at::Tensor> named;
      for (const auto& [name, values] : x) named.emplace(name, (*this)(values));
      return named;
    } else {
      static_assert(numeric_input<X>, "to_torch: libtorch holds only numbers");
      return share_with_torch(exported("to_torch", std::forward<X>(x)));
    }
  }
};

inline void expect_torch_layout(const char* operation, const at::Tensor& x, at::Layout wanted, const char* otherwise) {
  if (!x.defined()) fail(operation, ": the tensor is undefined");
  if (!x.is_cpu()) fail(operation, ": expected a tensor on the CPU, got one on ", x.device().str());
  if (x.layout() != wanted) fail(operation, ": ", otherwise);
}

inline any_tensor share_from_torch(const char* operation, const at::Tensor& given) {
  const at::Tensor x =
      given.detach().resolve_neg();  // An alias, so that resizing the caller's handle cannot change this one.
  const auto* found = std::ranges::find(torch_types, x.scalar_type(), &decltype(torch_types)::value_type::second);
  if (found == torch_types.end())
    fail(operation, ": no dtype matches libtorch's ", c10::toString(x.scalar_type()), ": convert the values first");
  const any_tensor values =
      imported(operation, x.data_ptr(), found->first, {x.sizes().data(), x.sizes().size()}, x.strides().data(), false);
  return with_owner(values, make_owner<at::Tensor>(x).first);
}

}  // namespace detail

/// An `at::Tensor` over the same memory, which lives as long as either side holds it. A tuple, record or struct gives
/// one for each field, and a sparse tensor a coalesced COO tensor, with a copy of its indices. A read-only
/// tensor, a view or an expression is copied.
template <class X>
  requires tensor_like<X> || detail::sparse<X> || detail::structure<X> || detail::on_device<X> ||
           std::same_as<detail::plain<X>, tensor_map>
[[nodiscard]] auto to_torch(X&& x) {
  return detail::transform_leaves(detail::torch_converter{}, std::forward<X>(x));
}

/// A tensor over the memory of a contiguous one on the CPU, outside autograd. Do not resize that one while this lives.
[[nodiscard]] inline any_tensor from_torch(const at::Tensor& x) {
  detail::expect_torch_layout("from_torch", x, at::kStrided, "expected a dense tensor: use sparse_from_torch");
  return detail::share_from_torch("from_torch", x);
}

/// The same, checked against a type and shape: `from_torch<float, dyn, 10>(logits)`.
template <detail::number T, index_t... Extents>
[[nodiscard]] tensor<T, Extents...> from_torch(const at::Tensor& x) {
  return detail::any_access::typed<T, shape<Extents...>>("from_torch", from_torch(x));
}

/// From a coalesced COO tensor. The values are shared. The indices, which libtorch lays out axis by axis, are
/// copied.
template <detail::number T, std::size_t Rank>
[[nodiscard]] sparse_tensor<T, Rank> sparse_from_torch(const at::Tensor& x) {
  constexpr const char* operation = "sparse_from_torch";
  detail::expect_torch_layout(operation, x, at::kSparse, "expected a sparse COO tensor");
  const std::span extents(x.sizes().data(), x.sizes().size());
  if (extents.size() != Rank || x.dense_dim() != 0) {
    detail::fail(operation, ": expected ", Rank, " sparse axes, got ", x.sparse_dim(), " in the shape ", extents);
  }
  if (!x.is_coalesced()) detail::fail(operation, ": the entries may repeat or be out of order: call coalesce() first");
  auto indices = detail::any_access::typed<const index_t, detail::index_shape<Rank>>(
      operation, detail::share_from_torch(operation, x._indices().t().contiguous()));
  auto values = detail::any_access::typed<T, shape<dyn>>(operation,
                                                         detail::share_from_torch(operation, x._values().contiguous()));
  return {std::move(indices), std::move(values), extents};
}

}  // namespace sluice::inline SLUICE_ABI
