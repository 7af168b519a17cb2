#pragma once
#include <sluice/data/engine/pass_state.hpp>

// What a cursor is told of the stages after it.
namespace sluice::detail {

struct zip_branch;

/// The base of errors that are the pipeline's fault, not an element's, and so are never skipped.
struct pipeline_fault {};
template <class Error>
struct unskippable : Error, pipeline_fault {
  using Error::Error;
};

/// A dataset that `flat_map` or `interleave` has made of one element: a *part*.
struct part_scope {
  part_scope() = default;
  part_scope(const part_scope&) = delete;
  part_scope& operator=(const part_scope&) = delete;
  virtual ~part_scope() = default;

  /// It is about to use a shared state that was made before it.
  virtual void note_captured(std::uint64_t state_serial) = 0;

  part_scope* outer = nullptr;
  /// States with a greater serial were made for this part.
  std::uint64_t serial = 0;
  /// Where their epochs start: the same for all parts of a pass, and for this one alone.
  std::uint64_t pass_epoch = 0;
  std::uint64_t part_epoch = 0;
  /// Another branch of a `zip` makes the same part.
  bool is_paired = false;
};

/// How far the order of a shuffle that is made for a part may vary.
enum class order_rule : std::uint8_t {
  any,
  /// The part takes only some of it, and other parts may take the rest.
  same_for_all_parts,
  /// A `split` divides it, so it must be the same in every pass.
  fixed,
};

struct context {
  pass_state* pass = nullptr;
  /// The nearest read-ahead, whose workers move this cursor.
  read_ahead* ahead = nullptr;
  /// One whose threads it may use.
  read_ahead* lender = nullptr;
  index_t read_ahead_bytes = default_read_ahead_bytes;
  /// Where a later stage would like batches to be, if their own options do not say.
  std::pmr::memory_resource* batch_memory = nullptr;

  part_scope* part = nullptr;
  zip_branch* branch = nullptr;
  /// Of `distribute`, or -1.
  index_t lane = -1;
  /// Which share of a job's data this is, or -1. Random draws differ by it.
  index_t share = -1;
  /// A stage that cannot work on an order that has no seed.
  const char* needs_seed = nullptr;
  order_rule order = order_rule::any;

  [[nodiscard]] pool* buffers() const { return &pass->buffers; }

  /// For a loop that may never yield, so that dropping the pass does not hang.
  void check_wanted() const {
    if (ahead != nullptr && ahead->signal().is_requested()) throw abandoned{};
  }
  /// Call before changing a shared state that was made at `serial`.
  void wait_for_readers(std::uint64_t serial) const {
    if (ahead != nullptr) ahead->wait_for_readers(serial);
  }
  /// Call before using such a state. Returns the part for which it was made, if any.
  // NOLINTNEXTLINE(modernize-use-nodiscard): few callers need the part
  part_scope* note_use(std::uint64_t serial) const {
    part_scope* scope = part;
    for (; scope != nullptr && serial < scope->serial; scope = scope->outer) scope->note_captured(serial);
    return scope;
  }
};

}  // namespace sluice::detail
