#pragma once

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
  void describe(stage_info& out) const {
    out.set(name);
    out.addresses.push_back(predicate.identity());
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
  using held = token;
  static constexpr bool resumable = saves_tokens<Input>;

  class cursor {
  public:
    cursor(const filter_node& node, const context& where) : node_(node), where_(where), input_(node.input, where) {}

    /// Asks for no more than is still missing, so it never reads past the last token that it yields.
    filled fill(std::span<token> out) {
      filled total;
      for (bool more = true; more && !total.error && to_size(total.count) < out.size();) {
        const bool is_behind = !waiting_.empty() || waiting_error_;
        const std::span<token> room = out.subspan(to_size(total.count), is_behind ? 1 : std::dynamic_extent);
        filled got = is_behind ? resume(room.front()) : pull(input_, room);
        more = to_size(got.count) == room.size();
        sift(room.first(to_size(got.count)), got);
        total = {total.count + got.count, std::move(got.error)};
      }
      return total;
    }
    void save(stage_state& out) const {
      write_tokens<token>(out, waiting_.size(),
                          [&](std::size_t i) -> const token& { return waiting_[waiting_.size() - 1 - i]; });
      out.write(waiting_error_ ? std::optional(waiting_error_) : std::nullopt);
      out.add_input(input_);
    }
    void restore(stage_reader& in) {
      waiting_ = read_tokens<token>(in, "filter");
      std::reverse(waiting_.begin(), waiting_.end());
      waiting_error_ = in.read<std::optional<std::exception_ptr>>().value_or(nullptr);
      in.restore_input(input_);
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
        const std::size_t judged = is_system_fault(std::current_exception()) ? at : std::min(at + 1, tokens.size());
        set_aside(tokens.subspan(judged), std::exchange(got.error, std::current_exception()));
      }
      got.count = static_cast<index_t>(kept);
    }
    SLUICE_FLATTEN void compact(std::span<token> tokens, std::size_t& at, std::size_t& kept) const {
      const reference_cache::scope references;
      walk(node_, tokens, at, [&](token& each) {
        const bool accepted = node_.accepts(each);
        if constexpr (std::is_trivially_copyable_v<token>) {
          tokens[kept] = each;  // Whether accepted or not: a branch on the data would be mispredicted.
        } else if (accepted && kept != at) {
          std::swap(tokens[kept], each);
        }
        kept += accepted ? 1 : 0;
      });
    }
    SLUICE_COLD void set_aside(std::span<token> tokens, std::exception_ptr error) {
      for (std::size_t i = tokens.size(); i > 0; --i) waiting_.push_back(std::move(tokens[i - 1]));
      if (error && !is_system_fault(error)) waiting_error_ = std::move(error);
    }
    SLUICE_COLD filled resume(token& out) {
      if (waiting_.empty()) return {0, std::exchange(waiting_error_, nullptr)};
      out = std::move(waiting_.back());
      waiting_.pop_back();
      return {1};
    }

    const filter_node& node_;
    context where_;
    cursor_t<Input> input_;
    /// What had been read when the predicate threw, the next one last.
    std::vector<token> waiting_;
    std::exception_ptr waiting_error_;
  };
};

template <class Input, class F>
struct take_while_node : judging_node<Input, F> {
  class cursor {
  public:
    cursor(const take_while_node& node, const context& where)
        : node_(node), input_(node.input, where.limited_by(to_size(unknown))) {}

    bool next(token_t<Input>& out) {
      const auto judge = [&](token_t<Input>& held) {
        ended_ = !node_.accepts(held);
        out = std::move(held);
      };
      return !ended_ && input_.next(judge) && !ended_;
    }
    void save(stage_state& out) const {
      out.write(ended_);
      out.add_input(input_);
    }
    void restore(stage_reader& in) {
      in.read(ended_);
      in.restore_input(input_);
    }

  private:
    const take_while_node& node_;
    token_reader<Input> input_;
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
