#pragma once
#include <sluice/core/threads/ordered_queue.hpp>
#include <sluice/data/engine/context.hpp>
#include <sluice/data/engine/snapshots.hpp>

// Read-ahead on the process's pool. It keeps track of the reader's position, and pauses when threads would not pay.
namespace sluice::detail {

class threaded_read_ahead final : public read_ahead, ordered_queue::client {
public:
  threaded_read_ahead(input& source, const context& where, const reading_plan& plan,
                      threaded_read_ahead* lender = nullptr)
      : read_ahead(where.ahead),
        source_(source),
        pass_(*where.pass),
        plan_(plan),
        own_group_(plan.threads),
        group_(lender != nullptr ? lender->group_ : own_group_),
        queue_(*this, group_, signal_, plan.limits, plan.works_in_pull || group_.limit() == 1),
        outer_stop_(outer_ != nullptr ? &outer_->signal() : nullptr, &pass_on_stop, this),
        lender_stop_(lender != nullptr && lender != outer_ ? &lender->signal() : nullptr, &pass_on_stop, this) {
    const reader_cost known = pass_.costs.find(plan.kind);
    usual_units_ = known.units;
    is_paused_ = known.is_cheap;
  }
  threaded_read_ahead(const threaded_read_ahead&) = delete;
  threaded_read_ahead& operator=(const threaded_read_ahead&) = delete;
  ~threaded_read_ahead() override {
    queue_.stop();
    if (units_ > 0) pass_.costs.note({plan_.kind, units_, is_cheap(unit_time_, units_)});
  }

  std::unique_ptr<read_ahead> lend(input& source, const context& where, const reading_plan& plan) override {
    return std::make_unique<threaded_read_ahead>(source, where, plan, this);
  }

  void start() override {
    if (is_running_ || is_paused_) return;
    pass_.note_threads();
    worker_place_ = reader_place_;
    snapshots_.clear();
    if (pass_.saveable) snapshots_.offer(source_, worker_place_, worker_place_, true);
    is_running_ = true;
    try {
      queue_.start();
    } catch (...) {
      is_running_ = false;
      throw;
    }
  }
  void stop() override { queue_.stop(); }

  unit_place next() override {
    start();
    const unit_place found = queue_.next();
    if (found.from != nullptr) return ++units_, found;
    is_running_ = false;
    is_paused_ = true;
    timed_ = {};
    until_timing_ = stride_ = queue_.has_ended() ? max_index : 1;
    return {};
  }

  bool save_reader(state_writer& out) const override {
    if (is_running_) snapshots_.save(out, reader_place_);
    return is_running_;
  }

  void note_timing(double time) override {
    units_ += stride_;
    timed_.add(time, 1);
    unit_time_ = timed_.each();
    // Odd, so that it does not keep step with the data.
    until_timing_ = stride_ = (2 * static_cast<index_t>(std::clamp(3e3 / unit_time_, 3.0, 125.0))) + 1;
    // One slow unit may be the machine's doing.
    const bool is_sure = ++timings_ >= 8 || time > 1e6;
    is_paused_ = !is_sure || is_cheap(unit_time_ / 2, std::max(units_, usual_units_));
  }

private:
  /// Handing a unit over costs up to the first time, and starting and stopping the threads the second.
  [[nodiscard]] bool is_cheap(double unit_time, index_t units) const {
    if (plan_.stays_ahead) return false;
    if (plan_.feeds != nullptr) return unit_time < 20e3 && pass_.costs.find(plan_.feeds).is_cheap;
    return unit_time < 250 + (40e3 / static_cast<double>(units));
  }

  /// Cold, or GCC guesses this target for the virtual call and compiles the pool into pipelines that have no threads.
  SLUICE_COLD void wait_for_reader() override {
    if (!is_running_) return;
    // A restore reads on from a snapshot, and must not make the change a second time.
    needs_snapshot_ = true;
    queue_.wait_for_reader();
  }

  std::unique_ptr<task> make_task(index_t units) override { return source_.make_task(units); }
  [[nodiscard]] bool must_end_task() const override { return needs_snapshot_; }
  void end_task(index_t places) noexcept override {
    worker_place_ += places;
    const bool is_needed = needs_snapshot_ && needs_snapshot_.exchange(false);
    if (pass_.saveable && !signal_.is_requested())
      snapshots_.offer(source_, worker_place_, reader_place_.load(std::memory_order_acquire), is_needed);
  }
  bool is_too_cheap(double unit_time, index_t units) noexcept override {
    unit_time_ = unit_time;
    return units >= 32 && is_cheap(unit_time, max_index);
  }

  static void pass_on_stop(void* self) { static_cast<threaded_read_ahead*>(self)->signal_.request(); }

  /// The reader's.
  index_t units_ = 0;
  index_t usual_units_ = 0;
  index_t stride_ = 1;
  index_t timings_ = 0;
  mean_cost timed_;
  std::atomic<bool> is_running_ = false;

  /// The workers'.
  alignas(64) index_t worker_place_ = 0;
  double unit_time_ = 0;
  std::atomic<bool> needs_snapshot_ = false;
  snapshots snapshots_;

  input& source_;
  pass_state& pass_;
  const reading_plan plan_;
  worker_group own_group_;
  worker_group& group_;
  ordered_queue queue_;
  stop_signal::listener outer_stop_;
  stop_signal::listener lender_stop_;
};

}  // namespace sluice::detail
