#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/engine/epochs.hpp>
#include <sluice/data/sources/weighted_choice.hpp>

// `sample_from_datasets`, which mixes datasets at random.
namespace sluice::inline SLUICE_ABI {

struct sample_from_datasets_options {
  /// With none, the order differs from run to run.
  std::optional<std::int64_t> seed{};
  /// End when a chosen dataset has ended, rather than go on with the others.
  bool stop_on_empty_dataset = false;
  /// Whether each pass makes its own choices.
  bool reshuffle = false;
};

namespace detail {

template <class Input>
struct sample_node : mixing_node<Input> {
  using token = token_t<mixing_node<Input>>;
  using mixing_node<Input>::inputs;
  static constexpr bool shares_state = true;

  std::vector<double> weights;
  sample_from_datasets_options options;
  std::shared_ptr<epoch_counter> epochs;

  [[nodiscard]] index_t size() const {
    if (!options.stop_on_empty_dataset || inputs.size() == 1) return mixing_node<Input>::size();
    const auto is_endless = [](const Input& input) { return input.size() == endless; };
    return std::all_of(inputs.begin(), inputs.end(), is_endless) ? endless : unknown;
  }
  void describe(summary& out) const {
    out.open("sample_from_datasets");
    for (const Input& input : inputs) out.branch(input);
    std::string arguments;
    for (const double weight : weights) arguments += join(weight, ", ");
    arguments += join(epochs->seed_text(), ", ", options.stop_on_empty_dataset, ", ", options.reshuffle);
    out.text += ", " + arguments;
    out.close(arguments);
    out.add_order(epochs, options.reshuffle);
  }

  class cursor {
  public:
    cursor(const sample_node& node, const context& where)
        : node_(node), where_(where), inputs_(node.inputs.size()), choice_(node.weights) {
      const auto [a, b] = node.epochs->take_seeds(where, node.options.reshuffle);
      random_ = philox(a, b);
      for (std::size_t i = 0; i < inputs_.size(); ++i) inputs_[i].emplace(node.inputs[i], where);
    }

    bool next(token& out) {
      while (choice_.live() > 0) {
        const std::size_t chosen = choice_.draw(random_);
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
      for (std::size_t i = 0; i < inputs_.size(); ++i) {
        restore_optional(in, inputs_[i], node_.inputs[i], where_);
        if (!inputs_[i]) choice_.retire(i);
      }
    }

  private:
    void retire(std::size_t ended) {
      const bool all = node_.options.stop_on_empty_dataset;
      for (std::size_t i = all ? 0 : ended; i < (all ? inputs_.size() : ended + 1); ++i) {
        inputs_[i].reset();
        choice_.retire(i);
      }
    }

    const sample_node& node_;
    context where_;
    philox random_;
    std::vector<std::optional<cursor_t<Input>>> inputs_;
    weighted_choice choice_;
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
  detail::sample_node<detail::node_t<D>> node{{}, {}, options, std::make_shared<detail::epoch_counter>(options.seed)};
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

}  // namespace sluice::inline SLUICE_ABI
