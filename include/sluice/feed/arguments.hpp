#pragma once
#include <sluice/data.hpp>
#include <sluice/feed/labels.hpp>

// What kind of thing a feeder was given, and how it becomes a dataset of examples.
namespace sluice::inline SLUICE_ABI::detail {

template <class X>
concept partitioned =
    requires { requires std::ranges::sized_range<plain<X>> && dataset<std::ranges::range_value_t<plain<X>>>; };

template <class X>
consteval bool is_stream();

template <class... Alternatives>
consteval bool any_is_stream(std::type_identity<std::variant<Alternatives...>>) {
  return (is_stream<Alternatives>() || ...);
}

template <class X>
consteval bool is_stream() {
  if constexpr (instance_of<X, std::variant>) {
    return any_is_stream(type<X>);
  } else if constexpr (tensor_like<X> || named_tensors<X> || partitioned<X>) {
    return false;
  } else {
    return std::ranges::input_range<X> || generator<X> || generator_factory<X>;
  }
}

/// A dataset, a generator, or a range that is not a tensor.
template <class X>
concept streamed = is_stream<plain<X>>();

template <class First, class... Rest>
struct common_of : std::type_identity<First> {};
template <class First, class Second, class... Rest>
struct common_of<First, Second, Rest...> : common_of<common_element_t<First, Second>, Rest...> {};

/// Arrays as a source keeps them. A variant gives one type, whatever it holds.
template <class X>
auto keep_arrays(X&& x) {
  if constexpr (instance_of<X, std::variant> && !tensor_like<X>) {
    return [&]<class... Held>(std::type_identity<std::variant<Held...>>) {
      using common = typename common_of<owned_t<Held>...>::type;
      return std::visit([]<class Each>(Each&& held) -> common { return element_keeper{}(std::forward<Each>(held)); },
                        std::forward<X>(x));
    }(type<plain<X>>);
  } else if constexpr (sparse<X> || (in_memory<X> && !owning<X>)) {
    return std::forward<X>(x);
  } else if constexpr (structure<X>) {
    return transform_members([]<class Member>(Member&& each) { return keep_arrays(std::forward<Member>(each)); },
                             std::forward<X>(x));
  } else {
    return element_keeper{}(std::forward<X>(x));
  }
}

/// Any argument as a dataset of its examples.
template <class X>
auto examples_of(X&& x) {
  if constexpr (!streamed<X>) {
    return from_tensor_slices(keep_arrays(std::forward<X>(x)));
  } else if constexpr (instance_of<X, std::variant>) {
    return [&]<class... Held>(std::type_identity<std::variant<Held...>>) {
      using common = any_dataset<typename common_of<element_t<decltype(examples_of(std::declval<Held>()))>...>::type>;
      return std::visit([]<class Each>(Each&& held) -> common { return examples_of(std::forward<Each>(held)); },
                        std::forward<X>(x));
    }(type<plain<X>>);
  } else if constexpr (std::ranges::input_range<plain<X>>) {
    return from_range(std::forward<X>(x));
  } else {
    return from_generator(std::forward<X>(x));
  }
}

/// Tuples `(x, y)` from two datasets that must end together.
template <dataset X, dataset Y>
auto paired(const X& x, const Y& y, const char* mismatch) {
  return zip_by({mismatch}, x, y);
}

/// Epochs as `repeat` takes them.
[[nodiscard]] inline index_t repeat_count(const char* operation, std::optional<index_t> epochs) {
  if (epochs.value_or(0) < 0) fail(operation, ": expected 0 or more epochs, got ", *epochs);
  return epochs.value_or(-1);
}

}  // namespace sluice::inline SLUICE_ABI::detail
