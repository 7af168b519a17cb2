#pragma once
#include <sluice/interop/python/waiting.hpp>
// It brings Python's header, which must come before any other.
#include <sluice/data/node/element.hpp>
#include <sluice/interop/dlpack_export.hpp>
#include <sluice/io/text/unicode.hpp>

#include <nanobind/ndarray.h>

// An element as Python objects. Arrays share its memory, and keep it alive.
namespace sluice::inline SLUICE_ABI::detail::python {

/// DLPack's `DLManagedTensor`, which nanobind keeps to itself.
struct managed_tensor {
  nb::dlpack::dltensor dl_tensor;
  void* manager_ctx;
  void (*deleter)(managed_tensor*);
};

/// What NumPy cannot hold: bfloat16, or values on a device. Libraries take it with their `from_dlpack`.
struct dlpack_array {
  static constexpr int cpu = 1;
  static constexpr int cuda = 2;

  /// Its `data` may be on the device, and is never read here.
  any_tensor values;
  std::pair<int, int> device{cpu, 0};
  /// Takes the handle of a CUDA stream.
  std::function<void(std::uintptr_t)> use_on{};

  [[nodiscard]] nb::object export_capsule(const nb::kwargs& given) const {
    const auto argument = [&](const char* name) { return given.get(name, nb::none()); };
    if (argument("copy").is(Py_True) || (!argument("dl_device").is_none() && !argument("dl_device").equal(where())))
      raise(PyExc_BufferError, "__dlpack__: the values can only be shared, on their own device");
    // The protocol's numbers for streams are CUDA's handles. None is the default stream, and -1 asks for no waiting.
    const auto stream = argument("stream").is_none() ? 1 : nb::cast<std::intptr_t>(argument("stream"));
    if (use_on && stream != -1) without_gil([&] { use_on(static_cast<std::uintptr_t>(stream)); });

    auto* const made = dlpack_of<managed_tensor>(values, {device.first, device.second});
    // A consumer renames the capsule when it takes the tensor over.
    return nb::steal(PyCapsule_New(made, "dltensor", [](PyObject* capsule) {
      if (PyCapsule_IsValid(capsule, "dltensor") == 0) return;
      auto* const unused = static_cast<managed_tensor*>(PyCapsule_GetPointer(capsule, "dltensor"));
      unused->deleter(unused);
    }));
  }

  [[nodiscard]] nb::tuple where() const { return nb::make_tuple(device.first, device.second); }
  [[nodiscard]] nb::tuple shape() const {
    nb::list all;
    for (const index_t extent : values.shape()) all.append(extent);
    return nb::tuple(all);
  }
};

inline nb::object text_to_python(std::string_view text) {
  if (!is_utf8(text)) return nb::bytes(text.data(), text.size());
  return nb::str(text.data(), text.size());
}

template <class X>
nb::object to_python(const X& x);

/// Lists within lists, for values that NumPy has no type for.
template <class T>
nb::object nested_lists(const T*& next, std::span<const index_t> shape) {
  if (shape.empty()) return to_python(*next++);
  nb::list rows;
  for (index_t row = 0; row < shape[0]; ++row) rows.append(nested_lists(next, shape.subspan(1)));
  return rows;
}

template <class... Traits>
nb::object numpy_array(const any_tensor& x) {
  std::array<std::size_t, any_tensor::max_rank> shape{};
  std::copy(x.shape().begin(), x.shape().end(), shape.begin());
  storage owner = any_access::owner(x);
  nb::object keeper;
  if (owner.get() != nullptr)
    keeper = nb::capsule(owner.detach(), [](void* held) noexcept { static_cast<block*>(held)->release(); });
  return nb::cast(nb::ndarray<nb::numpy, Traits...>(any_access::values<void>(x), x.rank(), shape.data(), keeper,
                                                    nullptr, dlpack_type<nb::dlpack::dtype>(x.dtype())));
}

inline nb::object tensor_to_python(const any_tensor& x) {
  if (x.dtype() == dtype::string) {
    const auto* next = any_access::values<const std::string>(x);
    return nested_lists(next, x.shape());
  }
  if (x.dtype() == dtype::bfloat16) return nb::cast(dlpack_array{exported("def_dataset", x)});
  return x.read_only() ? numpy_array<nb::ro>(x) : numpy_array<>(x);
}

template <class X>
nb::object members_to_python(const X& x) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) -> nb::object {
    if constexpr (tuple_like<X>) {
      return nb::make_tuple(to_python(member<I>(x))...);
    } else {
      nb::dict fields;
      ((fields[member_name<I, X>.chars] = to_python(member<I>(x))), ...);
      return fields;
    }
  }(members_of<X>{});
}

template <class X>
nb::object to_python(const X& x) {
  if constexpr (structure<X>) {
    return members_to_python(x);
  } else if constexpr (named_tensors<X>) {
    nb::dict fields;
    for (const auto& [name, values] : x) fields[text_to_python(name)] = tensor_to_python(values);
    return fields;
  } else if constexpr (std::same_as<X, file_bytes>) {
    return nb::bytes(x.data(), x.size());
  } else if constexpr (text<X>) {
    return text_to_python(x);
  } else if constexpr (instance_of<X, std::optional>) {
    return x ? to_python(*x) : nb::none();
  } else if constexpr (sparse<X>) {
    using namespace literals;
    return to_python(
        record{"indices"_f = x.indices(), "values"_f = x.values(), "shape"_f = to_tensor(x.dense_shape())});
  } else if constexpr (on_device<X>) {
    const auto use_on = [x](std::uintptr_t stream) { use_once_on(x, std::bit_cast<typename X::stream_type>(stream)); };
    return nb::cast(dlpack_array{device_values(x), {dlpack_array::cuda, x.cuda_device()}, use_on});
  } else if constexpr (std::convertible_to<X, any_tensor>) {
    return tensor_to_python(x);
  } else if constexpr (owning<X>) {
    const value_of<X>* next = x.data();
    return nested_lists(next, x.shape().extents());
  } else if constexpr (number<X>) {
    using plain_number = std::conditional_t<std::integral<X> && !std::same_as<X, bool>, decltype(+x),
                                            std::conditional_t<short_float<X>, float, X>>;
    return nb::cast(static_cast<plain_number>(x));
  } else {
    return nb::cast(x, nb::rv_policy::copy);  // A type of the user's, which they have bound.
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail::python
