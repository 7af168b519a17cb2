#pragma once
#include <sluice/data/stage.hpp>

// `skip`, which leaves out the first elements.
namespace sluice::inline SLUICE_ABI {
namespace detail {

struct skip_rule {
  /// Negative for all.
  index_t count;
  /// The answer of `check_can_skip`.
  bool holds_out;

  [[nodiscard]] bool keeps(index_t ordinal) const { return ordinal >= count; }
  [[nodiscard]] index_t first() const { return std::max<index_t>(count, 0); }
  [[nodiscard]] index_t ordinal_of(index_t kept) const { return first() + kept; }
  [[nodiscard]] index_t gap(index_t ordinal) const { return ordinal < count ? count - ordinal : 0; }
  [[nodiscard]] index_t size(index_t input) const {
    if (count < 0) return 0;
    return is_known(input) && count > 0 ? std::max<index_t>(input - count, 0) : input;
  }
  [[nodiscard]] bool keeps_none() const { return count < 0; }
  SLUICE_ON_DEMAND
  void describe(stage_info& out) const { out.set("skip", {count}); }
  [[nodiscard]] context restrict(const context& where) const {
    context inner = taking_some(where);
    inner.order.is_skipped = inner.order.is_skipped || count > 0;
    inner.order.checks_skip = inner.order.checks_skip || holds_out;
    return inner;
  }
};

}  // namespace detail

/// All but the first `count` elements. A negative `count` skips all, and ends at once. After a shuffle, its
/// `.reshuffle` must be stated.
[[nodiscard]] inline auto skip(detail::integer count) {
  return detail::node_stage([count]<class Input>(const Input& input) {
    bool holds_out = false;
    if constexpr (Input::carries_over) holds_out = count > 0 && detail::check_can_skip(detail::outline_of(input));
    return detail::selection_node<Input, detail::skip_rule>{{input}, {count, holds_out}};
  });
}

}  // namespace sluice::inline SLUICE_ABI
