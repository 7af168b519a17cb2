#pragma once
#include <sluice/core/threads/ordered_queue.hpp>
#include <sluice/data/runtime/snapshots.hpp>
#include <sluice/tensor/memory/reference_cache.hpp>

// Read-ahead on the process's pool. It keeps track of the reader's position, and pauses when threads would not pay.
namespace sluice::inline SLUICE_ABI::detail {

template <class Later = void>
class threaded_read_ahead final : public read_ahead {
  /// A job in the queue, and what pulling it did to the input's epochs and caches.
  struct queued {
    std::unique_ptr<job> held;
    std::vector<epoch_table::change> changes;
    index_t places = 0;
    bool is_short = false;
    /// It ends in a system fault of the input's.
    bool closes = false;
  };
  using queue = ordered_queue<threaded_read_ahead, queued, worker_group<Later>>;
  friend queue;

public:
  /// With an `owner` it uses that one's threads.
  threaded_read_ahead(const job_source& source, const context& where, const reading_plan& plan,
                      threaded_read_ahead* owner = nullptr)
      : source_(source),
        pass_(*where.pass),
        plan_(plan),
        own_group_(plan.threads),
        group_(owner != nullptr ? owner->group_ : own_group_),
        queue_(*this, group_, signal, plan.limits, plan.works_in_pull || group_.limit() == 1),
        reader_stop_(where.stop, &pass_on_stop, this),
        owner_stop_(owner != nullptr && &owner->signal != where.stop ? &owner->signal : nullptr, &pass_on_stop, this) {
    const reader_cost known = with_cost(plan.kind, [](const reader_cost& cost) { return cost; });
    usual_jobs_ = known.jobs;
    is_paused_ = known.is_cheap;
  }
  threaded_read_ahead(const threaded_read_ahead&) = delete;
  threaded_read_ahead& operator=(const threaded_read_ahead&) = delete;
  ~threaded_read_ahead() override {
    queue_.stop();
    const reader_cost found{plan_.kind, jobs_, jobs_ > 0 && is_cheap(job_time_, jobs_)};
    if (jobs_ > 0) with_cost(plan_.kind, [&](reader_cost& cost) { cost = found; });
  }

  std::unique_ptr<read_ahead> share(const job_source& source, const context& where, const reading_plan& plan) override {
    return std::make_unique<threaded_read_ahead>(source, where, plan, this);
  }

  void start() override {
    if (is_open_ || is_paused_) return;
    pass_.note_threads();
    if (!is_ahead_) {
      snapshots_.clear();
      workers_at_ = {reader_pulls_, reader_places_};
      needs_snapshot_ = pass_.is_saveable && !snapshots_.offer(source_, workers_at_, workers_at_.pulls, true);
      epochs.held_changes = &new_changes_;
      is_ahead_ = true;
    }
    queue_.start();
    is_open_ = true;
  }
  void stop() override { queue_.stop(); }

  job* next(job& own, index_t wanted) override {
    if (!is_paused_) {
      if (job* const done = next_from_workers(wanted)) return done;
    }
    const double start = clock_now();
    own.pull(wanted);
    if (own.got.is_empty()) return nullptr;
    own.work(source_.buffers, 0, own.items());
    if (!own.fault && !has_ended_) note_timing(clock_now() - start);
    return &own;
  }

  bool save_reader(stage_state& out) const override {
    if (is_ahead_) snapshots_.save(out, {reader_pulls_, reader_places_});
    return is_ahead_;
  }

private:
  /// Null if they have closed the queue, at the end or because the work is cheap. The input is then the reader's.
  job* next_from_workers(index_t wanted) {
    if (wanted < plan_.limits.elements && !std::exchange(awaits_short_job_, true)) short_width_ = wanted;
    if (stuck_ != nullptr) {
      stuck_->held->redo(source_.buffers);
      if (stuck_->held->fault) hand_over(stuck_->held->fault);
    }
    start();
    queued* found = stuck_ != nullptr ? stuck_ : queue_.next();
    if (found == nullptr && std::exchange(awaits_retry_, false)) {
      is_open_ = false;
      start();
      found = queue_.next();
    }
    if (found == nullptr) return pause(), nullptr;
    if (found->held->fault) throw_unless_mended(*(stuck_ = found)->held, source_.buffers, has_thrown_);
    stuck_ = nullptr;
    ++jobs_;
    if (found->is_short) awaits_short_job_ = false;
    awaits_retry_ = found->closes;
    reader_places_ += found->places;
    reader_pulls_.store(reader_pulls_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    if (!found->changes.empty()) report(found->changes);
    return found->held.get();
  }

  void pause() {
    is_open_ = is_ahead_ = awaits_short_job_ = false;
    is_paused_ = true;
    short_width_ = 0;
    epochs.held_changes = nullptr;
    report(new_changes_);
    timed_ = {};
    until_timing_ = stride_ = has_ended_ ? max_index : 1;
  }
  SLUICE_COLD void report(std::vector<epoch_table::change>& changes) {
    for (const epoch_table::change& each : std::exchange(changes, {})) epochs.parent->apply(each);
  }

  void note_timing(double time) {
    jobs_ += stride_;
    timed_.add(time, 1);
    job_time_ = timed_.each();
    // Odd, so that it does not keep step with the data.
    until_timing_ = stride_ = (2 * static_cast<index_t>(std::clamp(3e3 / job_time_, 3.0, 125.0))) + 1;
    // One slow job may be the machine's doing.
    const bool is_sure = ++timings_ >= 8 || time > 1e6;
    is_paused_ = !is_sure || is_cheap(job_time_ / 2, std::max(jobs_, usual_jobs_));
  }

  /// Handing a job over costs up to the first time, and starting and stopping the threads the second.
  [[nodiscard]] bool is_cheap(double job_time, index_t jobs) const {
    if (plan_.stays_ahead) return false;
    if (plan_.feeds == nullptr) return job_time < 250 + (40e3 / static_cast<double>(jobs));
    return job_time < 20e3 && with_cost(plan_.feeds, [](const reader_cost& cost) { return cost.is_cheap; });
  }
  /// When all of the pass's places are taken, the last is shared.
  auto with_cost(const void* kind, const auto& use) const {
    const std::lock_guard lock(pass_.costs_mutex);
    for (reader_cost& each : pass_.costs) {
      if (each.kind == kind || each.kind == nullptr) return use(each);
    }
    return use(pass_.costs.back() = {});
  }

  // What the queue asks, on the workers' threads.
  using work_scope = reference_cache::scope;

  void prepare(queued& slot) const { slot.held = source_.make_job(source_.reader); }

  pulled pull(queued& slot, bool ends_task) noexcept {
    const stop_signal::scope working(signal);
    slot.is_short = short_width_.load(std::memory_order_relaxed) > 0;
    const index_t wanted = slot.is_short ? short_width_.exchange(0, std::memory_order_relaxed) : plan_.limits.elements;
    slot.held->pull(wanted);
    const filled& got = slot.held->got;
    const index_t items = std::min(slot.held->items(), plan_.limits.width);
    slot.places = places(got);
    slot.closes = slot.places < slot.held->items();
    has_ended_ = got.is_empty();
    workers_at_ = {workers_at_.pulls + 1, workers_at_.places + slot.places};
    // A restore reads on from a snapshot, and must not make a change a second time.
    needs_snapshot_ = needs_snapshot_ || !new_changes_.empty();
    if (items > 0 && !new_changes_.empty()) slot.changes.swap(new_changes_);
    ends_task = ends_task || needs_snapshot_ || slot.closes || items < plan_.limits.width;
    if (ends_task && items > 0) {
      needs_snapshot_ =
          pass_.is_saveable && !signal.is_requested() &&
          !snapshots_.offer(source_, workers_at_, reader_pulls_.load(std::memory_order_acquire), needs_snapshot_);
    }
    return {items, ends_task, has_ended_ || slot.closes};
  }

  bool work(queued& slot, index_t first, index_t last, std::size_t usual_bytes) const noexcept {
    const stop_signal::scope working(signal);
    // Small results come from this thread's own pool, whose lock no other thread wants.
    const bool is_small = usual_bytes > 0 && usual_bytes < (std::size_t{64} << 10U) && !source_.has_own_memory;
    return slot.held->work(is_small ? scratch() : source_.buffers, first,
                           plan_.limits.width == 1 ? slot.held->items() : last);
  }
  [[nodiscard]] static std::size_t bytes_of(const queued& slot) { return sizeof slot + slot.held->bytes(); }

  bool is_too_cheap(double job_time, index_t jobs) noexcept {
    job_time_ = job_time;
    return jobs >= 32 && is_cheap(job_time, max_index);
  }

  static void pass_on_stop(void* self) { static_cast<threaded_read_ahead*>(self)->signal.request(); }

  /// The reader's.
  std::atomic<index_t> reader_pulls_ = 0;
  index_t reader_places_ = 0;
  index_t jobs_ = 0;
  index_t usual_jobs_ = 0;
  index_t stride_ = 1;
  index_t timings_ = 0;
  mean_cost timed_;
  /// A job that has met a system fault.
  queued* stuck_ = nullptr;
  bool has_thrown_ = false;
  bool awaits_short_job_ = false;
  bool is_ahead_ = false;
  bool is_open_ = false;
  /// The queue has closed at a system fault of the input's, which the next call tries again.
  bool awaits_retry_ = false;

  /// The workers'.
  alignas(64) reading_position workers_at_;
  /// If above 0, the next job is to have only so many tokens.
  std::atomic<index_t> short_width_ = 0;
  std::vector<epoch_table::change> new_changes_;
  double job_time_ = 0;
  bool needs_snapshot_ = false;
  bool has_ended_ = false;
  snapshots<Later> snapshots_;

  const job_source source_;
  pass_state& pass_;
  const reading_plan plan_;
  worker_group<Later> own_group_;
  worker_group<Later>& group_;
  queue queue_;
  stop_signal::listener reader_stop_;
  stop_signal::listener owner_stop_;
};

SLUICE_ON_DEMAND
std::unique_ptr<read_ahead> make_read_ahead(const job_source& source, const context& where, reading_plan plan) {
  plan.limits.is_exact = plan.limits.is_exact || plan.threads == 1;
  return std::make_unique<threaded_read_ahead<>>(source, where, plan);
}
SLUICE_PRECOMPILE(make_read_ahead);

}  // namespace sluice::inline SLUICE_ABI::detail
