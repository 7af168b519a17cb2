#pragma once
#include <sluice/core/fingerprint.hpp>
#include <sluice/tensor.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

namespace sluice {

/// Keys lie in `[0, partitions)`, `[0, dimensions)` and, for feature ids, `[0, buckets)`.
struct stats_bounds {
  detail::integer partitions = 1;
  detail::integer dimensions = 1;
  detail::integer buckets = 256;
};

namespace detail {

/// In the order of a flush.
struct stats_key {
  std::int32_t partition;
  std::int32_t dimension;
  std::int64_t feature;

  friend auto operator<=>(const stats_key&, const stats_key&) = default;
};

struct stats_key_hash {
  using is_avalanching = void;
  SLUICE_INLINE std::size_t operator()(const stats_key& key) const {
    const std::uint64_t ids = from_halves(static_cast<std::uint32_t>(key.partition), static_cast<std::uint32_t>(key.dimension));
    return folded_product(hash_word(ids) ^ static_cast<std::uint64_t>(key.feature), farmhash::k1);
  }
};

/// A row's gradient and then its hessian, as `width` numbers.
template <class Gradient, class Hessian>
struct stats_layout {
  static_assert(Gradient::rank == 0 ? Hessian::rank == 0
                                    : Gradient::rank == 1 && (std::same_as<Hessian, Gradient> || std::same_as<Hessian, stacked_shape<insert_axis(Gradient::static_extents, Gradient::rank, 0)[0], Gradient>>),
                "the gradient and hessian shapes are [] and [], [c] and [c], or [c] and [c, c]");
  static constexpr bool is_scalar = Gradient::rank == 0;

  index_t classes = 1;

  [[nodiscard]] SLUICE_INLINE Gradient gradient() const { return {unchecked{}, filled_extents<Gradient::rank>(classes)}; }
  [[nodiscard]] SLUICE_INLINE Hessian hessian() const { return {unchecked{}, filled_extents<Hessian::rank>(classes)}; }
  [[nodiscard]] SLUICE_INLINE index_t width() const { return gradient().size() + hessian().size(); }

  /// Adding 0 first turns -0 into +0, which is how a dense cell shows that it has been used.
  template <class T>
  SLUICE_INLINE void add_row(double* sums, const T* gradients, const T* hessians, index_t row) const {
    const index_t g = gradient().size();
    const index_t h = hessian().size();
    for (index_t i = 0; i < g; ++i) sums[i] += static_cast<double>(gradients[(row * g) + i]) + 0.0;
    for (index_t i = 0; i < h; ++i) sums[g + i] += static_cast<double>(hessians[(row * h) + i]) + 0.0;
  }
};

/// Sums by key, in double. With bounds they are an array, in which an unused cell holds -0; else a hash map's rows.
template <class Layout>
class stats_table {
public:
  stats_table(Layout rows, const std::optional<stats_bounds>& limits) : layout(rows), bounds(limits) {
    if (bounds) dense_.resize(to_size(bounds->partitions));
  }

  [[nodiscard]] SLUICE_INLINE static bool is_used(const double* cell) { return std::bit_cast<std::uint64_t>(*cell) != std::uint64_t{1} << 63U; }

  [[nodiscard]] SLUICE_INLINE bool admits(const stats_key& key) const {
    return !bounds || (to_size(key.partition) < to_size(bounds->partitions) && to_size(key.dimension) < to_size(bounds->dimensions) &&
                       to_size(key.feature) < to_size(bounds->buckets));
  }
  [[noreturn]] SLUICE_COLD void refuse(const char* operation, index_t row, const stats_key& key) const {
    fail(operation, ": row ", row, ": the partition, dimension and feature id ", extents<3>{key.partition, key.dimension, key.feature},
         " are outside the bounds ", extents<3>{bounds->partitions, bounds->dimensions, bounds->buckets});
  }

  /// A dense partition's cells, by dimension and then bucket. Its memory is taken on first use, and kept.
  double* open(index_t partition) {
    block& part = dense_[to_size(partition)];
    if (!part.used) {
      if (part.cells.empty()) part.cells = tensor_access::allocate<double>(shape<dyn>(bounds->dimensions * bounds->buckets * layout.width()));
      std::fill(part.cells.begin(), part.cells.end(), -0.0);
      part.used = true;
    }
    return part.cells.data();
  }
  /// Null if nothing has been added to it.
  [[nodiscard]] const double* cells_of(index_t partition) const { return dense_[to_size(partition)].used ? dense_[to_size(partition)].cells.data() : nullptr; }

  /// Calls `add(i, sums)` for `key(i)`, which must be admitted. Keys are found a block at a time, so that their
  /// cache misses overlap.
  template <class Key, class Add>
  SLUICE_FLATTEN void update(index_t count, const Key& key, const Add& add) {
    const index_t width = layout.width();
    std::array<index_t, 64> rows{};
    for (index_t first = 0; first < count; first += std::ssize(rows)) {
      const index_t length = std::min(std::ssize(rows), count - first);
      for (index_t i = 0; i < length; ++i) {
        const stats_key each = key(first + i);
        if (bounds) {
          add(first + i, open(each.partition) + (((each.dimension * bounds->buckets) + each.feature) * width));
        } else {
          const auto found = rows_.find(each);
          rows[to_size(i)] = found != rows_.end() ? found->second : insert(each);
          prefetch_line(sums_.data() + (rows[to_size(i)] * width));
        }
      }
      for (index_t i = 0; i < length && !bounds; ++i) add(first + i, sums_.data() + (rows[to_size(i)] * width));
    }
  }

  struct entry {
    stats_key key;
    const double* sums;
  };

  /// The used keys of partitions in [first, end), in order. Valid until the table changes.
  [[nodiscard]] std::vector<entry> entries(index_t first = INT32_MIN, index_t end = max_index) const {
    std::vector<entry> all;
    for (const auto& [key, row] : rows_) {
      if (key.partition >= first && key.partition < end) all.push_back({key, sums_.data() + (row * layout.width())});
    }
    std::sort(all.begin(), all.end(), [](const entry& a, const entry& b) { return a.key < b.key; });
    for (index_t partition = std::max<index_t>(first, 0); partition < std::min(end, std::ssize(dense_)); ++partition) {
      const double* cell = cells_of(partition);
      for (std::int32_t dimension = 0; cell != nullptr && dimension < bounds->dimensions; ++dimension) {
        for (index_t bucket = 0; bucket < bounds->buckets; ++bucket, cell += layout.width()) {
          if (is_used(cell)) all.push_back({{static_cast<std::int32_t>(partition), dimension, bucket}, cell});
        }
      }
    }
    return all;
  }

  /// Makes partition `rest` equal to `whole` less `part`.
  void subtract(std::int32_t whole, std::int32_t part, std::int32_t rest) {
    if (!bounds) return subtract_keyed(whole, part, rest);
    dense_[to_size(rest)].used = false;
    const double* from = cells_of(whole);
    const double* taken = cells_of(part);
    if (from == nullptr && taken == nullptr) return;
    double* out = open(rest);
    const index_t size = dense_[to_size(rest)].cells.size();
    if (from != nullptr) std::copy_n(from, size, out);
    for (index_t i = 0; i < size && taken != nullptr; ++i) out[i] = is_used(taken + i) ? (out[i] - taken[i]) + 0.0 : out[i];
  }

  void clear() {
    for (block& part : dense_) part.used = false;
    rows_.clear();
    sums_.clear();
  }

  Layout layout;
  std::optional<stats_bounds> bounds;

private:
  using row_number = decltype(Layout::classes);  // Dependent, so that only users compile the map.

  struct block {
    tensor<double, dyn> cells;
    bool used = false;
  };

  SLUICE_NOINLINE index_t insert(const stats_key& key) {
    const index_t row = std::ssize(sums_) / layout.width();
    sums_.resize(sums_.size() + to_size(layout.width()));
    rows_.emplace(key, row);
    return row;
  }

  void subtract_keyed(std::int32_t whole, std::int32_t part, std::int32_t rest) {
    stats_table kept(layout, std::nullopt);
    for (const entry& each : entries()) {
      const auto add_to = [&](std::int32_t partition, double sign) {
        kept.update(1, [&](index_t) { return stats_key{partition, each.key.dimension, each.key.feature}; },
                    [&](index_t, double* sums) { std::transform(sums, sums + layout.width(), each.sums, sums, [&](double a, double b) { return a + (sign * b); }); });
      };
      if (each.key.partition != rest) add_to(each.key.partition, 1);
      if (each.key.partition == whole || each.key.partition == part) add_to(rest, each.key.partition == whole ? 1 : -1);
    }
    *this = std::move(kept);
  }

  std::vector<block> dense_;
  boost::unordered_flat_map<stats_key, row_number, stats_key_hash> rows_;
  std::vector<double> sums_;
};

}  // namespace detail
}  // namespace sluice
