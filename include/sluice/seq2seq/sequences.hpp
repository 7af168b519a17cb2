#pragma once
#include <sluice/seq2seq/stacking.hpp>

// One field of a teacher's sequences. They stay as they were given, and each step is gathered from them.
namespace sluice::inline SLUICE_ABI::detail {

struct no_auxiliary {};

/// `[B, T, ...]` or `[T, B, ...]` for a step of `[B, ...]`.
template <class Step>
using sequence_tensor = tensor_of<const value_of<Step>, shape_of<stacked_steps<Step>>>;

template <class Step>
struct sequence {
  sequence_tensor<Step> values;
  bool time_major = false;

  [[nodiscard]] index_t rows() const { return values.extent(time_major ? 1 : 0); }
  [[nodiscard]] index_t steps() const { return values.extent(time_major ? 0 : 1); }
  [[nodiscard]] auto step_extents() const { return drop_axis(values.shape().extents(), time_major ? 0 : 1); }
  [[nodiscard]] index_t width() const { return axis_split(values.shape().extents(), 1).inner; }
  [[nodiscard]] SLUICE_INLINE const value_of<Step>* at(index_t row, index_t time) const {
    return values.data() + ((time_major ? (time * rows()) + row : (row * steps()) + time) * width());
  }
};

template <class Step, class Auxiliary>
struct joined_step : std::type_identity<Step> {};
template <owning Step, owning Auxiliary>
struct joined_step<Step, Auxiliary> {
  static_assert(Step::rank >= 2, "auxiliary inputs join on an axis after the batch's");
  using type = tensor_t<decltype(concat<-1>(std::declval<Step>(), std::declval<Auxiliary>()))>;
};

/// A field's inputs, with any auxiliary ones to follow them on the last axis.
template <class Step, class Auxiliary>
struct taught_field {
  static constexpr bool joins = owning<Auxiliary>;
  using T = value_of<Step>;
  using joined = typename joined_step<Step, Auxiliary>::type;

  sequence<Step> main;
  sequence<std::conditional_t<joins, Auxiliary, Step>> auxiliary;

  [[nodiscard]] shape_of<joined> step_shape(const char* operation = "initialize") const {
    auto all = main.step_extents();
    if constexpr (joins) all.back() += auxiliary.step_extents().back();
    return checked_shape<shape_of<joined>>(operation, dynamic_shape<Step::rank>(unchecked{}, all));
  }

  void check(const char* operation) const {
    (void)step_shape(operation);
    if constexpr (joins) {
      if (main.steps() != auxiliary.steps() ||
          !agree_off_axis(main.step_extents(), auxiliary.step_extents(), Step::rank - 1)) {
        fail(operation, ": the inputs ", main.values.shape(), " and the auxiliary inputs ", auxiliary.values.shape(),
             " differ before their last axis");
      }
    }
  }

  /// `source(row)` gives a row's inputs, to which this adds the auxiliary ones for `time`.
  [[nodiscard]] SLUICE_FLATTEN joined gather(index_t time, pool* from, const auto& source) const {
    joined made = tensor_access::allocate<T>(step_shape(), from);
    const index_t rows = main.rows();
    const index_t width = main.width();
    const index_t extra = joins ? auxiliary.width() : 0;
    const index_t runs =
        joins ? axis_split(drop_axis(main.step_extents(), 0), Step::rank < 2 ? 0 : Step::rank - 2).outer : 1;
    T* out = made.data();
    for (index_t row = 0; row < rows && runs > 0; ++row) {
      // Rows of a step lie far apart, where the processor cannot guess.
      if (constexpr index_t lead = 6; row + lead < rows) {
        prefetch_bytes(source(row + lead), to_size(width) * sizeof(T));
        if constexpr (joins) prefetch_bytes(auxiliary.at(row + lead, time), to_size(extra) * sizeof(T));
      }
      for (index_t run = 0; run < runs; ++run) {
        out = std::copy_n(source(row) + (run * (width / runs)), width / runs, out);
        if constexpr (joins) out = std::copy_n(auxiliary.at(row, time) + (run * (extra / runs)), extra / runs, out);
      }
    }
    return made;
  }

  [[nodiscard]] joined slice_at(index_t time, pool* from) const {
    return gather(time, from, [&](index_t row) { return main.at(row, time); });
  }

  /// All steps, joined, in either layout.
  [[nodiscard]] stacked_steps<joined> in_layout(bool time_major) const {
    auto made = room_for_steps<joined>(step_shape().extents(), main.steps(), time_major);
    for (index_t time = 0; time < main.steps(); ++time)
      write_step("inputs", made, time_major, time, slice_at(time, scratch()));
    return made;
  }

  /// Takes joined sequences apart again, at the present auxiliary width.
  void set_joined(const sequence_tensor<joined>& all, bool time_major) {
    if constexpr (joins) {
      const index_t extra = auxiliary.step_extents().back();
      const index_t width = all.shape().extents().back() - extra;
      if (width < 0) fail("set_inputs: expected at least the ", extra, " auxiliary columns, got ", all.shape());
      main = {conform<sequence_tensor<Step>>("set_inputs", slice<-1>(all, 0, width)), time_major};
      auxiliary = {conform<sequence_tensor<Auxiliary>>("set_inputs", slice<-1>(all, width, extra)), time_major};
    } else {
      main = {all, time_major};
    }
  }
};

template <class Step, class Auxiliary, class Indices = void>
struct taught_fields : std::type_identity<taught_field<Step, Auxiliary>> {};

template <structure Step, class Auxiliary>
struct taught_fields<Step, Auxiliary, void> : taught_fields<Step, Auxiliary, members_of<Step>> {};

template <structure Step, class Auxiliary, std::size_t... I>
struct taught_fields<Step, Auxiliary, std::index_sequence<I...>> {
  template <std::size_t J>
  using auxiliary_member =
      member_t<J, std::conditional_t<structure<Auxiliary>, Auxiliary, with_leaves<Step, any_leaf>>>;
  using type =
      rebuilt<Step, std::index_sequence<I...>,
              typename taught_fields<member_t<I, Step>, std::conditional_t<structure<Auxiliary>, auxiliary_member<I>,
                                                                           no_auxiliary>>::type...>;
};

template <class Field>
using joined_of = typename Field::joined;

}  // namespace sluice::inline SLUICE_ABI::detail
