#pragma once
#include <sluice/data/stages/take.hpp>

// `skip`, which leaves out the first elements.
namespace sluice::inline SLUICE_ABI {
namespace detail {

struct skip_rule {
  /// Negative for all, in which case a `take(0)` comes first.
  index_t count;

  [[nodiscard]] bool keeps(index_t ordinal) const { return ordinal >= count; }
  [[nodiscard]] index_t first() const { return std::max<index_t>(count, 0); }
  [[nodiscard]] index_t ordinal_of(index_t kept) const { return first() + kept; }
  [[nodiscard]] index_t gap(index_t ordinal) const { return ordinal < count ? count - ordinal : 0; }
  [[nodiscard]] index_t size(index_t input) const {
    return is_known(input) && count > 0 ? std::max<index_t>(input - count, 0) : input;
  }
  void describe(summary& out) const {
    out.stage("skip", count);
    if (out.random.reorders && count > 0) {
      out.warn(
          "skip follows a shuffle that changes with each pass, so it leaves out other elements each time. If those "
          "are meant as a test set, they leak into training: use split.");
    }
  }
  [[nodiscard]] static context restrict(const context& where) { return taking_some(where); }
};

}  // namespace detail

/// All but the first `count` elements. A negative `count` skips all, and ends at once.
[[nodiscard]] inline auto skip(detail::integer count) {
  return detail::node_stage([count]<class Input>(const Input& input) {
    const detail::take_node<Input> limited{{{input}}, count < 0 ? 0 : -1, true};
    return detail::selection_node<detail::take_node<Input>, detail::skip_rule>{{limited}, {count}};
  });
}

}  // namespace sluice::inline SLUICE_ABI
