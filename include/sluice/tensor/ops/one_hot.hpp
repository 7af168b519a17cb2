#pragma once
#include <sluice/tensor/expr/elementwise.hpp>

namespace sluice {
namespace detail {

struct one_hot_op : kernel {
  template <class T, class Shape, class Labels>
  SLUICE_INLINE static void write(T* out, const Shape& shape, const Labels& labels) {
    const index_t classes = shape.extents().back();
    const auto set = [&](T* row, auto label) {
      if (!fits<index_t>(label) || to_size(static_cast<index_t>(label)) >= to_size(classes)) {
        fail("one_hot: expected a label in [0, ", classes, "), got ", +label);
      }
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 is a number here
      row[static_cast<index_t>(label)] = T(1);
    };
    std::fill_n(out, shape.size(), T(0));
    if constexpr (instance_of<Labels, constant>) {
      set(out, labels.value);
    } else {
      for (const auto label : readable(labels)) set(std::exchange(out, out + classes), label);
    }
  }
};

template <class X>
using one_hot_check = check_all<typed_check<X>, integer_domain<input_value<X>>>;

template <index_t Classes, class T, class Labels>
SLUICE_INLINE auto make_one_hot(Labels labels, index_t classes) {
  using result = shape_with<insert_axis(shape_of<Labels>::static_extents, Labels::rank, Classes)>;
  const auto all = insert_axis(labels.shape().extents(), Labels::rank, classes);
  if constexpr (Classes == dyn) (void)checked_size("one_hot", all);
  return make_expression<T>(result(unchecked{}, all), one_hot_op{}, std::move(labels));
}

}  // namespace detail

/// Appends an axis of `Classes` values, 1 at the label and 0 elsewhere. A label outside [0, Classes)
/// throws `invalid_argument`.
template <index_t Classes, detail::number T = float, tensor_like X>
  requires(Classes > 0 && detail::passes<detail::one_hot_check<X>>)
[[nodiscard]] SLUICE_INLINE auto one_hot(X&& labels) {
  return detail::make_one_hot<Classes, T>(detail::operand(std::forward<X>(labels)), Classes);
}
template <index_t Classes, detail::number T = float, tensor_like X>
  requires(!detail::passes<detail::one_hot_check<X>>)
auto one_hot(X&&) -> detail::one_hot_check<X>;

/// With the number of classes given at run time.
template <detail::number T = float, tensor_like X>
  requires detail::passes<detail::one_hot_check<X>>
[[nodiscard]] SLUICE_INLINE auto one_hot(X&& labels, detail::integer classes) {
  return detail::make_one_hot<dyn, T>(detail::operand(std::forward<X>(labels)),
                                      detail::positive("one_hot", "a class count", classes));
}
template <detail::number T = float, tensor_like X>
  requires(!detail::passes<detail::one_hot_check<X>>)
auto one_hot(X&&, detail::integer) -> detail::one_hot_check<X>;

}  // namespace sluice
