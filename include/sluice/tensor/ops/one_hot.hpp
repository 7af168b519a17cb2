#pragma once
#include <sluice/tensor/expr/fold.hpp>
#include <sluice/tensor/ops/math.hpp>

// Class numbers as vectors with a single 1.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

struct one_hot_op : writing_op {
  index_t classes;

  /// One check for a whole run, in packets.
  template <class Label>
  SLUICE_INLINE bool are_classes(const Label* labels, index_t count) const {
    const auto* const bits = reinterpret_cast<const std::make_unsigned_t<Label>*>(labels);
    const auto bound = std::min<std::uint64_t>(to_size(classes - 1), std::numeric_limits<Label>::max());
    return count > 0 && fold_block<maximum_op>(read_in_order{}(bits), 0, count) <= bound;
  }

  template <class Request, class T, std::size_t Rank, class Labels>
  SLUICE_INLINE void write(const Request& wanted, const strided<T, Rank>& out, const Labels& labels) const {
    constexpr std::size_t axis = Labels::rank;
    constexpr std::size_t along = Request::template walker<axis>;
    const auto set = [&](T* row, auto label) SLUICE_INLINE_LAMBDA {
      if (!fits<index_t>(label) || to_size(static_cast<index_t>(label)) >= to_size(classes)) {
        fail("one_hot: expected a label in [0, ", classes, "), got ", +label);
      }
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 is a number here
      const index_t place = (static_cast<index_t>(label) - wanted.start[axis]) * wanted.step[axis];
      if (to_size(place) < to_size(wanted.count[along])) row[place * out.strides[along]] = T(1);
    };
    fill_strided(out, wanted.count, T(0));
    if constexpr (instance_of<Labels, constant>) {
      set(out.data, labels.value);
    } else {
      scratch_space space;
      auto given = read_stored(labels, wanted.template on_axes<axes_from<axis>(0)>(), space);
      if constexpr (axis == 1 && Rank == 2 && along == 1) {
        const bool is_plain = wanted.count[1] == classes && wanted.step[1] == 1 && out.strides[1] == 1;
        if (is_plain && given.strides[0] == 1 && are_classes(given.data, wanted.count[0])) {
          const index_t rows = wanted.count[0];
#pragma GCC unroll 8
          for (index_t i = 0; i < rows; ++i)
            out.data[(i * out.strides[0]) + static_cast<index_t>(given.data[i])] =
                T(1);  // NOLINT(*-signed-char-misuse)
          return;
        }
      }
      for_each_index(replace_extent(wanted.count, along, 1), filled_extents<Rank>(1),
                     [&](const extents<Rank>& index)
                         SLUICE_INLINE_LAMBDA { set(out.from(index).data, *given.from(index).data); });
    }
  }
};

template <class X>
using one_hot_check = check_all<typed_check<X>, integer_domain<input_value<X>>>;

template <index_t Classes, class T, class Labels>
SLUICE_INLINE auto make_one_hot(Labels labels, index_t classes) {
  using result = shape_with<insert_axis(shape_of<Labels>::axes, Labels::rank, Classes)>;
  auto all = insert_axis(labels.shape().extents(), Labels::rank, classes);
  if constexpr (Classes < 0) (void)checked_size("one_hot", all);
  return make_expression<T>(result(unchecked{}, all), one_hot_op{{}, classes}, std::move(labels));
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// Appends an axis of `Classes` values, 1 at the label and 0 elsewhere. A label outside [0, Classes)
/// throws `invalid_argument`.
template <index_t Classes, detail::number T = float, tensor_like X>
  requires(Classes > 0 && detail::passes<detail::one_hot_check<X>>)
[[nodiscard]] SLUICE_INLINE auto one_hot(X&& labels) {
  return detail::make_one_hot<Classes, T>(detail::operand(std::forward<X>(labels)), Classes);
}
template <index_t Classes, detail::number T = float, tensor_like X>
  requires(!detail::passes<detail::one_hot_check<X>>)
auto one_hot(X&&) -> mistake<detail::one_hot_check<X>>;

/// With the number of classes given at run time.
template <detail::number T = float, tensor_like X>
  requires detail::passes<detail::one_hot_check<X>>
[[nodiscard]] SLUICE_INLINE auto one_hot(X&& labels, detail::integer classes) {
  return detail::make_one_hot<dyn, T>(detail::operand(std::forward<X>(labels)),
                                      detail::positive("one_hot", "a class count", classes));
}
template <detail::number T = float, tensor_like X>
  requires(!detail::passes<detail::one_hot_check<X>>)
auto one_hot(X&&, detail::integer) -> mistake<detail::one_hot_check<X>>;

/// The same, with a name for the new axis: `one_hot<axis<"class">>(labels, 10)`.
template <index_t Name, detail::number T = float, tensor_like X>
  requires(detail::named<Name> && detail::passes<detail::one_hot_check<X>>)
[[nodiscard]] SLUICE_INLINE auto one_hot(X&& labels, detail::integer classes) {
  return detail::make_one_hot<Name, T>(detail::operand(std::forward<X>(labels)),
                                       detail::positive("one_hot", "a class count", classes));
}

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
