#pragma once
#include <sluice/interop/exchange.hpp>

// Describes a tensor in DLPack's structs, whether DLPack's header declares them or nanobind's.
namespace sluice::inline SLUICE_ABI::detail {

template <class Managed>
concept dlpack_versioned = requires(Managed managed) { managed.version.major; };

template <class DataType>
DataType dlpack_type(dtype type) {
  constexpr std::array<std::uint8_t, 5> code_of_kind{6, 0, 1, 2, 4};  // kDLBool, kDLInt, kDLUInt, kDLFloat, kDLBfloat.
  const dtype_facts facts = facts_of(type);
  return {code_of_kind.at(static_cast<std::size_t>(facts.kind)), static_cast<std::uint8_t>(8 * facts.size), 1};
}

template <class Managed>
struct dlpack_export {
  any_tensor values;
  std::array<index_t, any_tensor::max_rank> shape{};
  std::array<index_t, any_tensor::max_rank> strides{};
  Managed managed{};
};

/// Holds the values until its `deleter` is called.
template <class Managed>
Managed* dlpack_of(any_tensor shared_values, decltype(Managed::dl_tensor.device) device) {
  using package = dlpack_export<Managed>;
  auto* made = new package{std::move(shared_values)};
  const any_tensor& values = made->values;
  index_t step = 1;
  for (std::size_t axis = values.rank(); axis-- > 0; step *= values.size() > 0 ? values.shape()[axis] : 1) {
    made->shape[axis] = values.shape()[axis];
    made->strides[axis] = step;
  }
  made->managed.dl_tensor = {any_access::values<void>(values),
                             device,
                             static_cast<int>(values.rank()),
                             dlpack_type<decltype(Managed::dl_tensor.dtype)>(values.dtype()),
                             made->shape.data(),
                             made->strides.data(),
                             0};
  made->managed.manager_ctx = made;
  made->managed.deleter = [](Managed* self) { delete static_cast<package*>(self->manager_ctx); };
  if constexpr (dlpack_versioned<Managed>) made->managed.version = {1, 0};
  return &made->managed;
}

}  // namespace sluice::inline SLUICE_ABI::detail
