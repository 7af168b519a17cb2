#pragma once
#include <sluice/seq2seq/cell.hpp>
#include <sluice/seq2seq/scheduled_output.hpp>

#include <functional>

// Samplers that pick token ids, and feed back their embeddings.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class Step, class Embedding>
consteval auto find_embedding_fault() {
  if constexpr (tensor_like<Embedding>) {
    return type<conformity_check<any_rows<Step>, Embedding>>;
  } else if constexpr (std::invocable<const Embedding&, const token_ids&>) {
    return type<conformity_check<any_rows<Step>, std::invoke_result_t<const Embedding&, const token_ids&>>>;
  } else {
    return type<diagnostic::function_cannot_take<Embedding, token_ids>>;
  }
}

template <class Step, class Embedding>
using embedding_check = typename decltype(find_embedding_fault<Step, plain<Embedding>>())::type;

/// A drawn id must have a row, and a row that can never be drawn is most often a vocabulary of the wrong size.
template <class Cell, class Layer, class Inputs, class State, class Embedding>
consteval auto find_vocabulary_fault() {
  if constexpr (passes<cell_check<Cell, Layer, Inputs, State>> && input_shape<Embedding>::rank > 0) {
    constexpr auto logits = input_shape<layer_outputs<Cell, Layer, Inputs, State>>::static_extents;
    constexpr index_t width = logits.size() == 2 ? logits.back() : dyn;
    constexpr index_t rows = input_shape<Embedding>::static_extents[0];
    return type<check<may_equal(width, rows), diagnostic::logits_and_embedding_differ_in_vocabulary_size<width, rows>>>;
  } else {
    return type<void>;
  }
}
template <class Cell, class Layer, class Inputs, class State, class Embedding>
using vocabulary_check =
    typename decltype(find_vocabulary_fault<Cell, Layer, Inputs, kept_t<State>, plain<Embedding>>())::type;

/// A table with a row for each id, or a function from ids to such rows.
template <owning Step>
class embedding {
public:
  embedding() = default;
  template <class Given>
    requires(!std::same_as<plain<Given>, embedding>)
  explicit embedding(Given&& given) {
    if constexpr (tensor_like<Given>) {
      table_ = conform<any_rows<Step>>("embedding", std::forward<Given>(given));
    } else {
      function_ = [f = std::forward<Given>(given)](const token_ids& ids) {
        return conform<own_rows<Step>>("embedding", f(ids));
      };
    }
  }

  /// `rows` has each id's row number, for messages, if that is not its position.
  own_rows<Step> operator()(const token_ids& ids, const token_ids* rows = nullptr) const {
    if (function_) {
      own_rows<Step> made = function_(ids);
      check_rows("embedding", "a result", made.extent(0), ids.size());
      return made;
    }
    return gather_rows(table_, ids.size(), [&](index_t at) {
      if (ids(at) < 0 || ids(at) >= table_.extent(0)) {
        fail("embedding: row ", rows != nullptr ? (*rows)(at) : at, ": expected an id in [0, ", table_.extent(0),
             "), got ", ids(at));
      }
      return ids(at);
    });
  }

private:
  any_rows<Step> table_;
  std::function<own_rows<Step>(const token_ids&)> function_;
};

}  // namespace detail

/// Feeds back the embedding of the likeliest token, until that is the end token.
template <detail::owning Step>
class greedy_embedding_sampler {
  template <class Embedding, class Tokens>
  using arguments_check =
      detail::check_all<detail::embedding_check<Step, Embedding>, detail::row_integers_check<Tokens, Step>>;

public:
  using input_type = Step;
  /// Among the arguments of `initialize`, from the last.
  static constexpr std::size_t embedding_place = 3;

  /// `embedding` is a table, or a function of int32 ids.
  template <class Embedding, tensor_like Tokens = detail::token_ids>
    requires detail::passes<arguments_check<Embedding, Tokens>>
  first_step<Step> initialize(Embedding&& embedding, Tokens&& start_tokens, detail::integer end_token) {
    detail::embedding<Step> embed(std::forward<Embedding>(embedding));
    detail::token_ids start = detail::integers_as<std::int32_t>("initialize", "start tokens", start_tokens);
    Step first = detail::conform<Step>("initialize", embed(start));
    embed_ = std::move(embed);
    start_ = std::move(start);
    end_token_ = end_token;
    rows_ = start_.size();
    return {detail::flags(*rows_, false), std::move(first)};
  }
  template <class Embedding, tensor_like Tokens = detail::token_ids>
    requires(!detail::passes<arguments_check<Embedding, Tokens>>)
  auto initialize(Embedding&&, Tokens&&, detail::integer) -> mistake<arguments_check<Embedding, Tokens>>;

  template <tensor_like Outputs>
    requires detail::passes<detail::logits_check<Outputs>>
  [[nodiscard]] detail::token_ids sample(detail::step_time, const Outputs& outputs, const auto&) const {
    return detail::argmax_ids("sample", detail::logit_rows("sample", outputs));
  }

  /// If all rows end on this step, the inputs are the first ones again.
  template <class State, tensor_like Ids = detail::token_ids>
    requires detail::passes<detail::integers_check<Ids>>
  [[nodiscard]] next_step<Step, detail::kept_t<State>> next_inputs(detail::step_time, const auto&, State&& state,
                                                                   const Ids& sample_ids) const {
    const detail::token_ids ids = detail::integers_as<std::int32_t>("next_inputs", "sample ids", sample_ids);
    detail::check_rows("next_inputs", "sample ids", ids.size(), batch_size());
    const detail::deferred<tensor<bool, dyn>, Step> finished =
        detail::materialize(cast<index_t>(ids) == end_token_, detail::scratch());
    return {finished, detail::conform<Step>("next_inputs", embed_(sluice::all(finished) ? start_ : ids)),
            detail::keep(std::forward<State>(state))};
  }

  [[nodiscard]] index_t batch_size() const { return detail::initialized("batch_size", rows_); }
  [[nodiscard]] static constexpr dtype sample_ids_dtype() { return dtype::int32; }
  [[nodiscard]] static constexpr std::array<index_t, 0> sample_ids_shape() { return {}; }

private:
  detail::embedding<Step> embed_;
  detail::token_ids start_;
  index_t end_token_ = 0;
  std::optional<index_t> rows_;
};

struct sample_embedding_options {
  /// With none, the draws differ from run to run.
  std::optional<std::int64_t> seed{};
  /// Logits are divided by it.
  std::optional<float> softmax_temperature{};
  /// Only this many of the likeliest tokens may be drawn.
  std::optional<index_t> top_k{};
  /// Of those, only the fewest that hold this share of their probability.
  std::optional<double> top_p{};
};

/// As `greedy_embedding_sampler`, but draws each token from the softmax of the outputs.
template <detail::owning Step>
class sample_embedding_sampler : public greedy_embedding_sampler<Step> {
public:
  explicit sample_embedding_sampler(const sample_embedding_options& options = {})
      : rule_{options.softmax_temperature, options.top_k, options.top_p}, draws_(options.seed) {
    rule_.validate("sample_embedding_sampler");
  }

  template <tensor_like Outputs>
    requires detail::passes<detail::logits_check<Outputs>>
  detail::token_ids sample(detail::step_time, const Outputs& outputs, const auto&) {
    return draws_.categorical("sample", detail::logit_rows("sample", outputs), rule_);
  }

  /// The random state only.
  void save(state_writer& out) const { out.write(draws_); }
  void restore(state_reader& in) { in.read(draws_); }

private:
  detail::draw_rule rule_;
  detail::draw_stream draws_;
};

struct scheduled_embedding_options {
  /// For the tokens. With none, they differ from run to run.
  std::optional<std::int64_t> seed{};
  /// For the coins.
  std::optional<std::int64_t> scheduling_seed{};
  bool time_major = false;
};

/// Scheduled sampling of tokens: with some probability, a row's next input is the embedding of a token drawn
/// from the outputs.
template <detail::owning Step>
class scheduled_embedding_training_sampler : public detail::scheduled_sampler<Step, void> {
  using base = detail::scheduled_sampler<Step, void>;

  template <class Inputs, class Lengths, class Embedding>
  using embedded_check =
      detail::check_all<typename base::template arguments_check<Inputs, Lengths, detail::no_auxiliary>,
                        detail::embedding_check<Step, Embedding>>;

public:
  static constexpr std::size_t embedding_place = 1;

  explicit scheduled_embedding_training_sampler(detail::probabilities probability,
                                                const scheduled_embedding_options& options = {})
      : base(std::move(probability), options.scheduling_seed, options.time_major), draws_(options.seed) {}

  template <class Inputs, tensor_like Lengths = tensor<index_t, dyn>, class Embedding>
    requires detail::passes<embedded_check<Inputs, Lengths, Embedding>>
  first_step<Step> initialize(Inputs&& inputs, Lengths&& sequence_length, Embedding&& embedding) {
    detail::embedding<Step> embed(std::forward<Embedding>(embedding));
    first_step<Step> first = base::initialize(std::forward<Inputs>(inputs), sequence_length);
    embed_ = std::move(embed);
    return first;
  }
  template <class Inputs, tensor_like Lengths = tensor<index_t, dyn>, class Embedding>
    requires(!detail::passes<embedded_check<Inputs, Lengths, Embedding>>)
  auto initialize(Inputs&&, Lengths&&, Embedding&&) -> mistake<embedded_check<Inputs, Lengths, Embedding>>;

  template <detail::padded_with_lengths Padded, class Embedding>
  auto initialize(const Padded& padded, const Embedding& embedding)
      -> decltype(initialize(padded["values"_f], padded["lengths"_f], embedding)) {
    return initialize(padded["values"_f], padded["lengths"_f], embedding);
  }

  /// A drawn token for each sampled row, and -1 for the others.
  template <tensor_like Outputs>
    requires detail::passes<detail::logits_check<Outputs>>
  detail::token_ids sample(detail::step_time, const Outputs& outputs, const auto&) {
    const auto logits = detail::logit_rows("sample", outputs);
    detail::check_rows("sample", "outputs", logits.extent(0), this->batch_size());
    detail::draw_stream moved = draws_;
    const detail::token_ids ids = moved.categorical("sample", logits);
    const detail::deferred<detail::token_ids, Step> coins = this->flip();
    draws_ = moved;
    return detail::materialize(where(coins == 1, ids, -1), detail::scratch());
  }

  template <class State, tensor_like Ids = detail::token_ids>
    requires detail::passes<detail::integers_check<Ids>>
  [[nodiscard]] next_step<Step, detail::kept_t<State>> next_inputs(detail::step_time time, const auto&, State&& state,
                                                                   const Ids& sample_ids) const {
    const index_t next = this->following(time);
    const detail::deferred<detail::token_ids, Step> slots =
        detail::integers_as<std::int32_t>("next_inputs", "sample ids", sample_ids);
    detail::check_rows("next_inputs", "sample ids", slots.size(), this->batch_size());
    const auto ids = detail::materialize(slots, detail::scratch());
    const auto rows = detail::number_slots(slots);
    const auto sampled = [&] {
      return this->mixed_inputs(next, embed_(detail::gather_rows(ids, rows.size(), rows), &rows), slots);
    };
    return {this->finished_at(next),
            this->all_finished_at(next) || rows.empty() ? this->teacher_inputs(next) : sampled(),
            detail::keep(std::forward<State>(state))};
  }

  /// The random state only.
  void save(state_writer& out) const { out.write(this->coins_, draws_); }
  void restore(state_reader& in) { in.read(this->coins_, draws_); }

private:
  detail::draw_stream draws_;
  detail::embedding<Step> embed_;
};

}  // namespace sluice::inline SLUICE_ABI
