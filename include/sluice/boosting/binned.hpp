#pragma once
#include <sluice/boosting/stats_rows.hpp>
#include <sluice/core/deferred.hpp>
#include <sluice/core/threads/parallel_for.hpp>

#include <numeric>

// Adding a whole binned matrix. Rows are grouped by partition, in their order, and threads share out the partitions
// and tiles of columns. So each cell sees its rows in one order, whatever the number of threads.
namespace sluice::inline SLUICE_ABI {

struct binned_options {
  /// The rows to add, borrowed for the call. By default, all.
  std::optional<std::span<const std::int32_t>> rows{};
  detail::integer threads = 1;
};

namespace detail {

/// The chosen rows, by partition.
class row_groups {
public:
  /// `partition_ids` is an integer, or points to one for each of `total` rows.
  template <class Ids>
  row_groups(const Ids& partition_ids, index_t total, const binned_options& options, index_t partitions)
      : starts_(to_size(partitions) + 1) {
    if (!fits<std::int32_t>(total)) fail("add_binned: expected fewer than 2^31 rows, got ", total);
    const index_t count = options.rows ? std::ssize(*options.rows) : total;
    rows_ = options.rows ? options.rows->data() : nullptr;
    const auto partition_of = [&](index_t i) {
      const index_t row = this->row(i);
      if (to_size(row) >= to_size(total)) fail("add_binned: expected rows in [0, ", total, "), got ", row);
      index_t partition = 0;
      if constexpr (whole_number<Ids>) {
        partition = integer(partition_ids);
      } else {
        partition = integer(partition_ids[row]);
      }
      if (to_size(partition) >= to_size(partitions))
        fail("add_binned: row ", row, ": expected a partition in [0, ", partitions, "), got ", partition);
      return to_size(partition);
    };
    if constexpr (whole_number<Ids>) {
      std::uint32_t largest = 0;  // With no branch, so that it is done in packets.
      for (index_t i = 0; i < (rows_ != nullptr ? count : 0); ++i)
        largest = std::max(largest, static_cast<std::uint32_t>(rows_[i]));
      for (index_t i = 0; largest >= total && i < count; ++i) (void)partition_of(i);
      if (count > 0) starts_[partition_of(0) + 1] = count;
      std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    } else {
      sort(partition_ids, count, options.threads, partition_of);
    }
  }

  [[nodiscard]] SLUICE_INLINE index_t row(index_t i) const { return rows_ != nullptr ? rows_[i] : i; }
  [[nodiscard]] index_t start(index_t partition) const { return starts_[to_size(partition)]; }
  [[nodiscard]] index_t size() const { return starts_.back(); }

private:
  /// A stable counting sort. Each thread counts a stretch of the rows, and then places it.
  void sort(const auto* ids, index_t count, index_t threads, const auto& checked_partition) {
    const std::size_t partitions = starts_.size() - 1;
    const index_t shares = std::min(threads, 1 + (count / std::max<index_t>(100'000, std::ssize(starts_))));
    const std::size_t stride = partitions + 16;  // Threads share no cache line.
    std::vector<index_t> places(to_size(shares) * stride);
    const auto in_shares = [&](const auto& work) {
      const auto run = [&](index_t share, index_t) {
        work(std::span(places).subspan(to_size(share) * stride), count * share / shares, count * (share + 1) / shares);
      };
      parallel_for(shares, run, {.threads = shares});
    };
    in_shares([&](std::span<index_t> counts, index_t first, index_t end) {
      for (index_t i = first; i < end; ++i) ++counts[checked_partition(i)];
    });
    for (std::size_t partition = 0; partition < partitions; ++partition) {
      index_t next = starts_[partition];
      for (std::size_t at = partition; at < places.size(); at += stride) next += std::exchange(places[at], next);
      starts_[partition + 1] = next;
    }
    sorted_ = tensor_access::allocate<std::int32_t>(shape<dyn>(count), scratch());
    in_shares([&, out = sorted_.data()](std::span<index_t> next, index_t first, index_t end) {
      for (index_t i = first; i < end; ++i)
        out[next[to_size(integer(ids[row(i)]))]++] = static_cast<std::int32_t>(row(i));
    });
    rows_ = sorted_.data();
  }

  std::vector<index_t> starts_;
  tensor<std::int32_t, dyn> sorted_;
  const std::int32_t* rows_;
};

template <class Layout, class Bin, class T>
struct binned_adder {
  /// A row has this many bins in a word.
  static constexpr index_t widest_tile = 8;
  static constexpr index_t block = 2048;
  using pair = double __attribute__((vector_size(16)));

  Layout layout;
  const Bin* bins;
  index_t columns;
  index_t buckets;
  const T* gradients;
  const T* hessians;
  const row_groups& groups;

  [[nodiscard]] index_t tiles() const { return ceil_div(columns, widest_tile); }
  [[nodiscard]] index_t tile_start(index_t tile) const { return columns * tile / tiles(); }

  void check_bins() const {
    for (index_t i = 0; i < groups.size() && std::cmp_less_equal(buckets, std::numeric_limits<Bin>::max()); ++i) {
      const Bin largest = *std::max_element(bins + (groups.row(i) * columns), bins + ((groups.row(i) + 1) * columns));
      if (largest >= buckets)
        fail("add_binned: row ", groups.row(i), ": expected buckets below ", buckets, ", got ", +largest);
    }
  }

  void add(double* cells, index_t first, index_t end, index_t first_tile, index_t end_tile) const {
    if constexpr (Layout::is_scalar && sizeof(Bin) == 1) {
      if (columns >= widest_tile) {
        for (; first < end; first += block) {
          for (index_t tile = first_tile; tile < end_tile; tile += 4)
            add_block(cells, first, std::min(block, end - first), tile, std::min<index_t>(4, end_tile - tile));
        }
      }
    }
    for (; first < end; ++first) {
      const index_t row = groups.row(first);
      for (index_t column = tile_start(first_tile); column < tile_start(end_tile); ++column) {
        layout.add_row(cells + (((column * buckets) + bins[(row * columns) + column]) * layout.width()), gradients,
                       hessians, row);
      }
    }
  }

private:
  /// Gathers a block's scattered rows once, a tile's bins as one word, and then runs over it for each tile.
  SLUICE_NOINLINE void add_block(double* cells, index_t first, index_t count, index_t tile, index_t tiles_here) const {
    std::array<pair, block> values;
    std::array<std::array<std::uint64_t, block>, 4> words;
    std::array<index_t, 4> offsets{};
    for (index_t t = 0; t < tiles_here; ++t)
      offsets[to_size(t)] = std::min(tile_start(tile + t), columns - widest_tile);
    const index_t last_byte = offsets[to_size(tiles_here - 1)] + widest_tile - 1;
    for (index_t i = 0; i < count; ++i) {
      const index_t coming = groups.row(std::min(first + i + 40, groups.size() - 1));
      prefetch_line(bins + (coming * columns) + offsets[0]);
      prefetch_line(bins + (coming * columns) + last_byte);
      prefetch_line(gradients + coming);
      prefetch_line(hessians + coming);
      const index_t row = groups.row(first + i);
      values[to_size(i)] = pair{static_cast<double>(gradients[row]), static_cast<double>(hessians[row])} + 0.0;
      for (std::size_t t = 0; t < to_size(tiles_here); ++t)
        words[t][to_size(i)] =
            load_little<std::uint64_t>(reinterpret_cast<const char*>(bins) + (row * columns) + offsets[t]);
    }
    for (index_t t = 0; t < tiles_here; ++t) {
      const index_t start = tile_start(tile + t);
      const auto* bytes =
          reinterpret_cast<const std::uint8_t*>(words[to_size(t)].data()) + (start - offsets[to_size(t)]);
      const index_t width = tile_start(tile + t + 1) - start;
      // In two halves, whose histograms leave room in the first-level cache for the block.
      for (const auto& [from, to] : {std::pair(index_t{0}, width / 2), std::pair(width / 2, width)}) {
        add_columns<widest_tile / 2>(to - from, reinterpret_cast<pair*>(cells) + ((start + from) * buckets),
                                     bytes + from, values.data(), count,
                                     reinterpret_cast<pair*>(cells) + (columns * buckets));
      }
    }
  }

  template <index_t Width>
  SLUICE_INLINE void add_columns(index_t width, pair* cells, const std::uint8_t* __restrict bytes,
                                 const pair* __restrict values, index_t count, const pair* end) const {
    if constexpr (Width > 2) {
      if (width < Width) return add_columns<Width - 1>(width, cells, bytes, values, count, end);
    }
    const index_t stride = buckets;
    const pair* const following = cells + (Width * stride);
    const index_t reach = std::min<index_t>(4 * stride, end - following);
    for (index_t i = 0; i < count; ++i) {
      prefetch_line(following + std::min(2 * i, reach));  // With few rows, the histograms are what is slow to come.
      const pair value = values[i];
#pragma GCC unroll 8
      for (index_t column = 0; column < Width; ++column)
        (cells + (column * stride))[bytes[(i * widest_tile) + column]] += value;
    }
  }
};

template <class Layout, class Bin, class T>
void add_groups(stats_table<Layout>& table, const binned_adder<Layout, Bin, T>& adder, index_t threads) {
  std::vector<deferred<std::pair<index_t, double*>, T>> used;
  for (index_t partition = 0; partition < table.bounds->partitions; ++partition) {
    if (adder.groups.start(partition) < adder.groups.start(partition + 1))
      used.emplace_back(partition, table.open(partition));
  }
  const auto add_share = [&](index_t from, index_t to) {
    for (const auto& [partition, cells] : used) {
      const index_t first = adder.groups.start(partition);
      const index_t end = adder.groups.start(partition + 1);
      const auto nearest_tile = [&](index_t work) {
        return std::clamp<index_t>((work - (first * adder.tiles()) + ((end - first) / 2)) / (end - first), 0,
                                   adder.tiles());
      };
      if (nearest_tile(from) < nearest_tile(to)) adder.add(cells, first, end, nearest_tile(from), nearest_tile(to));
    }
  };
  // Calling a helper costs as much as some 50,000 additions.
  const index_t worthwhile = 1 + (adder.groups.size() * adder.columns / 100'000);
  parallel_for(adder.groups.size() * adder.tiles(), add_share, {.threads = std::min(threads, worthwhile)});
}

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
