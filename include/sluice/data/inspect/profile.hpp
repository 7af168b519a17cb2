#pragma once
#include <sluice/core/columns.hpp>
#include <sluice/data/inspect/stopwatch.hpp>
#include <sluice/data/stage.hpp>

// `profile`, which times each stage.
namespace sluice::inline SLUICE_ABI {

/// One stage's totals over all passes and threads. The times leave out those of the stages before it.
struct stage_profile {
  std::string name;
  /// How many it has yielded.
  index_t elements = 0;
  double busy_seconds = 0;
  /// Time off the processor: waiting for other threads, for a disk, or for a free core.
  double waiting_seconds = 0;
};

namespace detail {
template <class Input>
struct profiled_node;
}  // namespace detail

/// Collects what `profile` measures. It is a shared handle, and may be read while passes run.
class profiler {
public:
  /// In the order in which the stages were added.
  SLUICE_ON_DEMAND
  [[nodiscard]] std::vector<stage_profile> stages() const {
    std::vector<stage_profile> all;
    const std::lock_guard lock(ledger_->mutex);
    for (const auto& each : ledger_->accounts) {
      all.push_back({each->name, each->elements, static_cast<double>(each->busy) / 1e9,
                     static_cast<double>(each->waiting) / 1e9});
    }
    return all;
  }

  /// A table. A stage's rate is what it could yield alone, on one thread.
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const profiler& shown) {
    detail::text_table rows{{"stage", "elements", "busy ms", "waiting ms", "rate"}};
    for (const auto& [name, elements, busy, waiting] : shown.stages()) {
      rows.push_back({name, detail::join(elements), detail::one_decimal(1e3 * busy), detail::one_decimal(1e3 * waiting),
                      detail::rate_text(elements, busy)});
    }
    return out << detail::aligned(rows, 1);
  }

private:
  template <class Input>
  friend struct detail::profiled_node;

  struct ledger {
    detail::fork_safe_mutex mutex;
    std::vector<std::shared_ptr<detail::stage_account>> accounts;
  };

  /// A pipeline that is built again, as for each epoch, goes on with the same accounts.
  SLUICE_ON_DEMAND
  [[nodiscard]] detail::stage_account* account_of(const detail::stage_info& last) const {
    const std::string text = detail::pipeline_text(last);
    const std::lock_guard lock(ledger_->mutex);
    for (const auto& each : ledger_->accounts) {
      if (each->pipeline == text) return each.get();
    }
    return ledger_->accounts
        .emplace_back(std::make_shared<detail::stage_account>(std::string(detail::last_kind(last)), text))
        .get();
  }

  std::shared_ptr<ledger> ledger_ = std::make_shared<ledger>();
};

namespace detail {

/// Times its input. A stage that is put after it gets one too, and tokens pass through, so fusion is as it was.
template <class Input>
struct profiled_node : prefix_node<Input> {
  static constexpr bool is_profiled = true;
  static constexpr int state_version = no_state;

  sluice::profiler profiler;
  stage_account* account;
  /// Whether visiting the input runs a function that no earlier one of these times.
  bool computes;
  /// The next stage's, which is known only once that stage has been made from this node.
  std::shared_ptr<stage_account*> reader;

  profiled_node(Input timed, sluice::profiler to, bool is_first)
      : prefix_node<Input>{{std::move(timed)}},
        profiler(std::move(to)),
        account(profiler.account_of(description_of(this->input))),
        computes(Input::deferred && (is_first || Input::role == stage_role::function)) {}

  [[nodiscard]] auto followed_by(const auto& make) const {
    profiled_node input_of_next = *this;
    input_of_next.reader = std::make_shared<stage_account*>(nullptr);
    profiled_node<decltype(make(input_of_next))> next(make(input_of_next), profiler, false);
    *input_of_next.reader = next.account;
    return next;
  }

  [[nodiscard]] index_t row_total() const
    requires requires(const Input& timed) { timed.row_total(); }
  {
    return this->input.row_total();
  }

  template <class Token>
  SLUICE_INLINE void visit(Token&& held, const auto& sink) const {
    std::optional<stopwatch> worker;  // A worker thread starts here, not in its stage's cursor.
    if (reader && stopwatch::is_idle()) worker.emplace(*reader);
    std::optional<stopwatch> own;
    if (computes) own.emplace(account);
    this->input.visit(std::forward<Token>(held), [&]<class Item>(Item&& value) SLUICE_INLINE_LAMBDA {
      own.reset();
      sink(std::forward<Item>(value));
    });
  }

  class cursor {
  public:
    cursor(const profiled_node& node, const context& where) : account_(node.account), input_(node.input, where) {}

    filled fill(std::span<token_t<Input>> out) {
      const stopwatch running(account_);
      filled got = pull(input_, out);
      account_->elements.fetch_add(got.count, std::memory_order_relaxed);
      return got;
    }
    index_t jump(index_t wanted)
      requires jumps<Input>
    {
      return input_.jump(wanted);
    }
    void save(stage_state& out) const { input_.save(out); }
    void restore(stage_reader& in) { input_.restore(in); }

  private:
    stage_account* account_;
    cursor_t<Input> input_;
  };
};

}  // namespace detail

/// Measures all that comes before it, as one stage, and each stage that `|` puts after it. Elements and checkpoints
/// are as without it, and a pipeline without it holds no code for measuring.
[[nodiscard]] inline auto profile(const profiler& to) {
  return stage{[to]<class Input>(const pipeline<Input>& input) {
    return detail::make_dataset(detail::profiled_node<Input>(detail::node_of(input), to, true));
  }};
}

}  // namespace sluice::inline SLUICE_ABI
