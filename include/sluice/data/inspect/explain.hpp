#pragma once
#include <sluice/core/columns.hpp>
#include <sluice/data/dataset.hpp>

// `explain`, which shows where each stage does its work.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// The rows of stages whose work waits for whichever stage wants the values.
using pending_rows = std::vector<std::size_t>;

SLUICE_ON_DEMAND
void say_where_fused(text_table& table, const pending_rows& waiting, std::string_view where, index_t threads) {
  for (const std::size_t row : waiting)
    table[row].back() = join("fused into ", where, threads > 1 ? join(", on ", threads, " threads") : "");
}

/// Adds rows from the sources on. `offered` is how many threads a later stage shares.
SLUICE_ON_DEMAND
pending_rows add_explanation(text_table& table, const stage_info& stage, const std::string& indent, index_t offered) {
  if (stage.own_threads > 1) offered = stage.own_threads;
  // The lanes are alike, so one stands for all.
  std::size_t inputs = stage.kind == "distribute" ? 1 : stage.inputs.size();
  if (stage.kind == "any_dataset") inputs = 0;
  pending_rows waiting;
  index_t threads = stage.own_threads;
  for (const stage_info& input : std::span(stage.inputs).first(inputs)) {
    for (const std::size_t row : add_explanation(table, input, inputs > 1 ? indent + "  " : indent, offered))
      waiting.push_back(row);
    threads = std::max(threads, input.threads);
  }
  if (threads == 1 && stage.is_transparent) threads = offered;
  if (stage.role == stage_role::producer)
    say_where_fused(table, std::exchange(waiting, {}),
                    stage.kind.empty() ? "the next stage, one at a time" : stage.kind, threads);
  if (stage.kind.empty()) return waiting;

  std::string work = stage.has_positions ? "moves positions" : "moves elements";
  if (stage.kind == "any_dataset") {
    work = "ends fusion; holds " + pipeline_text(stage.inputs.front());
  } else if (inputs == 0) {
    work = stage.has_positions ? "indexable" : "a stream";
  } else if (stage.kind == "prefetch") {
    work = "reads ahead on another thread";
  } else if (stage.role == stage_role::producer) {
    work = threads > 1 ? join("makes elements on ", threads, " threads") : "makes elements";
  } else if (stage.role == stage_role::function) {
    waiting.push_back(table.size());
  }
  table.push_back({join(indent, stage.kind), stage.element_with_names,
                   is_known(stage.size) ? join(stage.size) : join(stage.size == endless ? "endless" : "?"), work});
  return waiting;
}

SLUICE_ON_DEMAND
std::string explanation_of(const stage_info& last) {
  text_table table{{"stage", "element", "size", "work"}};
  say_where_fused(table, add_explanation(table, last, "", 1), "the reader", last.threads);
  return aligned(table);
}
SLUICE_PRECOMPILE(explanation_of);

}  // namespace detail

/// A table with a line for each stage: its element's type and shapes, its size, and where its work is done. It is for
/// people, so its wording may change. No element is read.
template <dataset D>
[[nodiscard]] std::string explain(const D& shown) {
  return detail::explanation_of(detail::description_of(detail::node_of(shown)));
}

}  // namespace sluice::inline SLUICE_ABI
