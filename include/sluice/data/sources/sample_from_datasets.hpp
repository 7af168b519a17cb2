#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/engine/epochs.hpp>

#include <cmath>

namespace sluice {

struct sample_from_datasets_options {
  /// With none, the order differs from run to run.
  std::optional<std::int64_t> seed{};
  /// End when a chosen dataset has ended, rather than go on with the others.
  bool stop_on_empty_dataset = false;
  /// Whether each pass makes its own choices.
  bool reshuffle = false;
};

namespace detail {

/// TensorFlow's choice: two words of the stream seed a stateless draw, which picks by the running weights.
inline std::size_t choose(philox& random, const std::vector<double>& running) {
  const std::uint64_t first = random();
  const philox_block mixed = philox_at(0x02461e293ec8f720, random(), first);
  const philox_block words = philox_at(from_halves(mixed[0], mixed[1]), from_halves(mixed[2], mixed[3]), 0);
  const double point = unit_double(words[0], words[1]) * running.back();
  return to_size(std::upper_bound(running.begin(), running.end() - 1, point) - running.begin());
}

template <class Input>
struct sample_node {
  using token = std::tuple<token_t<Input>, std::size_t>;
  using item = item_t<Input>;
  static constexpr bool deferred = Input::deferred;
  static constexpr bool positional = Input::positional;
  static constexpr bool replayable = false;
  static constexpr bool indexable = false;
  static constexpr bool threaded = Input::threaded;
  static constexpr bool resumable = Input::resumable;

  std::vector<Input> inputs;
  std::vector<double> weights;
  sample_from_datasets_options options;
  shared<epoch_counter> epochs;

  [[nodiscard]] index_t size() const {
    index_t total = 0;
    std::size_t never_ending = 0;
    for (const Input& input : inputs) {
      const index_t count = input.size();
      never_ending += count == endless ? 1U : 0U;
      total = is_known(total) && is_known(count) && count <= max_index - total ? total + count : unknown;
    }
    if (never_ending >= (options.stop_on_empty_dataset ? inputs.size() : 1)) return endless;
    return options.stop_on_empty_dataset && inputs.size() > 1 ? unknown : total;
  }
  [[nodiscard]] index_t threads() const {
    index_t most = 1;
    for (const Input& input : inputs) most = std::max(most, input.threads());
    return most;
  }
  [[nodiscard]] std::size_t footprint() const { return inputs.front().footprint(); }
  SLUICE_INLINE void prefetch(const token& held) const { inputs[std::get<1>(held)].prefetch(std::get<0>(held)); }
  template <class Token>
  SLUICE_INLINE void visit(Token&& held, const auto& sink) const {
    inputs[std::get<1>(held)].visit(std::get<0>(std::forward<Token>(held)), sink);
  }
  void describe(outline& out) const {
    out.open("sample_from_datasets");
    for (const Input& input : inputs) out.branch(input);
    for (const double weight : weights) out.text += join(", ", weight);
    out.text += join(", ", epochs->seed_text(), ", ", options.stop_on_empty_dataset, ", ", options.reshuffle);
    out.close();
    out.states.emplace_back(epochs);
    out.unseeded = out.unseeded || !epochs->seeded();
    out.reorders = out.reorders || options.reshuffle;
  }

  class cursor {
  public:
    cursor(const sample_node& node, context where) : node_(node), where_(where), inputs_(node.inputs.size()) {
      const auto [a, b] = node.epochs->take_seeds(where, node.options.reshuffle);
      random_ = philox(a, b);
      for (std::size_t i = 0; i < inputs_.size(); ++i) inputs_[i].emplace(node.inputs[i], where);
      weigh();
    }

    bool next(token& out) {
      while (live_ > 0) {
        // The last one left is the only possible outcome of drawing on.
        const std::size_t chosen = live_ == 1 ? last_live() : choose(random_, running_);
        auto& input = inputs_[chosen];
        std::get<1>(out) = chosen;
        if (input && pull_one(*input, std::get<0>(out))) return true;
        if (input) retire(chosen);
      }
      return false;
    }
    void save(state_writer& out) const {
      out.write(random_);
      for (const auto& input : inputs_) save_optional(out, input);
    }
    void restore(state_reader& in) {
      in.read(random_);
      for (std::size_t i = 0; i < inputs_.size(); ++i) restore_optional(in, inputs_[i], node_.inputs[i], where_);
      weigh();
    }

  private:
    [[nodiscard]] std::size_t last_live() const {
      return to_size(std::find_if(inputs_.begin(), inputs_.end(), [](const auto& input) { return input.has_value(); }) -
                     inputs_.begin());
    }
    void retire(std::size_t ended) {
      for (std::size_t i = 0; i < inputs_.size(); ++i) {
        if (i == ended || node_.options.stop_on_empty_dataset) inputs_[i].reset();
      }
      weigh();
    }
    /// As in TensorFlow, weights pass through float logarithms, and a draw of an ended dataset is repeated.
    /// Once nearly all draws would be, the ended ones are left out instead.
    void weigh() {
      double all = 0;
      double left = 0;
      live_ = 0;
      for (std::size_t i = 0; i < inputs_.size(); ++i) {
        all += node_.weights[i];
        left += inputs_[i] ? node_.weights[i] : 0;
        live_ += inputs_[i] ? 1U : 0U;
      }
      const auto logit = [](double weight) { return static_cast<double>(static_cast<float>(std::log(weight))); };
      const double largest = logit(*std::max_element(node_.weights.begin(), node_.weights.end()));
      running_.clear();
      double total = 0;
      for (std::size_t i = 0; i < inputs_.size(); ++i) {
        if (inputs_[i] || left > all * 1e-4) total += std::exp(logit(node_.weights[i]) - largest);
        running_.push_back(total);
      }
    }

    const sample_node& node_;
    context where_;
    philox random_;
    std::vector<std::optional<cursor_t<Input>>> inputs_;
    std::vector<double> running_;
    std::size_t live_ = 0;
  };
};

}  // namespace detail

/// Each element comes from one of `datasets`, chosen at random by weight; with no weights, evenly. One
/// with weight 0 is never read. Datasets of different types go in as `any_dataset`s.
template <dataset D>
[[nodiscard]] auto sample_from_datasets(const std::vector<D>& datasets, std::vector<double> weights = {},
                                        const sample_from_datasets_options& options = {}) {
  if (weights.empty()) weights.assign(datasets.size(), 1.0);
  if (weights.size() != datasets.size())
    detail::fail("sample_from_datasets: expected ", datasets.size(), " weights, got ", weights.size());
  detail::sample_node<detail::node_t<D>> node{
      {}, {}, options, detail::shared<detail::epoch_counter>::make(options.seed)};
  for (std::size_t i = 0; i < datasets.size(); ++i) {
    if (weights[i] == 0) continue;
    if (!(weights[i] >= 1e-100 && weights[i] <= 1e100))
      detail::fail("sample_from_datasets: expected weights of 0, or from 1e-100 to 1e100, got ", weights[i],
                   " for dataset ", i);
    node.inputs.push_back(detail::node_of(datasets[i]));
    node.weights.push_back(weights[i]);
  }
  if (node.inputs.empty()) detail::fail("sample_from_datasets: expected a dataset with a weight above 0, got none");
  return detail::make_dataset(std::move(node));
}

template <dataset D>
[[nodiscard]] auto sample_from_datasets(std::initializer_list<D> datasets, std::vector<double> weights = {},
                                        const sample_from_datasets_options& options = {}) {
  return sample_from_datasets(std::vector<D>(datasets), std::move(weights), options);
}

}  // namespace sluice
