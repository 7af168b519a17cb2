#pragma once
#include <sluice/data/stage.hpp>

namespace sluice {
namespace detail {

template <class Input, class F, class Inner = node_t<result_t<F, item_t<Input>>>>
struct interleave_node : producer_node<element_of<Inner>> {
  static constexpr bool resumable = saves_tokens<Input> && Inner::resumable;

  Input input;
  box<F> function;
  const char* name;
  index_t cycle;
  index_t block;

  [[nodiscard]] index_t size() const { return input.size() == 0 ? 0 : unknown; }
  void describe(outline& out) const {
    input.describe(out);
    out.stage(name, type_name<element_of<Inner>>(), cycle, block);
    out.identities.push_back(function.identity());
  }

  class cursor {
  public:
    cursor(const interleave_node& node, context where) : node_(node), where_(where), input_(node.input, where) {}

    bool next(token_t<interleave_node>& out) {
      while (!ended_ || busy_ > 0) {
        where_.check_wanted();
        if (at_ == slots_.size()) slots_.push_back(std::make_unique<slot>());  // Only as many as are used.
        slot& current = *slots_[at_];
        if (!current.reader && !ended_) {
          ended_ = !pull_one(input_, current.held);
          if (!ended_) open(current);
        }
        if (current.reader && read(current, out)) return true;
        move_on();
      }
      return false;
    }

    /// A slot is saved as the element that it came from, and its dataset is made again on restoring.
    void save(state_writer& out) const {
      write_count(out, slots_.size());
      for (const auto& each : slots_) {
        out.write(each->reader.has_value());
        if (!each->reader || !each->inner) continue;
        out.write(each->held, *each->reader);
        outline_of(*each->inner).save_shared(out);
      }
      write_count(out, at_);
      write_count(out, taken_);
      out.write(ended_, input_);
    }
    void restore(state_reader& in) {
      for (std::size_t left = read_length(in); left > 0; --left) {
        slot& each = *slots_.emplace_back(std::make_unique<slot>());
        if (!in.read<bool>()) continue;
        in.read(each.held);
        open(each);
        in.read(*each.reader);
        outline_of(*each.inner).restore_shared(in);
      }
      at_ = to_size(read_at_most(in, std::ssize(slots_)));
      taken_ = read_at_most(in, node_.block - 1);
      in.read(ended_, input_);
    }

  private:
    /// The token outlives the dataset, which may hold views of its item.
    struct slot {
      token_t<Input> held{};
      std::optional<Inner> inner;
      std::optional<element_reader<Inner>> reader;
    };

    void open(slot& to) {
      node_.input.visit(std::as_const(to.held), [&](const auto& item) {
        call_into(*node_.function, item,
                  [&](const auto& made) { to.reader.emplace(to.inner.emplace(node_of(made)), where_); });
      });
      ++busy_;
    }
    bool read(slot& from, token_t<interleave_node>& out) {
      const filled got = pull(*from.reader, std::span(&out, 1));
      if (places(got) == 0) {
        from.reader.reset();
        from.inner.reset();
        --busy_;
        return false;
      }
      if (++taken_ == node_.block) move_on();
      if (got.error) std::rethrow_exception(got.error);
      return true;
    }
    void move_on() {
      taken_ = 0;
      ++at_;
      if (at_ >= to_size(node_.cycle) || (ended_ && at_ == slots_.size())) at_ = 0;
    }

    const interleave_node& node_;
    context where_;
    cursor_t<Input> input_;
    std::vector<std::unique_ptr<slot>> slots_;
    std::size_t at_ = 0;
    index_t taken_ = 0;
    index_t busy_ = 0;
    bool ended_ = false;
  };
};

template <class F>
auto interleave_stage(const char* name, F f, index_t cycle, index_t block) {
  return node_stage<calls<F, true>>([=, function = box<F>(std::move(f))]<class Input>(const Input& input) {
    using held = settled_t<Input>;
    using result = result_t<F, item_t<held>>;
    using verdict = check_all<call_check<F, item_t<held>>,
                              check<dataset<result>, diagnostic::function_returns<result, diagnostic::a_dataset>>>;
    if constexpr (passes<verdict>) {
      return interleave_node<held, F>{{}, settle(input), function, name, cycle, block};
    } else {
      return refusal<verdict>{};
    }
  });
}

}  // namespace detail

/// Reads `cycle` of the datasets `f(element)` in turn, `block` elements at a time, in TensorFlow's order.
template <class F>
[[nodiscard]] auto interleave(F f, detail::integer cycle, detail::integer block = 1) {
  return detail::interleave_stage("interleave", std::move(f), detail::positive("interleave", "a cycle length", cycle),
                                  detail::positive("interleave", "a block length", block));
}

/// The datasets `f(element)`, end to end.
template <class F>
[[nodiscard]] auto flat_map(F f) {
  return detail::interleave_stage("flat_map", std::move(f), 1, 1);
}

}  // namespace sluice
