#pragma once
#include <sluice/data/engine/evaluated.hpp>
#include <sluice/data/engine/identity.hpp>

// The node behind `any_dataset` and the iterators.
namespace sluice::detail {

/// Any node with this element type, behind one virtual call per element.
template <class Element>
class erased_node : public producer_node<Element> {
  struct any_cursor {
    any_cursor() = default;
    any_cursor(const any_cursor&) = delete;
    any_cursor& operator=(const any_cursor&) = delete;
    virtual ~any_cursor() = default;
    virtual bool next(std::optional<Element>&) = 0;
    virtual void save(state_writer&) const = 0;
    virtual void restore(state_reader&) = 0;
  };
  struct any_node {
    any_node() = default;
    any_node(const any_node&) = delete;
    any_node& operator=(const any_node&) = delete;
    virtual ~any_node() = default;
    [[nodiscard]] virtual std::unique_ptr<any_cursor> start(const context&) const = 0;
    [[nodiscard]] virtual index_t size() const = 0;
    virtual void describe(summary&) const = 0;
  };

  template <class Node>
  struct held_cursor final : any_cursor {
    held_cursor(const Node& node, const context& where) : reader(node, where) {}
    bool next(std::optional<Element>& out) override { return reader.next(out); }
    void save([[maybe_unused]] state_writer& out) const override {
      if constexpr (Node::resumable) return reader.save(out);
      refuse_to_save();
    }
    void restore([[maybe_unused]] state_reader& in) override {
      if constexpr (Node::resumable) return reader.restore(in);
      refuse_to_save();
    }
    element_reader<Node, Element> reader;
  };
  template <class Node>
  struct held_node final : any_node {
    explicit held_node(Node held) : node(std::move(held)) {}
    [[nodiscard]] std::unique_ptr<any_cursor> start(const context& where) const override {
      return std::make_unique<held_cursor<Node>>(node, where);
    }
    [[nodiscard]] index_t size() const override { return node.size(); }
    void describe(summary& out) const override {
      node.describe(out);
      out.resumable = out.resumable && Node::resumable;
    }
    Node node;
  };

public:
  static constexpr bool resumable = true;
  static constexpr bool shares_state = true;
  static constexpr int state_version = no_state;

  template <class Node>
  erased_node(std::in_place_t, Node node)
      : node_(std::make_shared<const std::unique_ptr<const any_node>>(
            std::make_unique<held_node<Node>>(std::move(node)))) {}

  [[nodiscard]] index_t size() const { return (*node_)->size(); }
  void describe(summary& out) const {
    (*node_)->describe(out);
    out.text += " | any_dataset";
  }
  /// Without that mark, for an iterator, which always erases.
  [[nodiscard]] summary inner_summary(digest_kind digests = digest_kind::none) const {
    return summarize(**node_, digests);
  }

  class cursor {
  public:
    cursor(const erased_node& node, const context& where) : cursor_((*node.node_)->start(where)) {}
    bool next(std::optional<Element>& out) { return cursor_->next(out); }
    void save(state_writer& out) const { cursor_->save(out); }
    void restore(state_reader& in) { cursor_->restore(in); }

  private:
    std::unique_ptr<any_cursor> cursor_;
  };

private:
  std::shared_ptr<const std::unique_ptr<const any_node>> node_;
};

}  // namespace sluice::detail
