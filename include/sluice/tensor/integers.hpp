#pragma once
#include <sluice/tensor/expr/elementwise.hpp>

// Reading a tensor of any integer type, or a tensor of one integer.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// Passes if `X` is, or may turn out to be, a tensor of any integer type in `Shape`.
template <class X, class Shape = shape<dyn>>
using integers_check =
    std::conditional_t<typed_input<X>,
                       check_all<integer_domain<input_value<X>>, same_shape_check<input_shape<X>, Shape>>, void>;

/// As `readable_as`, from any integer type. A value that does not fit throws, with its row and `what` it is.
template <class To, class Shape = shape<dyn>, tensor_like X>
tensor_of<const To, Shape> readable_integers(const char* operation, const char* what, X&& x) {
  const auto convert = [&]<class From>(std::type_identity<From>, const auto& source) -> tensor_of<const To, Shape> {
    if constexpr (std::same_as<From, To>) {
      return readable_as<To, Shape>(operation, source);
    } else if constexpr (std::integral<From>) {
      const auto given = readable_as<From, Shape>(operation, source);
      auto made = tensor_access::allocate<To>(given.shape(), scratch());
      for (index_t i = 0; i < given.size(); ++i) {
        const From value = given.data()[i];
        if (!fits<To>(value))
          fail(operation, ": row ", i / (given.size() / given.extent(0)), ": ", +value, " is too large among the ",
               what);
        made.data()[i] = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number here
      }
      return made;
    } else {
      fail(operation, ": expected integers as the ", what, ", got ", type_name<From>());
    }
  };
  if constexpr (typed_input<X>) {
    return convert(type<input_value<X>>, x);
  } else {
    const any_tensor any = readable(x);
    return visit_dtype(any.dtype(), [&](auto from) { return convert(from, any); });
  }
}

/// The value of a tensor that has no axes.
template <tensor_like X>
index_t only_integer(const char* what, const X& x) {
  const any_tensor any = readable(x);
  if (any.rank() != 0) fail(what, ": expected one integer, got ", describe(any));
  return readable_integers<index_t>(what, what, any_access::wrap({}, any.data(), any.dtype(), extents<1>{1}, true))(0);
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
