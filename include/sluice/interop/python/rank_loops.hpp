#pragma once
#include <sluice/interop/python/waiting.hpp>

#include <atomic>
#include <csignal>
#include <span>

// Which loop comes next. A DataLoader's workers read copies of a dataset, so that is kept in shared memory. Ranks may
// have been forked from one dataset too, so each has its own entry there.
namespace sluice::inline SLUICE_ABI::detail::python {

/// Null if the program has not imported it.
inline nb::object torch_data() {
  nb::object found = nb::steal(PyImport_GetModule(nb::str("torch.utils.data").ptr()));
  return found.is_valid() && nb::hasattr(found, "get_worker_info") ? found : nb::object();
}

/// This process's number among a DataLoader's workers, or -1.
inline int worker_number() {
  const nb::object torch = torch_data();
  const nb::object worker = torch.is_valid() ? torch.attr("get_worker_info")() : nb::none();
  return worker.is_none() ? -1 : nb::cast<int>(worker.attr("id"));
}

struct loop_count {
  index_t next = 0;
  /// Above 0 if the next loop goes on from a state that was loaded: a fingerprint of that.
  std::uint64_t resumes = 0;
  /// The process that has read the latest loop, or 0 if none has since an epoch was named or a state loaded.
  int reader = 0;
  bool is_unfinished = false;
};

class rank_loops {
public:
  /// `shared` is another copy's `memory()`, or None.
  explicit rank_loops(const loop_count& start = {}, nb::object shared = nb::none())
      : memory_(!shared.is_none() ? std::move(shared)
                                  : nb::module_::import_("multiprocessing.sharedctypes")
                                        .attr("RawArray")("q", max_ranks * sizeof(entry) / 8)),
        entries_(
            std::bit_cast<entry*>(nb::cast<std::uintptr_t>(nb::module_::import_("ctypes").attr("addressof")(memory_))),
            max_ranks),
        last_seen_(start) {}

  [[nodiscard]] const nb::object& memory() const { return memory_; }
  [[nodiscard]] loop_count get() { return last_seen_ = own().count; }
  void set(const loop_count& count) { own().count = last_seen_ = count; }

private:
  static constexpr std::size_t max_ranks = 256;

  struct entry {
    std::atomic<int> process;
    loop_count count;
  };

  /// A rank that has none yet starts from what this copy knew when it was made.
  entry& own() {
    const int rank = worker_number() < 0
                         ? ::getpid()
                         : nb::cast<int>(nb::module_::import_("multiprocessing").attr("parent_process")().attr("pid"));
    for (entry& each : entries_) {
      if (each.process == rank) return each;
    }
    for (entry& each : entries_) {
      int owner = each.process;
      const bool is_free = owner == 0 || (::kill(owner, 0) != 0 && errno == ESRCH);
      if (is_free && each.process.compare_exchange_strong(owner, rank)) return each.count = last_seen_, each;
    }
    raise(PyExc_RuntimeError, join("more than ", max_ranks, " processes share this dataset: make it in each of them"));
  }

  nb::object memory_;
  std::span<entry> entries_;
  loop_count last_seen_;
};

}  // namespace sluice::inline SLUICE_ABI::detail::python
