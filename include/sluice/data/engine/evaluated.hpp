#pragma once
#include <sluice/data/engine/workshop.hpp>

namespace sluice::detail {

/// Reads any node as owned elements.
template <class Input, class Element = element_of<Input>, bool Ahead = false>
class element_reader {
public:
  /// With `Ahead`, a `depth` above 0 reads that far ahead, even if the input asks for no threads.
  element_reader(const Input& input, context where, index_t depth = 0)
      : shop_(input, where,
              {1, input.threads(), input.threads() > 1 ? std::max(depth, 32 * input.threads()) : depth,
               where.buffers()}) {}

  bool next(std::optional<Element>& out) {
    out.reset();  // First, so that its buffer can be the next one used.
    job* done = shop_.next(1);
    if (done == nullptr) return false;
    if (done->got.error) std::rethrow_exception(done->got.error);
    if (done->error) std::rethrow_exception(std::exchange(done->error, nullptr));
    out = std::exchange(done->element, std::nullopt);
    return true;
  }
  void save(state_writer& out) const { shop_.save(out); }
  void restore(state_reader& in) { shop_.restore(in); }

private:
  struct job {
    token_t<Input> held{};
    filled got;
    std::optional<Element> element;
    std::exception_ptr error;

    const filled& pull(cursor_t<Input>& cursor, index_t) noexcept {
      return got = detail::pull(cursor, std::span(&held, 1));
    }
    void work(const Input& input, pool* buffers) noexcept {
      if (got.count == 0) return;
      try {
        input.visit(std::move(held),
                    [&]<class Item>(Item&& item) { element.emplace(own(std::forward<Item>(item), buffers)); });
      } catch (...) {
        error = std::current_exception();
      }
    }
  };

  workshop<Input, job, Ahead> shop_;
};

/// Computes each element of its input, so that stages after it can look at one more than once.
template <class Input, class Element = element_of<Input>, bool Ahead = false>
struct evaluated_node : producer_node<Element> {
  static constexpr bool resumable = Input::resumable;

  Input input;
  index_t depth = 0;

  [[nodiscard]] index_t size() const { return input.size(); }
  void describe(outline& out) const {
    input.describe(out);
    if (depth > 0) out.stage("prefetch");
  }

  struct cursor : element_reader<Input, Element, Ahead> {
    cursor(const evaluated_node& node, context where)
        : element_reader<Input, Element, Ahead>(node.input, where, node.depth) {}
  };
};

/// The input in a form whose tokens can be visited freely.
template <class Input>
auto settle(Input input) {
  if constexpr (Input::deferred) {
    return evaluated_node<Input>{{}, std::move(input)};
  } else {
    return input;
  }
}
template <class Input>
using settled_t = std::conditional_t<Input::deferred, evaluated_node<Input>, Input>;

}  // namespace sluice::detail
