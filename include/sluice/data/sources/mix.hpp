#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/node/branch.hpp>
#include <sluice/data/runtime/mixture.hpp>

// `mix`, which reads named datasets so that each gives its share of the tokens.
namespace sluice::inline SLUICE_ABI {

template <class Element>
struct mix_source {
  std::string name;
  /// With 0 it is not read, but keeps its place in a checkpoint.
  double weight;
  any_dataset<Element> dataset;
};

struct mix_options {
  std::optional<mix_counts> counts{};
  /// End when a source has ended, rather than go on with the others.
  bool stop_on_empty_dataset = false;
};

namespace detail {

/// The length of a vector or of a record's "tokens". Any other element counts as one.
template <class Element>
index_t tokens_in([[maybe_unused]] const Element& element) {
  if constexpr (requires { requires Element::template contains<"tokens">; }) {
    return tokens_in(element[field_name<"tokens">{}]);
  } else if constexpr (instance_of<Element, std::vector> || requires { requires Element::rank == 1; }) {
    return static_cast<index_t>(element.size());
  } else {
    return 1;
  }
}

template <class Element, class Input = erased_node<Element>>
struct mix_node : mixing_node<Input> {
  using token = token_t<mixing_node<Input>>;
  using mixing_node<Input>::inputs;

  std::vector<weighted_name> sources;
  mix_options options;

  [[nodiscard]] index_t size() const {
    mixing_node<Input> read;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (sources[i].weight > 0) read.inputs.push_back(inputs[i]);
    }
    const auto is_endless = [](const Input& input) { return input.size() == endless; };
    const bool reads_all =
        !options.stop_on_empty_dataset || std::all_of(read.inputs.begin(), read.inputs.end(), is_endless);
    return reads_all ? read.size() : unknown;
  }
  /// `match_mixtures` finds the names among the arguments.
  void describe(stage_info& out) const {
    out.set("mix");
    for (const weighted_name& each : sources) out.arguments.insert(out.arguments.end(), {each.name, each.weight});
    out.arguments.emplace_back(options.stop_on_empty_dataset);
    out.ends_with_any_input = options.stop_on_empty_dataset;
  }

  class cursor {
  public:
    cursor(const mix_node& node, const context& where)
        : node_(node),
          where_(where),
          inputs_(node.inputs.size()),
          mixture_(node.sources, node.options.counts, where.lane, std::max<index_t>(where.share, 0)) {}

    bool next(token& out) {
      // Threads then save the reader's own position, and not an earlier one to be replayed under other weights.
      if (where_.pass->is_saveable) where_.epochs->apply({{nullptr, -1}, {}});
      while (const std::optional<std::size_t> chosen = mixture_.next()) {
        auto& [element, from] = out;
        std::optional<branch<Input>>& input = inputs_[from = *chosen];
        if (!input) input.emplace(node_.inputs[from], where_);
        if (pull_one(input->cursor, element)) return mixture_.note_element(from, tokens_in(element.value())), true;
        mixture_.note_end(from, node_.options.stop_on_empty_dataset);
        input.reset();
      }
      return false;
    }
    void save(stage_state& out) const {
      mixture_.save(out);
      for (const auto& input : inputs_) out.add_input(input);
    }
    void restore(stage_reader& in) {
      mixture_.restore(in);
      for (std::size_t i = 0; i < inputs_.size(); ++i) in.restore_input(inputs_[i], node_.inputs[i], where_);
    }

  private:
    const mix_node& node_;
    context where_;
    /// Each is opened when it is first chosen.
    std::vector<std::optional<branch<Input>>> inputs_;
    mixture<deferred<void, Element>> mixture_;
  };
};

}  // namespace detail

/// Takes from the source that is furthest behind its share of the tokens. It draws nothing. A restore matches sources
/// by name, so their weights may change, and they may come and go.
template <class Element>
[[nodiscard]] auto mix(const std::vector<mix_source<Element>>& sources, const mix_options& options = {}) {
  detail::mix_node<Element> node{{}, {}, options};
  double total = 0;
  for (const mix_source<Element>& each : sources) {
    if (each.weight != 0 && !(each.weight >= 1e-100 && each.weight <= 1e100))
      detail::fail("mix: expected weights of 0, or from 1e-100 to 1e100, got ", each.weight, " for ", each.name);
    for (const detail::weighted_name& earlier : node.sources) {
      if (earlier.name == each.name) detail::fail("mix: two sources are called ", each.name);
    }
    if (options.counts) (void)place_of_count(*options.counts, each.name, -1);
    node.inputs.push_back(detail::node_of(each.dataset));
    node.sources.push_back({each.name, each.weight});
    total += each.weight;
  }
  if (total == 0) detail::fail("mix: expected a source with a weight above 0, got none");
  return detail::make_dataset(std::move(node));
}

}  // namespace sluice::inline SLUICE_ABI
