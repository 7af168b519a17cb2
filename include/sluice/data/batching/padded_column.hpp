#pragma once
#include <sluice/data/batching/dense_column.hpp>

// A dense column whose rows may differ in length. Where its rule gives every extent, rows are computed straight into
// their places. Otherwise each is computed aside, and copied once the longest is known.
namespace sluice::inline SLUICE_ABI::detail {

/// Sets the extents that the rule and the boundary give, and the others to `dyn`. True if they give all.
inline bool take_limits(dense_column& self) {
  for (std::size_t axis = 0; axis < self.extents.size(); ++axis) {
    const index_t limit = self.padding->limit(axis, self.boundary);
    self.extents[axis] = limit != dyn ? limit : self.padding->static_extents[axis];
  }
  return std::count(self.extents.begin(), self.extents.end(), dyn) == 0;
}

SLUICE_ON_DEMAND
void open_padded(dense_column& self, index_t rows, pool* from) {
  self.rows = rows;
  self.values = nullptr;
  self.lengths_from = from;
  self.strays.clear();
  if (take_limits(self)) open_dense(self, rows, from);
  self.strays.resize(to_size(rows));
  self.stray_extents.resize(to_size(rows) * self.extents.size());
}
SLUICE_PRECOMPILE(open_padded);

/// Where the values of a row go. Its padding is written here.
SLUICE_ON_DEMAND
void* place_padded(dense_column& self, index_t row, const index_t* found) {
  self.padding->check(found, self.boundary);
  const std::span own(found, self.extents.size());
  if (self.values == nullptr || found[0] > self.extents[0] ||
      std::mismatch(own.begin() + 1, own.end(), self.extents.begin() + 1).first != own.end()) {
    auto [owner, values] = self.allocate_rows(1, own, scratch());
    self.note_stray(row, found, std::move(owner), values);
    return values;
  }
  char* const place = self.place_of(row);
  const index_t count = dense_column::count_of(own);
  self.padding->fill(self.padding->value.get(), place + (to_size(count) * self.kind.size),
                     dense_column::count_of(self.extents) - count);
  self.note_stray(row, found, {}, place);
  return place;
}
SLUICE_PRECOMPILE(place_padded);

/// Copies a block into one of other extents, cut or padded.
SLUICE_ON_DEMAND
void copy_padded(const dense_column& self, const char* from, std::span<const index_t> found, char* to,
                 std::span<const index_t> wanted) {
  const index_t kept = std::min(found[0], wanted[0]);
  const index_t inner = dense_column::count_of(wanted.subspan(1));
  const std::size_t step = to_size(inner) * self.kind.size;
  if (std::equal(found.begin() + 1, found.end(), wanted.begin() + 1)) {
    self.copy(from, kept * inner, to);
  } else {
    const std::size_t from_step = to_size(dense_column::count_of(found.subspan(1))) * self.kind.size;
    for (std::size_t i = 0; i < to_size(kept); ++i)
      copy_padded(self, from + (i * from_step), found.subspan(1), to + (i * step), wanted.subspan(1));
  }
  self.padding->fill(self.padding->value.get(), to + (to_size(kept) * step), (wanted[0] - kept) * inner);
}

inline void note_lengths(dense_column& self, std::span<const index_t> found) {
  for (std::size_t axis = 0; axis < found.size(); ++axis)
    self.lengths.push_back(std::min(found[axis], self.extents[axis]));
}

/// `row_at(i)` gives each of `count` rows. They may be this column's own.
void pad_rows(dense_column& self, index_t count, const auto& row_at, pool* from) {
  const auto extents_of = [&](index_t i) {
    return static_cast<const dense_column*>(row_at(i).from)->extents_of(row_at(i).row);
  };
  take_limits(self);
  for (std::size_t axis = 0; axis < self.extents.size(); ++axis) {
    if (self.extents[axis] != dyn) continue;
    for (index_t i = 0; i < count; ++i) self.extents[axis] = std::max(self.extents[axis], extents_of(i)[axis]);
  }
  const storage earlier = std::exchange(self.owner, {});
  std::tie(self.owner, self.values) = self.allocate_rows(self.rows = count, self.extents, from);
  self.lengths.clear();
  self.lengths_from = from;
  for (index_t i = 0; i < count; ++i) {
    const void* const values = static_cast<const dense_column*>(row_at(i).from)->values_of(row_at(i).row);
    copy_padded(self, static_cast<const char*>(values), extents_of(i), self.place_of(i), self.extents);
    note_lengths(self, extents_of(i));
  }
  // Rows that were in their places are still wanted there, if an error elsewhere has them batched again.
  for (dense_column::stray& each : self.strays) {
    if (each.owner.get() == nullptr) each.owner = earlier;
  }
}

SLUICE_ON_DEMAND
bool close_padded(column& whole, bool is_whole, pool* from) {
  auto& self = static_cast<dense_column&>(whole);
  if (!is_whole) return false;
  const auto is_in_place = [](const dense_column::stray& each) { return each.owner.get() == nullptr; };
  if (self.values != nullptr && std::all_of(self.strays.begin(), self.strays.end(), is_in_place)) {
    self.lengths.clear();
    for (index_t i = 0; i < self.rows; ++i) note_lengths(self, self.extents_of(i));
  } else {
    pad_rows(self, self.rows, [&](index_t i) { return column_row{&self, i}; }, from);
  }
  return true;
}
SLUICE_PRECOMPILE(close_padded);

SLUICE_ON_DEMAND
void stack_padded(column& into, std::span<const column_row> rows, pool* from) {
  pad_rows(static_cast<dense_column&>(into), std::ssize(rows), [&](index_t i) { return rows[to_size(i)]; }, from);
}
SLUICE_PRECOMPILE(stack_padded);

}  // namespace sluice::inline SLUICE_ABI::detail
