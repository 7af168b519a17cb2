#pragma once
#include <sluice/tensor/extents.hpp>

// Rewords the compile errors about shapes, in which a name would otherwise show as a long number.
namespace sluice {

template <index_t... Extents>
class SLUICE_ABI_TAG shape;

}  // namespace sluice

namespace sluice::inline SLUICE_ABI::detail {

template <index_t... Axes>
using shown_axes = diagnostic::axes<shown_axis<Axes>...>;

template <index_t... Extents>
  requires(is_name(Extents) || ...)
struct reworded<shape<Extents...>> : std::type_identity<shown_axes<Extents...>> {};

template <class Shape>
using shown_shape = typename reworded<Shape>::type;

template <template <class, class> class Diagnostic, index_t... Extents, class Other>
struct reworded<Diagnostic<shape<Extents...>, Other>>
    : std::type_identity<Diagnostic<shown_shape<shape<Extents...>>, shown_shape<Other>>> {};

template <template <class, int> class Diagnostic, index_t... Extents, int Given>
struct reworded<Diagnostic<shape<Extents...>, Given>>
    : std::type_identity<Diagnostic<shown_shape<shape<Extents...>>, Given>> {};

template <index_t... Left, index_t... Right>
  requires(clashing_names(shape<Left...>::axes, shape<Right...>::axes).has_value())
struct reworded<diagnostic::shapes_differ<shape<Left...>, shape<Right...>>> {
  static constexpr auto names = *clashing_names(shape<Left...>::axes, shape<Right...>::axes);
  using type = diagnostic::axes_differ<shown_axis<names.first>, shown_axis<names.second>>;
};

template <index_t Axis, class Shape>
struct reworded<diagnostic::no_such_axis<Axis, Shape>>
    : std::conditional<(is_name(Axis) && count_of(Axis, Shape::axes) > 1),
                       diagnostic::two_axes_have_this_name_use_rename<shown_axis<Axis>, shown_shape<Shape>>,
                       diagnostic::no_such_axis<shown_axis<Axis>, shown_shape<Shape>>> {};

template <index_t A, index_t B>
using names_check = check<!names_clash(A, B), diagnostic::axes_differ<shown_axis<A>, shown_axis<B>>>;

}  // namespace sluice::inline SLUICE_ABI::detail
