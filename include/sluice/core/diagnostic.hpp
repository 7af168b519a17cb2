#pragma once
#include <sluice/core/attributes.hpp>
#include <type_traits>

// Compile errors. None of these types is ever defined. A refused call resolves to an overload that returns a `mistake`,
// so the compiler prints its cause as the first error, on the caller's line.
namespace sluice {

// GCC finds no such file, and so does not quote this declaration below each error.
#line 1 "sluice"
/// As its argument, a check is printed as its result. By itself, GCC would first spell out how it was computed.
template <class Cause>
struct mistake;

}  // namespace sluice

namespace sluice::diagnostic {

template <class Wanted, class Available>
struct no_such_field;
template <class Left, class Right>
struct shapes_differ;
template <class Left, class Right>
struct inner_extents_differ;
template <class From, class To>
struct sizes_differ;
template <class Left, class Right>
struct element_types_differ;
template <class Left, class Right>
struct elements_differ;
template <class Found, class Wanted>
struct wrong_element_type;
template <class Shape, class Wanted>
struct wrong_rank;
template <auto Left, auto Right>
struct axes_differ;
template <class Left, class Right>
struct axes_are_in_another_order;
template <class Operand, class Shape>
struct axes_line_up_in_two_ways_use_rename;
template <auto Axis, class Shape>
struct no_such_axis;
template <auto Axis, class Shape>
struct two_axes_have_this_name_use_rename;
template <class Shape, class Axes>
struct not_a_permutation_of_axes;
template <class Axes>
struct axis_is_given_twice;
template <class Axes>
struct takes_one_axis;
template <auto Axis, class Shape>
struct extent_is_not_1;
template <long long Count, auto Axis, class Shape>
struct slice_is_longer_than_axis;
template <auto Pattern>
struct malformed_pattern;
template <auto Pattern, class... Shapes>
struct pattern_does_not_fit;
template <auto Pattern>
struct pattern_needs_an_extent_to_split_an_axis;
template <auto Pattern, class Given>
struct pattern_has_no_such_axis;
template <char Label, long long Left, long long Right>
struct extents_of_label_differ;
template <class Destination>
struct not_writable;
template <class Shape, int Given>
struct wrong_number_of_extents;
template <class Shape, int Given>
struct wrong_number_of_indices;
template <class Tensor>
struct typed_at_run_time_use_as;
template <class Function, class Element>
struct function_cannot_take;
template <class Result, class Wanted>
struct function_returns;
template <class Object>
struct cannot_be_saved;
template <class Function>
struct function_is_called_as_const_use_scan;
template <class Function>
struct eigen_expression_may_dangle_call_eval;
template <class Source>
struct source_needs_const_size_and_at_or_const_start;
template <class Stage>
struct stage_needs_const_start_whose_next_returns_an_optional;
template <class Element>
struct input_is_a_stream_use_shuffle;
template <class Shape>
struct labels_must_be_floats_for_each_class_use_one_hot;
template <class Shape>
struct boxes_need_rows_of_x0_y0_x1_y1;
template <class Element>
struct name_a_field_of_text_as_in_tokenize_text;
template <class Available>
struct field_name_needs_the_suffix_f;
template <class... Arguments>
struct sampler_cannot_be_initialized_with;
template <class Shape>
struct image_needs_height_width_and_channels;
template <class Shape>
struct image_has_channels_first_transpose_it_last;
template <class Element>
struct cast_to_float_before_dividing_or_use_quotient;
template <long long Channels, long long... Wanted>
struct wrong_number_of_channels;
template <long long... Extents>
struct size_must_be_positive;
template <long long Logits, long long Rows>
struct logits_and_embedding_differ_in_vocabulary_size;
template <class Found, class Wanted>
struct argument_breaks_its_contract;
template <class Found>
struct column_holds_a_number_string_or_time_use_columns_or_decode_in_map;
struct index_is_an_integer_use_gather_slice_or_where;
struct tensor_is_no_dataset_use_from_tensor_slices;
struct fit_takes_a_dataset_use_from_tensor_slices;
struct stage_needs_parentheses;
struct cross_one_row_at_a_time_before_batch;
struct n_classes_is_an_integer_use_classes_or_raw_labels;

/// A shape or a list of axes, with its names as text.
template <auto... Axes>
struct axes;

template <class T, class Shape>
struct has;
template <class T, class Shape>
struct wants;

// The `Wanted` side of the messages above.
template <int Rank>
struct rank;
template <int Rank>
struct rank_at_least;
struct rank_1_or_2;
struct number;
struct integer;
struct floating_point;
struct integer_or_string;
struct uint8_or_float;
struct uint8_or_uint16;
struct bytes;
struct one_string;
struct dense_tensor;
struct record_of_columns;
struct an_element;
struct a_dataset;
struct pair_of_state_and_output;
struct pair_of_outputs_and_state;

}  // namespace sluice::diagnostic

namespace sluice::inline SLUICE_ABI::detail {

/// A check is `void` if it passes and a diagnostic if not.
template <class Check>
concept passes = std::is_void_v<Check>;

/// A diagnostic in the user's terms. Modules specialise it for types that compilers would print badly.
template <class Diagnostic>
struct reworded {
  using type = Diagnostic;
};

template <bool Condition>
struct verdict_of {
  template <class>
  using type = void;
};
template <>
struct verdict_of<false> {
  template <class Diagnostic>
  using type = typename reworded<Diagnostic>::type;
};

template <bool Condition, class Diagnostic>
using check = typename verdict_of<Condition>::template type<Diagnostic>;

template <class... Checks>
struct first_failure {
  using type = void;
};
template <class First, class... Rest>
struct first_failure<First, Rest...> {
  using type = std::conditional_t<passes<First>, typename first_failure<Rest...>::type, First>;
};

template <class... Checks>
using check_all = typename first_failure<Checks...>::type;

/// Carries a diagnostic out of a function, to the call that turns it into the compile error.
template <class Diagnostic>
struct refusal {
  using type = Diagnostic;
};

template <class Result>
struct refused {
  using type = void;
};
template <class Diagnostic>
struct refused<refusal<Diagnostic>> : refusal<Diagnostic> {};

template <class Diagnostic>
struct refused<mistake<Diagnostic>> : refusal<Diagnostic> {};

/// The check that a result is no refusal.
template <class Result>
using refused_t = typename refused<Result>::type;

}  // namespace sluice::inline SLUICE_ABI::detail
