#pragma once
#include "model.hpp"

#include <functional>

// Gradient-boosted trees for logistic loss, grown a level at a time from histograms.
namespace trees {

struct settings {
  int trees = 50;
  /// At most 7.
  int depth = 6;
  float rate = 0.1f;
  double l2 = 1;
  double least_hessian = 1;
  int threads = 2;
  /// For training on several machines: these add up what each has, sketches and a level's new histograms.
  std::function<void(std::vector<sl::quantile_sketch>&)> combine_sketches{};
  std::function<void(sl::stats_accumulator<>&, int stamp, std::int32_t first_node)> combine_stats{};
};

/// Up to 255 quantile buckets a column, from evenly spaced rows.
inline sl::bucketizer<> find_buckets(const features& x, const settings& given) {
  const sl::index_t step = 1 + (x.extent(0) / 200'001);
  std::vector<sl::quantile_sketch> sketches(static_cast<std::size_t>(x.extent(1)));
  const auto sketch_columns = [&](sl::index_t first, sl::index_t end) {
    for (sl::index_t row = 0; row < x.extent(0); row += step) {
      for (sl::index_t c = first; c < end; ++c) sketches[static_cast<std::size_t>(c)].add(x(row, c), step);
    }
  };
  sl::parallel_for(x.extent(1), sketch_columns, {.threads = given.threads});
  if (given.combine_sketches) given.combine_sketches(sketches);
  std::vector<column> boundaries(sketches.size());
  const auto cut_columns = [&](sl::index_t first, sl::index_t end) {
    std::transform(sketches.begin() + first, sketches.begin() + end, boundaries.begin() + first,
                   [](const auto& sketch) { return sketch.boundaries(255); });
  };
  sl::parallel_for(x.extent(1), cut_columns, {.threads = given.threads});
  return sl::bucketizer<>(boundaries);
}

class trainer {
public:
  trainer(const sl::bucketizer<>& buckets, bins x, column labels, const settings& given)
      : given_(given),
        buckets_(buckets),
        x_(std::move(x)),
        labels_(std::move(labels)),
        stats_(0, {.bounds = sl::stats_bounds{.partitions = (1 << given.depth) - 1, .dimensions = x_.extent(1)}}) {}

  model train() {
    model made{buckets_, {}};
    for (int round = 0; round < given_.trees; ++round) {
      made.forest.push_back(grow(round));
      descend(made.forest.back());
      stats_.clear(round, round + 1);
    }
    return made;
  }

private:
  /// A node is a partition of the accumulator. Only the smaller of two siblings has its rows added; the other's
  /// histogram is their parent's less that one.
  tree grow(int stamp) {
    tree grown(given_.depth);
    stats_.add_binned(stamp, x_, 0, gradients_, hessians_, {.threads = given_.threads});
    if (given_.combine_stats) given_.combine_stats(stats_, stamp, 0);
    for (int first = 0;; first = (2 * first) + 1) {
      const int end = (2 * first) + 1;
      const std::vector<std::uint8_t> is_smaller = split_level(grown, first);
      if (end == std::ssize(grown.questions)) return grown;
      stats_.add_binned(stamp, x_, nodes_, gradients_, hessians_,
                        {.rows = move_down(grown, is_smaller), .threads = given_.threads});
      if (given_.combine_stats) given_.combine_stats(stats_, stamp, end);
      for (int node = first; node < end; ++node) {
        const int left = (2 * node) + 1;
        const int smaller = left + 1 - is_smaller[static_cast<std::size_t>(left)];
        stats_.subtract(stamp, node, smaller, (2 * left) + 1 - smaller);
      }
    }
  }

  /// Splits the level that begins at node `first`, and marks the smaller child of each node.
  std::vector<std::uint8_t> split_level(tree& grown, int first) const {
    std::vector<std::uint8_t> is_smaller(grown.weights.size());
    for (auto node = static_cast<std::size_t>(first); std::cmp_less_equal(node, 2 * first); ++node)
      grown.weights[(2 * node) + 1] = grown.weights[node];
    const sl::best_split_options options{
        .l2 = given_.l2, .min_node_weight = given_.least_hessian, .first_partition = first, .threads = given_.threads};
    for (const auto& split : sl::best_splits(stats_, buckets_, options)) {
      const auto node = static_cast<std::size_t>(split.partition_id);
      if (split.gain <= 1e-6) continue;
      grown.questions[node] = question(split);
      grown.weights[(2 * node) + 1] = given_.rate * split.left;
      grown.weights[(2 * node) + 2] = given_.rate * split.right;
      is_smaller[(2 * node) + (split.left_hessian < split.right_hessian ? 1 : 2)] = 1;
    }
    return is_smaller;
  }

  /// Moves every row to its node's child, and lists the rows of the smaller children.
  std::span<const std::int32_t> move_down(const tree& grown, const std::vector<std::uint8_t>& is_smaller) {
    std::vector<std::span<std::int32_t>> listed(static_cast<std::size_t>(given_.threads));
    const auto move_share = [&](sl::index_t share, sl::index_t) {
      const sl::index_t first = labels_.size() * share / given_.threads;
      const sl::index_t end = labels_.size() * (share + 1) / given_.threads;
      const question* const questions = grown.questions.data();
      const std::uint8_t* const marks = is_smaller.data();
      const std::uint8_t* const x = x_.data();
      const sl::index_t width = x_.extent(1);
      std::uint8_t* const nodes = nodes_.data();
      std::int32_t* out = rows_.data() + first;
      for (sl::index_t row = first; row < end; ++row) {
        const int node = (2 * nodes[row]) + 1 + int{questions[nodes[row]].goes_right(x + (row * width))};
        nodes[row] = static_cast<std::uint8_t>(node);
        *out = static_cast<std::int32_t>(row);
        out += marks[node];  // Not a branch, which would be mispredicted.
      }
      listed[static_cast<std::size_t>(share)] = {rows_.data() + first, out};
    };
    sl::parallel_for(given_.threads, move_share, {.threads = given_.threads});
    std::int32_t* end = rows_.data();
    for (const auto part : listed)
      end = part.data() == end ? end + part.size() : std::copy(part.begin(), part.end(), end);
    return {rows_.data(), end};
  }

  /// Adds each row's leaf to its margin, and finds the next gradients.
  void descend(const tree& grown) {
    const auto update_rows = [&](sl::index_t first, sl::index_t end) {
      for (; first < end; first += 4096) {
        const sl::index_t count = std::min<sl::index_t>(4096, end - first);
        const auto part = [&](const auto& all) { return sl::borrow<sl::dyn>(all.data() + first, count); };
        for (sl::index_t row = first; row < first + count; ++row) {
          margins_.data()[row] += grown.weights[grown.child(nodes_.data()[row], x_.data() + (row * x_.extent(1)))];
        }
        std::ranges::fill(part(nodes_), 0);
        sl::assign(part(gradients_), sl::sigmoid(part(margins_)));
        sl::assign(part(hessians_), part(gradients_) * (1 - part(gradients_)));
        sl::assign(part(gradients_), part(gradients_) - part(labels_));
      }
    };
    sl::parallel_for(labels_.size(), update_rows, {.threads = given_.threads});
  }

  settings given_;
  sl::bucketizer<> buckets_;
  bins x_;
  column labels_;
  sl::stats_accumulator<> stats_;
  column margins_ = sl::zeros<float, sl::dyn>(labels_.size());
  column gradients_ = 0.5f - labels_;
  column hessians_ = sl::full<float, sl::dyn>(0.25f, labels_.size());
  sl::tensor<std::uint8_t, sl::dyn> nodes_ = sl::zeros<std::uint8_t, sl::dyn>(labels_.size());
  sl::tensor<std::int32_t, sl::dyn> rows_ = sl::zeros<std::int32_t, sl::dyn>(labels_.size());
};

}  // namespace trees
