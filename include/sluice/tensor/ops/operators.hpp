#pragma once
#include <sluice/tensor/expr/elementwise.hpp>

namespace sluice::detail {

/// Integers are computed unsigned, so that overflow wraps round as in NumPy.
template <class T>
SLUICE_INLINE auto wrapping(T x) {
  if constexpr (std::integral<T>) {
    return static_cast<std::make_unsigned_t<decltype(+x)>>(x);
  } else {
    return x;
  }
}

struct add_op : numeric_op {
  static constexpr const char* name = "operator+";
  template <class T>
  SLUICE_INLINE T operator()(T a, T b) const noexcept {
    return static_cast<T>(wrapping(a) + wrapping(b));
  }
  SLUICE_INLINE static auto packets(auto a, auto b) { return simd::padd(a, b); }
};

struct subtract_op : numeric_op {
  static constexpr const char* name = "operator-";
  template <class T>
  SLUICE_INLINE T operator()(T a, T b) const noexcept {
    return static_cast<T>(wrapping(a) - wrapping(b));
  }
  SLUICE_INLINE static auto packets(auto a, auto b) { return simd::psub(a, b); }
};

struct multiply_op : numeric_op {
  static constexpr const char* name = "operator*";
  template <class T>
  SLUICE_INLINE T operator()(T a, T b) const noexcept {
    if constexpr (std::integral<T>) {
      return static_cast<T>(wrapping(a) * wrapping(b));
    } else {
      return rounded(a * b);
    }
  }
  SLUICE_INLINE static auto packets(auto a, auto b) { return rounded(simd::pmul(a, b)); }
};

struct negate_op : numeric_op {
  static constexpr const char* name = "operator-";
  template <class T>
  SLUICE_INLINE T operator()(T a) const noexcept {
    return static_cast<T>(-wrapping(a));
  }
  SLUICE_INLINE static auto packets(auto a) {
    using P = decltype(a);
    return simd::pxor(a, simd::pset1<P>(-typename simd::unpacket_traits<P>::type{0}));  // Eigen's loses the sign of 0.
  }
};

/// True if `divisor` is -1, by which the processor cannot divide the lowest integer.
template <std::integral T>
SLUICE_INLINE bool check_divisor(const char* operation, T divisor) {
  if (divisor == 0) fail(operation, ": integer division by zero");
  return std::is_signed_v<T> && divisor == static_cast<T>(-1);
}

struct divide_op : numeric_op {
  static constexpr const char* name = "operator/";
  template <class T>
  SLUICE_INLINE T operator()(T a, T b) const noexcept(std::floating_point<T>) {
    if constexpr (std::integral<T>) {
      if (check_divisor(name, b)) return negate_op{}(a);
    }
    return static_cast<T>(a / b);
  }
  SLUICE_INLINE static auto packets(auto a, auto b) { return simd::pdiv(a, b); }
};

struct remainder_op {
  static constexpr const char* name = "operator%";
  template <class T>
  using domain = integer_domain<T>;
  template <class T>
  SLUICE_INLINE T operator()(T a, T b) const {
    return check_divisor(name, b) ? T{0} : static_cast<T>(a % b);
  }
};

struct comparison_op {
  static constexpr const char* name = "comparison";
  static constexpr bool has_mask = true;
  template <class T>
  using domain = any_domain<T>;
};
struct equal_op : comparison_op {
  SLUICE_INLINE bool operator()(const auto& a, const auto& b) const noexcept { return a == b; }
  SLUICE_INLINE static auto mask(auto a, auto b) { return simd::pcmp_eq(a, b); }
};
struct not_equal_op : comparison_op {
  SLUICE_INLINE bool operator()(const auto& a, const auto& b) const noexcept { return a != b; }
  SLUICE_INLINE static auto mask(auto a, auto b) { return simd::pxor(simd::pcmp_eq(a, b), simd::ptrue(a)); }
};
struct less_op : comparison_op {
  SLUICE_INLINE bool operator()(const auto& a, const auto& b) const noexcept { return a < b; }
  SLUICE_INLINE static auto mask(auto a, auto b) { return simd::pcmp_lt(a, b); }
};
struct less_equal_op : comparison_op {
  SLUICE_INLINE bool operator()(const auto& a, const auto& b) const noexcept { return a <= b; }
  SLUICE_INLINE static auto mask(auto a, auto b) { return simd::pcmp_le(a, b); }
};
struct greater_op : comparison_op {
  SLUICE_INLINE bool operator()(const auto& a, const auto& b) const noexcept { return a > b; }
  SLUICE_INLINE static auto mask(auto a, auto b) { return simd::pcmp_lt(b, a); }
};
struct greater_equal_op : comparison_op {
  SLUICE_INLINE bool operator()(const auto& a, const auto& b) const noexcept { return a >= b; }
  SLUICE_INLINE static auto mask(auto a, auto b) { return simd::pcmp_le(b, a); }
};

struct logical_op {
  static constexpr const char* name = "logical operator";
  template <class T>
  using domain = boolean_domain<T>;
};
struct and_op : logical_op {
  SLUICE_INLINE bool operator()(bool a, bool b) const noexcept { return a && b; }
};
struct or_op : logical_op {
  SLUICE_INLINE bool operator()(bool a, bool b) const noexcept { return a || b; }
};
struct not_op : logical_op {
  SLUICE_INLINE bool operator()(bool a) const noexcept { return !a; }
};

template <class X>
concept ours = dense<X> || untyped<X>;

/// An operator applies only where at least one side is this library's.
template <class A, class B>
concept operands = (ours<A> || ours<B>) && tensor_like<A> && tensor_like<B>;

// Each operator comes with its refusal, whose undefined return type is the error message.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SLUICE_BINARY_OPERATOR(symbol, op)                           \
  template <class A, class B>                                        \
    requires(operands<A, B> && passes<elementwise_check<op, A, B>>)  \
  [[nodiscard]] SLUICE_INLINE auto operator symbol(A&& a, B&& b) {   \
    return apply_op<op>(std::forward<A>(a), std::forward<B>(b));     \
  }                                                                  \
  template <class A, class B>                                        \
    requires(operands<A, B> && !passes<elementwise_check<op, A, B>>) \
  auto operator symbol(A&&, B&&)->elementwise_check<op, A, B>;

#define SLUICE_UNARY_OPERATOR(symbol, op)                   \
  template <ours A>                                         \
    requires passes<elementwise_check<op, A>>               \
  [[nodiscard]] SLUICE_INLINE auto operator symbol(A&& a) { \
    return apply_op<op>(std::forward<A>(a));                \
  }                                                         \
  template <ours A>                                         \
  auto operator symbol(A&&)->elementwise_check<op, A>;
// NOLINTEND(bugprone-macro-parentheses)

// Every dense type has a base in this namespace, so argument-dependent lookup finds these.
SLUICE_BINARY_OPERATOR(+, add_op)
SLUICE_BINARY_OPERATOR(-, subtract_op)
SLUICE_BINARY_OPERATOR(*, multiply_op)
SLUICE_BINARY_OPERATOR(/, divide_op)
SLUICE_BINARY_OPERATOR(%, remainder_op)
SLUICE_BINARY_OPERATOR(==, equal_op)
SLUICE_BINARY_OPERATOR(!=, not_equal_op)
SLUICE_BINARY_OPERATOR(<, less_op)
SLUICE_BINARY_OPERATOR(<=, less_equal_op)
SLUICE_BINARY_OPERATOR(>, greater_op)
SLUICE_BINARY_OPERATOR(>=, greater_equal_op)
SLUICE_BINARY_OPERATOR(&&, and_op)
SLUICE_BINARY_OPERATOR(||, or_op)
SLUICE_UNARY_OPERATOR(-, negate_op)
SLUICE_UNARY_OPERATOR(!, not_op)

#undef SLUICE_BINARY_OPERATOR
#undef SLUICE_UNARY_OPERATOR

}  // namespace sluice::detail
