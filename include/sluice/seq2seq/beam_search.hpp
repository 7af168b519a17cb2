#pragma once
#include <sluice/seq2seq/decoder.hpp>
#include <sluice/seq2seq/embedding_samplers.hpp>
#include <sluice/seq2seq/gather_tree.hpp>

// Decoding that keeps the few likeliest sequences of each row.
namespace sluice::inline SLUICE_ABI {

struct beam_search_options {
  detail::integer beam_width = 1;
  /// A score is a log-probability over `((5 + length) / 6) ^ length_penalty`.
  float length_penalty = 0;
};

struct beam_decode_options {
  /// By default, until all beams are finished.
  std::optional<index_t> maximum_iterations{};
  /// Whether results are `[steps, B, K]` rather than `[B, steps, K]`.
  bool output_time_major = false;
};

/// Where a search stands. The state has `B * K` rows, a row's beams together; the other tensors are `[B, K]`.
template <class Inputs, class State>
struct beams {
  detail::embedding<Inputs> embedding;
  std::int32_t end_token;
  State state;
  /// The latest step's.
  tensor<std::int32_t, dyn, dyn> tokens, parents;
  tensor<float, dyn, dyn> scores;
  tensor<float, dyn, dyn> log_probs;
  tensor<index_t, dyn, dyn> lengths;
  tensor<bool, dyn, dyn> finished;
};

template <class State>
struct beams_decoded {
  /// Each beam's tokens, best first.
  tensor<std::int32_t, dyn, dyn, dyn> predicted_ids;
  /// What each step kept, before following the parents.
  tensor<float, dyn, dyn, dyn> scores;
  tensor<std::int32_t, dyn, dyn, dyn> step_ids, parent_ids;
  /// Of the final beams, `[B, K]`.
  tensor<float, dyn, dyn> log_probs;
  tensor<index_t, dyn, dyn> lengths;
  tensor<bool, dyn, dyn> finished;
  /// True of a beam that is there only because there were too few sequences.
  tensor<bool, dyn, dyn> filler;
  State final_state;
};

namespace detail {

struct beam_candidate {
  float score;
  float total;
  std::int32_t parent;
  std::int32_t token;

  friend bool operator<(const beam_candidate& a, const beam_candidate& b) {
    return a.score != b.score ? a.score > b.score : std::pair(a.parent, a.token) < std::pair(b.parent, b.token);
  }
};

/// Tensors with rows take the rows that `which` says.
template <class State>
State regroup(State state, index_t before, index_t after, const auto& which) {
  for_each_leaf(
      [&]<class Leaf>(Leaf& leaf) {
        if constexpr (has_rows<Leaf>) {
          static_assert(shape_of<Leaf>::static_extents[0] == dyn,
                        "beam search changes the number of a state's rows, so it must be dyn");
          check_rows("beam_search_decoder", "a state", leaf.extent(0), before);
          leaf = gather_rows(leaf, after, which);
        }
      },
      state);
  return state;
}

template <class Embedding>
consteval auto find_embedded() {
  if constexpr (tensor_like<Embedding>) {
    return type<own_rows<Embedding>>;
  } else {
    return type<own_rows<std::invoke_result_t<const Embedding&, const token_ids&>>>;
  }
}

template <class Cell, class Layer, class State, class Embedding>
consteval auto find_beam_fault() {
  if constexpr (input_shape<Embedding>::rank > 0) {
    using inputs = tensor_of<input_value<Embedding>,
                             stacked_shape<leading_name<kept_t<State>>(), row_shape<input_shape<Embedding>>>>;
    return type<vocabulary_check<Cell, Layer, inputs, State, Embedding>>;
  } else {
    return type<void>;
  }
}

}  // namespace detail

/// Keeps the `beam_width` best sequences of each row. The cell, and the layer over it, give float logits.
template <class Cell, class OutputLayer = std::identity>
class beam_search_decoder {
  template <class State, class Embedding, class Tokens>
  using start_check =
      detail::check_all<detail::row_integers_check<Tokens, State>,
                        typename decltype(detail::find_beam_fault<Cell, OutputLayer, State, Embedding>())::type>;

public:
  beam_search_decoder(Cell cell, const beam_search_options& options, OutputLayer output_layer = {})
      : cell_(std::move(cell)),
        layer_(std::move(output_layer)),
        width_(detail::positive("beam_search_decoder", "a beam width", options.beam_width)),
        penalty_(options.length_penalty) {
    if (!std::isfinite(penalty_)) detail::fail("beam_search_decoder: expected a finite length_penalty, got ", penalty_);
  }

  /// The state has a row for each start token. `embedding` is a table, or a function of int32 ids.
  template <class State, class Embedding, tensor_like Tokens = detail::token_ids>
    requires detail::passes<start_check<State, Embedding, Tokens>>
  [[nodiscard]] auto initialize(State&& initial_state, Embedding&& embedding, Tokens&& start_tokens,
                                detail::integer end_token) const {
    using embedded = typename decltype(detail::find_embedded<detail::plain<Embedding>>())::type;
    using inputs = detail::tensor_of<detail::value_of<embedded>,
                                     detail::stacked_shape<detail::batch_name<detail::plain<State>, Tokens>,
                                                           detail::row_shape<detail::shape_of<embedded>>>>;
    const detail::token_ids start = detail::integers_as<std::int32_t>("initialize", "start tokens", start_tokens);
    const index_t rows = start.size();
    const index_t count = shape<dyn, dyn>(rows, width_).size();
    const auto row_of_beam = [&](index_t beam) { return beam / width_; };
    beams<inputs, detail::kept_t<State>> first{
        detail::embedding<inputs>(std::forward<Embedding>(embedding)),
        detail::scalar_as<std::int32_t>("initialize", end_token.value),
        detail::regroup(detail::keep(std::forward<State>(initial_state)), rows, count, row_of_beam),
        reshape<dyn, dyn>(detail::gather_rows(start, count, row_of_beam), rows, width_),
        {},
        {},
        full<float, dyn, dyn>(-std::numeric_limits<float>::infinity(), rows, width_),
        zeros<index_t, dyn, dyn>(rows, width_),
        full<bool, dyn, dyn>(true, rows, width_)};
    for (index_t row = 0; row < rows; ++row) {
      first.log_probs(row, 0) = 0;
      first.finished(row, 0) = false;
    }
    return first;
  }
  template <class State, class Embedding, tensor_like Tokens>
    requires(!detail::passes<start_check<State, Embedding, Tokens>>)
  [[nodiscard]] auto initialize(State&&, Embedding&&, Tokens&&, detail::integer) const
      -> mistake<start_check<State, Embedding, Tokens>>;

  /// The beams one token on.
  template <class Inputs, class State>
  [[nodiscard]] beams<Inputs, State> step(const beams<Inputs, State>& at) {
    const auto [outputs, state] = detail::run_cell(
        cell_, layer_, detail::conform<Inputs>("embedding", at.embedding(reshape<dyn>(at.tokens))), at.state);
    const auto logits = detail::readable_as<float, shape<dyn, dyn>>("beam_search_decoder", outputs);
    detail::check_rows("beam_search_decoder", "logits", logits.extent(0), at.tokens.size());
    if (at.end_token < 0 || at.end_token >= logits.extent(1)) {
      detail::fail("beam_search_decoder: expected an end_token in [0, ", logits.extent(1), "), got ", at.end_token);
    }
    const auto fresh = [&](const auto& x) { return detail::with_rows(x, at.tokens.extent(0)); };
    beams<Inputs, State> next{at.embedding,        at.end_token,      state,
                              fresh(at.tokens),    fresh(at.tokens),  fresh(at.log_probs),
                              fresh(at.log_probs), fresh(at.lengths), fresh(at.finished)};
    for (index_t row = 0; row < at.tokens.extent(0); ++row) {
      candidates_.clear();
      if (all(at.finished[row])) {
        // Alone, the row would have stopped. Its scores still take in the end token, but that must not reorder it.
        for (std::int32_t beam = 0; beam < width_; ++beam) {
          const float total = at.log_probs(row, beam);
          candidates_.push_back({total / penalty_at(at.lengths(row, beam)), total, beam, at.end_token});
        }
      } else {
        for (std::int32_t beam = 0; beam < width_; ++beam)
          propose(at, row, beam, detail::row_span(logits, (row * width_) + beam));
        std::partial_sort(candidates_.begin(), candidates_.begin() + width_, candidates_.end());
      }
      for (index_t beam = 0; beam < width_; ++beam) {
        const auto [score, total, parent, token] = candidates_[detail::to_size(beam)];
        next.tokens(row, beam) = token;
        next.parents(row, beam) = parent;
        next.scores(row, beam) = score;
        next.log_probs(row, beam) = total;
        next.lengths(row, beam) = at.lengths(row, parent) + (at.finished(row, parent) ? 0 : 1);
        next.finished(row, beam) = at.finished(row, parent) || token == at.end_token;
      }
    }
    next.state = detail::regroup(state, at.tokens.size(), at.tokens.size(),
                                 [&](index_t beam) { return beam - (beam % width_) + next.parents.data()[beam]; });
    return next;
  }

private:
  [[nodiscard]] float penalty_at(index_t length) const {
    return std::pow((5 + static_cast<float>(length)) / 6, penalty_);
  }

  /// A beam's tokens but the last share one penalty, so only its likeliest few and the end token can be kept.
  void propose(const auto& at, index_t row, std::int32_t beam, std::span<const detail::deferred<float, Cell>> logits) {
    const bool finished = at.finished(row, beam);
    best_.resize(std::min(detail::to_size(width_) + 1, logits.size()));
    std::iota(best_.begin(), best_.end(), 0);
    float largest = 0;
    float log_sum = 0;
    if (!finished) {
      largest = detail::largest_logit("beam_search_decoder", row, logits);
      log_sum = std::log(sluice::sum(sluice::exp(borrow<dyn>(logits.data(), logits.size()) - largest)));
      detail::find_top(logits, std::span(best_));
    }
    const auto add = [&](std::int32_t token, float log_prob, float divisor) {
      const float total = at.log_probs(row, beam) + log_prob;
      candidates_.push_back({total / divisor, total, beam, token});
    };
    const auto log_prob = [&](std::int32_t token) { return logits[detail::to_size(token)] - largest - log_sum; };
    add(at.end_token, finished ? 0 : log_prob(at.end_token), penalty_at(at.lengths(row, beam)));
    const float divisor = penalty_at(at.lengths(row, beam) + (finished ? 0 : 1));
    for (const std::int32_t token : best_) {
      if (token != at.end_token) add(token, finished ? std::numeric_limits<float>::lowest() : log_prob(token), divisor);
    }
  }

  Cell cell_;
  OutputLayer layer_;
  index_t width_;
  float penalty_;
  std::vector<detail::beam_candidate> candidates_;
  std::vector<std::int32_t> best_;
};

template <class Cell, class Layer, class Inputs, class State>
struct detail::decoding<beam_search_decoder<Cell, Layer>, Inputs, State> {
  using verdict = cell_check<Cell, Layer, Inputs, State>;
};

/// Steps from `decoder.initialize(...)` until all beams are finished.
template <detail::instance_of<beam_search_decoder> Decoder, class Inputs, class State>
  requires detail::passes<detail::decoding_check<Decoder, Inputs, State>>
[[nodiscard]] beams_decoded<State> dynamic_decode(Decoder&& decoder, beams<Inputs, State> at,
                                                  const beam_decode_options& options = {}) {
  const index_t limit = detail::iteration_limit(options.maximum_iterations);
  std::vector<decltype(std::tuple(at.log_probs, at.tokens, at.tokens))> steps;
  while (std::ssize(steps) < limit && !all(at.finished)) {
    at = decoder.step(at);
    steps.emplace_back(at.scores, at.tokens, at.parents);
  }
  const auto [scores, tokens, parents] =
      detail::stack_steps("dynamic_decode", steps, {at.log_probs, at.tokens, at.tokens}, at.tokens.extent(0), true);
  const auto laid_out = [&](const auto& x) { return options.output_time_major ? x : eval(transpose<1, 0, 2>(x)); };
  // From the last step, and not from each row's longest length, since beams change places until the row is finished.
  const auto all_steps = full<index_t, dyn>(std::ssize(steps), at.tokens.extent(0));
  return {laid_out(gather_tree(tokens, parents, all_steps, at.end_token)),
          laid_out(scores),
          laid_out(tokens),
          laid_out(parents),
          at.log_probs,
          at.lengths,
          at.finished,
          at.log_probs <= std::numeric_limits<float>::lowest(),
          std::move(at.state)};
}

template <detail::instance_of<beam_search_decoder> Decoder, class Inputs, class State>
  requires(!detail::passes<detail::decoding_check<Decoder, Inputs, State>>)
auto dynamic_decode(Decoder&&, beams<Inputs, State>, const beam_decode_options& = {})
    -> mistake<detail::decoding_check<Decoder, Inputs, State>>;

}  // namespace sluice::inline SLUICE_ABI
