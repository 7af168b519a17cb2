#pragma once
#include <sluice/tensor/ops/operators.hpp>

#include <functional>

// Writes an expression into memory that is already there.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// Whether `x` can be computed straight into `to`: it cannot throw half way, and it reads `to`'s memory,
/// if at all, only at the position being written. `Moved` says that an operation above it changes positions.
template <bool Moved = false, class X, class To>
bool can_write_in_place(const X& x, const To& to) {
  if constexpr (in_memory<X>) {
    const auto not_after = [](const void* a, const void* b) { return std::less_equal<>()(a, b); };
    const bool apart = not_after(x.end(), to.begin()) || not_after(to.end(), x.begin());
    return apart || (!Moved && static_cast<const void*>(x.begin()) == to.begin() &&
                     static_cast<const void*>(x.end()) == to.end() && x.size() == to.size());
  } else {
    return true;
  }
}
template <bool Moved = false, class T, class Shape, class Op, class... Operands, class To>
bool can_write_in_place(const expression<T, Shape, Op, Operands...>& x, const To& to) {
  constexpr bool moves = std::derived_from<Op, index_op> && number<T>;
  if constexpr (moves || std::is_nothrow_invocable_v<const Op&, const value_of<Operands>&...>) {
    constexpr bool moved = Moved || moves;
    return x.with_operands([&](const auto&... operands) { return (can_write_in_place<moved>(operands, to) && ...); });
  } else {
    return false;
  }
}

/// Its second operand, repeated over the shape of the first.
struct spread_op : vectorized_op {
  static constexpr const char* name = "assign";
  template <class T>
  SLUICE_INLINE T operator()(const T&, const T& value) const noexcept(number<T>) {
    return value;
  }
  SLUICE_INLINE static auto packets(auto, auto value) { return value; }
};

template <class To>
concept writable = in_memory<To> && !std::is_const_v<typename plain<To>::element_type>;

template <class To, class X>
using assign_check = check_all<
    check<writable<To>, diagnostic::not_writable<plain<To>>>, typed_check<X>, mixing_check<value_of<To>, X>,
    check<(input_shape<X>::rank <= shape_of<To>::rank), diagnostic::shapes_differ<shape_of<To>, input_shape<X>>>,
    broadcast_check<To, X>>;

template <class To, class X>
void assign_operand(const To& to, X&& from) {
  const auto all = make_elementwise<value_of<To>>(spread_op{}, read_only_view(to), std::forward<X>(from));
  if constexpr (To::rank == 0) {
    *to.data() = all;
  } else if (can_write_in_place(all, to)) {
    write_values(all, to.data());
  } else {
    write_values(readable(all), to.data());
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// Writes `from` into the memory of `to`, broadcasting scalars and trailing axes. The two may overlap,
/// and if the call throws, `to` is unchanged.
template <detail::dense To, tensor_like X = detail::tensor_t<To>>
  requires detail::passes<detail::assign_check<To, X>>
void assign(const To& to, X&& from) {
  if constexpr (detail::scalar<X> || detail::lazy<X>) {
    detail::assign_operand(to, detail::operand_of<detail::value_of<To>>("assign", std::forward<X>(from)));
  } else {
    const auto values = detail::readable(from);
    detail::assign_operand(to, detail::read_only_view(values));
  }
}
template <detail::dense To, tensor_like X>
  requires(!detail::passes<detail::assign_check<To, X>>)
auto assign(const To&, X&&) -> mistake<detail::assign_check<To, X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <class Op, class To, class X>
using update_check = check_all<elementwise_check<Op, To, X>, assign_check<To, X>>;

// `x += y` is `assign(x, x + y)`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SLUICE_UPDATE_OPERATOR(symbol, op)                                           \
  template <dense To, tensor_like X>                                                 \
    requires passes<update_check<op, To, X>>                                         \
  To operator symbol(To&& to, X&& by) {                                              \
    sluice::assign(to, apply_operator<op>(read_only_view(to), std::forward<X>(by))); \
    return std::forward<To>(to);                                                     \
  }                                                                                  \
  template <dense To, tensor_like X>                                                 \
  auto operator symbol(To&&, X&&)->mistake<update_check<op, To, X>>;
// NOLINTEND(bugprone-macro-parentheses)

SLUICE_UPDATE_OPERATOR(+=, add_op)
SLUICE_UPDATE_OPERATOR(-=, subtract_op)
SLUICE_UPDATE_OPERATOR(*=, multiply_op)
SLUICE_UPDATE_OPERATOR(/=, divide_op)

#undef SLUICE_UPDATE_OPERATOR

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
