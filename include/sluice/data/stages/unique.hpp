#pragma once
#include <sluice/data/stage.hpp>

#include <unordered_set>

// `unique`, which drops repeats.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class Input>
struct unique_node : adaptor_node<Input> {
  using key = element_of<Input>;
  using held = key;
  static constexpr bool replayable = false;

  [[nodiscard]] index_t size() const { return this->input.size() == 0 ? 0 : unknown; }
  void describe(stage_info& out) const { out.set("unique"); }

  class cursor {
  public:
    cursor(const unique_node& node, const context& where) : node_(node), where_(where), input_(node.input, where) {}

    bool next(token_t<Input>& out) {
      bool fresh = false;
      while (!fresh && pull_one(input_, out)) {
        where_.check_wanted();
        node_.input.visit(std::as_const(out), [&](const auto& item) { fresh = seen_.insert(probe_ = item).second; });
      }
      return fresh;
    }
    void save(stage_state& out) const {
      write_count(out, seen_.size());
      for (const key& each : seen_) out.write(each);
      out.add_input(input_);
    }
    void restore(stage_reader& in) {
      for (std::size_t left = read_length(in); left > 0; --left) seen_.insert(in.read<key>());
      in.restore_input(input_);
    }

  private:
    const unique_node& node_;
    context where_;
    cursor_t<Input> input_;
    std::unordered_set<key> seen_;
    /// Reused, so that a repeated string allocates nothing.
    key probe_{};
  };
};

}  // namespace detail

/// The first occurrence of each integer or string in a pass.
[[nodiscard]] inline auto unique() {
  return detail::node_stage([]<class Input>(const Input& input) {
    using key = detail::element_of<Input>;
    if constexpr (detail::whole_number<key> || detail::text<key>) {
      return detail::unique_node<detail::settled_t<Input>>{{detail::settle(input)}};
    } else {
      return detail::refusal<diagnostic::wrong_element_type<key, diagnostic::integer_or_string>>{};
    }
  });
}

}  // namespace sluice::inline SLUICE_ABI
