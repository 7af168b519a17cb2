#pragma once
#include <sluice/boosting/trees/categories.hpp>
#include <sluice/boosting/trees/options.hpp>

// Trained trees: how they lie in memory, score rows, and are saved.
namespace sluice::inline SLUICE_ABI::detail {

struct tree_node {
  /// In place of a set: where a missing number goes.
  static constexpr std::int32_t missing_left = -1;
  static constexpr std::int32_t missing_right = -2;

  std::int32_t column = 0;
  /// Numbers up to this go left.
  float threshold = std::numeric_limits<float>::infinity();
  /// The right child follows it. A leaf is its own left child, and sends everything there.
  std::int32_t left = 0;
  /// For categories, where its flags, or its list of codes, start in the forest's `goes_right`.
  std::int32_t set = missing_left;
};

struct forest {
  /// Rows that go down a tree together, so that their loads overlap.
  static constexpr std::size_t group = 8;

  tree_loss loss = tree_loss::squared;
  /// Each output's margin before any tree. Tree `t` adds to output `t % outputs`.
  std::vector<float> start;
  /// Empty for a numeric column.
  std::vector<std::optional<category_codes>> categories;
  std::vector<std::int32_t> roots;
  std::vector<tree_node> nodes;
  /// For each node that is a leaf.
  std::vector<float> values;
  std::vector<std::uint8_t> goes_right;
  /// For each node, what its split gained and the sum of its rows' hessians. Empty in a model of format 1.
  std::vector<float> gains;
  std::vector<float> covers;

  [[nodiscard]] std::size_t outputs() const { return start.size(); }
  [[nodiscard]] std::size_t columns() const { return categories.size(); }

  SLUICE_ON_DEMAND
  std::int32_t add_leaf(double cover) {
    if (nodes.size() + goes_right.size() >= INT32_MAX - (2 * category_codes::most_flags))
      fail("train_trees: the model has too many nodes");
    const auto place = static_cast<std::int32_t>(nodes.size());
    nodes.push_back({.left = place});
    values.push_back(0);
    gains.push_back(0);
    covers.push_back(static_cast<float>(cover));
    return place;
  }

  SLUICE_ON_DEMAND
  void keep_trees(std::size_t count) {
    if (count >= roots.size()) return;
    nodes.resize(to_size(roots[count]));
    for (auto* const each : {&values, &gains, &covers}) each->resize(nodes.size());
    roots.resize(count);
    std::size_t flags = 0;
    for (const tree_node& node : nodes) {
      if (node.set >= 0) flags = std::max(flags, to_size(node.set) + categories[to_size(node.column)]->set_bytes());
    }
    goes_right.resize(flags);
  }

  /// Adds the trees from `first_tree` on to the margins of these rows, in the trees' order.
  SLUICE_ON_DEMAND
  void add_trees(const float* x, std::size_t rows, std::size_t first_tree, float* margins) const {
    const bool has_categories =
        std::any_of(categories.begin(), categories.end(), [](const auto& c) { return c.has_value(); });
    const std::size_t block = std::clamp<std::size_t>(4096 / columns() / group * group, group, 256);
    scratch_space space;
    float* const coded = has_categories ? space.take<float>(integer(std::min(block, rows) * columns())) : nullptr;
    for (std::size_t first = 0; first < rows; first += block) {
      const std::size_t count = std::min(block, rows - first);
      const float* const given = x + (first * columns());
      if (has_categories) {
        replace_ids(given, count, coded);
        add_to_block<true>(coded, count, first_tree, margins + (first * outputs()));
      } else {
        add_to_block<false>(given, count, first_tree, margins + (first * outputs()));
      }
    }
  }

  /// Format 2. Format 1 ends before the gains.
  SLUICE_ON_DEMAND
  void save(state_writer& out) const {
    out.write(loss, start, roots, values, goes_right);
    write_count(out, columns());
    for (const auto& each : categories) out.write(each ? std::optional(each->ids()) : std::nullopt);
    for (const tree_node& node : nodes) out.write(node.column, node.threshold, node.left, node.set);
    out.write(gains, covers);
  }
  SLUICE_ON_DEMAND
  void restore(state_reader& in, int format) {
    in.read(loss, start, roots, values, goes_right);
    categories.resize(read_length(in));
    for (auto& each : categories) {
      const auto ids = in.read<std::optional<std::vector<float>>>();
      if (!ids) continue;
      expect_state(std::adjacent_find(ids->begin(), ids->end(), std::greater_equal<>()) == ids->end() &&
                   std::all_of(ids->begin(), ids->end(), category_codes::is_id));
      each.emplace(*ids);
    }
    expect_state(loss <= tree_loss::softmax && outputs() > 0 && columns() > 0 && roots.size() % outputs() == 0);
    for (const std::int32_t root : roots) expect_state(to_size(root) < values.size());
    nodes.resize(values.size());
    for (std::size_t place = 0; place < nodes.size(); ++place) {
      tree_node& node = nodes[place];
      in.read(node.column, node.threshold, node.left, node.set);
      expect_state(is_sound(node, place));
    }
    if (format > 1) in.read(gains, covers);
    expect_state(gains.size() == covers.size() && (gains.empty() || gains.size() == nodes.size()));
  }

  [[nodiscard]] bool is_leaf(std::size_t place) const { return to_size(nodes[place].left) == place; }
  /// At a node that splits categories.
  [[nodiscard]] SLUICE_INLINE bool is_right(const tree_node& node, std::uint32_t code) const {
    const std::uint8_t* const set = &goes_right[to_size(node.set)];
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): only a categorical column has sets
    if (categories[to_size(node.column)]->has_flags()) return set[code] != 0;
    std::array<std::uint32_t, category_codes::most_left> left;
    std::memcpy(left.data(), set, sizeof left);
    return std::count(left.begin(), left.end(), code) == 0;
  }

private:
  /// Every walk stays within the arrays, and ends.
  SLUICE_ON_DEMAND
  [[nodiscard]] bool is_sound(const tree_node& node, std::size_t place) const {
    if (node.left < 0 || to_size(node.column) >= columns()) return false;
    if (is_leaf(place)) return node.set == tree_node::missing_left && node.threshold == tree_node{}.threshold;
    if (to_size(node.left) < place || to_size(node.left) + 1 >= nodes.size()) return false;
    const auto& codes = categories[to_size(node.column)];
    return node.set < 0 || (codes && to_size(node.set) + codes->set_bytes() <= goes_right.size());
  }

  SLUICE_ON_DEMAND
  void replace_ids(const float* x, std::size_t rows, float* out) const {
    std::copy_n(x, rows * columns(), out);
    for (std::size_t column = 0; column < columns(); ++column) {
      for (std::size_t at = column; categories[column] && at < rows * columns(); at += columns())
        out[at] = static_cast<float>((*categories[column])(x[at]));
    }
  }

  template <bool HasCategories>
  void add_to_block(const float* x, std::size_t rows, std::size_t first_tree, float* margins) const {
    for (std::size_t tree = first_tree; tree < roots.size(); ++tree) {
      float* const out = margins + (tree % outputs());
      std::size_t row = 0;
      for (; row + group <= rows; row += group)
        descend<group, HasCategories>(roots[tree], x + (row * columns()), out + (row * outputs()));
      for (; row < rows; ++row) descend<1, HasCategories>(roots[tree], x + (row * columns()), out + (row * outputs()));
    }
  }

  /// With no branch on a number, since that would be mispredicted half of the time.
  template <std::size_t Rows, bool HasCategories>
  SLUICE_INLINE void descend(std::int32_t root, const float* x, float* out) const {
    const tree_node* const all = nodes.data();
    const std::size_t width = columns();
    std::array<std::int32_t, Rows> at;
    at.fill(root);
    for (std::int32_t moved = 1; moved != 0;) {
      moved = 0;
      SLUICE_UNROLL
      for (std::size_t row = 0; row < Rows; ++row) {
        const tree_node& node = all[at[row]];
        const float value = x[(row * width) + to_size(node.column)];
        int right = int{value > node.threshold} | (int{std::isnan(value)} & int{node.set == tree_node::missing_right});
        if (HasCategories && node.set >= 0) right = int{is_right(node, static_cast<std::uint32_t>(value))};
        moved |= node.left ^ at[row];
        at[row] = node.left + right;
      }
    }
    for (std::size_t row = 0; row < Rows; ++row) out[row * outputs()] += values[to_size(at[row])];
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
