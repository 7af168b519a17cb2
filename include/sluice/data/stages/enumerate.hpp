#pragma once
#include <sluice/data/stage.hpp>

// `enumerate`, and the cursor of any stage that numbers its input.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// Yields the input's tokens with their ordinals, as `(token, ordinal, ...)`.
template <class Input>
class counting_cursor {
public:
  counting_cursor(const Input& input, const context& where) : input_(input, where) {}

  template <class Token>
  filled fill(std::span<Token> out) {
    // Positions come many at a time. Elements are read straight into their places.
    std::array<token_t<Input>, Input::positional ? 64 : 0> positions;
    filled total;
    for (bool more = true; more && to_size(total.count) < out.size();) {
      const std::span<Token> rest = out.subspan(to_size(total.count));
      const auto room = Input::positional ? std::span(positions.data(), std::min(positions.size(), rest.size()))
                                          : std::span(&std::get<0>(rest[0]), 1);
      filled got = pull(input_, room);
      for (std::size_t i = 0; i < to_size(got.count); ++i) {
        if constexpr (Input::positional) std::get<0>(rest[i]) = room[i];
        std::get<1>(rest[i]) = seen_ + static_cast<index_t>(i);
      }
      seen_ += places(got);
      more = to_size(got.count) == room.size();
      total = {total.count + got.count, std::move(got.error)};
    }
    return total;
  }
  index_t jump(index_t wanted)
    requires jumps<Input>
  {
    const index_t passed = input_.jump(wanted);
    seen_ += passed;
    return passed;
  }
  void save(stage_state& out) const {
    out.places = seen_;
    out.add_input(input_);
  }
  void restore(stage_reader& in) {
    seen_ = in.saved.places;
    in.restore_input(input_);
  }

protected:
  cursor_t<Input> input_;
  index_t seen_ = 0;
};

template <class Input>
struct enumerate_node : marking_node<Input, index_t> {
  using item = std::tuple<index_t, item_t<Input>>;
  static constexpr bool indexable = Input::indexable;

  index_t start;

  [[nodiscard]] SLUICE_INLINE std::tuple<token_t<Input>, index_t> token_at(index_t position) const {
    return {this->input.token_at(position), position};
  }
  void describe(stage_info& out) const {
    out.set("enumerate", {start});
    out.keeps_places = true;
  }
  template <class Token>
  SLUICE_INLINE void visit(Token&& held, const auto& sink) const {
    index_t number = 0;
    if (__builtin_add_overflow(start, std::get<1>(held), &number)) {
      fail<out_of_range>("enumerate: the index of element ", std::get<1>(held), ", counted from ", start,
                         ", overflows int64");
    }
    this->input.visit(std::get<0>(std::forward<Token>(held)), [&]<class Item>(Item&& value) SLUICE_INLINE_LAMBDA {
      sink(std::tuple<index_t, Item&&>(number, std::forward<Item>(value)));
    });
  }

  struct cursor : counting_cursor<Input> {
    cursor(const enumerate_node& node, const context& where) : counting_cursor<Input>(node.input, where) {}
  };
};

}  // namespace detail

/// Tuples `(start + i, element i)`.
[[nodiscard]] inline auto enumerate(detail::integer start = 0) {
  return detail::node_stage(
      [start]<class Input>(const Input& input) { return detail::enumerate_node<Input>{{{input}}, start}; });
}

}  // namespace sluice::inline SLUICE_ABI
