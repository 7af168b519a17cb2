#pragma once
#include <sluice/core/columns.hpp>
#include <sluice/data/dataset.hpp>

namespace sluice {
namespace detail {

/// Calls `visit` with each node that this one reads.
template <class Node>
void for_each_input(const Node& node, const auto& visit) {
  if constexpr (requires { node_of(node.input); }) {
    visit(node_of(node.input));
  } else if constexpr (requires { node.input; }) {
    visit(node.input);
  } else if constexpr (requires { node.inputs.begin(); }) {
    for (const auto& input : node.inputs) visit(input);
  } else if constexpr (requires { node.inputs; }) {
    std::apply([&](const auto&... input) { (visit(input), ...); }, node.inputs);
  } else if constexpr (requires { node.second; }) {
    visit(node.first);
    visit(node.second);
  }
}

/// A table of a dataset's stages, which is built from the sources on.
class explanation {
public:
  template <class Node>
  explicit explanation(const Node& last) {
    compute(add(last, ""), "the reader", last.threads());
  }

  [[nodiscard]] std::string text() const { return aligned(rows_); }

private:
  /// The rows of stages whose work waits for whichever stage wants the values.
  using pending = std::vector<std::size_t>;

  template <class Node>
  pending add(const Node& node, const std::string& indent) {
    constexpr bool produces =
        std::same_as<token_t<Node>, std::optional<item_t<Node>>> && std::derived_from<Node, root_node>;
    const outline whole = outline_of(node);
    std::size_t inputs = 0;
    for_each_input(node, [&](const auto&) { ++inputs; });
    pending waiting;
    index_t threads = 1;
    bool is_hidden = false;
    for_each_input(node, [&](const auto& input) {
      for (const std::size_t row : add(input, inputs > 1 ? indent + "  " : indent)) waiting.push_back(row);
      threads = std::max(threads, input.threads());
      is_hidden = outline_of(input).text == whole.text;
    });
    if constexpr (requires { node.workers; }) threads = std::max(threads, node.workers);
    if (produces && inputs > 0)
      compute(std::exchange(waiting, {}), is_hidden ? "the next stage, one at a time" : whole.last_stage, threads);
    if (is_hidden) return waiting;

    std::string name = whole.last_stage;
    std::string work = Node::positional || Node::indexable ? "moves positions" : "moves elements";
    if constexpr (instance_of<Node, erased_node>) {
      name = "any_dataset";
      work = "ends fusion; holds " + node.inner_outline(false).text;
    } else if (inputs == 0) {
      work = Node::positional ? "indexable" : "a stream";
    } else if (name == "prefetch") {
      work = "reads ahead on another thread";
    } else if (produces) {
      work = threads > 1 ? join("makes elements on ", threads, " threads") : "makes elements";
    } else if (requires { node.function; }) {
      waiting.push_back(rows_.size());
    }
    const index_t size = node.size();
    rows_.push_back({indent + name, type_name<element_of<Node>>(),
                     is_known(size) ? join(size) : join(size == endless ? "endless" : "?"), work});
    return waiting;
  }

  void compute(const pending& waiting, const std::string& where, index_t threads) {
    for (const std::size_t row : waiting)
      rows_[row].back() = join("fused into ", where, threads > 1 ? join(", on ", threads, " threads") : "");
  }

  text_table rows_{{"stage", "element", "size", "work"}};
};

}  // namespace detail

/// A table with a line for each stage: its element's type and shapes, its size, and where its work is done. It is
/// for people, so its wording may change. No element is read.
template <dataset D>
[[nodiscard]] std::string explain(const D& shown) {
  return detail::explanation(detail::node_of(shown)).text();
}

}  // namespace sluice
