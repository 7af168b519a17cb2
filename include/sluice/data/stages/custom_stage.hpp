#pragma once
#include <sluice/data/sources/from_source.hpp>
#include <sluice/data/stage.hpp>

// `custom_stage`, a stage from a user's class.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// What a user's pass reads from.
template <class Input>
class stage_input {
public:
  using element_type = element_of<Input>;

  explicit stage_input(element_reader<Input>& reader, const context& where) : reader_(reader), where_(where) {}

  [[nodiscard]] std::optional<element_type> next() {
    where_.check_wanted();
    std::optional<element_type> element;
    reader_.next(element);
    return element;
  }

private:
  element_reader<Input>& reader_;
  context where_;
};

template <class Element, class Custom>
auto start_custom(const Custom& custom) {
  if constexpr (requires { custom.template start<Element>(); }) {
    return custom.template start<Element>();
  } else if constexpr (requires { custom.start(); }) {
    return custom.start();
  }
}

template <class Custom, class Input>
concept stage_over = requires(const Custom& custom, stage_input<Input>& input) {
  { start_custom<element_of<Input>>(custom).next(input) } -> instance_of<std::optional>;
};

template <class Input, class Custom,
          class Pass = decltype(start_custom<element_of<Input>>(std::declval<const Custom&>())),
          class Element =
              owned_t<typename decltype(std::declval<Pass&>().next(std::declval<stage_input<Input>&>()))::value_type>>
struct custom_stage_node : producer_node<Element, Input> {
  static constexpr int state_version = state_version_of<Pass>;
  static constexpr bool resumable = Input::resumable && (stateful<Pass> || std::is_empty_v<Pass>);

  Input input;
  box<Custom> custom;

  [[nodiscard]] index_t size() const {
    if constexpr (requires { integer((*custom).size(index_t{})); }) {
      if (is_known(input.size())) return integer((*custom).size(input.size()));
    }
    return unknown;
  }
  void describe(stage_info& out) const { describe_custom(out, "custom_stage", custom); }
  void copy_state(state_reader& in, state_writer&) const { custom_pass<starter>({*custom}, {}).restore(in); }

  struct starter {
    const Custom& custom;
    Pass operator()() const { return start_custom<element_of<Input>>(custom); }
  };

  class cursor {
  public:
    cursor(const custom_stage_node& node, const context& where)
        : reader_(node.input, where), input_(reader_, where), pass_({*node.custom}, where) {}

    bool next(std::optional<Element>& out) { return pass_.next(out, input_); }
    void save(stage_state& out) const {
      pass_.save(out);
      out.add_input(reader_);
    }
    void restore(stage_reader& in) {
      pass_.restore(in);
      in.restore_input(reader_);
    }

  private:
    element_reader<Input> reader_;
    stage_input<Input> input_;
    custom_pass<starter> pass_;
  };
};

}  // namespace detail

/// A stage of the user's. `custom.start()`, or `start<InputElement>()`, returns a pass, whose `next(input)`
/// calls `input.next()` as it needs and returns a `std::optional` of an element. It can be resumed if the
/// pass is `stateful` or has no members. `custom.size(n)`, if there is one, gives its size for an input's.
template <class Custom>
[[nodiscard]] auto custom_stage(Custom custom) {
  return detail::node_stage([kept = detail::box<Custom>(std::move(custom))]<class Input>(const Input& input) {
    if constexpr (detail::stage_over<Custom, Input>) {
      return detail::custom_stage_node<Input, Custom>{{}, input, kept};
    } else {
      return detail::refusal<diagnostic::stage_needs_const_start_whose_next_returns_an_optional<Custom>>{};
    }
  });
}

}  // namespace sluice::inline SLUICE_ABI
