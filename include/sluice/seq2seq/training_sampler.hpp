#pragma once
#include <sluice/seq2seq/layout.hpp>
#include <sluice/seq2seq/logits.hpp>
#include <sluice/seq2seq/sequences.hpp>

// Teacher forcing: the next input is the next step of the true sequence.
namespace sluice::inline SLUICE_ABI {

struct training_sampler_options {
  /// Whether sequences are `[T, B, ...]` rather than `[B, T, ...]`.
  bool time_major = false;
};

namespace detail {

/// What `padded_batch` gives for a field `.with_lengths()`.
template <class X>
concept padded_with_lengths =
    record_like<X> && plain<X>::template contains<"values"> && plain<X>::template contains<"lengths">;

template <class X>
consteval auto find_training_outputs_fault() {
  if constexpr (structure<X>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return type<check_all<typename decltype(find_training_outputs_fault<member_t<I, X>>())::type...>>;
    }(members_of<X>{});
  } else {
    return type<check<!typed_input<X> || (input_shape<X>::rank >= 2),
                      diagnostic::wrong_rank<input_shape<X>, diagnostic::rank_at_least<2>>>>;
  }
}

}  // namespace detail

/// Teacher forcing: each step's inputs are the next slice of the given sequences. `Step` is one step's type, such
/// as `tensor<float, dyn, 8>` or a record of such. An `Auxiliary` one follows it on the last axis.
template <class Step, class Auxiliary = void>
class training_sampler {
protected:
  using fields = typename detail::taught_fields<Step, Auxiliary>::type;
  static constexpr bool has_auxiliary = !std::is_void_v<Auxiliary>;

  template <class Of>
  using sequences = detail::with_leaves<Of, detail::sequence_tensor>;

  template <class Inputs, class Lengths, class Others>
  static consteval auto find_arguments_fault() {
    using others = std::conditional_t<has_auxiliary, Auxiliary, Step>;
    using given = std::conditional_t<
        has_auxiliary == std::same_as<detail::plain<Others>, detail::no_auxiliary>,
        diagnostic::elements_differ<detail::plain<Others>, Auxiliary>,
        std::conditional_t<has_auxiliary, detail::conformity_check<sequences<others>, Others>, void>>;
    return detail::type<detail::check_all<
        detail::conformity_check<sequences<Step>, Inputs>, detail::row_integers_check<Lengths, Step>, given,
        detail::layout_check<detail::batch_name<Step, Lengths>,
                             std::tuple<detail::plain<Inputs>, detail::plain<Others>>>>>;
  }
  template <class Inputs, class Lengths, class Others>
  using arguments_check = typename decltype(find_arguments_fault<Inputs, Lengths, Others>())::type;

public:
  /// What the cell is given.
  using input_type = detail::with_leaves<fields, detail::joined_of>;
  /// What `initialize` makes of sequences in braces.
  using sequences_type = sequences<Step>;

  explicit training_sampler(const training_sampler_options& options = {}) : time_major_(options.time_major) {}

  /// Keeps the sequences, sharing tensors, and gives step 0. Rows of length 0 are finished. Sequences whose names
  /// contradict `time_major` throw `invalid_argument`.
  template <class Inputs = sequences<Step>, tensor_like Lengths = tensor<index_t, dyn>,
            class Others = detail::no_auxiliary>
    requires detail::passes<arguments_check<Inputs, Lengths, Others>>
  first_step<input_type> initialize(Inputs&& inputs, Lengths&& sequence_length, Others&& auxiliary_inputs = {}) {
    detail::check_layout<detail::batch_name<Step, Lengths>>("initialize", time_major_, inputs, auxiliary_inputs);
    fields given{};
    const auto take = [&](auto& to, const auto& values) { to = {values, time_major_}; };
    detail::for_each_leaf([&](auto& field, const auto& values) { take(field.main, values); }, given,
                          detail::conform<sequences<Step>>("initialize", std::forward<Inputs>(inputs)));
    if constexpr (has_auxiliary) {
      detail::for_each_leaf(
          [&](auto& field, const auto& values) { take(field.auxiliary, values); }, given,
          detail::conform<sequences<Auxiliary>>("initialize", std::forward<Others>(auxiliary_inputs)));
    }
    adopt("initialize", std::move(given),
          detail::integers_as<index_t>("initialize", "sequence lengths", sequence_length));
    zeros_.reset();
    return {finished_at(0), teacher_inputs(0)};
  }
  template <class Inputs, tensor_like Lengths = tensor<index_t, dyn>, class Others = detail::no_auxiliary>
    requires(!detail::passes<arguments_check<Inputs, Lengths, Others>>)
  auto initialize(Inputs&&, Lengths&&, Others&& = {}) -> mistake<arguments_check<Inputs, Lengths, Others>>;

  /// From a field of `padded_batch` that has its lengths.
  template <detail::padded_with_lengths Padded>
  auto initialize(const Padded& padded) -> decltype(initialize(padded["values"_f], padded["lengths"_f])) {
    return initialize(padded["values"_f], padded["lengths"_f]);
  }

  /// The argmax along the outputs' last axis.
  template <class Outputs>
    requires detail::passes<typename decltype(detail::find_training_outputs_fault<Outputs>())::type>
  [[nodiscard]] auto sample(detail::step_time, const Outputs& outputs, const auto&) const {
    return detail::transform_leaves(
        []<class X>(const X& x) {
          if constexpr (detail::typed_input<X>) {
            return detail::argmax_ids("sample", detail::readable(x));
          } else {
            return detail::argmax_ids("sample", detail::logit_rows("sample", x));
          }
        },
        outputs);
  }

  /// Slice `time + 1`, or `zero_inputs()` once all rows are finished.
  template <class State>
  [[nodiscard]] next_step<input_type, detail::kept_t<State>> next_inputs(detail::step_time time, const auto&,
                                                                         State&& state, const auto&) const {
    const index_t next = following(time);
    return {finished_at(next), teacher_inputs(next), detail::keep(std::forward<State>(state))};
  }

  // Getters other than `time_major` throw `failed_precondition` before `initialize`. A setter that throws changes
  // nothing.
  [[nodiscard]] index_t batch_size() const { return detail::initialized("batch_size", rows_); }
  [[nodiscard]] static constexpr dtype sample_ids_dtype() { return dtype::int32; }
  [[nodiscard]] static constexpr std::array<index_t, 0> sample_ids_shape() { return {}; }

  /// The sequences with the auxiliary ones joined on, made on request.
  [[nodiscard]] auto inputs() const {
    return each_field("inputs", [&](const auto& field) { return field.in_layout(time_major_); });
  }
  template <class Inputs>
    requires detail::passes<detail::conformity_check<sequences<input_type>, Inputs>>
  void set_inputs(Inputs&& joined) {
    detail::check_layout<detail::leading_name<Step>()>("set_inputs", time_major_, joined);
    replace("set_inputs", detail::conform<sequences<input_type>>("set_inputs", std::forward<Inputs>(joined)),
            time_major_);
  }

  /// The same, as one element for each time.
  [[nodiscard]] std::vector<input_type> input_tas() const {
    std::vector<input_type> slices;
    slices.reserve(detail::to_size(steps("input_tas")));
    for (index_t time = 0; time < steps("input_tas"); ++time) slices.push_back(slice_at(time));
    return slices;
  }
  void set_input_tas(const std::vector<input_type>& slices) {
    replace("set_input_tas", detail::stack_steps("set_input_tas", slices, zero_inputs(), batch_size(), true), true);
  }

  [[nodiscard]] input_type zero_inputs() const {
    if (zeros_)
      return detail::transform_leaves([&](const auto& x) { return detail::materialize(x, buffers_.get()); }, *zeros_);
    return each_field("zero_inputs", [&]<class Field>(const Field& field) {
      auto made = detail::tensor_access::allocate<typename Field::T>(field.step_shape(), buffers_.get());
      std::fill(made.begin(), made.end(), typename Field::T{});
      return made;
    });
  }
  /// Until the next `initialize`.
  template <class Inputs = input_type>
    requires detail::passes<detail::conformity_check<input_type, Inputs>>
  void set_zero_inputs(Inputs&& step) {
    auto given = detail::conform<input_type>("set_zero_inputs", std::forward<Inputs>(step));
    detail::for_each_leaf(
        [](const auto& x, const auto& wanted) {
          if (x.shape() != wanted.shape())
            detail::fail("set_zero_inputs: expected the shape ", wanted.shape(), ", got ", x.shape());
        },
        given, zero_inputs());
    zeros_ = std::move(given);
  }

  [[nodiscard]] tensor<const index_t, dyn> sequence_length() const {
    return (void)detail::initialized("sequence_length", rows_), lengths_;
  }
  template <tensor_like Lengths = tensor<index_t, dyn>>
    requires detail::passes<detail::integers_check<Lengths>>
  void set_sequence_length(Lengths&& lengths) {
    (void)detail::initialized("set_sequence_length", rows_);
    adopt("set_sequence_length", fields_,
          detail::integers_as<index_t>("set_sequence_length", "sequence lengths", lengths));
  }

  [[nodiscard]] bool time_major() const { return time_major_; }
  /// The layout of sequences given or asked for from now on. Those already held mean what they did.
  void set_time_major(bool value) { time_major_ = value; }

protected:
  [[nodiscard]] index_t following(index_t time) const {
    (void)detail::initialized("next_inputs", rows_);
    if (time < 0) detail::fail("next_inputs: expected a time of 0 or more, got ", time);
    return std::min(time, longest_) + 1;
  }
  [[nodiscard]] bool all_finished_at(index_t time) const { return time >= longest_; }
  [[nodiscard]] tensor<bool, dyn> finished_at(index_t time) const {
    return detail::materialize(lengths_ <= time, detail::scratch());
  }
  [[nodiscard]] input_type teacher_inputs(index_t time) const {
    return all_finished_at(time) ? zero_inputs() : slice_at(time);
  }

  /// The inputs for `time`, in which a row with `slots(row) >= 0` takes that row of `fed` instead.
  template <class Fed>
  [[nodiscard]] input_type mixed_inputs(index_t time, const Fed& fed, const detail::token_ids& slots) const {
    input_type made{};
    detail::for_each_leaf(
        [&](auto& out, const auto& field, const auto& rows) {
          const auto wanted = detail::drop_axis(field.main.step_extents(), 0);
          if (detail::drop_axis(rows.shape().extents(), 0) != wanted) {
            detail::fail("next_inputs: expected rows of the inputs' shape ", wanted, " to be fed back, got ",
                         rows.shape());
          }
          const index_t width = field.main.width();
          out = field.gather(time, buffers_.get(), [&](index_t row) {
            const index_t slot = slots.data()[row];
            return slot >= 0 ? rows.data() + (slot * width) : field.main.at(row, time);
          });
        },
        made, fields_, fed);
    return made;
  }

  /// Lets a derived sampler refuse a batch size before anything changes.
  std::optional<index_t> required_rows_;

private:
  [[nodiscard]] auto each_field(const char* operation, const auto& f) const {
    (void)detail::initialized(operation, rows_);
    return detail::transform_leaves(f, fields_);
  }
  [[nodiscard]] input_type slice_at(index_t time) const {
    return each_field("inputs", [&](const auto& field) { return field.slice_at(time, buffers_.get()); });
  }
  [[nodiscard]] index_t steps(const char* operation) const {
    index_t least = detail::max_index;
    (void)each_field(operation, [&](const auto& field) { return least = std::min(least, field.main.steps()); });
    return least;
  }

  void adopt(const char* operation, fields given, tensor<index_t, dyn> lengths) {
    detail::check_rows(operation, "sampling probabilities", required_rows_.value_or(lengths.size()), lengths.size());
    detail::for_each_leaf(
        [&](const auto& field) {
          field.check(operation);
          detail::check_rows(operation, "sequence lengths", lengths.size(), field.main.rows());
          for (index_t row = 0; row < lengths.size(); ++row) {
            if (lengths(row) < 0 || lengths(row) > field.main.steps()) {
              detail::fail(operation, ": row ", row, ": expected a length in [0, ", field.main.steps(), "], got ",
                           lengths(row));
            }
          }
        },
        given);
    fields_ = std::move(given);
    lengths_ = std::move(lengths);
    rows_ = lengths_.size();
    longest_ = lengths_.empty() ? 0 : sluice::max(lengths_);
  }

  void replace(const char* operation, const auto& joined, bool time_major) {
    (void)detail::initialized(operation, rows_);
    fields given = fields_;
    bool same_shape = true;
    detail::for_each_leaf(
        [&](auto& field, const auto& all) {
          const auto before = field.step_shape();
          field.set_joined(all, time_major);
          same_shape = same_shape && field.step_shape(operation) == before;
        },
        given, joined);
    adopt(operation, std::move(given), lengths_);
    if (!same_shape) zeros_.reset();
  }

  bool time_major_;
  fields fields_{};
  detail::deferred<tensor<index_t, dyn>, Step> lengths_;
  std::optional<index_t> rows_;
  index_t longest_ = 0;
  std::optional<input_type> zeros_;
  std::shared_ptr<detail::pool> buffers_ = std::make_shared<detail::pool>();
};

}  // namespace sluice::inline SLUICE_ABI
