#pragma once
#include <sluice/seq2seq/steps.hpp>

// Holds sequences with named axes to the layout that they are said to have: `[B, T, ...]` or `[T, B, ...]`.
namespace sluice::inline SLUICE_ABI::detail {

/// The name that these, which each have a row for each sequence, give their rows. `dyn` if they give none.
template <class... Xs>
inline constexpr index_t batch_name = leading_name<std::tuple<plain<Xs>...>>();

/// Passes if `X` may be integers, one for each row of `Rows`.
template <class X, class Rows>
using row_integers_check = integers_check<X, shape<batch_name<Rows>>>;

/// Where nothing says what the batch's axis is called, the usual names still do.
constexpr bool contradicts_layout(index_t batch, index_t as_rows, index_t as_steps) {
  if (batch == dyn) return as_steps == axis<"batch"> || as_rows == axis<"time">;
  return as_steps == batch || names_clash(as_rows, batch);
}

/// The shape of the first sequences in `X` that contradict this layout, or `void`.
template <index_t Batch, bool TimeMajor, class X>
consteval auto find_contradiction() {
  if constexpr (structure<X>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return type<check_all<typename decltype(find_contradiction<Batch, TimeMajor, member_t<I, X>>())::type...>>;
    }(members_of<X>{});
  } else if constexpr (input_shape<X>::rank >= 2) {
    constexpr auto axes = input_shape<X>::axes;
    return type<check<!contradicts_layout(Batch, axes[TimeMajor ? 1 : 0], axes[TimeMajor ? 0 : 1]), input_shape<X>>>;
  } else {
    return type<void>;
  }
}

/// The layout is an option, and so known only at run time. What fits neither layout is refused before that.
template <index_t Batch, class X>
consteval auto find_layout_fault() {
  using if_batch_major = typename decltype(find_contradiction<Batch, false, X>())::type;
  using if_time_major = typename decltype(find_contradiction<Batch, true, X>())::type;
  if constexpr (passes<if_batch_major> || passes<if_time_major>) {
    return type<void>;
  } else if constexpr (std::same_as<if_batch_major, if_time_major>) {
    return type<diagnostic::axes_differ<shown_axis<if_batch_major::axes[0]>, shown_axis<Batch>>>;
  } else {
    return type<diagnostic::axes_are_in_another_order<shown_shape<if_time_major>, shown_shape<if_batch_major>>>;
  }
}

template <index_t Batch, class X>
using layout_check = typename decltype(find_layout_fault<Batch, X>())::type;

template <index_t Batch, class... Sequences>
void check_layout([[maybe_unused]] const char* operation, [[maybe_unused]] bool time_major, const Sequences&... all) {
  const auto check_leaf = [&]<class X>([[maybe_unused]] const X& x) {
    if constexpr (input_shape<X>::has_names && input_shape<X>::rank >= 2) {
      constexpr auto axes = input_shape<X>::axes;
      if (contradicts_layout(Batch, axes[time_major ? 1 : 0], axes[time_major ? 0 : 1])) {
        fail(operation, ": expected ", time_major ? "time-major" : "batch-major", " sequences, got ", measure(x),
             ": transpose them, or change time_major");
      }
    }
  };
  (for_each_leaf(check_leaf, all), ...);
}

}  // namespace sluice::inline SLUICE_ABI::detail
