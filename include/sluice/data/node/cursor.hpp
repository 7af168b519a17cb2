#pragma once
#include <sluice/data/runtime/context.hpp>
#include <sluice/data/runtime/stage_state.hpp>

#include <span>

// Reading a cursor, which is one node's state in one pass. It is made in place from `(const node&, const context&)`.
// It has `fill(span<token>)` or `next(token&)`, and stays ended once ended. It has `save(stage_state&)` and
// `restore(stage_reader&)`, and the latter is called only on a new cursor. `runtime/faults.hpp` says what errors mean.
namespace sluice::inline SLUICE_ABI::detail {

template <class Node>
using token_t = typename Node::token;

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
    filled got = cursor.fill(std::span(&out, 1));
    if (got.error) hand_over(got.error);
    return got.count == 1;
  }
}

/// Appends tokens until there are `wanted`, growing `tokens` only as fast as they come.
template <class Cursor, class Token>
filled pull_growing(Cursor& cursor, std::vector<Token>& tokens, index_t count, index_t wanted) {
  while (count < wanted) {
    if (count == std::ssize(tokens)) tokens.resize(to_size(std::min(wanted, std::max<index_t>(2 * count, 64))));
    const index_t room = std::min<index_t>(wanted, std::ssize(tokens)) - count;
    filled got = pull(cursor, std::span(tokens).subspan(to_size(count), to_size(room)));
    count += got.count;
    if (got.count < room) return {count, std::move(got.error)};
  }
  return {count};
}

/// Reads up to `count` places and drops them, for a restored cursor. Only a system fault throws.
template <class Token, class Cursor>
void pass_over(Cursor& cursor, index_t& count) {
  for (Token passed{}; count > 0; --count) {
    filled got = pull(cursor, std::span(&passed, 1));
    if (got.is_empty()) return;
    if (places(got) == 0) hand_over(got.error);
  }
}

/// A node's cursor, with what all saved states have in common.
template <class Node>
struct framed_cursor : Node::cursor {
  framed_cursor(const Node& node, const context& where) : Node::cursor(node, where) {}

  void save(stage_state& out) const {
    out.is_open = true;
    out.version = Node::state_version;
    Node::cursor::save(out);
  }
  void restore(stage_reader& in) {
    expect_state(in.saved.is_open);
    state_access::begin_version(in, in.saved.version, Node::state_version);
    Node::cursor::restore(in);
    expect_state(state_access::bytes(in).empty());
    if (in.saved.owed == 0) return;
    if constexpr (requires { this->jump(in.saved.owed); }) {
      this->jump(in.saved.owed);
    } else {
      in.postponed.emplace_back([this, left = in.saved.owed]() mutable { pass_over<token_t<Node>>(*this, left); });
    }
  }
};

/// The `state_version` of a node whose cursor leaves saving to the one that it reads.
inline constexpr int no_state = 0;

template <class Node>
using cursor_t = std::conditional_t<Node::state_version == no_state, typename Node::cursor, framed_cursor<Node>>;

/// Its cursor has `jump(count)`, which passes over up to that many tokens at once and says how many.
template <class Node>
concept jumps = requires(typename Node::cursor& cursor) { cursor.jump(index_t{}); };

/// Reads tokens one at a time for a function of the user's. If that meets a system fault, it gets the same token again.
template <class Input>
class token_reader {
public:
  token_reader(const Input& input, const context& where) : input_(input, where) {}

  /// False at the end.
  bool next(const auto& use) {
    if (!std::exchange(is_held_, false) && !pull_one(input_, held_)) return false;
    try {
      use(held_);
    } catch (const io_error&) {
      is_held_ = true;
      throw;
    }
    return true;
  }
  void save(stage_state& out) const { is_held_ ? refuse_to_save_in_fault() : input_.save(out); }
  void restore(stage_reader& in) { input_.restore(in); }

private:
  cursor_t<Input> input_;
  token_t<Input> held_{};
  bool is_held_ = false;
};

}  // namespace sluice::inline SLUICE_ABI::detail
