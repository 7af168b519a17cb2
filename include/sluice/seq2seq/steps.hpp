#pragma once
#include <sluice/core/deferred.hpp>
#include <sluice/tensor.hpp>
#include <sluice/tensor/integers.hpp>

#include <functional>
#include <numeric>

// What passes between a sampler and a cell: tensors with a row for each sequence, or structures of them.
namespace sluice::inline SLUICE_ABI {

template <class Inputs>
struct first_step {
  tensor<bool, dyn> finished;
  Inputs inputs;
};

template <class Inputs, class State>
struct next_step {
  tensor<bool, dyn> finished;
  Inputs inputs;
  State state;
};

/// Picks ids from a cell's outputs and chooses its next inputs. It also has an `initialize`, with arguments of its
/// own, that returns a `first_step`.
template <class S, class Outputs = tensor<float, dyn, dyn>, class State = int>
concept sampler = requires(S& s, index_t time, const Outputs& outputs, const State& state) {
  { s.batch_size() } -> std::convertible_to<index_t>;
  s.next_inputs(time, outputs, state, s.sample(time, outputs, state));
};

namespace detail {

using token_ids = tensor<std::int32_t, dyn>;

/// A parameter that takes an integer, or a tensor of one.
struct step_time : integer {
  using integer::integer;
  step_time(integer time) : integer(time) {}
  template <tensor_like X>
    requires(!scalar<X> && passes<integers_check<X, shape<>>>)
  step_time(const X& x) : integer(only_integer("time", x)) {}
};

template <class Leaf>
using kept_leaf = std::conditional_t<typed_input<Leaf> && !scalar<Leaf>, tensor_t<Leaf>,
                                     std::conditional_t<text<Leaf>, std::string, Leaf>>;

/// `X` with tensors in the place of expressions, views and ranges.
template <class X>
using kept_t = std::conditional_t<user_struct<X>, plain<X>, with_leaves<plain<X>, kept_leaf>>;

template <class>
using any_leaf = int;

/// `void` if `X` is, or may turn out to be, a `Target`.
template <class Target, class X>
consteval auto find_conformity_fault() {
  if constexpr (structure<Target> && instance_of<X, std::variant>) {
    return []<class... Held>(std::type_identity<std::variant<Held...>>) {
      return type<check_all<typename decltype(find_conformity_fault<Target, Held>())::type...>>;
    }(type<X>);
  } else if constexpr (std::same_as<X, tensor_map> && (record_like<Target> || user_struct<Target>)) {
    return type<void>;
  } else if constexpr (!std::same_as<with_leaves<Target, any_leaf>, with_leaves<X, any_leaf>>) {
    return type<diagnostic::elements_differ<X, Target>>;
  } else if constexpr (structure<Target>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return type<check_all<typename decltype(find_conformity_fault<member_t<I, Target>, member_t<I, X>>())::type...>>;
    }(members_of<Target>{});
  } else if constexpr (owning<Target> && tensor_like<X>) {
    return type<input_check<X, value_of<Target>, shape_of<Target>>>;
  } else {
    return type<check<std::convertible_to<X, Target>, diagnostic::elements_differ<X, Target>>>;
  }
}

template <class Target, class X>
using conformity_check = typename decltype(find_conformity_fault<Target, plain<X>>())::type;

/// Why `F` cannot take these arguments: if its parameters are spelled out, the first that does not fit.
template <class F, class... Arguments>
consteval auto find_argument_fault() {
  using otherwise = diagnostic::function_cannot_take<F, std::tuple<Arguments...>>;
  if constexpr (requires(F f) { std::function(f); }) {
    return []<class Result, class... Parameters>(std::type_identity<std::function<Result(Parameters...)>>) {
      if constexpr (sizeof...(Parameters) == sizeof...(Arguments)) {
        return type<check_all<conformity_check<plain<Parameters>, Arguments>..., otherwise>>;
      } else {
        return type<otherwise>;
      }
    }(type<decltype(std::function(std::declval<F>()))>);
  } else {
    return type<otherwise>;
  }
}

template <class F, class... Arguments>
using argument_fault = typename decltype(find_argument_fault<F, Arguments...>())::type;

/// `x` as a `Target`, checked at run time where the compiler cannot tell. Tensors are shared.
template <class Target, class X>
Target conform(const char* operation, X&& x) {
  if constexpr (structure<Target> && instance_of<X, std::variant>) {
    return std::visit([&]<class Held>(Held&& held) { return conform<Target>(operation, std::forward<Held>(held)); },
                      std::forward<X>(x));
  } else if constexpr (structure<Target>) {
    const auto part = [&]<std::size_t I>(std::integral_constant<std::size_t, I>) {
      if constexpr (std::same_as<plain<X>, tensor_map>) {
        const auto found = x.find(std::string(member_name<I, Target>.view()));
        if (found == x.end()) fail(operation, ": expected a tensor named \"", member_name<I, Target>.view(), '"');
        return conform<member_t<I, Target>>(operation, found->second);
      } else {
        return conform<member_t<I, Target>>(operation, member<I>(std::forward<X>(x)));
      }
    };
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      if constexpr (record_like<Target>) {
        return Target{{part(std::integral_constant<std::size_t, I>{})}...};
      } else if constexpr (tuple_like<Target>) {
        return Target{part(std::integral_constant<std::size_t, I>{})...};
      } else {
        Target made{};
        ((member<I>(made) = part(std::integral_constant<std::size_t, I>{})), ...);
        return made;
      }
    }(members_of<Target>{});
  } else if constexpr (!owning<Target>) {
    return static_cast<Target>(std::forward<X>(x));
  } else if constexpr (dense<X> && (!owning<X> || drops_const<X, typename Target::element_type>)) {
    return keep_as<typename Target::element_type, shape_of<Target>>(operation, materialize(x, scratch()));
  } else {
    return keep_as<typename Target::element_type, shape_of<Target>>(operation, std::forward<X>(x));
  }
}

template <class X>
kept_t<X> keep(X&& x) {
  return conform<kept_t<X>>("keep", std::forward<X>(x));
}

SLUICE_ON_DEMAND
tensor<bool, dyn> flags(index_t rows, bool value) {
  auto made = tensor_access::allocate<bool>(shape<dyn>(rows), scratch());
  std::fill(made.begin(), made.end(), value);
  return made;
}

inline void check_rows(const char* operation, const char* what, index_t found, index_t expected) {
  if (found != expected) fail(operation, ": expected ", what, " for ", expected, " rows, got ", found);
}

[[nodiscard]] inline index_t initialized(const char* operation, std::optional<index_t> batch_size) {
  if (!batch_size) fail<failed_precondition>(operation, ": the sampler is not initialized");
  return *batch_size;
}

/// The number of values in each row.
template <class X>
index_t row_size(const X& x) {
  return axis_split(x.shape().extents(), 0).inner;
}

/// A tensor like `x`, with `rows` rows that the caller writes.
template <class X>
auto with_rows(const X& x, index_t rows, pool* from = scratch()) {
  using result = stacked_shape<leading_name<X>(), row_shape<shape_of<X>>>;
  return tensor_access::allocate<value_of<X>>(result(unchecked{}, replace_extent(x.shape().extents(), 0, rows)), from);
}

/// Row `i` of the result is row `which(i)` of `x`.
template <class X>
auto gather_rows(const X& x, index_t rows, const auto& which) {
  auto made = with_rows(x, rows);
  const index_t width = row_size(x);
  for (index_t row = 0; row < rows; ++row)
    std::copy_n(x.data() + (which(row) * width), width, made.data() + (row * width));
  return made;
}

/// A copy of a vector of any integer type, as `To`.
template <class To, tensor_like X>
tensor<To, dyn> integers_as(const char* operation, const char* what, X&& x) {
  return materialize(readable_integers<To>(operation, what, x), scratch());
}

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
