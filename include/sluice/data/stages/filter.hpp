#pragma once
#include <sluice/data/engine/pending.hpp>
#include <sluice/data/stage.hpp>

// `filter` and `take_while`, which judge each element.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// The base of stages that judge each element, and so cannot know their size.
template <class Input, class F>
struct judging_node : adaptor_node<Input> {
  static constexpr bool replayable = false;

  box<F> predicate;
  const char* name;

  [[nodiscard]] index_t size() const { return this->input.size() == 0 ? 0 : unknown; }
  void describe(summary& out) const {
    this->input.describe(out);
    out.stage(name);
    out.identities.push_back(predicate.identity());
  }
  [[nodiscard]] SLUICE_INLINE bool accepts(const token_t<Input>& held) const {
    return ask<bool>(this->input, held, *predicate);
  }
};

template <template <class, class> class Node, class F>
auto judging_stage(const char* name, F f) {
  return node_stage<calls<F, true>>([name, predicate = box<F>(std::move(f))]<class Input>(const Input& input) {
    using verdict = predicate_check<F, item_t<settled_t<Input>>>;
    if constexpr (passes<verdict>) {
      return Node<settled_t<Input>, F>{{{settle(input)}, predicate, name}};
    } else {
      return refusal<verdict>{};
    }
  });
}

template <class Input, class F>
struct filter_node : judging_node<Input, F> {
  using token = token_t<Input>;
  static constexpr bool resumable = saves_tokens<Input>;

  class cursor {
  public:
    cursor(const filter_node& node, const context& where) : node_(node), where_(where), input_(node.input, where) {}

    /// Asks for no more than is still missing, so it never reads past the last token that it yields.
    filled fill(std::span<token> out) {
      filled total;
      for (bool more = true; more && !total.error && to_size(total.count) < out.size();) {
        const std::span<token> room = out.subspan(to_size(total.count), waiting_.empty() ? std::dynamic_extent : 1);
        filled got = waiting_.empty() ? pull(input_, room) : resume(room.front());
        more = to_size(got.count) == room.size();
        sift(room.first(to_size(got.count)), got);
        total = {total.count + got.count, std::move(got.error)};
      }
      return total;
    }
    void save(state_writer& out) const {
      out.write(waiting_.empty());
      if (!waiting_.empty()) write_form<token>(out), out.write(waiting_);
      out.write(input_);
    }
    void restore(state_reader& in) {
      if (state_access::format(in) == 1 || !in.read<bool>()) {
        if (!has_form<token>(in)) refuse_form("filter");
        in.read(waiting_);
      }
      in.read(input_);
    }

  private:
    /// Moves the accepted tokens to the front, and counts them in `got`.
    void sift(std::span<token> tokens, filled& got) {
      std::size_t at = 0;
      std::size_t kept = 0;
      try {
        compact(tokens, at, kept);
        if (kept == 0) where_.check_wanted();
      } catch (...) {
        set_aside(tokens.subspan(std::min(at + 1, tokens.size())), std::exchange(got.error, std::current_exception()));
      }
      got.count = static_cast<index_t>(kept);
    }
    SLUICE_FLATTEN void compact(std::span<token> tokens, std::size_t& at, std::size_t& kept) const {
      const reference_cache::scope references;
      walk(node_, tokens, at, [&](token& held) {
        const bool accepted = node_.accepts(held);
        if constexpr (std::is_trivially_copyable_v<token>) {
          tokens[kept] = held;  // Whether accepted or not: a branch on the data would be mispredicted.
        } else if (accepted && kept != at) {
          std::swap(tokens[kept], held);
        }
        kept += accepted ? 1 : 0;
      });
    }
    SLUICE_COLD void set_aside(std::span<token> tokens, std::exception_ptr error) {
      for (token& held : tokens) waiting_.add(std::move(held));
      waiting_.add_error(std::move(error));
    }
    SLUICE_COLD filled resume(token& out) {
      outcome<token> next = waiting_.take();
      if (!next.value) return {0, next.error};
      out = *std::move(next.value);
      return {1};
    }

    const filter_node& node_;
    context where_;
    cursor_t<Input> input_;
    pending_list<token> waiting_;
  };
};

template <class Input, class F>
struct take_while_node : judging_node<Input, F> {
  class cursor {
  public:
    cursor(const take_while_node& node, const context& where) : node_(node), input_(node.input, where) {}

    bool next(token_t<Input>& out) {
      ended_ = ended_ || !pull_one(input_, out) || !node_.accepts(out);
      return !ended_;
    }
    void save(state_writer& out) const { out.write(ended_, input_); }
    void restore(state_reader& in) { in.read(ended_, input_); }

  private:
    const take_while_node& node_;
    cursor_t<Input> input_;
    bool ended_ = false;
  };
};

}  // namespace detail

/// The elements that satisfy `predicate`. Ahead of any `map` it copies nothing.
template <class F>
[[nodiscard]] auto filter(F predicate) {
  return detail::judging_stage<detail::filter_node>("filter", std::move(predicate));
}

/// Ends for good at the first element that fails `predicate`, without yielding it.
template <class F>
[[nodiscard]] auto take_while(F predicate) {
  return detail::judging_stage<detail::take_while_node>("take_while", std::move(predicate));
}

}  // namespace sluice::inline SLUICE_ABI
