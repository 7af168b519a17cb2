#pragma once
#include <sluice/tensor/extents.hpp>
#include <sluice/tensor/memory/pool.hpp>

#include <span>
#include <vector>

// A batch in the making, whatever its types. It has a *column* for each leaf of the element.
namespace sluice::inline SLUICE_ABI::detail {

struct column;

struct column_row {
  const column* from;
  index_t row;
};

/// What a kind of column does when no row is being computed.
struct column_calls {
  /// Ends the rows' arrival. True if they are all in their places. If not `is_whole`, some have failed.
  bool (*close)(column&, bool is_whole, pool*);
  /// Why a row cannot be in one batch with the first, or nothing.
  std::string (*mismatch)(column_row first, column_row other);
  /// Makes it a copy of those rows, and closes it.
  void (*stack)(column&, std::span<const column_row>, pool*);
  std::size_t (*bytes)(const column&);
};

/// Several threads may put different rows into a column, unless it is sparse. A row of another shape than the column's
/// is a *stray*, and is kept aside.
struct column {
  const column_calls* calls = nullptr;
  std::mutex strays_mutex;
};

struct column_set {
  column_set() = default;
  column_set(const column_set&) = delete;
  column_set& operator=(const column_set&) = delete;
  virtual ~column_set() = default;

  std::span<column* const> all;
  /// For messages, as `in_field`.
  std::string (*field_of)(std::size_t column) = nullptr;
  /// Above 0 once it is a batch of so many rows.
  index_t finished_rows = 0;
};

}  // namespace sluice::inline SLUICE_ABI::detail
