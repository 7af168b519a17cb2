#pragma once
#include <sluice/seq2seq/draws.hpp>
#include <sluice/seq2seq/training_sampler.hpp>

// Scheduled sampling that feeds a cell its own outputs.
namespace sluice::inline SLUICE_ABI {

struct scheduled_output_options {
  /// With none, the coins differ from run to run.
  std::optional<std::int64_t> seed{};
  bool time_major = false;
};

/// Sample ids given as the indices of the sampled rows.
struct sampled_rows {
  template <tensor_like Indices = tensor<index_t, dyn>>
    requires detail::passes<detail::integers_check<Indices>>
  explicit sampled_rows(Indices&& rows) : indices(detail::integers_as<index_t>("sampled_rows", "indices", rows)) {}

  tensor<index_t, dyn> indices;
};

namespace detail {

struct no_function {};

/// A `std::function` or a pointer may be empty.
template <class F>
bool is_set([[maybe_unused]] const F& f) {
  if constexpr (std::is_pointer_v<F> || instance_of<F, std::function>) {
    return f != nullptr;
  } else {
    return true;
  }
}

/// Numbers the slots that are not negative 0, 1, ..., and returns their rows.
template <std::same_as<token_ids> Ids>
Ids number_slots(const Ids& slots) {
  const Ids rows = tensor_access::allocate<std::int32_t>(slots.shape(), scratch());
  std::int32_t count = 0;
  for (std::int32_t row = 0; row < slots.size(); ++row) {
    if (slots(row) < 0) continue;
    rows(count) = row;
    slots(row) = count++;
  }
  return slice<0>(rows, 0, count);
}

template <class Leaf>
using any_rows = tensor_of<const input_value<Leaf>, stacked_shape<dyn, row_shape<input_shape<Leaf>>>>;

template <class Leaf>
using own_rows = tensor_t<any_rows<Leaf>>;

/// The part of a sampler that flips a coin for each row.
template <class Step, class Auxiliary>
class scheduled_sampler : public training_sampler<Step, Auxiliary> {
public:
  /// One value, or one for each row.
  [[nodiscard]] tensor<const float, dyn> sampling_probability() const { return probability_.values(); }
  /// From the next `sample` on.
  void set_sampling_probability(probabilities value) {
    probability_ = std::move(value);
    this->required_rows_ = probability_.rows();
  }

protected:
  scheduled_sampler(probabilities probability, std::optional<std::int64_t> seed, bool time_major)
      : training_sampler<Step, Auxiliary>({time_major}), coins_(seed), probability_(std::move(probability)) {
    this->required_rows_ = probability_.rows();
  }

  token_ids flip() { return probability_.flip(coins_, this->batch_size()); }

  draw_stream coins_;

private:
  probabilities probability_;
};

}  // namespace detail

/// Scheduled sampling: with some probability, a row's next input is the cell's own output instead of the
/// teacher's. A `NextInputsFn` turns the sampled rows of the outputs into inputs first.
template <class Step, class Auxiliary = void, class NextInputsFn = detail::no_function>
class scheduled_output_training_sampler : public detail::scheduled_sampler<Step, Auxiliary> {
  using base = detail::scheduled_sampler<Step, Auxiliary>;
  using fed_back = detail::with_leaves<Step, detail::any_rows>;
  static constexpr bool has_function = !std::same_as<NextInputsFn, detail::no_function>;

  /// Outputs that are typed only at run time are taken to be like the inputs.
  template <class Outputs>
  using output_rows =
      detail::with_leaves<std::conditional_t<detail::typed_input<Outputs> || detail::structure<Outputs>, Outputs, Step>,
                          detail::any_rows>;

  template <class Outputs>
  static consteval auto find_outputs_fault() {
    if constexpr (!has_function) {
      return detail::type<detail::conformity_check<fed_back, Outputs>>;
    } else {
      using argument = detail::with_leaves<output_rows<Outputs>, detail::own_rows>;
      if constexpr (std::invocable<const NextInputsFn&, const argument&>) {
        return detail::type<
            detail::conformity_check<fed_back, std::invoke_result_t<const NextInputsFn&, const argument&>>>;
      } else {
        return detail::type<detail::argument_fault<NextInputsFn, argument>>;
      }
    }
  }
  template <class Outputs, class Ids>
  using step_check =
      detail::check_all<typename decltype(find_outputs_fault<Outputs>())::type, detail::integers_check<Ids>>;

public:
  using typename base::input_type;

  /// `probability` is a number, or one for each row.
  explicit scheduled_output_training_sampler(detail::probabilities probability,
                                             const scheduled_output_options& options = {},
                                             NextInputsFn next_inputs_fn = {})
      : base(std::move(probability), options.seed, options.time_major), function_(std::move(next_inputs_fn)) {}

  /// 1 for each row that is to be fed its output, else 0.
  detail::token_ids sample(detail::step_time, const auto&, const auto&) { return this->flip(); }

  /// `outputs` may also be a range of rows, and `sample_ids` a `sampled_rows`.
  template <class Outputs, class State, class Ids = detail::token_ids>
    requires detail::passes<step_check<Outputs, Ids>>
  [[nodiscard]] next_step<input_type, detail::kept_t<State>> next_inputs(detail::step_time time, const Outputs& outputs,
                                                                         State&& state, const Ids& sample_ids) const {
    const index_t next = this->following(time);
    const detail::deferred<detail::token_ids, Step> slots = slots_for(sample_ids);
    const bool taught = this->all_finished_at(next) || sluice::max(slots) < 0;
    return {this->finished_at(next), taught ? this->teacher_inputs(next) : feed_back(next, outputs, slots),
            detail::keep(std::forward<State>(state))};
  }
  template <class Outputs, class State, class Ids>
    requires(!detail::passes<step_check<Outputs, Ids>>)
  [[nodiscard]] auto next_inputs(detail::step_time, const Outputs&, State&&, const Ids&) const
      -> mistake<step_check<Outputs, Ids>>;

  [[nodiscard]] std::int64_t seed() const { return this->coins_.seed(); }
  /// Starts that seed's coins from their beginning.
  void set_seed(std::optional<std::int64_t> value) { this->coins_ = detail::draw_stream(value); }
  [[nodiscard]] const NextInputsFn& next_inputs_fn() const { return *function_; }
  void set_next_inputs_fn(NextInputsFn value) { function_.emplace(std::move(value)); }

  /// The random state only.
  void save(state_writer& out) const { out.write(this->coins_); }
  void restore(state_reader& in) { in.read(this->coins_); }

private:
  /// Each sampled row's own number, and -1 for the others.
  template <class Ids>
  [[nodiscard]] detail::token_ids slots_for(const Ids& ids) const {
    const index_t rows = this->batch_size();
    if constexpr (std::same_as<Ids, sampled_rows>) {
      detail::token_ids slots = detail::tensor_access::allocate<std::int32_t>(shape<dyn>(rows), detail::scratch());
      std::fill(slots.begin(), slots.end(), -1);
      for (const index_t row : ids.indices) {
        if (row < 0 || row >= rows) detail::fail("next_inputs: expected sampled rows in [0, ", rows, "), got ", row);
        slots(row) = static_cast<std::int32_t>(row);
      }
      return slots;
    } else {
      detail::token_ids slots = detail::integers_as<std::int32_t>("next_inputs", "sample ids", ids);
      detail::check_rows("next_inputs", "sample ids", slots.size(), rows);
      for (std::int32_t row = 0; row < rows; ++row) slots(row) = slots(row) != 0 ? row : -1;
      return slots;
    }
  }

  template <class Outputs>
  [[nodiscard]] input_type feed_back(index_t time, const Outputs& outputs, const detail::token_ids& slots) const {
    const auto expect = [](const auto& all, const char* what, index_t rows) {
      detail::for_each_leaf([&](const auto& x) { detail::check_rows("next_inputs", what, x.extent(0), rows); }, all);
    };
    const auto rows = detail::conform<output_rows<Outputs>>("next_inputs", outputs);
    expect(rows, "outputs", slots.size());
    if constexpr (has_function) {
      if (detail::is_set(*function_)) {
        const detail::token_ids chosen = detail::number_slots(slots);
        const index_t count = chosen.size();
        const auto sampled =
            detail::transform_leaves([&](const auto& x) { return detail::gather_rows(x, count, chosen); }, rows);
        const auto fed = detail::conform<fed_back>("next_inputs_fn", (*function_)(sampled));
        expect(fed, "a result of next_inputs_fn", count);
        return this->mixed_inputs(time, fed, slots);
      }
    }
    if constexpr (detail::passes<detail::conformity_check<fed_back, output_rows<Outputs>>>) {
      return this->mixed_inputs(time, rows, slots);
    } else {
      detail::fail("next_inputs: next_inputs_fn is empty, and the outputs are not like the inputs");
    }
  }

  std::optional<NextInputsFn> function_;
};

}  // namespace sluice::inline SLUICE_ABI
