#pragma once
#include <sluice/data/node/evaluated.hpp>

// The node behind `any_dataset` and the iterators.
namespace sluice::inline SLUICE_ABI::detail {

template <class Element>
struct element_cursor : saveable_cursor {
  virtual bool next(std::optional<Element>& out) = 0;
};

/// Its cursors are `element_cursor<Element>`s.
template <class Node, class Element>
class held_node final : public any_node {
public:
  explicit held_node(Node node) : node_(std::move(node)) {
    has_lanes = detail::has_lanes(node_);
    has_saveable_cursor = detail::has_saveable_cursor(node_);
  }

  [[nodiscard]] std::unique_ptr<saveable_cursor> open(const context& where) const override {
    return std::unique_ptr<saveable_cursor>(new cursor(node_, where));
  }
  [[nodiscard]] index_t size() const override { return node_.size(); }
  [[nodiscard]] stage_info describe(detail_level depth, index_t lane) const override {
    // One walk serves both, since compiling a second would cost more than running this one.
    stage_info tree = description_of(node_, lane);
    if (depth == detail_level::outline) reduce_to_outline(tree);
    return tree;
  }
  void find_carryovers(carryover_uses& uses, index_t lane) const override {
    detail::find_carryovers(node_, uses, lane);
  }

private:
  struct cursor final : element_cursor<Element> {
    cursor(const Node& node, const context& where) : reader(node, where) {}

    bool next(std::optional<Element>& out) override { return reader.next(out); }
    void save([[maybe_unused]] stage_state& out) const override {
      if constexpr (Node::resumable) return reader.save(out);
      refuse_to_save();
    }
    void restore([[maybe_unused]] stage_reader& in) override {
      if constexpr (Node::resumable) return reader.restore(in);
      refuse_to_save();
    }

    element_reader<Node, Element> reader;
  };

  Node node_;
};

template <class Element, class Node>
std::shared_ptr<const any_node> erase_types(const Node& node) {
  return share_node(new held_node<Node, Element>(node));
}

/// Any node with this element type, behind one virtual call per element.
template <class Element>
struct erased_node : producer_node<Element> {
  static constexpr stage_role role = stage_role::producer;
  static constexpr bool resumable = true;
  static constexpr bool carries_over = true;
  static constexpr bool may_have_lanes = true;
  static constexpr int state_version = no_state;

  std::shared_ptr<const any_node> node;

  [[nodiscard]] const any_node& erased() const { return *node; }
  [[nodiscard]] index_t size() const { return node->size(); }
  static void describe(stage_info& out) {
    out.set("any_dataset");
    out.is_transparent = true;
  }

  class cursor {
  public:
    cursor(const erased_node& from, const context& where) : cursor_(from.node->open(where)) {}

    bool next(std::optional<Element>& out) { return static_cast<element_cursor<Element>&>(*cursor_).next(out); }
    void save(stage_state& out) const { cursor_->save(out); }
    void restore(stage_reader& in) { cursor_->restore(in); }

  private:
    std::unique_ptr<saveable_cursor> cursor_;
  };
};

}  // namespace sluice::inline SLUICE_ABI::detail
