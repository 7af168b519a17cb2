#pragma once
#include <sluice/seq2seq/steps.hpp>

#include <functional>

// Samplers made of the user's functions, which may return expressions.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class X>
tensor<bool, dyn> finished_flags(const char* operation, X&& x) {
  return conform<tensor<bool, dyn>>(operation, std::forward<X>(x));
}

/// What a sampler says of ids that a user's function makes.
class sample_ids_facts {
public:
  /// Of the latest sample. Before one, what a function with spelled-out parameters returns, or else `int32`.
  [[nodiscard]] dtype sample_ids_dtype() const { return dtype_; }
  /// Likewise the extents of one row's ids, by default none.
  [[nodiscard]] const std::vector<index_t>& sample_ids_shape() const { return shape_; }

protected:
  template <class SampleFn>
  explicit sample_ids_facts(std::type_identity<SampleFn>) {
    if constexpr (requires(SampleFn f) { std::function(f); }) {
      using ids = typename decltype(std::function(std::declval<SampleFn>()))::result_type;
      if constexpr (typed_input<ids>) note<input_value<ids>>(input_shape<ids>::static_extents);
    }
  }

  template <class Ids>
  Ids noted(Ids ids) {
    if constexpr (owning<Ids>) note<value_of<Ids>>(ids.shape().extents());
    return ids;
  }

private:
  template <class T, std::size_t Rank>
  void note(const extents<Rank>& all) {
    if constexpr (has_dtype<T>) dtype_ = dtype_of<T>;
    if constexpr (Rank > 0) shape_.assign(all.begin() + 1, all.end());
  }

  dtype dtype_ = dtype::int32;
  std::vector<index_t> shape_;
};

}  // namespace detail

/// The sample is `sample_fn(outputs)`, a row ends when `end_fn(sample)` says so, and the next inputs are
/// `next_inputs_fn(sample)`: by default the sample itself.
template <class SampleFn, class EndFn, class NextInputsFn = std::identity>
class inference_sampler : public detail::sample_ids_facts {
public:
  inference_sampler(SampleFn sample_fn, EndFn end_fn, NextInputsFn next_inputs_fn = {})
      : sample_ids_facts(detail::type<SampleFn>),
        sample_(std::move(sample_fn)),
        end_(std::move(end_fn)),
        next_(std::move(next_inputs_fn)) {}

  template <class Inputs>
  first_step<detail::kept_t<Inputs>> initialize(Inputs&& start_inputs) {
    auto first = detail::keep(std::forward<Inputs>(start_inputs));
    detail::for_each_leaf([&](const auto& x) { rows_ = x.extent(0); }, first);
    return {detail::flags(batch_size(), false), std::move(first)};
  }

  auto sample(detail::step_time, const auto& outputs, const auto&) { return noted(detail::keep(sample_(outputs))); }

  template <class State>
  auto next_inputs(detail::step_time, const auto&, State&& state, const auto& sample_ids) {
    auto inputs = detail::keep(next_(sample_ids));
    return next_step<decltype(inputs), detail::kept_t<State>>{detail::finished_flags("end_fn", end_(sample_ids)),
                                                              std::move(inputs),
                                                              detail::keep(std::forward<State>(state))};
  }

  [[nodiscard]] index_t batch_size() const { return detail::initialized("batch_size", rows_); }

private:
  SampleFn sample_;
  EndFn end_;
  NextInputsFn next_;
  std::optional<index_t> rows_;
};

/// Each member is a function. `initialize_fn(arguments...)` returns a tuple of finished flags and inputs, and
/// `next_inputs_fn(time, outputs, state, ids)` one of flags, inputs and state.
template <class InitializeFn, class SampleFn, class NextInputsFn>
class custom_sampler : public detail::sample_ids_facts {
public:
  custom_sampler(InitializeFn initialize_fn, SampleFn sample_fn, NextInputsFn next_inputs_fn)
      : sample_ids_facts(detail::type<SampleFn>),
        initialize_(std::move(initialize_fn)),
        sample_(std::move(sample_fn)),
        next_(std::move(next_inputs_fn)) {}

  template <class... Arguments>
  auto initialize(Arguments&&... arguments) {
    const auto& [finished, inputs] = initialize_(std::forward<Arguments>(arguments)...);
    first_step<detail::kept_t<decltype(inputs)>> first{detail::finished_flags("initialize_fn", finished),
                                                       detail::keep(inputs)};
    rows_ = first.finished.size();
    return first;
  }

  auto sample(detail::step_time time, const auto& outputs, const auto& state) {
    return noted(detail::keep(sample_(time.value, outputs, state)));
  }

  auto next_inputs(detail::step_time time, const auto& outputs, const auto& state, const auto& sample_ids) {
    const auto& [finished, inputs, next] = next_(time.value, outputs, state, sample_ids);
    return next_step<detail::kept_t<decltype(inputs)>, detail::kept_t<decltype(next)>>{
        detail::finished_flags("next_inputs_fn", finished), detail::keep(inputs), detail::keep(next)};
  }

  [[nodiscard]] index_t batch_size() const { return detail::initialized("batch_size", rows_); }

private:
  InitializeFn initialize_;
  SampleFn sample_;
  NextInputsFn next_;
  std::optional<index_t> rows_;
};

}  // namespace sluice::inline SLUICE_ABI
