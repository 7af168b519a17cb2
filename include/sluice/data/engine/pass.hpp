#pragma once
#include <sluice/data/engine/evaluated.hpp>

#include <iterator>

// One reading of a dataset, and the handles through which a user has it.
namespace sluice::inline SLUICE_ABI {

struct pass_options {
  /// Read this epoch of each shuffle and `random_map`, and leave their counters alone.
  std::optional<index_t> epoch{};
};

namespace detail {

inline pass_mode mode_for(const pass_options& options) {
  if (options.epoch && *options.epoch < 0) fail("pass: expected an epoch of 0 or more, got ", *options.epoch);
  return {.first_epoch = options.epoch};
}

/// One pass, with everything that it needs to outlive its dataset.
template <class Node>
class running_pass {
public:
  using element = element_of<Node>;

  running_pass(const std::shared_ptr<const Node>& node, const pass_mode& mode) : node_(node) {
    std::construct_at(&run_, *node_, mode);
  }
  running_pass(const running_pass&) = delete;
  running_pass& operator=(const running_pass&) = delete;
  /// In a forked child, what the parent's threads were using is left as it is.
  SLUICE_NOINLINE ~running_pass() {
    if (!run_.state.is_forked()) std::destroy_at(&run_);
  }

  /// The current element, read now if it has not been, or null at the end.
  element* peek() {
    if (current_) return &*current_;
    prepare();
    return run_.reader.next(current_) ? &*current_ : nullptr;
  }
  void advance() {
    peek();
    current_.reset();
  }
  std::optional<element> next() {
    peek();
    return std::exchange(current_, std::nullopt);
  }

  void save(state_writer& out) {
    prepare();
    run_.reader.save(out);
  }
  void restore(state_reader& in) {
    run_.reader.restore(in);
    restored_ = std::make_shared<restored>();
    restored_->lent.swap(state_access::lent(in));
    restored_->postponed.swap(state_access::postponed(in));
    run_.state.restoring = false;
    go_on_ = [](restored& from) {
      for (const auto& step : std::exchange(from.postponed, {})) step();
    };
  }

private:
  struct run {
    run(const Node& node, const pass_mode& mode) : state(mode), reader(node, context{&state}) {}

    pass_state state;
    element_reader<Node, element, false> reader;
  };
  struct restored {
    std::vector<std::shared_ptr<const void>> lent;
    std::vector<std::function<void()>> postponed;
  };

  void prepare() {
    if (run_.state.is_forked()) [[unlikely]]
      fail<failed_precondition>("pass: its threads are in the parent of this process: begin a new pass after fork");
    if (go_on_ != nullptr) [[unlikely]]
      std::exchange(go_on_, nullptr)(*restored_);
  }

  std::shared_ptr<const Node> node_;
  std::shared_ptr<restored> restored_;
  /// A pointer, so that a pass that is never restored compiles none of it.
  void (*go_on_)(restored&) = nullptr;
  union {
    run run_;
  };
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
  pass_handle(const std::shared_ptr<const Node>& node, const pass_options& options)
      : pass_(std::make_shared<running_pass<Node>>(node, mode_for(options))) {}

  /// Nothing at the end, and ever after.
  [[nodiscard]] std::optional<element_of<Node>> next() { return pass_->next(); }
  [[nodiscard]] pass_iterator<Node> begin() const { return pass_iterator<Node>(pass_); }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

private:
  std::shared_ptr<running_pass<Node>> pass_;
};

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
