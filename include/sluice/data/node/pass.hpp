#pragma once
#include <sluice/data/node/evaluated.hpp>
#include <sluice/data/runtime/named_epochs.hpp>

#include <iterator>

// The handles through which a user has a pass.
namespace sluice::inline SLUICE_ABI {

struct pass_options {
  /// Read what the loop of this number would, and leave the count of loops alone.
  std::optional<index_t> epoch{};
};

namespace detail {

/// What the copies of a dataset point to.
template <class Node>
struct dataset_body final : dataset_core {
  explicit dataset_body(Node last) : node(std::move(last)) {}

  Node node;
};

template <class Node>
const Node& node_in(const shared_dataset& dataset) {
  return static_cast<const dataset_body<Node>&>(*dataset).node;
}

/// A pass, and the element that it has read but not yet handed out.
template <class Node>
class running_pass {
public:
  using element = element_of<Node>;

  explicit running_pass(const shared_dataset& dataset)
      : pass_(make_pass({dataset, &node_in<Node>(dataset), &find, &open}, false)) {}

  [[nodiscard]] pass& untyped() { return *pass_; }

  /// The current element, read now if it has not been, or null at the end.
  element* peek() {
    if (current_ || static_cast<cursor&>(pass_->cursor()).reader.next(current_)) return &*current_;
    finish_pass(*pass_);
    return nullptr;
  }
  void advance() {
    peek();
    current_.reset();
  }
  std::optional<element> next() {
    peek();
    return std::exchange(current_, std::nullopt);
  }

private:
  struct cursor final : any_cursor {
    cursor(const Node& node, const context& where) : reader(node, where) {}

    element_reader<Node, element, false> reader;
  };

  static void find(const void* node, carryover_uses& uses) {
    find_carryovers(*static_cast<const Node*>(node), uses, -1);
  }
  static any_cursor* open(const void* node, const context& where) {
    return new cursor(*static_cast<const Node*>(node), where);
  }

  owned_pass pass_;
  std::optional<element> current_;
};

/// A copyable handle to a pass. It reads an element only when asked for it or whether there is one, so
/// a loop that stops early has read nothing more.
template <class Node>
class pass_iterator {
public:
  using value_type = element_of<Node>;
  using reference = value_type&;
  using pointer = value_type*;
  using difference_type = std::ptrdiff_t;
  using iterator_category = std::input_iterator_tag;

  pass_iterator() = default;
  explicit pass_iterator(std::shared_ptr<running_pass<Node>> pass) : pass_(std::move(pass)) {}

  reference operator*() const { return *operator->(); }
  pointer operator->() const {
    pointer current = pass_->peek();
    if (current == nullptr) fail<out_of_range>("iterator: the pass has ended");
    return current;
  }
  pass_iterator& operator++() {
    pass_->advance();
    return *this;
  }
  void operator++(int) { ++*this; }
  friend bool operator==(const pass_iterator& it, std::default_sentinel_t) {
    return !it.pass_ || it.pass_->peek() == nullptr;
  }

private:
  std::shared_ptr<running_pass<Node>> pass_;
};

/// What `dataset.pass()` returns: a single-pass range that can also be read with `next()`.
template <class Node>
class pass_handle {
public:
  explicit pass_handle(const shared_dataset& dataset) : pass_(std::make_shared<running_pass<Node>>(dataset)) {}
  pass_handle(const shared_dataset& dataset, const pass_options& options) : pass_handle(dataset) {
    if (!options.epoch) return;
    if (*options.epoch < 0) fail("pass: expected an epoch of 0 or more, got ", *options.epoch);
    pass_->untyped().copy_epochs();
    if constexpr (Node::carries_over)
      name_epochs(outline_of(node_in<Node>(dataset)), *options.epoch, pass_->untyped().epochs);
  }

  /// Nothing at the end, and ever after.
  [[nodiscard]] std::optional<element_of<Node>> next() { return pass_->next(); }
  [[nodiscard]] pass_iterator<Node> begin() const { return pass_iterator<Node>(pass_); }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

private:
  std::shared_ptr<running_pass<Node>> pass_;
};

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
