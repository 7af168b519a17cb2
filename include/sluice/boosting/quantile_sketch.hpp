#pragma once
#include <sluice/tensor.hpp>

#include <numeric>

// Approximate weighted quantiles of a stream, in bounded memory.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// Sorts by value, in three passes over the bits of a float.
template <class Entry>
void sort_by_value(std::vector<Entry>& entries) {
  const auto digit = [](const Entry& entry, unsigned pass) {
    const auto bits = std::bit_cast<std::uint32_t>(entry.value);
    return ((bits ^ (bits >> 31U != 0 ? ~0U : 1U << 31U)) >> (11 * pass)) & 0x7FFU;
  };
  std::vector<Entry> spare(entries.size());
  for (unsigned pass = 0; pass < 3; ++pass, entries.swap(spare)) {
    std::array<std::size_t, 0x801> starts{};
    for (const Entry& entry : entries) ++starts[digit(entry, pass) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const Entry& entry : entries) spare[starts[digit(entry, pass)]++] = entry;
  }
}

/// Summaries merge like the digits of a binary counter. Each merge moves at most `1 / limit` of its weight past
/// any one value, and no entry takes part in more than `depth` of them.
template <std::floating_point T>
class weighted_summary {
public:
  struct entry {
    T value;
    double weight;
  };
  using run = std::vector<entry>;

  explicit weighted_summary(double error) : epsilon(error) {
    if (!(epsilon >= 1e-6 && epsilon < 1)) fail("quantile_sketch: expected an epsilon in [1e-6, 1), got ", epsilon);
    limit_ = static_cast<std::size_t>(std::ceil(depth / epsilon));
  }

  SLUICE_INLINE void add(T value, double weight) {
    if (std::isnan(value) || weight == 0) return;
    fresh.push_back({value + 0, weight});
    if (fresh.size() == limit_) carry(sorted(std::exchange(fresh, {})), 0);
  }

  void carry(run summary, std::size_t level) {
    for (; level < levels.size() && !levels[level].empty(); ++level)
      summary = pruned(merged(summary, std::exchange(levels[level], {})));
    levels.resize(std::max(levels.size(), level + 1));
    levels[level] = std::move(summary);
  }

  /// Loses nothing, and is shorter to send if values repeat.
  void fold_fresh() { fresh = sorted(std::move(fresh)); }

  /// Everything, in order, each value once.
  [[nodiscard]] run whole() const {
    run all = sorted(fresh);
    for (const run& level : levels) all = merged(all, level);
    return all;
  }

  static double weight_of(const run& entries) {
    return std::accumulate(entries.begin(), entries.end(), 0.0,
                           [](double sum, const entry& each) { return sum + each.weight; });
  }

  /// Lets no value weigh more than one of `buckets` equal shares, so that the rest still get theirs.
  static void cap_weights(run& entries, double buckets) {
    double cap = weight_of(entries) / buckets;
    for (double heavy = 0, before = -1; heavy > before;) {
      before = std::exchange(heavy, 0);
      double light = 0;
      for (const entry& each : entries) (each.weight > cap ? heavy += 1 : light += each.weight);
      if (heavy < buckets) cap = light / (buckets - heavy);
    }
    for (entry& each : entries) each.weight = std::min(each.weight, cap);
  }

  void merge(weighted_summary&& other) {
    for (std::size_t level = 0; level < other.levels.size(); ++level) {
      if (!other.levels[level].empty()) carry(std::move(other.levels[level]), level);
    }
    for (const auto& [value, weight] : other.fresh) add(value, weight);
  }

  [[nodiscard]] tensor<T, dyn> boundaries(index_t buckets) const {
    const auto count = static_cast<double>(buckets);
    auto all = whole();
    if (std::ssize(all) > buckets) cap_weights(all, count);
    const double total = weight_of(all);
    std::vector<T> found;
    double below = 0;
    for (std::size_t i = 0; i + 1 < all.size() && std::ssize(found) + 1 < buckets; ++i) {
      const double before = std::exchange(below, below + all[i].weight);
      if (std::ssize(all) <= buckets || std::floor(below * count / total) > std::floor(before * count / total))
        found.push_back(all[i].value);
    }
    found.push_back(std::numeric_limits<T>::infinity());
    return to_tensor(std::move(found));
  }

  void save(state_writer& out) const {
    const auto write = [&](const auto& entries) {
      write_count(out, entries.size());
      for (const auto& [value, weight] : entries) out.write(value, weight);
    };
    out.write(std::string("quantile_sketch"), epsilon, levels.size());
    for (const auto& level : levels) write(level);
    write(fresh);
  }
  static weighted_summary read_from(state_reader& in) {
    expect_label(in, "quantile_sketch");
    weighted_summary read(in.read<double>());
    read.levels.resize(read_length(in));
    for (auto& level : read.levels) {
      level.resize(read_length(in));
      for (auto& [value, weight] : level) in.read(value, weight);
    }
    for (std::size_t left = read_length(in); left > 0; --left)
      std::apply([&](auto... each) { read.add(each...); }, in.read<std::tuple<T, double>>());
    return read;
  }

  double epsilon;
  run fresh;
  std::vector<run> levels;

private:
  /// Enough for 2^37 values at the coarsest epsilon, and 2^47 at the default.
  static constexpr double depth = 32;

  static run folded(run entries) {
    std::size_t kept = 0;
    for (const entry each : entries) {
      if (kept > 0 && entries[kept - 1].value == each.value) {
        entries[kept - 1].weight += each.weight;
      } else {
        entries[kept++] = each;
      }
    }
    entries.resize(kept);
    return entries;
  }
  static run sorted(run entries) {
    sort_by_value(entries);
    return folded(std::move(entries));
  }
  static run merged(const run& a, const run& b) {
    run both(a.size() + b.size());
    std::merge(a.begin(), a.end(), b.begin(), b.end(), both.begin(),
               [](const entry& x, const entry& y) { return x.value < y.value; });
    return folded(std::move(both));
  }

  /// Light entries hand their weight to the next one that is kept.
  [[nodiscard]] run pruned(run entries) const {
    if (entries.size() <= limit_) return entries;
    const double most = weight_of(entries) / static_cast<double>(limit_);
    std::size_t kept = 0;
    double handed = 0;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      handed += entries[i].weight;
      if (handed > most || i + 1 == entries.size()) entries[kept++] = {entries[i].value, std::exchange(handed, 0)};
    }
    entries.resize(kept);
    return entries;
  }

  std::size_t limit_;
};

struct sketch_access {
  static auto& summary(auto& sketch) { return sketch.summary_; }
};

}  // namespace detail

/// Weighted quantiles of a stream, in O(log(n) / epsilon) memory. For any value, the weight that it counts at or
/// below that value is short of the truth by at most `epsilon` of the total, for certain, also after merging.
class quantile_sketch {
public:
  SLUICE_ON_DEMAND
  explicit quantile_sketch(double epsilon = 0.001) : summary_(epsilon) {}

  /// Adds values of any shape, with one weight for all or one for each. NaN is missing, and is passed over.
  template <tensor_like Values = tensor<float, dyn>, tensor_like Weights = double>
    requires detail::passes<detail::check_all<detail::typed_check<Values, Weights>, detail::mixing_check<float, Values>,
                                              detail::number_domain<detail::input_value<Weights>>>>
  void add(const Values& values, const Weights& weights = 1.0) {
    const auto x = detail::readable(values);
    const auto w = detail::readable(weights);
    if (w.rank > 0 && w.shape() != x.shape())
      detail::fail("quantile_sketch: the values ", x.shape(), " and the weights ", w.shape(), " differ");
    for (const auto& weight : w) {
      if (!(weight >= 0 && std::isfinite(weight)))
        detail::fail("quantile_sketch: weight ", &weight - w.data(), ": expected a finite value of 0 or more, got ",
                     +weight);
    }
    for (index_t i = 0; i < x.size(); ++i)
      summary_.add(static_cast<float>(x.data()[i]), static_cast<double>(w.data()[w.rank > 0 ? i : 0]));
  }

  SLUICE_ON_DEMAND
  void merge(quantile_sketch other) {
    if (other.epsilon() != epsilon())
      detail::fail("quantile_sketch: cannot merge epsilon ", other.epsilon(), " into ", epsilon());
    summary_.merge(std::move(other.summary_));
  }

  /// The rising thresholds of at most `buckets` buckets of about equal weight; a value goes in the first whose
  /// threshold is not below it. The last is infinity. With no more distinct values than buckets, each has its own.
  /// A value that outweighs a bucket counts as one bucket's weight.
  SLUICE_ON_DEMAND
  [[nodiscard]] tensor<float, dyn> boundaries(detail::integer buckets) const {
    return summary_.boundaries(detail::positive("quantile_sketch", "a number of buckets", buckets));
  }

  [[nodiscard]] double epsilon() const { return summary_.epsilon; }

  SLUICE_ON_DEMAND
  void save(state_writer& out) const { summary_.save(out); }
  SLUICE_ON_DEMAND
  void restore(state_reader& in) { summary_ = decltype(summary_)::read_from(in); }

private:
  friend detail::sketch_access;

  detail::weighted_summary<float> summary_;
};

}  // namespace sluice::inline SLUICE_ABI
