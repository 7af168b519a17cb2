#pragma once
#include <sluice/tensor/expr/elementwise.hpp>

// Picks each element from one of two operands.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

struct where_op : vectorized_op {
  static constexpr const char* name = "where";

  template <class T>
  SLUICE_INLINE T operator()(bool condition, const T& a, const T& b) const noexcept(number<T>) {
    return condition ? a : b;
  }
  template <class Bits, number_packet P>
  SLUICE_INLINE static P packets(mask<Bits> condition, P a, P b) {
    return select_lanes(condition, a, b);
  }
  template <class Bits, class A, class B>
  SLUICE_INLINE static mask<Bits> packets(mask<Bits> condition, mask<A> a, mask<B> b) {
    constexpr std::size_t bytes = sizeof(lane_of<Bits>);
    return {select_lanes(condition, mask_bits<bytes>(a), mask_bits<bytes>(b))};
  }
};

template <class Condition, class A, class B>
using where_check = check_all<typed_check<Condition, A, B>, boolean_domain<input_value<Condition>>,
                              mixing_check<shared_type<A, B>, A, B>, broadcast_check<Condition, A, B>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// `a` where the condition holds and `b` elsewhere. Both are computed.
template <tensor_like Condition, tensor_like A, tensor_like B>
  requires detail::passes<detail::where_check<Condition, A, B>>
[[nodiscard]] SLUICE_INLINE auto where(Condition&& condition, A&& a, B&& b) {
  using T = detail::shared_type<A, B>;
  return detail::make_elementwise<T>(detail::where_op{}, detail::operand(std::forward<Condition>(condition)),
                                     detail::operand_of<T>("where", std::forward<A>(a)),
                                     detail::operand_of<T>("where", std::forward<B>(b)));
}
template <tensor_like Condition, tensor_like A, tensor_like B>
  requires(!detail::passes<detail::where_check<Condition, A, B>>)
auto where(Condition&&, A&&, B&&) -> mistake<detail::where_check<Condition, A, B>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
