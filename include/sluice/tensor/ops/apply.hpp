#pragma once
#include <sluice/tensor/expr/elementwise.hpp>

// The user's own function, element by element.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <class F>
struct user_op {
  static constexpr const char* name = "elementwise";

  SLUICE_INLINE auto operator()(const auto&... values) const { return f(values...); }

  [[no_unique_address]] F f;
};

template <class F, class... Xs>
using user_op_check = check_all<typed_check<Xs...>, broadcast_check<Xs...>,
                                check<std::invocable<const F&, const input_value<Xs>&...>,
                                      diagnostic::function_cannot_take<F, std::tuple<input_value<Xs>...>>>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// `f` of each value, or of the values in the same place in several tensors, whose types may differ.
template <class F, tensor_like... Xs>
  requires(sizeof...(Xs) > 0 && detail::passes<detail::user_op_check<F, Xs...>>)
[[nodiscard]] SLUICE_INLINE auto elementwise(F f, Xs&&... xs) {
  using result = std::decay_t<std::invoke_result_t<const F&, const detail::input_value<Xs>&...>>;
  return detail::make_elementwise<result>(detail::user_op<F>{std::move(f)}, detail::operand(std::forward<Xs>(xs))...);
}
template <class F, tensor_like... Xs>
  requires(!detail::passes<detail::user_op_check<F, Xs...>>)
auto elementwise(F, Xs&&...) -> mistake<detail::user_op_check<F, Xs...>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
