#pragma once
#include <sluice/tensor/expr/evaluate.hpp>

namespace sluice {
namespace detail {

struct reshape_op : kernel {
  SLUICE_INLINE static void write(auto* out, const auto&, const auto& x) { write_values(x, out); }
};

template <class Shape>
inline constexpr index_t static_part = [] {
  index_t product = 1;
  for (const index_t extent : Shape::static_extents) product *= extent == dyn ? 1 : extent;
  return product;
}();

template <class From, class To>
consteval bool sizes_may_agree() {
  constexpr index_t from = static_part<From>;
  constexpr index_t to = static_part<To>;
  if (From::dynamic_rank == 0 && To::dynamic_rank == 0) return from == to;
  if (From::dynamic_rank == 0) return to == 0 ? from == 0 : from % to == 0;
  if (To::dynamic_rank == 0) return from == 0 ? to == 0 : to % from == 0;
  return true;
}

template <class To, class... Sizes>
concept inferable = To::dynamic_rank == 1 && sizeof...(Sizes) == 0 && static_part<To> > 0;

template <class X, class To, class... Sizes>
using reshape_check =
    check_all<typed_check<X>, std::conditional_t<inferable<To, Sizes...>, void, extent_count_check<To, Sizes...>>,
              check<sizes_may_agree<input_shape<X>, To>(), diagnostic::sizes_differ<input_shape<X>, To>>>;

template <class To, class From, class... Sizes>
SLUICE_INLINE To reshaped(const From& from, Sizes... sizes) {
  To to;
  if constexpr (inferable<To, Sizes...>) {
    to = To(unchecked{}, filled_extents<To::rank>(from.size() / static_part<To>));
  } else {
    to = To(sizes...);
  }
  if (to.size() != from.size()) {
    const auto wanted = sizeof...(Sizes) == 0 ? To::static_extents : to.extents();
    fail("reshape: the ", from.size(), " values of ", from, " do not make ", shape_text(wanted));
  }
  return to;
}

}  // namespace detail

/// The same values in another shape. The arguments are the `dyn` extents; a single one may be left to be
/// worked out. A tensor or view gives one on the same storage.
template <index_t... Extents, tensor_like X, detail::whole_number... Sizes>
  requires detail::passes<detail::reshape_check<X, shape<Extents...>, Sizes...>>
[[nodiscard]] SLUICE_INLINE auto reshape(X&& x, Sizes... sizes) {
  if constexpr (detail::dense<X>) {
    const auto to = detail::reshaped<shape<Extents...>>(x.shape(), sizes...);
    if constexpr (detail::in_memory<X>) {
      return detail::alias(std::forward<X>(x), 0, to);
    } else {
      return detail::make_expression<detail::value_of<X>>(to, detail::reshape_op{}, std::forward<X>(x));
    }
  } else {
    return reshape<Extents...>(to_tensor(std::forward<X>(x)), sizes...);
  }
}
template <index_t... Extents, tensor_like X, detail::whole_number... Sizes>
  requires(!detail::passes<detail::reshape_check<X, shape<Extents...>, Sizes...>>)
auto reshape(X&&, Sizes...) -> detail::reshape_check<X, shape<Extents...>, Sizes...>;

}  // namespace sluice
