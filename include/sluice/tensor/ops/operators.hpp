#pragma once
#include <sluice/tensor/expr/divisor.hpp>
#include <sluice/tensor/expr/elementwise.hpp>

// Element-wise arithmetic, comparison and logic.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// Integers are computed unsigned, so that overflow wraps round as in NumPy.
template <class T>
SLUICE_INLINE auto wrapping(T x) {
  if constexpr (std::integral<T>) {
    return static_cast<std::make_unsigned_t<decltype(+x)>>(x);
  } else if constexpr (number_packet<T>) {
    return packet<typename std::conditional_t<std::integral<lane_of<T>>, std::make_unsigned<lane_of<T>>,
                                              std::type_identity<lane_of<T>>>::type,
                  lanes_in<T>>(x);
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
  template <class P>
  SLUICE_INLINE static P packets(P a, P b) {
    return P(wrapping(a) + wrapping(b));
  }
};

struct subtract_op : numeric_op {
  static constexpr const char* name = "operator-";
  template <class T>
  SLUICE_INLINE T operator()(T a, T b) const noexcept {
    return static_cast<T>(wrapping(a) - wrapping(b));
  }
  template <class P>
  SLUICE_INLINE static P packets(P a, P b) {
    return P(wrapping(a) - wrapping(b));
  }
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
  template <class P>
  SLUICE_INLINE static P packets(P a, P b) {
    if constexpr (std::integral<lane_of<P>>) {
      return P(wrapping(a) * wrapping(b));
    } else {
      return rounded(a * b);
    }
  }
};

struct negate_op : numeric_op {
  static constexpr const char* name = "operator-";
  template <class T>
  SLUICE_INLINE T operator()(T a) const noexcept {
    return static_cast<T>(-wrapping(a));
  }
  template <class P>
  SLUICE_INLINE static P packets(P a) {
    return P(-wrapping(a));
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
  /// Bytes are usually pixels, and `pixels / 255` would be all zeros.
  template <class T>
  using domain =
      check_all<number_domain<T>, check<(sizeof(T) > 1), diagnostic::cast_to_float_before_dividing_or_use_quotient<T>>>;
  template <class T>
  SLUICE_INLINE T operator()(T a, T b) const noexcept(std::floating_point<T>) {
    if constexpr (std::integral<T>) {
      if (check_divisor(name, b)) return negate_op{}(a);
    }
    return static_cast<T>(a / b);
  }
  template <class T, class>
  static constexpr bool vectorizes = std::floating_point<T>;
  SLUICE_INLINE static auto packets(auto a, auto b) { return a / b; }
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

/// `divide_op` or `remainder_op` by one integer, without the processor's division.
template <class Op, whole_number T>
class by_constant_op : public vectorized_op {
  using word = unsigned_of<std::max<std::size_t>(sizeof(T), 2)>;
  using number = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<word>, word>;

public:
  static constexpr const char* name = Op::name;
  static constexpr std::size_t width = sizeof(word);

  SLUICE_INLINE explicit by_constant_op(T by)
      : by_(static_cast<word>(by)),
        sign_(sign_of(by_)),
        divisor_(static_cast<word>(by == 0 ? 1 : (by_ ^ sign_) - sign_)) {}

  SLUICE_INLINE T operator()(T x) const { return static_cast<T>(divide(static_cast<word>(x))); }
  template <class P>
  [[nodiscard]] SLUICE_INLINE P packets(P x) const {
    return convert_lanes<T>(divide(wrapping(convert_lanes<number>(x))));
  }

private:
  /// All bits set where the number is negative.
  template <class Words>
  SLUICE_INLINE static Words sign_of(Words x) {
    return std::is_signed_v<T> ? static_cast<Words>(-(x >> ((8 * sizeof(word)) - 1))) : Words{};
  }
  template <class Words>
  [[nodiscard]] SLUICE_INLINE Words divide(Words x) const {
    (void)check_divisor(name, by_);
    const Words sign = sign_of(x);
    const Words flips = sign ^ sign_;
    const auto quotient =
        static_cast<Words>((divisor_.quotient(static_cast<Words>((x ^ sign) - sign)) ^ flips) - flips);
    return std::same_as<Op, divide_op> ? quotient : subtract_product(x, quotient);
  }

  template <class Words>
  [[nodiscard]] SLUICE_INLINE Words subtract_product(Words x, Words quotient) const {
    if constexpr (number_packet<Words>)
      return x - (quotient * by_);
    else
      return static_cast<Words>(wrapping(x) - (wrapping(quotient) * by_));
  }

  word by_;
  word sign_;
  std::conditional_t<sizeof(T) == 1, byte_divisor, divisor<word>> divisor_;
};

/// `Compare::of` compares values and packets alike.
template <class Compare>
struct comparison_op {  // NOLINT(bugprone-crtp-constructor-accessibility): operations are aggregates
  static constexpr const char* name = "comparison";
  template <class T>
  using domain = any_domain<T>;
  template <class T, class>
  static constexpr bool vectorizes = !std::same_as<T, bool>;

  SLUICE_INLINE bool operator()(const auto& a, const auto& b) const noexcept { return Compare::of(a, b); }
  SLUICE_INLINE static auto packets(auto a, auto b) { return mask{Compare::of(a, b)}; }
};
struct equal_op : comparison_op<equal_op> {
  SLUICE_INLINE static auto of(const auto& a, const auto& b) { return a == b; }
};
struct not_equal_op : comparison_op<not_equal_op> {
  SLUICE_INLINE static auto of(const auto& a, const auto& b) { return a != b; }
};
struct less_op : comparison_op<less_op> {
  SLUICE_INLINE static auto of(const auto& a, const auto& b) { return a < b; }
};
struct less_equal_op : comparison_op<less_equal_op> {
  SLUICE_INLINE static auto of(const auto& a, const auto& b) { return a <= b; }
};
struct greater_op : comparison_op<greater_op> {
  SLUICE_INLINE static auto of(const auto& a, const auto& b) { return a > b; }
};
struct greater_equal_op : comparison_op<greater_equal_op> {
  SLUICE_INLINE static auto of(const auto& a, const auto& b) { return a >= b; }
};

struct logical_op : vectorized_op {
  static constexpr const char* name = "logical operator";
  template <class T>
  using domain = boolean_domain<T>;
};
struct and_op : logical_op {
  SLUICE_INLINE bool operator()(bool a, bool b) const noexcept { return a && b; }
  template <class Bits>
  SLUICE_INLINE static mask<Bits> packets(mask<Bits> a, auto b) {
    return {a.bits & mask_bits<sizeof(lane_of<Bits>)>(b)};
  }
};
struct or_op : logical_op {
  SLUICE_INLINE bool operator()(bool a, bool b) const noexcept { return a || b; }
  template <class Bits>
  SLUICE_INLINE static mask<Bits> packets(mask<Bits> a, auto b) {
    return {a.bits | mask_bits<sizeof(lane_of<Bits>)>(b)};
  }
};
struct not_op : logical_op {
  SLUICE_INLINE bool operator()(bool a) const noexcept { return !a; }
  SLUICE_INLINE static auto packets(auto a) { return mask{~a.bits}; }
};

template <class X>
concept ours = dense<X> || untyped<X>;

/// An operator applies only where at least one side is this library's.
template <class A, class B>
concept operands = (ours<A> || ours<B>) && tensor_like<A> && tensor_like<B>;

template <class Op, class A, class B>
SLUICE_INLINE auto apply_operator(A&& a, B&& b) {
  using T = shared_type<A, B>;
  if constexpr ((std::same_as<Op, divide_op> || std::same_as<Op, remainder_op>) && whole_number<T> && packable<T> &&
                scalar<B>) {
    return make_elementwise<T>(by_constant_op<Op, T>(scalar_as<T>(Op::name, b)), operand(std::forward<A>(a)));
  } else {
    return apply_op<Op>(std::forward<A>(a), std::forward<B>(b));
  }
}

// Each operator comes with its refusal, whose undefined return type is the error message.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SLUICE_BINARY_OPERATOR(symbol, op)                             \
  template <class A, class B>                                          \
    requires(operands<A, B> && passes<elementwise_check<op, A, B>>)    \
  [[nodiscard]] SLUICE_INLINE auto operator symbol(A&& a, B&& b) {     \
    return apply_operator<op>(std::forward<A>(a), std::forward<B>(b)); \
  }                                                                    \
  template <class A, class B>                                          \
    requires(operands<A, B> && !passes<elementwise_check<op, A, B>>)   \
  auto operator symbol(A&&, B&&)->mistake<elementwise_check<op, A, B>>;

#define SLUICE_UNARY_OPERATOR(symbol, op)                   \
  template <ours A>                                         \
    requires passes<elementwise_check<op, A>>               \
  [[nodiscard]] SLUICE_INLINE auto operator symbol(A&& a) { \
    return apply_op<op>(std::forward<A>(a));                \
  }                                                         \
  template <ours A>                                         \
  auto operator symbol(A&&)->mistake<elementwise_check<op, A>>;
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

struct quotient_op {
  template <class T>
  using domain = integer_domain<T>;
};

struct quotient_function {
  template <tensor_like A, tensor_like B>
    requires passes<elementwise_check<quotient_op, A, B>>
  [[nodiscard]] SLUICE_INLINE auto operator()(A&& a, B&& b) const {
    return apply_operator<divide_op>(std::forward<A>(a), std::forward<B>(b));
  }
  template <tensor_like A, tensor_like B>
  auto operator()(A&&, B&&) const -> mistake<elementwise_check<quotient_op, A, B>>;
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// Division of integers, rounded toward zero. Unlike `/`, it takes those of 8 bits too.
inline constexpr detail::quotient_function quotient;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
