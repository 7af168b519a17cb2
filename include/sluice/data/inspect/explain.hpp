#pragma once
#include <sluice/core/columns.hpp>
#include <sluice/data/dataset.hpp>

// `explain`, which shows where each stage does its work.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// A table of a dataset's stages, which is built from the sources on.
class explanation {
public:
  template <class Node>
  explicit explanation(const Node& last) {
    compute(add(last, "", 1), "the reader", last.threads());
    for (const std::string& warning : summarize(last).warnings) warnings_ += join("warning: ", warning, '\n');
  }

  [[nodiscard]] std::string text() const { return aligned(rows_) + warnings_; }

private:
  /// The rows of stages whose work waits for whichever stage wants the values.
  using pending = std::vector<std::size_t>;

  /// `lent` is how many threads a later stage offers.
  template <class Node>
  pending add(const Node& node, const std::string& indent, index_t lent) {
    constexpr bool produces = Node::role == node_role::producer;
    if (node.own_threads() > 1) lent = node.own_threads();
    const summary whole = summarize(node);
    std::size_t inputs = 0;
    for_each_input(node, [&](const auto&) { ++inputs; });
    pending waiting;
    index_t threads = 1;
    bool is_hidden = false;
    for_each_input(node, [&](const auto& input) {
      for (const std::size_t row : add(input, inputs > 1 ? indent + "  " : indent, lent)) waiting.push_back(row);
      threads = std::max(threads, input.threads());
      is_hidden = summarize(input).text == whole.text;
    });
    threads = std::max(threads, node.own_threads());
    if (threads == 1 && (is_hidden || whole.last_stage == "prefetch")) threads = lent;
    if (produces)
      compute(std::exchange(waiting, {}), is_hidden ? "the next stage, one at a time" : whole.last_stage, threads);
    if (is_hidden) return waiting;

    std::string name = whole.last_stage;
    std::string work = Node::positional || Node::indexable ? "moves positions" : "moves elements";
    if constexpr (instance_of<Node, erased_node>) {
      name = "any_dataset";
      work = "ends fusion; holds " + node.inner_summary().text;
    } else if (inputs == 0) {
      work = Node::positional ? "indexable" : "a stream";
    } else if (name == "prefetch") {
      work = "reads ahead on another thread";
    } else if (produces) {
      work = threads > 1 ? join("makes elements on ", threads, " threads") : "makes elements";
    } else if (Node::role == node_role::function) {
      waiting.push_back(rows_.size());
    }
    const index_t size = node.size();
    rows_.push_back({indent + name, type_name<element_of<Node>, true>(),
                     is_known(size) ? join(size) : join(size == endless ? "endless" : "?"), work});
    return waiting;
  }

  void compute(const pending& waiting, const std::string& where, index_t threads) {
    for (const std::size_t row : waiting)
      rows_[row].back() = join("fused into ", where, threads > 1 ? join(", on ", threads, " threads") : "");
  }

  text_table rows_{{"stage", "element", "size", "work"}};
  std::string warnings_;
};

}  // namespace detail

/// A table with a line for each stage: its element's type and shapes, its size, and where its work is done. Warnings
/// of what is allowed but rarely meant follow. It is for people, so its wording may change. No element is read.
template <dataset D>
[[nodiscard]] std::string explain(const D& shown) {
  return detail::explanation(detail::node_of(shown)).text();
}

}  // namespace sluice::inline SLUICE_ABI
