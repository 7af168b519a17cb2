#pragma once
#include <sluice/data/batching/column.hpp>
#include <sluice/tensor/shape.hpp>

#include <cstring>

// The column of a number, a string or a dense tensor. It knows its values only as so many bytes, or by a few calls.
namespace sluice::inline SLUICE_ABI::detail {

struct value_kind {
  std::size_t size;
  /// Null for values that are plain bytes.
  std::pair<storage, void*> (*allocate)(index_t count, pool*) = nullptr;
  void (*copy)(const void* from, index_t count, void* to) = nullptr;
};

template <class T>
consteval value_kind find_value_kind() {
  if constexpr (std::is_trivially_copyable_v<T>) {
    return {sizeof(T)};
  } else {
    return {sizeof(T), [](index_t count, pool* from) -> std::pair<storage, void*> { return allocate<T>(count, from); },
            [](const void* from, index_t count, void* to) {
              std::copy_n(static_cast<const T*>(from), count, static_cast<T*>(to));
            }};
  }
}

/// How one field is padded.
struct pad_rule {
  const char* operation;
  /// For each axis: the length that the rule gives it, and its static extent. `dyn` is none.
  std::vector<index_t> lengths;
  std::vector<index_t> static_extents;
  /// How many leading axes the rule speaks of. A bucket's boundary is for the others.
  std::size_t ruled_axes;
  bool truncates;
  std::shared_ptr<const void> value;
  void (*fill)(const void* value, void* to, index_t count);
  /// As `in_field` gives it.
  std::string field{};

  [[nodiscard]] index_t limit(std::size_t axis, index_t boundary) const {
    return axis >= ruled_axes && lengths[axis] == dyn && static_extents[axis] == dyn ? boundary : lengths[axis];
  }
  /// Throws if a row of these extents is too long.
  SLUICE_ON_DEMAND
  void check(const index_t* found, index_t boundary) const {
    for (std::size_t axis = 0; axis < lengths.size() && !truncates; ++axis) {
      if (limit(axis, boundary) != dyn && found[axis] > limit(axis, boundary)) refuse(found, boundary);
    }
  }

private:
  SLUICE_ON_DEMAND
  [[noreturn]] SLUICE_COLD void refuse(const index_t* found, index_t boundary) const {
    std::vector<index_t> limits = lengths;
    for (std::size_t axis = 0; axis < limits.size(); ++axis) limits[axis] = limit(axis, boundary);
    fail(operation, ": expected at most the shape ", shape_text(limits), ", got ", std::span(found, limits.size()),
         field);
  }
};

struct dense_column : column {
  /// A row that is not in its place, or for a padded column any row.
  struct stray {
    storage owner;
    const void* values = nullptr;
    bool is_set = false;
  };

  value_kind kind{};
  /// Of each row of `values`.
  std::span<index_t> extents;
  /// Null unless the column is padded, and then the length of its bucket, or `dyn`.
  const pad_rule* padding = nullptr;
  index_t boundary = dyn;

  storage owner;
  /// Null while a padded column does not know its extents.
  void* values = nullptr;
  index_t rows = 0;
  std::vector<stray> strays;
  std::vector<index_t> stray_extents;
  /// For a padded batch: each row's extents, without the padding.
  std::vector<index_t> lengths;
  pool* lengths_from = nullptr;

  [[nodiscard]] static index_t count_of(std::span<const index_t> all) {
    index_t count = 1;
    for (const index_t extent : all) count *= extent;
    return count;
  }
  [[nodiscard]] bool is_stray(index_t row) const { return !strays.empty() && strays[to_size(row)].is_set; }
  [[nodiscard]] std::span<const index_t> extents_of(index_t row) const {
    return is_stray(row) ? std::span(stray_extents.data() + (to_size(row) * extents.size()), extents.size()) : extents;
  }
  [[nodiscard]] char* place_of(index_t row) const {
    return static_cast<char*>(values) + (to_size(row * count_of(extents)) * kind.size);
  }
  [[nodiscard]] const void* values_of(index_t row) const {
    return is_stray(row) ? strays[to_size(row)].values : place_of(row);
  }

  void copy(const void* from, index_t count, void* to) const {
    if (kind.copy != nullptr) return kind.copy(from, count, to);
    if (count > 0) std::memcpy(to, from, to_size(count) * kind.size);
  }
  /// Room for so many rows of these extents.
  SLUICE_ON_DEMAND
  SLUICE_NOINLINE std::pair<storage, void*> allocate_rows(index_t count, std::span<const index_t> each,
                                                          pool* from) const {
    const char* const operation = padding != nullptr ? padding->operation : "batch";
    const std::array<index_t, 3> factors{count, checked_size(operation, each), static_cast<index_t>(kind.size)};
    const index_t bytes = checked_size(operation, factors);
    if (kind.allocate != nullptr) return kind.allocate(factors[0] * factors[1], from);
    return allocate<char>(bytes, from);
  }
  void note_stray(index_t row, const index_t* found, storage its_owner, const void* its_values) {
    std::copy_n(found, extents.size(), stray_extents.data() + (to_size(row) * extents.size()));
    strays[to_size(row)] = {std::move(its_owner), its_values, true};
  }
};

/// Room for `rows` rows of the column's `extents`.
SLUICE_ON_DEMAND
void open_dense(dense_column& self, index_t rows, pool* from) {
  self.rows = rows;
  self.strays.clear();
  std::tie(self.owner, self.values) = self.allocate_rows(rows, self.extents, from);
}
SLUICE_PRECOMPILE(open_dense);

/// Where the values of a row of other extents go.
SLUICE_ON_DEMAND
SLUICE_COLD void* place_stray(dense_column& self, index_t row, const index_t* found, pool* from) {
  auto [owner, values] = self.allocate_rows(1, {found, self.extents.size()}, from);
  const std::lock_guard lock(self.strays_mutex);
  self.strays.resize(to_size(self.rows));
  self.stray_extents.resize(to_size(self.rows) * self.extents.size());
  self.note_stray(row, found, std::move(owner), values);
  return values;
}
SLUICE_PRECOMPILE(place_stray);

SLUICE_ON_DEMAND
bool close_dense(column& self, bool, pool*) { return static_cast<dense_column&>(self).strays.empty(); }
SLUICE_PRECOMPILE(close_dense);

SLUICE_ON_DEMAND
SLUICE_COLD std::string dense_mismatch(column_row first, column_row other) {
  const auto wanted = static_cast<const dense_column*>(first.from)->extents_of(first.row);
  const auto found = static_cast<const dense_column*>(other.from)->extents_of(other.row);
  if (std::equal(wanted.begin(), wanted.end(), found.begin())) return {};
  return join("expected the shape ", wanted, ", got ", found, " (padded_batch takes rows of any length)");
}
SLUICE_PRECOMPILE(dense_mismatch);

SLUICE_ON_DEMAND
SLUICE_COLD void stack_dense(column& into, std::span<const column_row> rows, pool* from) {
  auto& self = static_cast<dense_column&>(into);
  const auto first = static_cast<const dense_column*>(rows[0].from)->extents_of(rows[0].row);
  std::copy(first.begin(), first.end(), self.extents.begin());
  open_dense(self, std::ssize(rows), from);
  for (index_t i = 0; const auto& [source, row] : rows)
    self.copy(static_cast<const dense_column*>(source)->values_of(row), dense_column::count_of(first),
              self.place_of(i++));
}
SLUICE_PRECOMPILE(stack_dense);

SLUICE_ON_DEMAND
std::size_t dense_bytes(const column& of) {
  const auto& self = static_cast<const dense_column&>(of);
  const std::size_t bytes =
      self.values != nullptr ? to_size(self.rows * dense_column::count_of(self.extents)) * self.kind.size : 0;
  return self.strays.empty() ? bytes : 2 * bytes;
}
SLUICE_PRECOMPILE(dense_bytes);

}  // namespace sluice::inline SLUICE_ABI::detail
