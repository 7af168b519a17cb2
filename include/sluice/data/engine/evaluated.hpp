#pragma once
#include <sluice/data/engine/job_reader.hpp>

// Computing a node's elements one at a time.
namespace sluice::detail {

template <class Input, class Element>
struct element_job {
  static constexpr bool is_divisible = false;

  token_t<Input> held{};
  filled got;
  std::optional<Element> element;
  std::exception_ptr error;

  const filled& pull(cursor_t<Input>& cursor, index_t) noexcept {
    return got = detail::pull(cursor, std::span(&held, 1));
  }
  bool work(const Input& input, pool* buffers, index_t, index_t) noexcept {
    if (got.count == 0) return true;
    try {
      input.visit(std::move(held),
                  [&]<class Item>(Item&& item) { element.emplace(own(std::forward<Item>(item), buffers)); });
    } catch (...) {
      error = std::current_exception();
    }
    return true;
  }
  [[nodiscard]] std::size_t bytes() const { return element ? bytes_held(*element) : 0; }
};

/// Reads any node as owned elements, on the threads that its maps ask for. If it `Borrows` and they ask for none, it
/// uses those of a later stage. It `Owns` if the plan too may ask for threads.
template <class Input, class Element = element_of<Input>, bool Borrows = Input::deferred, bool Owns = false>
class element_reader {
  using jobs = job_reader<Input, element_job<Input, Element>, Owns || Input::threaded, Borrows>;

public:
  element_reader(const Input& input, const context& where, const reading_plan& plan = {.borrows = true})
      : jobs_(input, where, complete(plan, input), where.buffers()) {}

  /// The `kind` under which a pass remembers what such readers cost.
  [[nodiscard]] static const void* kind() { return &type<jobs>; }

  bool next(std::optional<Element>& out) {
    out.reset();  // First, so that its buffer can be the next one used.
    element_job<Input, Element>* done = jobs_.next(1);
    if (done == nullptr) return false;
    if (done->got.error) std::rethrow_exception(std::exchange(done->got.error, nullptr));
    if (done->error) std::rethrow_exception(std::exchange(done->error, nullptr));
    out = std::exchange(done->element, std::nullopt);
    return true;
  }
  void save(state_writer& out) const { jobs_.save(out); }
  void restore(state_reader& in) { jobs_.restore(in); }

  /// Null if it has no threads, and then the cursor may be read directly.
  [[nodiscard]] read_ahead* ahead() const { return jobs_.ahead(); }
  [[nodiscard]] cursor_t<Input>& input_cursor() { return jobs_.input_cursor(); }

private:
  static reading_plan complete(reading_plan plan, const Input& input) {
    plan.threads = std::max(plan.threads, input.threads());
    plan.works_in_pull = !Input::deferred;
    return plan;
  }

  jobs jobs_;
};

/// Computes each element of its input, so that stages after it can look at one more than once.
template <class Input, class Element = element_of<Input>, bool Ahead = false>
struct evaluated_node : producer_node<Element, Input> {
  static constexpr bool resumable = Input::resumable;
  static constexpr int state_version = no_state;

  Input input;
  /// Above 0, it reads that far ahead, even if the input asks for no threads.
  index_t depth = 0;

  [[nodiscard]] index_t size() const { return input.size(); }
  void describe(summary& out) const {
    input.describe(out);
    if (depth == 0) return;
    out.open("prefetch");
    out.text += ')';
  }

  struct cursor : element_reader<Input, Element, Input::deferred, Ahead> {
    cursor(const evaluated_node& node, const context& where)
        : element_reader<Input, Element, Input::deferred, Ahead>(
              node.input, where, {.borrows = true, .stays_ahead = node.depth > 0, .limits = {.depth = node.depth}}) {}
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
