#pragma once
#include <sluice/seq2seq/embedding_samplers.hpp>
#include <sluice/seq2seq/stacking.hpp>

#include <functional>

// Runs a cell and a sampler, step by step, until every row has finished.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class Sampler, class... Arguments>
consteval auto find_initialize_fault() {
  if constexpr (requires(Sampler& s) { type<decltype(s.initialize(std::declval<Arguments>()...))>; }) {
    using result = decltype(std::declval<Sampler&>().initialize(std::declval<Arguments>()...));
    return type<refused_t<result>>;
  } else {
    return type<diagnostic::sampler_cannot_be_initialized_with<kept_t<Arguments>...>>;
  }
}

/// The sampler's own refusal, if it gives one, and then whether its embedding fits the logits.
template <class Cell, class Layer, class State, class Sampler, class... Arguments>
consteval auto find_start_fault() {
  using own = typename decltype(find_initialize_fault<Sampler, Arguments...>())::type;
  if constexpr (passes<own> && requires { plain<Sampler>::embedding_place; }) {
    using table =
        std::tuple_element_t<sizeof...(Arguments) - plain<Sampler>::embedding_place, std::tuple<Arguments...>>;
    return type<vocabulary_check<Cell, Layer, typename plain<Sampler>::input_type, State, table>>;
  } else {
    return type<own>;
  }
}

/// What a sampler makes of a first argument in braces.
template <class Sampler>
struct braced_sequences : std::type_identity<tensor<float, dyn, dyn>> {};
template <class Sampler>
  requires requires { typename Sampler::sequences_type; }
struct braced_sequences<Sampler> : std::type_identity<typename Sampler::sequences_type> {};

}  // namespace detail

/// A cell, a sampler, and optionally a layer over the cell's outputs. A sampler that is given as an lvalue is
/// referred to, so that its draws and settings carry on; everything else is copied or moved in.
template <class Cell, class Sampler, class OutputLayer = std::identity>
class basic_decoder {
  template <class State, class... Arguments>
  using start_check =
      typename decltype(detail::find_start_fault<Cell, OutputLayer, State, Sampler, Arguments...>())::type;

public:
  template <class Given>
  basic_decoder(Cell cell, Given&& sampler, OutputLayer output_layer = {})
      : cell_(std::move(cell)), sampler_(std::forward<Given>(sampler)), layer_(std::move(output_layer)) {}

  /// Where decoding starts: the state, and what the sampler's `initialize(arguments...)` gives.
  template <class State, class... Arguments>
    requires(sizeof...(Arguments) < 2 && detail::passes<start_check<State, Arguments...>>)
  [[nodiscard]] auto initialize(State&& initial_state, Arguments&&... arguments) {
    return start(std::forward<State>(initial_state), std::forward<Arguments>(arguments)...);
  }
  /// The sequences, and the lengths or start tokens, may be in braces.
  template <class State, class First = typename detail::braced_sequences<detail::plain<Sampler>>::type,
            class Second = tensor<index_t, dyn>, class... Rest>
    requires detail::passes<start_check<State, First, Second, Rest...>>
  [[nodiscard]] auto initialize(State&& initial_state, First&& first, Second&& second, Rest&&... rest) {
    return start(std::forward<State>(initial_state), std::forward<First>(first), std::forward<Second>(second),
                 std::forward<Rest>(rest)...);
  }
  template <class State, class First, class Second = tensor<index_t, dyn>, class... Rest>
    requires(!detail::passes<start_check<State, First, Second, Rest...>>)
  auto initialize(State&&, First&&, Second&&, Rest&&...) -> mistake<start_check<State, First, Second, Rest...>>;
  template <class State, class... Arguments>
    requires(sizeof...(Arguments) < 2 && !detail::passes<start_check<State, Arguments...>>)
  auto initialize(State&&, Arguments&&...) -> mistake<start_check<State, Arguments...>>;

  /// A tuple of the outputs, the sample ids and the `next_step`.
  template <class Inputs, class State>
  [[nodiscard]] auto step(detail::step_time time, const Inputs& inputs, const State& state) {
    auto [outputs, computed] = run(inputs, state);
    auto ids = sampler_.sample(time.value, outputs, computed);
    auto [finished, following, handed] = sampler_.next_inputs(time.value, outputs, computed, ids);
    next_step<Inputs, State> next{finished, detail::conform<Inputs>("next_inputs", following),
                                  detail::conform<State>("next_inputs", handed)};
    return std::tuple(std::move(outputs), std::move(ids), std::move(next));
  }

  /// The cell and the layer alone: a pair of the outputs and the new state.
  template <class Inputs, class State>
  [[nodiscard]] auto run(const Inputs& inputs, const State& state) {
    return detail::run_cell(cell_, layer_, inputs, state);
  }

  [[nodiscard]] std::remove_reference_t<Sampler>& sampler() { return sampler_; }

private:
  template <class State, class... Arguments>
  auto start(State&& initial_state, Arguments&&... arguments) {
    auto [finished, inputs] = sampler_.initialize(std::forward<Arguments>(arguments)...);
    return next_step<decltype(inputs), detail::kept_t<State>>{finished, std::move(inputs),
                                                              detail::keep(std::forward<State>(initial_state))};
  }

  Cell cell_;
  Sampler sampler_;
  OutputLayer layer_;
};

template <class Cell, class Sampler, class... OutputLayer>
basic_decoder(Cell, Sampler&&, OutputLayer...) -> basic_decoder<Cell, Sampler, OutputLayer...>;

struct decode_options {
  /// By default, until all rows are finished.
  std::optional<index_t> maximum_iterations{};
  /// Whether a row that finished before a step emits zeros and keeps its state.
  bool impute_finished = false;
  /// Whether results are `[steps, B, ...]` rather than `[B, steps, ...]`.
  bool output_time_major = false;
};

template <class Outputs, class Ids, class State>
struct decoded {
  Outputs outputs;
  Ids sample_ids;
  State final_state;
  /// The steps that each row entered unfinished.
  tensor<std::int32_t, dyn> lengths;
};

namespace detail {

[[nodiscard]] inline index_t iteration_limit(std::optional<index_t> given) {
  if (given.value_or(0) < 0) fail("dynamic_decode: expected maximum_iterations of 0 or more, got ", *given);
  return given.value_or(max_index);
}

/// Gives the finished rows of `x` those of `old`, or with none, zeros. Shared tensors are not written to.
template <class X>
void impute(X& x, const X* old, const tensor<bool, dyn>& finished) {
  for_each_leaf(
      [&]<class Leaf>(Leaf& leaf, const Leaf& before) {
        if constexpr (has_rows<Leaf>) {
          check_rows("dynamic_decode", "a cell's results", leaf.extent(0), finished.size());
          if (leaf.shape() != before.shape())
            fail("dynamic_decode: impute_finished needs a state of one shape, got ", before.shape(), " then ",
                 leaf.shape());
          const auto made = materialize(leaf, scratch());
          const index_t width = row_size(leaf);
          for (index_t row = 0; row < finished.size(); ++row) {
            if (finished(row) && old != nullptr)
              std::copy_n(before.data() + (row * width), width, made.data() + (row * width));
            if (finished(row) && old == nullptr) std::fill_n(made.data() + (row * width), width, value_of<Leaf>{});
          }
          leaf = made;
        }
      },
      x, old != nullptr ? *old : x);
}

template <class Leaf>
struct has_static_rows : std::bool_constant<row_shape<shape_of<Leaf>>::dynamic_rank == 0> {};

template <class Decoder, class Inputs, class State>
struct decoding;

template <class Cell, class Sampler, class Layer, class Inputs, class State>
struct decoding<basic_decoder<Cell, Sampler, Layer>, Inputs, State> {
  static consteval auto find_fault() {
    if constexpr (passes<cell_check<Cell, Layer, Inputs, State>>) {
      using outputs = const layer_outputs<Cell, Layer, Inputs, State>&;
      using ids = decltype(std::declval<Sampler&>().sample(0, std::declval<outputs>(), std::declval<const State&>()));
      using next = decltype(std::declval<Sampler&>().next_inputs(
          0, std::declval<outputs>(), std::declval<const State&>(), std::declval<const ids&>()));
      if constexpr (requires { sizeof(next); }) {
        return type<check_all<names_check<leading_name<Inputs>(), leading_name<State>()>,
                              conformity_check<Inputs, decltype(next::inputs)>>>;
      } else {
        return type<refused_t<next>>;
      }
    } else {
      return type<cell_check<Cell, Layer, Inputs, State>>;
    }
  }
  using verdict = typename decltype(find_fault())::type;
};

template <class Decoder, class Inputs, class State>
using decoding_check = typename decoding<plain<Decoder>, Inputs, State>::verdict;

}  // namespace detail

/// Steps from `decoder.initialize(...)` until all rows are finished. If there are no steps, the cell is run once to
/// learn any extent of its outputs that is not static.
template <detail::instance_of<basic_decoder> Decoder, class Inputs, class State>
  requires detail::passes<detail::decoding_check<Decoder, Inputs, State>>
[[nodiscard]] auto dynamic_decode(Decoder&& decoder, next_step<Inputs, State> at, const decode_options& options = {}) {
  using results = decltype(decoder.step(0, at.inputs, at.state));
  const index_t limit = detail::iteration_limit(options.maximum_iterations);
  const detail::deferred<tensor<bool, dyn>, State> finished = at.finished.clone();
  const auto lengths = zeros<std::int32_t, dyn>(finished.size());
  std::vector<std::tuple_element_t<0, results>> outputs;
  std::vector<std::tuple_element_t<1, results>> ids;
  for (index_t time = 0; time < limit && !all(finished); ++time) {
    auto [emitted, sampled, next] = decoder.step(time, at.inputs, at.state);
    detail::check_rows("dynamic_decode", "finished flags", next.finished.size(), finished.size());
    if (options.impute_finished && any(finished)) {
      detail::impute<decltype(emitted)>(emitted, nullptr, finished);
      detail::impute<decltype(sampled)>(sampled, nullptr, finished);
      detail::impute(next.state, &at.state, finished);
    }
    outputs.push_back(detail::unshared(std::move(emitted)));
    ids.push_back(detail::unshared(std::move(sampled)));
    assign(lengths, lengths + cast<std::int32_t>(!finished));
    assign(finished, finished || next.finished);
    at = std::move(next);
  }

  std::tuple_element_t<0, results> like_outputs{};
  std::tuple_element_t<1, results> like_ids{};
  constexpr bool ids_known = detail::all_leaves<decltype(like_ids), detail::has_static_rows>();
  if (outputs.empty() && !(ids_known && detail::all_leaves<decltype(like_outputs), detail::has_static_rows>())) {
    like_outputs = decoder.run(at.inputs, at.state).first;
    if constexpr (!ids_known) like_ids = decoder.sampler().sample(0, like_outputs, at.state);
  }
  const auto stack = [&](const auto& steps, const auto& like) {
    return detail::stack_steps("dynamic_decode", steps, like, finished.size(), options.output_time_major);
  };
  auto all_outputs = stack(outputs, like_outputs);
  auto all_ids = stack(ids, like_ids);
  return decoded<decltype(all_outputs), decltype(all_ids), State>{std::move(all_outputs), std::move(all_ids),
                                                                  std::move(at.state), lengths};
}

template <detail::instance_of<basic_decoder> Decoder, class Inputs, class State>
  requires(!detail::passes<detail::decoding_check<Decoder, Inputs, State>>)
auto dynamic_decode(Decoder&&, next_step<Inputs, State>, const decode_options& = {})
    -> mistake<detail::decoding_check<Decoder, Inputs, State>>;

}  // namespace sluice::inline SLUICE_ABI
