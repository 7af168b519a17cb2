#pragma once
#include <sluice/data/engine/context.hpp>
#include <sluice/data/engine/stage_state.hpp>

#include <span>

// Reading a cursor, which is one node's state in one pass. It is made in place from `(const node&, const context&)`.
// It has `fill(span<token>)` or `next(token&)`, stays ended once ended, and has `save` and `restore`; the latter is
// called only on a new cursor. An error takes the place of one element.
namespace sluice::detail {

template <class Node>
using token_t = typename Node::token;

/// What `fill` did: `count` tokens, then an error if there is one. Fewer than asked and no error is the end.
struct filled {
  index_t count = 0;
  std::exception_ptr error{};  // NOLINT(readability-redundant-member-init): lets `{count}` omit it without a warning
};

/// The places that a fill used up.
inline index_t places(const filled& got) { return got.count + (got.error ? 1 : 0); }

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
    const index_t room = std::min<index_t>(wanted, std::ssize(tokens)) - count;
    filled got = pull(cursor, std::span(tokens).subspan(to_size(count), to_size(room)));
    count += got.count;
    if (got.count < room) return {count, std::move(got.error)};
  }
  return {count};
}

/// Has a cursor that is being restored pass over some places: at once if it can jump, and else when its pass goes on.
template <class Token, class Cursor>
void catch_up(state_reader& in, Cursor& cursor, index_t owed) {
  if (owed == 0) return;
  if constexpr (requires { cursor.jump(owed); }) {
    cursor.jump(owed);
  } else {
    state_access::postponed(in).emplace_back([&cursor, owed] {
      Token passed{};
      for (index_t left = owed; left > 0 && places(pull(cursor, std::span(&passed, 1))) > 0;) --left;
    });
  }
}

/// A node's cursor, with the frame around its saved state.
template <class Node>
struct framed_cursor : Node::cursor {
  framed_cursor(const Node& node, const context& where) : Node::cursor(node, where) {}

  void save(state_writer& out) const {
    stage_header::write_version(out, Node::state_version);
    Node::cursor::save(out);
  }
  void restore(state_reader& in) {
    const stage_header saved = stage_header::read(in);
    const int outer = state_access::begin_version(in, saved.version, Node::state_version);
    Node::cursor::restore(in);
    state_access::end_version(in, outer);
    catch_up<token_t<Node>>(in, *this, saved.owed);
  }
};

/// The `state_version` of a node whose places and saved state are just its input's.
inline constexpr int no_state = 0;

template <class Node>
using cursor_t = std::conditional_t<Node::state_version == no_state, typename Node::cursor, framed_cursor<Node>>;

/// Its cursor has `jump(count)`, which passes over up to that many tokens at once and says how many.
template <class Node>
concept jumps = requires(typename Node::cursor& cursor) { cursor.jump(index_t{}); };

/// Saves a cursor that may not have been started, or may be over.
template <class Cursor>
void save_optional(state_writer& out, const std::optional<Cursor>& cursor) {
  out.write(cursor.has_value());
  if (cursor) cursor->save(out);
}
template <class Node>
void restore_optional(state_reader& in, std::optional<cursor_t<Node>>& cursor, const Node& node, const context& where) {
  cursor.reset();
  if (in.read<bool>()) cursor.emplace(node, where).restore(in);
}

}  // namespace sluice::detail
