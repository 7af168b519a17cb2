#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/node/branch.hpp>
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
  static constexpr bool carries_over = true;

  std::vector<double> weights;
  sample_from_datasets_options options;
  std::shared_ptr<carryover> carries;

  [[nodiscard]] index_t size() const {
    if (!options.stop_on_empty_dataset || inputs.size() == 1) return mixing_node<Input>::size();
    const auto is_endless = [](const Input& input) { return input.size() == endless; };
    return std::all_of(inputs.begin(), inputs.end(), is_endless) ? endless : unknown;
  }
  void describe(stage_info& out) const {
    out.set("sample_from_datasets");
    for (const double weight : weights) out.arguments.emplace_back(weight);
    out.add_seed(carries, random_use::order, options.reshuffle);
    out.ends_with_any_input = options.stop_on_empty_dataset;
    out.arguments.emplace_back(options.stop_on_empty_dataset);
    out.arguments.emplace_back(options.reshuffle);
  }

  class cursor {
  public:
    cursor(const sample_node& node, const context& where)
        : node_(node), where_(where), inputs_(node.inputs.size()), choice_(node.weights) {
      const auto [a, b] = take_seeds(*node.carries, where, node.options.reshuffle, order_kind::mixture);
      random_ = philox(a, b);
      for (std::size_t i = 0; i < inputs_.size(); ++i) inputs_[i].emplace(node.inputs[i], where);
    }

    bool next(token& out) {
      while (choice_.live() > 0) {
        const std::size_t chosen = retried_ ? *retried_ : choice_.draw(random_);
        retried_.reset();
        auto& input = inputs_[chosen];
        if (!input) continue;
        std::get<1>(out) = chosen;
        try {
          if (pull_one(input->cursor, std::get<0>(out))) return true;
        } catch (const io_error&) {
          retried_ = chosen;
          throw;
        }
        retire(chosen);
      }
      return false;
    }
    void save(stage_state& out) const {
      out.write(random_);
      if (retried_) write_count(out, *retried_);
      for (const auto& input : inputs_) out.add_input(input);
    }
    void restore(stage_reader& in) {
      in.read(random_);
      if (!state_access::bytes(in).empty()) retried_ = to_size(read_at_most(in, std::ssize(inputs_) - 1));
      for (std::size_t i = 0; i < inputs_.size(); ++i) {
        in.restore_input(inputs_[i], node_.inputs[i], where_);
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
    std::vector<std::optional<branch<Input>>> inputs_;
    /// The input that was chosen and then met a system fault.
    std::optional<std::size_t> retried_;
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
  detail::sample_node<detail::node_t<D>> node{{}, {}, options, detail::make_carryover(options.seed)};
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
