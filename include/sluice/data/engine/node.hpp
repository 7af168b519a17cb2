#pragma once
#include <sluice/data/engine/context.hpp>
#include <sluice/data/engine/function.hpp>
#include <sluice/data/engine/identity.hpp>

#include <span>

// A dataset is a tree of nodes. A node splits reading in two:
//
//   its `cursor` yields *tokens* in order: positions over an indexable source, elements over a stream;
//   `visit(token, sink)` is const, and hands the sink the *item* that a token stands for.
//
// Stages that choose or reorder move tokens only, and `map` changes only `visit`. So values are first
// computed by whichever stage needs them, on its threads and straight into its memory.
//
// A cursor is made in place from `(const node&, context)`. It has `fill(span<token>)` or `next(token&)`,
// stays ended once ended, and has `save` and `restore`; the latter is called only on a new cursor.
// An error takes the place of one element.
namespace sluice::detail {

inline constexpr index_t endless = -1;
inline constexpr index_t unknown = -2;

constexpr bool is_known(index_t size) { return size >= 0; }

template <class Node>
using token_t = typename Node::token;
template <class Node>
using item_t = typename Node::item;
template <class Node>
using cursor_t = typename Node::cursor;
template <class Node>
using element_of = owned_t<item_t<Node>>;

/// What `fill` did: `count` tokens, then an error if there is one. Fewer than asked and no error is the end.
struct filled {
  index_t count = 0;
  std::exception_ptr error{};  // NOLINT(readability-redundant-member-init): lets `{count}` omit it without a warning
};

template <class Cursor, class Token>
filled pull(Cursor& cursor, std::span<Token> out) {
  if constexpr (requires { cursor.fill(out); }) {
    return cursor.fill(out);
  } else {
    std::size_t count = 0;
    try {
      while (count < out.size() && cursor.next(out[count])) ++count;
    } catch (...) {
      return {static_cast<index_t>(count), std::current_exception()};
    }
    return {static_cast<index_t>(count)};
  }
}

/// False at the end.
template <class Cursor, class Token>
bool pull_one(Cursor& cursor, Token& out) {
  if constexpr (requires { cursor.next(out); }) {
    return cursor.next(out);
  } else {
    const filled got = cursor.fill(std::span(&out, 1));
    if (got.error) std::rethrow_exception(got.error);
    return got.count == 1;
  }
}

/// Appends tokens until there are `wanted`, growing `tokens` only as fast as they come.
template <class Cursor, class Token>
filled pull_growing(Cursor& cursor, std::vector<Token>& tokens, index_t count, index_t wanted) {
  while (count < wanted) {
    if (count == std::ssize(tokens)) tokens.resize(to_size(std::min(wanted, std::max<index_t>(2 * count, 64))));
    const index_t room = std::min(wanted, std::ssize(tokens)) - count;
    filled got = pull(cursor, std::span(tokens).subspan(to_size(count), to_size(room)));
    count += got.count;
    if (got.count < room) return {count, std::move(got.error)};
  }
  return {count};
}

/// The places that a fill used up.
inline index_t places(const filled& got) { return got.count + (got.error ? 1 : 0); }

/// Calls `step(token)` from `at` on, with the memory of the coming tokens already on its way.
/// If `step` throws, `at` is that token's place. `step` may turn `fetches` off.
template <class Node, class Step>
SLUICE_INLINE void walk(const Node& node, std::span<token_t<Node>> tokens, std::size_t& at, const Step& step,
                        const bool& fetches = true) {
  // About the number of cache lines that a core can have in flight.
  const std::size_t lead = std::clamp<std::size_t>(5120 / (node.footprint() + 1), 2, 48);
  for (std::size_t i = at; fetches && i < std::min(at + lead, tokens.size()); ++i) node.prefetch(tokens[i]);
  for (; at < tokens.size(); ++at) {
    if (fetches && at + lead < tokens.size()) node.prefetch(tokens[at + lead]);
    step(tokens[at]);
  }
}

/// The defaults of a node that has no input, or keeps nothing of its input's tokens.
struct root_node {
  /// `visit` runs a user's function, so a token may be visited only once.
  static constexpr bool deferred = false;
  /// Tokens are a few integers.
  static constexpr bool positional = false;
  /// A new cursor yields the same tokens again, quickly and with no side effect.
  static constexpr bool replayable = false;
  /// `size()` is known, and `token_at(i)` gives any token without a cursor.
  static constexpr bool indexable = false;

  /// `threads()` may be above 1. If not, no code for threads is compiled.
  static constexpr bool threaded = false;

  /// How many threads should visit tokens.
  [[nodiscard]] static index_t threads() { return 1; }
  /// About how many bytes `prefetch` asks for.
  [[nodiscard]] static std::size_t footprint() { return 0; }
  SLUICE_INLINE static void prefetch(const auto&) {}
};

/// A node whose tokens are its elements.
template <class Element>
struct producer_node : root_node {
  using token = std::optional<Element>;
  using item = Element;

  template <class Token>
  SLUICE_INLINE static void visit(Token&& held, const auto& sink) {
    sink(*std::forward<Token>(held));
  }
};

/// A node that passes on some of its input's tokens.
template <class Input>
struct adaptor_node {
  using token = token_t<Input>;
  using item = item_t<Input>;
  static constexpr bool deferred = Input::deferred;
  static constexpr bool positional = Input::positional;
  static constexpr bool replayable = Input::replayable;
  static constexpr bool indexable = false;
  static constexpr bool resumable = Input::resumable;
  static constexpr bool threaded = Input::threaded;

  Input input;

  [[nodiscard]] index_t size() const { return input.size(); }
  [[nodiscard]] index_t threads() const { return input.threads(); }
  [[nodiscard]] std::size_t footprint() const { return input.footprint(); }
  SLUICE_INLINE void prefetch(const token& held) const { input.prefetch(held); }
  template <class Token>
  SLUICE_INLINE void visit(Token&& held, const auto& sink) const {
    input.visit(std::forward<Token>(held), sink);
  }
};

/// Its cursor has `jump(count)`, which passes over up to that many tokens at once and says how many.
template <class Node>
concept jumps = requires(cursor_t<Node>& cursor) { cursor.jump(index_t{}); };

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
  SLUICE_INLINE void prefetch(const token& held) const { this->input.prefetch(std::get<0>(held)); }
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
    cursor(const auto& node, context) : size_(node.size()) {}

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
    void save(state_writer& out) const { write_count(out, next_); }
    void restore(state_reader& in) { next_ = read_at_most(in, size_); }

  private:
    index_t size_;
    index_t next_ = 0;
  };
};

/// Whether a node can be resumed if its cursor stores tokens of `Input`.
template <class Input>
concept saves_tokens = Input::resumable && encodable<token_t<Input>>;

/// What a function says of a token's item, as a `Result`.
template <class Result, class Node, class F>
SLUICE_INLINE Result ask(const Node& node, const token_t<Node>& held, const F& f) {
  Result answer{};
  node.visit(held, [&](const auto& item) {
    call_into(f, item, [&](const auto& result) { answer = static_cast<Result>(result); });
  });
  return answer;
}

/// Saves a cursor that may not have been started, or may be over.
template <class Cursor>
void save_optional(state_writer& out, const std::optional<Cursor>& cursor) {
  out.write(cursor.has_value());
  if (cursor) cursor->save(out);
}
template <class Node>
void restore_optional(state_reader& in, std::optional<cursor_t<Node>>& cursor, const Node& node, context where) {
  cursor.reset();
  if (in.read<bool>()) cursor.emplace(node, where).restore(in);
}

}  // namespace sluice::detail
