#pragma once
#include <sluice/core/threads/background_task.hpp>
#include <sluice/feed/arguments.hpp>
#include <sluice/feed/permutation.hpp>

// A shuffled pass over partitions, only a few of which are in memory at once.
namespace sluice::inline SLUICE_ABI::detail {

/// A node that can give all its rows as one batch, faster than one by one.
template <class Node>
concept loadable = requires(const Node& node) { node.load(); };

template <class Node>
inline constexpr bool is_loadable_pair = false;
template <loadable X, loadable Y>
inline constexpr bool is_loadable_pair<zip_node<std::index_sequence<0, 1>, X, Y>> = true;

/// The rows of some partitions, in memory and in the order in which they will be given.
template <class Input>
struct partition_group {
  using chunk = batch_t<element_of<Input>>;

  std::vector<chunk> chunks;
  /// Pairs of a chunk and a row in it.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> order;
  /// These take the first places.
  std::vector<std::exception_ptr> errors;

  [[nodiscard]] std::size_t places() const { return errors.size() + order.size(); }

  /// `check(example, row)` throws for one that is to be left out.
  void load(const pipeline<Input>& partition, const auto& check, const std::atomic<bool>& dropped) {
    index_t seen = 0;
    const auto add = [&](chunk rows) {
      const index_t count = common_row_count("dask_data_feeder", chunks.emplace_back(std::move(rows)));
      if (!fits<std::uint32_t>(count)) fail("dask_data_feeder: a partition of ", count, " rows is too large");
      for (index_t row = 0; row < count; ++row) {
        attempt([&] {
          check(slice_element(chunks.back(), row), seen++);
          order.emplace_back(chunks.size() - 1, row);
        });
      }
    };
    const Input& node = node_of(partition);
    if constexpr (loadable<Input>) {
      attempt([&] { add(node.load()); });
    } else if constexpr (is_loadable_pair<Input>) {
      attempt([&] { add({std::get<0>(node.inputs).load(), std::get<1>(node.inputs).load()}); });
    } else {
      attempt([&] {
        auto pass = (partition | batch(4096)).pass({.epoch = 0});
        for (bool more = true; more && !dropped;) {
          attempt([&] {
            std::optional<chunk> rows = pass.next();
            more = rows.has_value();
            if (more) add(*std::move(rows));
          });
        }
      });
    }
  }

private:
  SLUICE_INLINE void attempt(const auto& step) {
    try {
      step();
    } catch (const io_error&) {
      throw;
    } catch (...) {
      errors.push_back(std::current_exception());
    }
  }
};

/// One epoch of partitions' rows. While one group of partitions is given, the next is loaded on another thread.
template <class Input, class Rule>
struct partitions_node : root_node {
  using group = partition_group<Input>;
  using item = slice_t<typename group::chunk>;
  static constexpr bool resumable = true;
  static constexpr bool carries_over = true;
  /// Nothing is computed, but a token cannot be saved, so stages that store them must first make elements.
  static constexpr bool deferred = true;

  struct token {
    std::shared_ptr<const group> owner;
    const typename group::chunk* rows = nullptr;
    index_t row = 0;
  };
  struct description {
    /// This worker's, each with its number among all.
    std::vector<std::pair<pipeline<Input>, index_t>> partitions;
    example_feeder<Rule> feed;
    stated_bool<true> shuffle;
    std::size_t mix;
  };

  std::shared_ptr<const description> given;
  std::shared_ptr<carryover> carries;

  [[nodiscard]] index_t size() const {
    index_t total = 0;
    for (const auto& each : given->partitions) {
      const std::optional<index_t> rows = each.first.size();
      if (!rows || __builtin_add_overflow(total, *rows, &total)) return unknown;
    }
    return total;
  }
  void describe(stage_info& out) const {
    std::uint64_t hash = 0;  // There may be thousands.
    for (const auto& [partition, number] : given->partitions) {
      const stage_info last = description_of(node_of(partition));
      for (const stage_identity& stage : identity_of(last))
        hash = combine_hashes(hash, fingerprint64(join(stage.text, number)));
      out.is_resumable = out.is_resumable && !has_unseeded_order(last) &&
                         !any_stage(last, [](const stage_info& each) { return !each.is_resumable; });
    }
    out.set("partitions", {given->partitions.size(), hash, given->shuffle.value, given->mix});
    out.add_seed(carries, random_use::order, given->shuffle, ".shuffle");
    out.add_source(given.get());
  }
  void digest(digester& out) const {
    for (const auto& [partition, number] : given->partitions)
      out.add_dataset(description_of(node_of(partition)), number);
  }

  [[nodiscard]] static std::size_t footprint() { return 256; }
  SLUICE_INLINE static void prefetch(const token& held, prefetch_target target) {
    for_each_leaf([&](const auto& leaf) { prefetch_row(leaf, held.row, target); }, *held.rows);
  }
  SLUICE_INLINE static void visit(const token& held, const auto& sink) { sink(slice_element(*held.rows, held.row)); }

  class cursor {
  public:
    cursor(const partitions_node& node, const context& where)
        : given_(*node.given),
          pass_(*where.pass),
          seeds_(take_seeds(*node.carries, where, true, order_kind::shuffle)) {}
    cursor(const cursor&) = delete;
    cursor& operator=(const cursor&) = delete;
    ~cursor() { dropped_ = true; }

    filled fill(std::span<token> out) {
      try {
        return take_rows(out);
      } catch (...) {
        return {0, std::current_exception()};
      }
    }

    void save(stage_state& out) const { out.write(seeds_, group_, place_); }
    void restore(stage_reader& in) { in.read(seeds_, group_, place_); }

  private:
    filled take_rows(std::span<token> out) {
      if (order_.empty()) choose_order();
      // Not at the moment of moving on, when tokens still hold the group before: that would make three.
      if (current_ && !loader_.is_started() && group_ + 1 < groups()) {
        pass_.note_threads();
        loader_.start([this, number = group_ + 1] { next_ = load(number); });
      }
      index_t count = 0;
      while (to_size(count) < out.size() && group_ < groups()) {
        if (!current_) {
          try {
            loader_.wait();
            current_ = next_ ? std::exchange(next_, {}) : load(group_);
          } catch (...) {
            return {count, std::current_exception()};
          }
        }
        group& rows = *current_;
        if (place_ < rows.errors.size()) return {count, std::exchange(rows.errors[place_++], nullptr)};
        for (; place_ < rows.places() && to_size(count) < out.size(); ++place_) {
          const auto [chunk, row] = rows.order[place_ - rows.errors.size()];
          token& held = out[to_size(count++)];
          if (held.owner != current_) held.owner = current_;
          held.rows = &rows.chunks[chunk];
          held.row = row;
        }
        if (place_ >= rows.places()) {
          current_ = {};
          place_ = 0;
          ++group_;
        }
      }
      return {count};
    }

    [[nodiscard]] std::size_t groups() const { return (given_.partitions.size() + given_.mix - 1) / given_.mix; }

    void choose_order() {
      order_.resize(given_.partitions.size());
      std::iota(order_.begin(), order_.end(), 0);
      philox random(seeds_.first, seeds_.second);
      if (given_.shuffle) numpy_shuffle(std::span(order_), random);
    }

    /// Depends only on the seeds and the number, so a restored cursor needs no earlier group.
    [[nodiscard]] std::shared_ptr<group> load(std::size_t number) const {
      auto made = std::make_shared<group>();
      const std::span chosen = std::span(order_).subspan(number * given_.mix);
      for (const std::size_t i : chosen.first(std::min(given_.mix, chosen.size()))) {
        const auto check = [&](const auto& example, index_t row) {
          given_.feed.check(example, [&] {
            return join("dask_data_feeder: partition ", given_.partitions[i].second, ", row ", row);
          });
        };
        if (!dropped_) made->load(given_.partitions[i].first, check, dropped_);
      }
      philox random(seeds_.first, seeds_.second ^ (to_size(given_.partitions[chosen[0]].second + 1) << 32U));
      if (given_.shuffle) numpy_shuffle(std::span(made->order), random);
      return made;
    }

    const description& given_;
    pass_state& pass_;
    std::pair<std::uint64_t, std::uint64_t> seeds_;
    std::vector<std::size_t> order_;
    std::size_t group_ = 0;
    std::size_t place_ = 0;
    std::shared_ptr<group> current_;
    std::shared_ptr<group> next_;
    std::atomic<bool> dropped_ = false;
    background_task<> loader_;
  };
};

}  // namespace sluice::inline SLUICE_ABI::detail
