#pragma once
#include <sluice/data/node/element.hpp>

// Refuses a function's result if it is an Eigen expression over one of the function's own locals. Its type shows only
// that it refers to some matrix, so the compiler refuses it where the function can reach no other, and otherwise the
// matrix's address decides.
namespace sluice::inline SLUICE_ABI::detail {

/// Calls `visit` with each matrix that the Eigen expressions in `x` refer to. The result's type says if there is one.
template <class X>
auto visit_referenced([[maybe_unused]] const X& x, [[maybe_unused]] const auto& visit) {
  [[maybe_unused]] const auto operand = [&]<class Operand>(const Operand& each) {
    if constexpr (std::derived_from<Operand, Eigen::PlainObjectBase<Operand>>) {
      return visit(each), std::true_type{};
    } else {
      return visit_referenced(each, visit);
    }
  };
  [[maybe_unused]] const auto any = []<class... Found>(Found...) {
    return std::bool_constant<(Found::value || ...)>{};
  };
  if constexpr (structure<X> && !user_struct<X>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return any(visit_referenced(member<I>(x), visit)...);
    }(members_of<X>{});
  } else if constexpr (!eigen_dense<X> || instance_of<X, Eigen::NestByValue>) {
    return std::false_type{};
  } else if constexpr (requires { x.lhs(); }) {
    return any(operand(x.lhs()), operand(x.rhs()));
  } else if constexpr (requires { x.conditionMatrix(); }) {
    return any(operand(x.conditionMatrix()), operand(x.thenMatrix()), operand(x.elseMatrix()));
  } else if constexpr (requires { x.nestedExpression(); }) {
    return operand(x.nestedExpression());
  } else {
    return std::false_type{};
  }
}

template <class X>
struct is_eigen : std::bool_constant<eigen_dense<X>> {};
/// It may have a matrix among its members.
template <class X>
struct is_opaque : std::bool_constant<user_struct<X> || !(tensor_like<X> || text<X> || sparse<X>)> {};

template <class X, template <class> class Test>
consteval bool has_leaf() {
  if constexpr (structure<X> && !user_struct<X>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (has_leaf<plain<member_t<I, X>>, Test>() || ...);
    }(members_of<X>{});
  } else {
    return Test<X>::value;
  }
}

struct ignore_matrix {
  void operator()(const auto&) const {}
};

template <class Result>
concept refers_to_matrix =
    has_leaf<Result, is_eigen>() && decltype(visit_referenced(std::declval<const Result&>(), ignore_matrix{}))::value;

/// A function without captures can reach only its argument, its locals and globals, which look like locals.
template <class F, class Item, class Result>
concept surely_dangles = refers_to_matrix<Result> && std::is_empty_v<F> && !has_leaf<Item, is_opaque>();

/// Out of line, so that all the locals of `call` lie below `top`.
SLUICE_NOINLINE decltype(auto) call_below(std::uintptr_t& top, const auto& call) {
  top = reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa());
  return call();
}

/// `sink(call())`, unless the result refers to a matrix on the stack that `call` has given back.
template <class Call>
SLUICE_INLINE void pass_on_unless_dangling(const Call& call, const auto& sink) {
  std::uintptr_t top = 0;
  auto&& result = call_below(top, call);
  visit_referenced(result, [&](const auto& matrix) {
    constexpr std::uintptr_t reach = 64U << 10U;  // Any stack has this much to spare, so nothing else lies there.
    if (top - 1 - reinterpret_cast<std::uintptr_t>(&matrix) < reach + sizeof matrix)
      fail("a function returned an Eigen expression over one of its locals: call .eval() on it");
  });
  sink(std::forward<decltype(result)>(result));
}

}  // namespace sluice::inline SLUICE_ABI::detail
