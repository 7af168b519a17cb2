#pragma once
#include <sluice/data/stage.hpp>

// `concatenate`, which reads one dataset after another.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// Both inputs have one item type. A token says which input it is from, and has room for either's.
template <class First, class Second>
struct concatenate_node : mover_node<First, Second> {
  using token = std::tuple<bool, token_t<First>, token_t<Second>>;
  using item = item_t<First>;
  static constexpr bool indexable = First::indexable && Second::indexable;

  First first;
  Second second;

  void for_each_input(const auto& f) const {
    f(first);
    f(second);
  }
  [[nodiscard]] index_t size() const {
    const index_t a = first.size();
    const index_t b = second.size();
    if (a == endless || b == endless) return endless;
    return is_known(a) && is_known(b) && a <= max_index - b ? a + b : unknown;
  }
  [[nodiscard]] token token_at(index_t position) const {
    const index_t count = first.size();
    return position < count ? token(false, first.token_at(position), {})
                            : token(true, {}, second.token_at(position - count));
  }
  [[nodiscard]] index_t threads() const { return std::max(first.threads(), second.threads()); }
  [[nodiscard]] std::size_t footprint() const { return std::max(first.footprint(), second.footprint()); }
  SLUICE_INLINE void prefetch(const token& held, prefetch_target target) const {
    if (std::get<0>(held)) return second.prefetch(std::get<2>(held), target);
    first.prefetch(std::get<1>(held), target);
  }
  template <class Token>
  SLUICE_INLINE void visit(Token&& held, const auto& sink) const {
    if (std::get<0>(held)) return second.visit(std::get<2>(std::forward<Token>(held)), sink);
    first.visit(std::get<1>(std::forward<Token>(held)), sink);
  }
  void describe(stage_info& out) const { out.set("concatenate"); }

  class cursor {
  public:
    cursor(const concatenate_node& node, const context& where)
        : node_(node), where_(where), first_(std::in_place, node.first, where) {}

    bool next(token& out) {
      out = {};
      if (first_) {
        if (pull_one(*first_, std::get<1>(out))) return true;
        first_.reset();
        second_.emplace(node_.second, where_);
      }
      std::get<0>(out) = true;
      return second_ && pull_one(*second_, std::get<2>(out));
    }
    void save(stage_state& out) const {
      out.add_input(first_);
      out.add_input(second_);
    }
    void restore(stage_reader& in) {
      in.restore_input(first_, node_.first, where_);
      in.restore_input(second_, node_.second, where_);
    }

  private:
    const concatenate_node& node_;
    context where_;
    std::optional<cursor_t<First>> first_;
    std::optional<cursor_t<Second>> second_;
  };
};

}  // namespace detail

/// The input, then `other`. Their elements may differ only in static extents, which become `dyn`.
template <dataset D>
[[nodiscard]] auto concatenate(const D& other) {
  return detail::node_stage([second = detail::node_of(other)]<class First>(const First& first) {
    using second_t = detail::node_t<D>;
    using common = detail::common_element_t<detail::element_of<First>, element_t<D>>;
    if constexpr (std::is_void_v<common>) {
      return detail::refusal<diagnostic::elements_differ<detail::element_of<First>, element_t<D>>>{};
    } else if constexpr (std::same_as<detail::item_t<First>, detail::item_t<second_t>>) {
      return detail::concatenate_node<First, second_t>{{}, first, second};
    } else {
      return detail::concatenate_node<detail::evaluated_node<First, common>, detail::evaluated_node<second_t, common>>{
          {}, {{}, first}, {{}, second}};
    }
  });
}

}  // namespace sluice::inline SLUICE_ABI
