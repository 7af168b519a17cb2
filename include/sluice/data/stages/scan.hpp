#pragma once
#include <sluice/data/node/digest.hpp>
#include <sluice/data/stage.hpp>
#include <sluice/data/stages/reduce.hpp>

// `scan`, a map that carries a state from one element to the next.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class Result>
concept state_and_output = tuple_like<Result> && std::tuple_size_v<Result> == 2;

template <class Input, class F, class State,
          class Output = owned_t<member_t<1, result_t<with_state<F, const State&>, item_t<Input>>>>>
struct scan_node : producer_node<Output, Input> {
  static constexpr bool resumable = Input::resumable && saveable<State>;

  Input input;
  box<F> function;
  box<State> initial;

  [[nodiscard]] index_t size() const { return input.size(); }
  void describe(stage_info& out) const {
    out.set("scan", {type_name<State>(), its_element_type});
    out.keeps_places = true;
    out.addresses.push_back(function.identity());
  }
  void digest(digester& out) const { digest_value(out, *initial); }
  void copy_state(state_reader& in, state_writer&) const {
    State state = *initial;
    read_at_once(in, state);
  }

  class cursor {
  public:
    cursor(const scan_node& node, const context& where)
        : node_(node), buffers_(where.buffers()), input_(node.input, where), state_(*node.initial) {}

    bool next(std::optional<Output>& out) {
      const auto step = [&](const auto& item) {
        call_into(with_state<F, const State&>{*node_.function, state_}, item, [&]<class Result>(Result&& result) {
          out = own(std::get<1>(std::forward<Result>(result)), buffers_);  // First: it may read the old state.
          // NOLINTNEXTLINE(bugprone-use-after-move): each use takes another member
          state_ = keep_state<State>(std::get<0>(std::forward<Result>(result)), buffers_);
        });
      };
      return input_.next([&](const token_t<Input>& held) { node_.input.visit(held, step); });
    }
    void save(stage_state& out) const {
      out.write(state_);
      out.add_input(input_);
    }
    void restore(stage_reader& in) {
      read_at_once(in, state_);
      in.restore_input(input_);
    }

  private:
    const scan_node& node_;
    pool* buffers_;
    token_reader<Input> input_;
    State state_;
  };
};

}  // namespace detail

/// `f(state, element)` returns a pair of the next state and the output. Each pass starts from `initial`.
template <class Initial, class F>
[[nodiscard]] auto scan(Initial initial, F f) {
  using first_state = detail::kept_state<Initial>;
  using step = detail::with_state<F, const first_state&>;
  return detail::node_stage<detail::calls<step, true>>([start = detail::keep_state<first_state>(std::move(initial),
                                                                                                nullptr),
                                                        function = detail::box<F>(std::move(f))]<class Input>(
                                                           const Input& input) {
    using held = detail::settled_t<Input>;
    using result = detail::result_t<step, detail::item_t<held>>;
    using verdict =
        detail::check_all<detail::call_check<step, detail::item_t<held>, F>,
                          detail::check<detail::state_and_output<result>,
                                        diagnostic::function_returns<result, diagnostic::pair_of_state_and_output>>>;
    if constexpr (detail::passes<verdict>) {
      using state = detail::widened_state<first_state, detail::member_t<0, result>>;
      return detail::scan_node<held, F, state>{
          {}, detail::settle(input), function, detail::box<state>(static_cast<state>(start))};
    } else {
      return detail::refusal<verdict>{};
    }
  });
}

}  // namespace sluice::inline SLUICE_ABI
