#pragma once
#include <sluice/interop/python/pass.hpp>
#include <sluice/interop/python/rank_loops.hpp>

// The loops over one pipeline: beginning, naming, saving and resuming them.
namespace sluice::inline SLUICE_ABI::detail::python {

/// One that has been read.
struct loop {
  loop(std::unique_ptr<any_pass> begun, index_t number) : pass(std::move(begun)), epoch(number) {}
  loop(const loop&) = delete;
  loop& operator=(const loop&) = delete;
  /// It waits for the calls under way, which may need the GIL.
  ~loop() {
    released_state = PyEval_SaveThread();
    pass.reset();
    take_gil();
  }

  std::unique_ptr<any_pass> pass;
  index_t epoch;
  /// The elements that it has given.
  index_t steps = 0;
  bool has_ended = false;
};

/// What `state_dict` holds.
struct saved_loop {
  std::string checkpoint;
  bool is_running = false;
  /// Of the loop under way, or else of the next.
  std::optional<index_t> epoch;
  index_t steps = 0;

  [[nodiscard]] std::uint64_t mark() const { return fingerprint64(checkpoint) | 1U; }
  [[nodiscard]] nb::dict to_dict() const {
    nb::dict state;
    state["checkpoint"] = nb::bytes(checkpoint.data(), checkpoint.size());
    state["running"] = is_running;
    state["epoch"] = epoch.value_or(0);
    state["steps"] = steps;
    return state;
  }
  /// Version 0.1 saved only the first two.
  static saved_loop from(nb::handle given) {
    nb::dict state;
    nb::bytes bytes;
    saved_loop saved;
    if (!nb::try_cast(given, state) || !nb::try_cast(state.get("checkpoint", nb::none()), bytes) ||
        !nb::try_cast(state.get("running", nb::none()), saved.is_running))
      raise(PyExc_ValueError, "load_state_dict: expected what state_dict gave, or a list of those");
    saved.checkpoint.assign(bytes.c_str(), bytes.size());
    if (state.contains("epoch")) saved.epoch = nb::cast<index_t>(state["epoch"]);
    if (state.contains("steps")) saved.steps = nb::cast<index_t>(state["steps"]);
    return saved;
  }
};

class loop_keeper {
public:
  explicit loop_keeper(any_pipeline of) : pipeline(std::move(of)) {}

  const any_pipeline pipeline;
  rank_loops counts;

  /// Goes on from a state that was loaded, or else starts the next epoch.
  std::shared_ptr<loop> begin() {
    if (begun_early_) return std::exchange(begun_early_, nullptr);
    const loop_count count = counts.get();
    const std::optional<saved_loop> resumed = resumed_state(count);
    std::unique_ptr<any_pass> pass;
    without_gil([&] {
      pass = pipeline.make_pass();
      if (resumed) return pass->restore(resumed->checkpoint);
      pipeline.name_loop(count.next, count.is_unfinished);
      pass->initialize();
      pass->start();
    });
    counts.set({.next = count.next + 1, .reader = ::getpid(), .is_unfinished = true});
    const auto begun = std::make_shared<loop>(std::move(pass), count.next);
    if (resumed) begun->steps = resumed->steps;
    return latest_ = begun;
  }
  /// A loop that counts its steps has had every element without seeing the end.
  void note_step(loop& reading, bool is_end) {
    reading.has_ended = is_end;
    if (!is_end && ++reading.steps != pipeline.size) return;
    loop_count count = counts.get();
    if (std::exchange(count.is_unfinished, false) && &reading == latest_.get() && count.reader == ::getpid())
      counts.set(count);
  }
  /// StatefulDataLoader loads a state in a worker. If its loop was over, it starts a new worker for the next loop while
  /// the first is still running. So the first counts its loop now, and cannot race with the second.
  void begin_loaded_loop() {
    const std::optional<saved_loop> resumed = resumed_state(counts.get());
    if (!resumed) return;
    begun_early_ = begin();
    loop_count count = counts.get();
    count.is_unfinished = has_more(*resumed);
    counts.set(count);
  }

  /// A framework names the epoch that it has just restored, so that keeps a state that was loaded.
  void set_epoch(index_t epoch) {
    if (epoch < 0) raise(PyExc_ValueError, join("set_epoch: expected an epoch of 0 or more, got ", epoch));
    const loop_count count = counts.get();
    counts.set({.next = epoch, .resumes = epoch == count.next ? count.resumes : 0});
  }

  /// Like `set_epoch`, for a caller that may have begun that loop already.
  void follow_epoch(index_t epoch) {
    const loop_count count = counts.get();
    const bool has_begun = count.reader != 0 && count.next == epoch + 1;
    const bool is_next = count.next == epoch && !count.is_unfinished;
    if (!has_begun && !is_next) set_epoch(epoch);
  }

  /// The position of the latest loop.
  [[nodiscard]] saved_loop position() {
    const loop_count count = counts.get();
    if (count.reader != 0 && count.reader != ::getpid()) {
      if (worker_number() >= 0) return next_loop();  // A new worker, which has been started for that loop.
      raise(PyExc_RuntimeError,
            "state_dict: the latest loop ran in another process, so its position is not known here. Use "
            "StatefulDataLoader or num_workers=0, or save `epoch` between loops");
    }
    const std::shared_ptr<loop> latest = latest_;  // Another thread may begin a loop meanwhile.
    if (count.reader == 0 || !latest || latest->has_ended) return next_loop();
    saved_loop saved{{}, true, latest->epoch, latest->steps};
    without_gil([&] { saved.checkpoint = latest->pass->save(); });
    return saved;
  }
  /// Where the next loop starts.
  [[nodiscard]] saved_loop next_loop() {
    const loop_count count = counts.get();
    if (const std::optional<saved_loop> resumed = resumed_state(count)) return *resumed;
    saved_loop saved{{}, false, count.next};
    without_gil([&] { saved.checkpoint = pipeline.make_pass()->save(); });
    return saved;
  }

  /// Restores this copy, and leaves the count to the caller.
  loop_count take_in(saved_loop saved) {
    without_gil([&] {
      pipeline.make_pass()->restore(saved.checkpoint);
      if (!saved.epoch) saved.epoch = std::max<index_t>(pipeline.epoch() - (saved.is_running ? 1 : 0), 0);
    });
    const loop_count count{.next = saved.epoch.value_or(0), .resumes = saved.is_running ? saved.mark() : 0};
    loaded_ = std::move(saved);
    latest_ = begun_early_ = nullptr;
    return count;
  }
  /// This rank's state, from those of all the ranks of a job.
  [[nodiscard]] saved_loop deal(const std::vector<saved_loop>& states) const {
    std::vector<named_checkpoint> files;
    for (const saved_loop& each : states) {
      if (each.epoch != states[0].epoch)
        raise(PyExc_ValueError, "load_state_dict: the states are from different epochs");
      files.push_back({join("state ", files.size()), each.checkpoint});
    }
    std::string own;
    without_gil([&] { own = pipeline.make_pass()->deal(files); });
    return {std::move(own), states[0].is_running, states[0].epoch, states[0].steps};
  }

private:
  [[nodiscard]] std::optional<saved_loop> resumed_state(const loop_count& count) const {
    if (count.resumes == 0) return std::nullopt;
    if (!loaded_ || loaded_->mark() != count.resumes)
      raise(PyExc_RuntimeError,
            "a state was loaded in another process: load it before the DataLoader starts its workers");
    return loaded_;
  }

  [[nodiscard]] bool has_more(const saved_loop& saved) const try {
    if (pipeline.size && saved.steps > 0) return saved.steps != *pipeline.size;
    loop trial(pipeline.make_pass(), 0);
    without_gil([&] { trial.pass->restore(saved.checkpoint); });
    return trial.pass->next().is_valid();
  } catch (const std::exception&) {
    return true;  // The real loop meets the same error, and reports it.
  }

  std::optional<saved_loop> loaded_;
  std::shared_ptr<loop> begun_early_;
  std::shared_ptr<loop> latest_;
};

}  // namespace sluice::inline SLUICE_ABI::detail::python
