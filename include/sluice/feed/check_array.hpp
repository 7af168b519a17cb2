#pragma once
#include <sluice/tensor.hpp>

// Brings a feeder's input to the element type that is asked for.
namespace sluice::inline SLUICE_ABI {

/// A type as an argument.
template <class T>
inline constexpr std::type_identity<T> type_tag{};

namespace detail {

/// Whether converting does no more than round between floats, or cut a float's fraction.
template <number To, number From>
bool can_hold(From x) {
  if constexpr (short_float<From>) {
    return can_hold<To>(static_cast<float>(x));
  } else if constexpr (std::integral<To> && std::integral<From>) {
    return fits<To>(x);
  } else if constexpr (std::same_as<To, bool>) {
    return x == 0 || x == 1;
  } else if constexpr (std::integral<To>) {
    return truncates_into<To>(x);
  } else {
    const auto converted =
        static_cast<long double>(cast_op<std::conditional_t<arithmetic<To>, To, float>>{}(cast_op<To>{}(x)));
    if constexpr (std::integral<From>) return converted == static_cast<long double>(x);
    return std::isfinite(converted) || !std::isfinite(static_cast<long double>(x));
  }
}

template <class To, class From>
void convert_values(const From* in, To* out, std::span<const index_t> shape) {
  if constexpr (number<To> && number<From>) {
    const index_t count = checked_size("check_array", shape);
    for (index_t i = 0; i < count; ++i) {
      if (!can_hold<To>(in[i])) {
        fail("check_array: row ", i / (shape.empty() ? 1 : count / shape[0]), ": ", type_name<To>(), " cannot hold ",
             sluice::to_string(in[i]));
      }
      out[i] = cast_op<To>{}(in[i]);
    }
  } else {
    fail("check_array: ", type_name<From>(), " does not convert to ", type_name<To>());
  }
}

template <class X>
concept array_like = tensor_like<X> && !scalar<X>;

struct array_checker {
  template <class X, has_dtype T>
  [[nodiscard]] auto operator()(X&& x, std::type_identity<T>) const {
    if constexpr (!array_like<X>) {
      return std::forward<X>(x);
    } else if constexpr (!typed_input<X>) {
      return (*this)(std::forward<X>(x), dtype_of<T>);
    } else if constexpr (!std::same_as<input_value<X>, T>) {
      const auto in = readable(x);
      auto out = tensor_access::allocate<T>(in.shape());
      convert_values(in.data(), out.data(), in.shape().extents());
      return out;
    } else if constexpr (in_memory<X>) {
      return std::forward<X>(x);
    } else {
      return to_tensor(std::forward<X>(x));
    }
  }

  template <class X>
  [[nodiscard]] auto operator()(X&& x, dtype to) const {
    if constexpr (array_like<X>) {
      any_tensor in = to_tensor(std::forward<X>(x));
      if (in.dtype() == to) return in;
      any_tensor out = any_access::allocate(to, in.shape());
      const auto from = [&]<class From>(std::type_identity<From>) {
        visit_dtype(to, [&]<class To>(std::type_identity<To>) {
          convert_values(any_access::values<const From>(in), any_access::values<To>(out), in.shape());
        });
      };
      if constexpr (typed_input<X>) {
        from(type<input_value<X>>);
      } else {
        visit_dtype(in.dtype(), from);
      }
      return out;
    } else {
      return std::forward<X>(x);
    }
  }
};

}  // namespace detail

/// An array or list as a tensor of `type_tag<T>`, or as an `any_tensor` of a `dtype`. A tensor or view of that type
/// is not copied, and what is no array comes back untouched. Floats round to other floats and are cut toward zero
/// to make integers; any other value that the type cannot hold throws `invalid_argument`.
inline constexpr detail::array_checker check_array;

}  // namespace sluice::inline SLUICE_ABI
