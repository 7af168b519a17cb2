#pragma once
#include <sluice/tensor/expr/elementwise.hpp>

namespace sluice {
namespace detail {

struct where_op {
  static constexpr const char* name = "where";

  template <class T>
  SLUICE_INLINE T operator()(bool condition, const T& a, const T& b) const noexcept(number<T>) {
    return condition ? a : b;
  }
  template <class Condition, class A, class B, class T = typename A::value_type>
  SLUICE_INLINE static auto packet_at(index_t i, const Condition& condition, const A& a, const B& b) {
    if constexpr (requires { condition.template mask_at<T>(i); }) {
      return simd::pselect(condition.template mask_at<T>(i), a.packet_at(i), b.packet_at(i));
    } else {
      const auto flags = gather_packet<T>(condition, i);
      return simd::pselect(simd::pcmp_eq(flags, simd::pzero(flags)), b.packet_at(i), a.packet_at(i));
    }
  }
};

template <class Condition, class A, class B>
using where_check = check_all<typed_check<Condition, A, B>, boolean_domain<input_value<Condition>>,
                              mixing_check<shared_type<A, B>, A, B>, broadcast_check<Condition, A, B>>;

}  // namespace detail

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
auto where(Condition&&, A&&, B&&) -> detail::where_check<Condition, A, B>;

}  // namespace sluice
