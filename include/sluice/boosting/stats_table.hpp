#pragma once
#include <sluice/boosting/keyed_sums.hpp>

// Where an accumulator keeps its sums: densely, or by key.
namespace sluice::inline SLUICE_ABI {

/// Keys lie in `[0, partitions)`, `[0, dimensions)` and, for feature ids, `[0, buckets)`.
struct stats_bounds {
  detail::integer partitions = 1;
  detail::integer dimensions = 1;
  detail::integer buckets = 256;
};

namespace detail {

template <class Gradient, class Hessian>
inline constexpr bool is_layout = std::same_as<Gradient, Hessian> && Gradient::rank <= 1;
template <index_t Classes>
inline constexpr bool is_layout<shape<Classes>, shape<Classes, Classes>> = true;

template <class Gradient, class Hessian>
concept scalar_diagonal_or_full = is_layout<Gradient, Hessian>;

/// A row's gradient and then its hessian, as `width` numbers.
template <class Gradient, class Hessian>
struct stats_layout {
  static constexpr bool is_scalar = Gradient::rank == 0;

  index_t classes = 1;

  [[nodiscard]] SLUICE_INLINE Gradient gradient() const {
    return {unchecked{}, filled_extents<Gradient::rank>(classes)};
  }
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

/// Sums by key, in double. With bounds they are an array, in which an unused cell holds -0; else a hash table.
template <class Layout>
class stats_table {
public:
  stats_table(Layout rows, const std::optional<stats_bounds>& limits) : layout(rows), bounds(limits) {
    if (bounds) dense_.resize(to_size(bounds->partitions));
  }

  [[nodiscard]] SLUICE_INLINE bool admits(const stats_key& key) const {
    return !bounds ||
           (to_size(key.partition) < to_size(bounds->partitions) &&
            to_size(key.dimension) < to_size(bounds->dimensions) && to_size(key.feature) < to_size(bounds->buckets));
  }
  [[noreturn]] SLUICE_COLD void refuse(const char* operation, index_t row, const stats_key& key) const {
    fail(operation, ": row ", row, ": the partition, dimension and feature id ",
         extents<3>{key.partition, key.dimension, key.feature}, " are outside the bounds ",
         extents<3>{bounds->partitions, bounds->dimensions, bounds->buckets});
  }

  /// A dense partition's cells, by dimension and then bucket. Its memory is taken on first use, and kept.
  double* open(index_t partition) {
    block& part = dense_[to_size(partition)];
    if (!part.used) {
      if (part.cells.empty())
        part.cells = tensor_access::allocate<double>(shape<dyn>(bounds->dimensions * bounds->buckets * layout.width()));
      std::fill(part.cells.begin(), part.cells.end(), -0.0);
      part.used = true;
    }
    return part.cells.data();
  }
  /// Null if nothing has been added to it.
  [[nodiscard]] const double* cells_of(index_t partition) const {
    return dense_[to_size(partition)].used ? dense_[to_size(partition)].cells.data() : nullptr;
  }

  /// Calls `add(i, sums)` for `key(i)`, which must be admitted.
  template <class Key, class Add>
  void update(index_t count, const Key& key, const Add& add) {
    if (!bounds) return keyed_.update(count, key, add);
    for (index_t i = 0; i < count; ++i) {
      const stats_key each = key(i);
      add(i, open(each.partition) + (((each.dimension * bounds->buckets) + each.feature) * layout.width()));
    }
  }

  /// Adds or, with a sign of -1, takes away one key's sums.
  void add(const stats_key& key, const double* given, double sign) {
    update(
        1, [&](index_t) { return key; },
        [&](index_t, double* sums) {
          for (index_t i = 0; i < layout.width(); ++i) sums[i] += (sign * given[i]) + 0.0;
        });
  }

  struct entry {
    stats_key key;
    const double* sums;
  };

  /// Calls `visit(key, sums)` for each used key, in order.
  SLUICE_FLATTEN void for_each(const auto& visit) const {
    keyed_.for_each(visit);
    for (std::int32_t partition = 0; partition < std::ssize(dense_); ++partition) {
      const double* cell = cells_of(partition);
      for (std::int32_t dimension = 0; cell != nullptr && dimension < bounds->dimensions; ++dimension) {
        for (index_t bucket = 0; bucket < bounds->buckets; ++bucket, cell += layout.width()) {
          if (is_used(cell)) visit(stats_key{partition, dimension, bucket}, cell);
        }
      }
    }
  }
  /// The number of used keys.
  [[nodiscard]] index_t size() const {
    index_t count = keyed_.size();
    if (bounds) for_each([&](const stats_key&, const double*) { ++count; });
    return count;
  }
  /// Those of partitions from `first` on. Valid until the table changes.
  [[nodiscard]] std::vector<entry> entries(index_t first = INT32_MIN) const {
    std::vector<entry> all;
    for_each([&](const stats_key& key, const double* sums) {
      if (key.partition >= first) all.push_back({key, sums});
    });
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
    for (index_t i = 0; i < size && taken != nullptr; ++i)
      out[i] = is_used(taken + i) ? (out[i] - taken[i]) + 0.0 : out[i];
  }

  void clear() {
    for (block& part : dense_) part.used = false;
    keyed_.clear();
  }

  Layout layout;
  std::optional<stats_bounds> bounds;

private:
  struct block {
    tensor<double, dyn> cells;
    bool used = false;
  };

  void subtract_keyed(std::int32_t whole, std::int32_t part, std::int32_t rest) {
    stats_table kept(layout, std::nullopt);
    for (const entry& each : entries()) {
      const auto [partition, dimension, feature] = each.key;
      if (partition != rest) kept.add(each.key, each.sums, 1);
      if (partition == whole || partition == part)
        kept.add({rest, dimension, feature}, each.sums, partition == whole ? 1 : -1);
    }
    *this = std::move(kept);
  }

  std::vector<block> dense_;
  keyed_sums<Layout::is_scalar ? 16 : 1> keyed_{layout.width()};
};

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
