#pragma once
#include <sluice/data/node/job_reader.hpp>

// Computing a node's elements one at a time.
namespace sluice::inline SLUICE_ABI::detail {

template <class Input, class Element>
class element_job final : public job {
public:
  struct settings {};

  element_job(const Input& input, cursor_t<Input>& cursor, settings) : input_(input), cursor_(cursor) {}

  std::optional<Element> element;
  std::exception_ptr error;

  void pull(index_t) noexcept override { got = detail::pull(cursor_, std::span(&held_, 1)); }
  bool work(pool* buffers, index_t, index_t) noexcept override {
    if (got.count == 0) return true;
    try {
      // Only a function's failure is tried again, and a function leaves its token as it was.
      input_.visit(std::move(held_),
                   [&]<class Item>(Item&& item) { element.emplace(own(std::forward<Item>(item), buffers)); });
    } catch (const io_error&) {
      fault = std::current_exception();
    } catch (...) {
      error = std::current_exception();
    }
    return true;
  }
  void redo(pool* buffers) noexcept override {
    fault = nullptr;
    work(buffers, 0, 1);
  }
  [[nodiscard]] std::size_t bytes() const override {
    return sizeof *this + bytes_held(element) + (Input::deferred ? bytes_held(held_) : 0);
  }

private:
  const Input& input_;
  cursor_t<Input>& cursor_;
  token_t<Input> held_{};
};

/// Reads any node as owned elements, on the threads that its maps ask for. With `Borrows` it may use those of a later
/// stage instead, and with `Owns` its `reading_plan` may ask for threads.
template <class Input, class Element = element_of<Input>, bool Borrows = Input::deferred, bool Owns = false>
class element_reader
    : public job_reader<Input, element_job<Input, Element>, thread_use{Owns || Input::threaded, Borrows}> {
public:
  element_reader(const Input& input, const context& where, const reading_plan& plan = {.borrows = true})
      : element_reader::job_reader(input, where, complete(plan, input), where.buffers()) {}

  bool next(std::optional<Element>& out) {
    out.reset();  // First, so that its buffer can be the next one used.
    element_job<Input, Element>* const done = element_reader::job_reader::next(1);
    if (done == nullptr) return false;
    if (!done->element) [[unlikely]]
      hand_over(done->got.error ? done->got.error : done->error);
    out.emplace(*std::move(done->element));
    done->element.reset();
    return true;
  }

private:
  static reading_plan complete(reading_plan plan, const Input& input) {
    plan.threads = std::max(plan.threads, input.threads());
    plan.works_in_pull = !Input::deferred;
    return plan;
  }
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
  void describe(stage_info& out) const {
    if (depth > 0) out.set("prefetch");
    out.is_transparent = true;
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

}  // namespace sluice::inline SLUICE_ABI::detail
