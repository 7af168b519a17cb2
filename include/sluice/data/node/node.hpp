#pragma once
#include <sluice/data/node/cursor.hpp>
#include <sluice/data/node/function.hpp>

// A dataset is a tree of nodes. A node splits reading in two:
//
//   its `cursor` yields *tokens* in order: positions over an indexable source, elements over a stream;
//   `visit(token, sink)` is const, and hands the sink the *item* that a token stands for.
//
// Stages that choose or reorder move tokens only, and `map` changes only `visit`. So values are first
// computed by whichever stage needs them, on its threads and straight into its memory.
namespace sluice::inline SLUICE_ABI::detail {

template <class Node>
using item_t = typename Node::item;
template <class Node>
using element_of = owned_t<item_t<Node>>;

/// With `one`, a node has the member `input`, and with `several` it has `for_each_input(f)`.
enum class input_count : std::uint8_t { none, one, several };

struct ignore_item {
  void operator()(const auto&) const {}
};

/// What every source and stage is. The bases below give all but `size`, the cursor and `describe(stage_info&)`, which
/// sets the stage's kind and every argument that changes its output. A node that only passes tokens on may have no
/// `describe`, and then neither printing nor checkpoints know of it.
template <class Node>
concept dataset_node = requires(const Node& node, const token_t<Node>& token) {
  typename Node::item;
  typename Node::cursor;
  { Node::role } -> std::convertible_to<stage_role>;
  { Node::input_kind } -> std::convertible_to<input_count>;
  // `visit` runs a user's function, so a token may be visited only once.
  { Node::deferred } -> std::convertible_to<bool>;
  // Tokens are a few integers.
  { Node::positional } -> std::convertible_to<bool>;
  // A new cursor yields the same tokens again, quickly and without calling a user's function.
  { Node::replayable } -> std::convertible_to<bool>;
  // `size()` is known, and `token_at(i)` gives any token without a cursor.
  { Node::indexable } -> std::convertible_to<bool>;
  // `threads()` may be above 1. If not, no code for threads is compiled.
  { Node::threaded } -> std::convertible_to<bool>;
  // It or an input may keep something from pass to pass, such as an epoch, in the member `carries`.
  { Node::carries_over } -> std::convertible_to<bool>;
  // It or an input may be a `distribute`.
  { Node::may_have_lanes } -> std::convertible_to<bool>;
  // Its cursor can be saved.
  { Node::resumable } -> std::convertible_to<bool>;
  // Raised when its cursor saves something else. `restore` then finds the saved one in `in.version()`.
  { Node::state_version } -> std::convertible_to<int>;

  // A count, `endless` or `unknown`.
  { node.size() } -> std::same_as<index_t>;
  // How many threads should visit its tokens, and how many it uses itself.
  { node.threads() } -> std::same_as<index_t>;
  { node.own_threads() } -> std::same_as<index_t>;
  // About how many bytes `prefetch` asks for.
  { node.footprint() } -> std::same_as<std::size_t>;
  node.prefetch(token, prefetch_target::first_level);
  node.visit(token, ignore_item{});
};

/// The defaults of a node that has no input, or keeps nothing of its input's tokens.
struct root_node {
  static constexpr stage_role role = stage_role::source;
  static constexpr input_count input_kind = input_count::none;
  static constexpr bool deferred = false;
  static constexpr bool positional = false;
  static constexpr bool replayable = false;
  static constexpr bool indexable = false;
  static constexpr bool threaded = false;
  static constexpr bool carries_over = false;
  static constexpr bool may_have_lanes = false;
  static constexpr int state_version = 1;

  [[nodiscard]] static index_t threads() { return 1; }
  [[nodiscard]] static index_t own_threads() { return 1; }
  [[nodiscard]] static std::size_t footprint() { return 0; }
  SLUICE_INLINE static void prefetch(const auto&, prefetch_target) {}
};

/// A node whose tokens are its elements. If it is a stage, `Input` is the type of its member `input`.
template <class Element, class... Input>
struct producer_node : root_node {
  using token = std::optional<Element>;
  using item = Element;
  static constexpr stage_role role = sizeof...(Input) > 0 ? stage_role::producer : stage_role::source;
  static constexpr input_count input_kind = sizeof...(Input) > 0 ? input_count::one : input_count::none;
  static constexpr bool carries_over = (Input::carries_over || ...);
  static constexpr bool may_have_lanes = (Input::may_have_lanes || ...);

  template <class Token>
  SLUICE_INLINE static void visit(Token&& held, const auto& sink) {
    sink(*std::forward<Token>(held));
  }
};

/// The defaults of a node that passes on tokens of these inputs.
template <class... Inputs>
struct mover_node {
  static constexpr stage_role role = stage_role::mover;
  static constexpr input_count input_kind = input_count::several;
  static constexpr bool deferred = (Inputs::deferred || ...);
  static constexpr bool positional = (Inputs::positional && ...);
  static constexpr bool replayable = (Inputs::replayable && ...);
  static constexpr bool indexable = false;
  static constexpr bool threaded = (Inputs::threaded || ...);
  static constexpr bool carries_over = (Inputs::carries_over || ...);
  static constexpr bool may_have_lanes = (Inputs::may_have_lanes || ...);
  static constexpr bool resumable = (Inputs::resumable && ...);
  static constexpr int state_version = 1;

  [[nodiscard]] static index_t own_threads() { return 1; }
};

/// A node that passes on some of its input's tokens.
template <class Input>
struct adaptor_node : mover_node<Input> {
  using token = token_t<Input>;
  using item = item_t<Input>;
  static constexpr input_count input_kind = input_count::one;

  adaptor_node(Input from) : input(std::move(from)) {}

  Input input;

  [[nodiscard]] index_t size() const { return input.size(); }
  [[nodiscard]] index_t threads() const { return input.threads(); }
  [[nodiscard]] std::size_t footprint() const { return input.footprint(); }
  SLUICE_INLINE void prefetch(const token& held, prefetch_target target) const { input.prefetch(held, target); }
  template <class Token>
  SLUICE_INLINE void visit(Token&& held, const auto& sink) const {
    input.visit(std::forward<Token>(held), sink);
  }
};

/// Neighbouring elements lie together in memory, and `rows(first, count)` gives them as views.
template <class Node>
concept contiguous_rows = requires(const Node& node) { node.rows(index_t{}, index_t{}); };

/// An adaptor whose element `i` is its input's.
template <class Input>
struct prefix_node : adaptor_node<Input> {
  static constexpr bool indexable = Input::indexable;

  [[nodiscard]] SLUICE_INLINE token_t<Input> token_at(index_t position) const { return this->input.token_at(position); }
  [[nodiscard]] SLUICE_INLINE auto rows(index_t first, index_t count) const
    requires contiguous_rows<Input>
  {
    return this->input.rows(first, count);
  }
};

/// A node whose tokens are `(input's token, Marks...)`.
template <class Input, class... Marks>
struct marking_node : adaptor_node<Input> {
  using token = std::tuple<token_t<Input>, Marks...>;
  SLUICE_INLINE void prefetch(const token& held, prefetch_target target) const {
    this->input.prefetch(std::get<0>(held), target);
  }
};

/// A node that reads several inputs of one type. Its tokens are `(input's token, which input)`.
template <class Input>
struct mixing_node : mover_node<Input> {
  using token = std::tuple<token_t<Input>, std::size_t>;
  using item = item_t<Input>;
  static constexpr bool replayable = false;

  std::vector<Input> inputs;

  /// Of all of them together.
  [[nodiscard]] index_t size() const {
    index_t total = 0;
    for (const Input& input : inputs) {
      const index_t count = input.size();
      if (count == endless) return endless;
      total = is_known(total) && is_known(count) && count <= max_index - total ? total + count : unknown;
    }
    return total;
  }
  [[nodiscard]] index_t threads() const {
    index_t most = 1;
    for (const Input& input : inputs) most = std::max(most, input.threads());
    return most;
  }
  [[nodiscard]] std::size_t footprint() const { return inputs.front().footprint(); }
  SLUICE_INLINE void prefetch(const token& held, prefetch_target target) const {
    inputs[std::get<1>(held)].prefetch(std::get<0>(held), target);
  }
  template <class Token>
  SLUICE_INLINE void visit(Token&& held, const auto& sink) const {
    inputs[std::get<1>(held)].visit(std::get<0>(std::forward<Token>(held)), sink);
  }
  void for_each_input(const auto& f) const {
    for (const Input& input : inputs) f(input);
  }
};

/// A source with `size()` whose tokens are the positions below it.
struct indexed_node : root_node {
  using token = index_t;
  static constexpr bool positional = true;
  static constexpr bool replayable = true;
  static constexpr bool indexable = true;
  static constexpr bool resumable = true;

  [[nodiscard]] SLUICE_INLINE static index_t token_at(index_t position) { return position; }

  class cursor {
  public:
    cursor(const auto& node, const context&) : size_(node.size()) {}

    SLUICE_INLINE filled fill(std::span<index_t> out) {
      const index_t first = next_;
      const index_t count = jump(std::ssize(out));
      for (index_t i = 0; i < count; ++i) out[to_size(i)] = first + i;
      return {count};
    }
    /// Passes over up to `count` positions and says how many.
    index_t jump(index_t count) {
      count = std::min(count, size_ - next_);
      next_ += count;
      return count;
    }
    void save(stage_state& out) const { write_count(out, next_); }
    void restore(stage_reader& in) { next_ = read_at_most(in, size_); }

  private:
    index_t size_;
    index_t next_ = 0;
  };
};

/// Whether a node can be resumed if its cursor stores tokens of `Input`.
template <class Input>
concept saves_tokens = Input::resumable && encodable<token_t<Input>>;

/// About how much memory a node's tokens stand for, in all.
template <class Node>
std::size_t source_bytes(const Node& node) {
  if (node.footprint() == 0) return 0;
  if constexpr (Node::input_kind == input_count::one) {
    return source_bytes(node.input);
  } else if constexpr (Node::input_kind == input_count::none && Node::indexable) {
    return node.footprint() * to_size(node.size());
  } else {
    return SIZE_MAX;
  }
}

/// Calls `step(token)` from `at` on, with the memory of the coming tokens already on its way.
/// If `step` throws, `at` is that token's place.
template <class Node, class Step>
SLUICE_INLINE void walk(const Node& node, std::span<token_t<Node>> tokens, std::size_t& at, const Step& step,
                        prefetch_plan plan = {}) {
  const prefetch_target target = plan.target;
  // About the number of cache lines that a core can have in flight.
  const std::size_t lead =
      std::min<std::size_t>(plan.reach * std::max<std::size_t>(5120 / (node.footprint() + 1), 2), 48);
  const std::size_t fetched = target == prefetch_target::none ? 0 : tokens.size();
  for (std::size_t i = at; i < std::min(at + lead, fetched); ++i) node.prefetch(tokens[i], target);
  for (std::size_t i = at; i < tokens.size(); at = ++i) {
    if (i + lead < fetched) node.prefetch(tokens[i + lead], target);
    step(tokens[i]);
  }
}

/// What a function says of a token's item, as a `Result`.
template <class Result, class Node, class F>
SLUICE_INLINE Result ask(const Node& node, const token_t<Node>& held, const F& f) {
  Result answer{};
  node.visit(held, [&](const auto& item) {
    call_into(f, item, [&](const auto& result) { answer = static_cast<Result>(result); });
  });
  return answer;
}

}  // namespace sluice::inline SLUICE_ABI::detail
