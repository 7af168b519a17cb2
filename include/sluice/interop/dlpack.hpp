#pragma once
#include <sluice/interop/dlpack_export.hpp>

#include <dlpack/dlpack.h>

// Tensors to and from any library that speaks DLPack, without a copy.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// `DLManagedTensor`, or from DLPack 1.0 on `DLManagedTensorVersioned`.
template <class Managed>
concept dlpack_tensor = requires(Managed managed) {
  { managed.dl_tensor } -> std::same_as<DLTensor&>;
  managed.deleter(&managed);
};

// Older headers lack this name.
inline constexpr std::uint64_t dlpack_read_only = 1;

inline dtype dtype_from(DLDataType given) {
  for (int number = 0; number < dtype_count; ++number) {
    if (static_cast<dtype>(number) == dtype::string) continue;
    const auto known = dlpack_type<DLDataType>(static_cast<dtype>(number));
    if (known.code == given.code && known.bits == given.bits && given.lanes == 1) return static_cast<dtype>(number);
  }
  fail("from_dlpack: no dtype has the code ", given.code, " with ", given.bits, " bits and ", given.lanes, " lanes");
}

template <class Managed>
struct dlpack_import {
  explicit dlpack_import(Managed* taken) : managed(taken) {}
  dlpack_import(const dlpack_import&) = delete;
  dlpack_import& operator=(const dlpack_import&) = delete;
  ~dlpack_import() {
    if (managed->deleter != nullptr) managed->deleter(managed);
  }

  Managed* managed;
};

template <class Managed>
any_tensor dlpack_values(const Managed* managed) {
  if (managed == nullptr) fail("from_dlpack: expected a tensor, got a null pointer");
  bool read_only = false;
  if constexpr (dlpack_versioned<Managed>) {
    if (managed->version.major != 1) fail("from_dlpack: expected major version 1, got ", managed->version.major);
    read_only = (managed->flags & dlpack_read_only) != 0;
  }
  const DLTensor& given = managed->dl_tensor;
  if (given.device.device_type != kDLCPU && given.device.device_type != kDLCUDAHost &&
      given.device.device_type != kDLROCMHost) {
    fail("from_dlpack: expected host memory, got device type ", static_cast<int>(given.device.device_type));
  }
  if (given.ndim < 0 || (given.ndim > 0 && given.shape == nullptr))
    fail("from_dlpack: there is no shape for ", given.ndim, " axes");
  const char* first = given.data != nullptr ? static_cast<const char*>(given.data) + given.byte_offset : nullptr;
  return imported("from_dlpack", first, dtype_from(given.dtype), {given.shape, to_size(given.ndim)}, given.strides,
                  read_only);
}

}  // namespace detail

/// Shares a tensor's memory, which lives until the receiver has called `deleter` and sluice's handles are gone. A
/// read-only tensor, a view or an expression is copied, since the receiver may write to it and keep it.
template <detail::dlpack_tensor Managed = DLManagedTensor, detail::numeric_input X>
[[nodiscard]] Managed* to_dlpack(X&& x) {
  return detail::dlpack_of<Managed>(detail::exported("to_dlpack", std::forward<X>(x)), {kDLCPU, 0});
}

/// The same for a `cuda_tensor`. A receiver that works on another stream than `to_cuda`'s needs `use_on` first.
template <detail::dlpack_tensor Managed = DLManagedTensor, detail::on_device X>
[[nodiscard]] Managed* to_dlpack(const X& x) {
  return detail::dlpack_of<Managed>(detail::device_values(x), {kDLCUDA, x.cuda_device()});
}

/// Takes over a contiguous tensor in host memory, and calls its `deleter` when the last handle goes. If this throws,
/// the tensor is still the caller's.
template <detail::dlpack_tensor Managed>
[[nodiscard]] any_tensor from_dlpack(Managed* managed) {
  const any_tensor values = detail::dlpack_values(managed);
  return detail::with_owner(values, detail::make_owner<detail::dlpack_import<Managed>>(managed).first);
}

/// The same, checked against a type and shape: `from_dlpack<float, dyn, 3>(managed)`.
template <detail::number T, index_t... Extents, detail::dlpack_tensor Managed>
[[nodiscard]] tensor<T, Extents...> from_dlpack(Managed* managed) {
  (void)detail::any_access::typed<T, shape<Extents...>>("from_dlpack", detail::dlpack_values(managed));
  return as<T, Extents...>(from_dlpack(managed));
}

}  // namespace sluice::inline SLUICE_ABI
