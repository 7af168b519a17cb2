#pragma once
#include <sluice/data/batching/batch_builder.hpp>
#include <sluice/data/engine/backlog.hpp>
#include <sluice/data/stage.hpp>

namespace sluice {

struct batch_options {
  /// Whether a short last batch is left out.
  bool drop_remainder = false;
  /// Above 1, whole batches, with the maps fused into them, are built on that many threads.
  detail::integer threads = 1;
  /// Where the batches' values go, such as pinned memory. It must outlive them. By default, the heap.
  std::pmr::memory_resource* memory = nullptr;
};

namespace detail {

struct drop_remainder_t {
  template <class Options>
    requires requires(Options options) { options.drop_remainder = true; }
  constexpr operator Options() const {
    Options options;
    options.drop_remainder = true;
    return options;
  }
};

/// Computes a run of tokens straight into a batch. A row that throws, or has another shape, ends that
/// batch early; what follows is kept in `pieces`, so that no function runs twice and no good row is lost.
template <class Input>
struct batch_job {
  using batch = batch_t<element_of<Input>>;

  std::vector<token_t<Input>> tokens;
  filled got;
  batch_builder<element_of<Input>> builder;
  backlog<batch> pieces;
  bool fetches = true;

  const filled& pull(cursor_t<Input>& cursor, index_t wanted) noexcept {
    try {
      got = pull_growing(cursor, tokens, 0, wanted);
    } catch (...) {
      got = {0, std::current_exception()};
    }
    return got;
  }

  void work(const Input& input, pool* buffers) noexcept {
    pieces.clear();
    for (std::size_t at = 0; at < to_size(got.count); ++at) {
      try {
        compute(input, buffers, at);
      } catch (...) {
        cut();
        pieces.add_error(std::current_exception());
      }
    }
    cut();
    pieces.add_error(got.error);
  }

private:
  /// The fused loop.
  SLUICE_FLATTEN SLUICE_NOINLINE void compute(const Input& input, pool* buffers, std::size_t& at) {
    const reference_cache::scope references;
    index_t capacity = pieces.empty() ? got.count : 1;
    walk(
        input, std::span(tokens).first(to_size(got.count)), at,
        [&](const token_t<Input>& held) {
          input.visit(held, [&](const auto& item) {
            if (builder.rows() > 0 && (builder.rows() == capacity || !builder.accepts(item))) [[unlikely]] {
              cut();
              capacity = 1;
            }
            if (builder.rows() == 0) [[unlikely]]
              fetches = input.footprint() <= 1024 || !is_small_crop(item);
            builder.add(item, capacity, buffers);
          });
        },
        fetches);
  }
  /// Fetching whole rows ahead would then cost more than it saves.
  template <class Item>
  SLUICE_INLINE static bool is_small_crop(const Item& item) {
    double most = 0;
    for_each_leaf(
        [&]<class Leaf>(const Leaf& leaf) {
          if constexpr (dense<Leaf>) most = std::max(most, tree_facts<Leaf>::is_flat ? 1 : share_read(leaf));
        },
        item);
    return most > 0 && most < 0.4;
  }
  SLUICE_NOINLINE void cut() {
    if (builder.rows() > 0) pieces.add(builder.close());
  }
};

template <index_t Rows>
struct row_fixer {
  template <class Leaf>
  auto operator()(Leaf leaf) const {
    if constexpr (owning<Leaf>) {
      const stacked_shape<Rows, row_shape<shape_of<Leaf>>> fixed(unchecked{}, leaf.shape().extents());
      return alias(std::move(leaf), 0, fixed);
    } else {
      return leaf;
    }
  }
};

/// A batch's type with `Rows` as its static number of rows.
template <index_t Rows, class Batch>
auto fix_rows(Batch batch) {
  if constexpr (Rows == dyn) {
    return batch;
  } else {
    return transform_leaves(row_fixer<Rows>{}, std::move(batch));
  }
}

template <class Input, index_t Rows, bool Threaded>
struct batch_node : producer_node<decltype(fix_rows<Rows>(std::declval<batch_t<element_of<Input>>>()))> {
  using batch = batch_t<element_of<Input>>;
  static constexpr bool resumable = Input::resumable && encodable<batch>;

  Input input;
  index_t rows;
  bool drop;
  index_t workers;
  std::pmr::memory_resource* memory;

  [[nodiscard]] index_t size() const {
    const index_t count = input.size();
    if (!is_known(count)) return count;
    return drop ? count / rows : ceil_div(count, rows);
  }
  /// The rows of all batches together.
  [[nodiscard]] index_t row_total() const {
    const index_t count = input.size();
    return is_known(count) && drop ? count - (count % rows) : count;
  }
  void describe(outline& out) const {
    input.describe(out);
    out.stage("batch", rows, drop);
  }

  class cursor {
  public:
    cursor(const batch_node& node, context where)
        : node_(node),
          memory_(node.memory, where.pass),
          shop_(node.input, where,
                {node.rows, node.workers, node.workers > 1 ? 4 * node.workers : 0, memory_.buffers()}) {}

    bool next(token_t<batch_node>& out) {
      out.reset();  // First, so that its buffer can be the next one used.
      if (loose_.empty()) {
        job* done = shop_.next(node_.rows);
        if (done == nullptr) return false;
        if (done->pieces.size() == 1 && done->pieces.front().value) {
          if (!node_.drop || done->got.count == node_.rows)
            out.emplace(fix_rows<Rows>(std::move(*done->pieces.front().value)));
          done->pieces.clear();
          return out.has_value();
        }
        loosen(done->pieces);
      }
      return assemble(out);
    }
    void save(state_writer& out) const { out.write(loose_, shop_); }
    void restore(state_reader& in) { in.read(loose_, shop_); }

  private:
    using job = batch_job<Input>;

    static index_t rows_in(const batch& whole) {
      index_t count = 0;
      for_each_leaf([&](const auto& leaf) { count = row_count("batch", leaf); }, whole);
      return count;
    }
    /// Cuts a job's pieces into batches of one row.
    SLUICE_COLD void loosen(backlog<batch>& pieces) {
      for (const outcome<batch>& piece : pieces) {
        loose_.add_error(piece.error);
        const index_t count = piece.value ? rows_in(*piece.value) : 0;
        for (index_t row = 0; row < count; ++row) {
          copy_row(*piece.value, row, 1);
          loose_.add(builder_.close());
        }
      }
      pieces.clear();
    }

    /// The slow way, after an error: throws the errors in order, then batches the good rows.
    SLUICE_COLD bool assemble(token_t<batch_node>& out) {
      index_t count = 0;
      for (; count < node_.rows; ++count) {
        if (count == std::ssize(loose_)) {
          job* done = shop_.next(node_.rows - count);
          if (done == nullptr) break;
          loosen(done->pieces);
        }
        if (loose_[to_size(count)].error) std::rethrow_exception(loose_.remove(to_size(count)).error);
      }
      if (count == 0 || (node_.drop && count < node_.rows)) {
        loose_.clear();
        return false;
      }
      for (std::size_t row = 0; row < to_size(count); ++row) {
        try {
          copy_row(*loose_[row].value, 0, count);
        } catch (const invalid_argument&) {
          loose_.remove(row);
          throw;
        }
      }
      loose_.erase(loose_.begin(), loose_.begin() + count);
      out.emplace(fix_rows<Rows>(builder_.close()));
      return true;
    }
    SLUICE_COLD void copy_row(const batch& from, index_t row, index_t capacity) {
      const auto& item = slice_element(from, row);
      if (builder_.rows() > 0 && !builder_.accepts(item)) builder_.refuse("batch", item);
      builder_.add(item, capacity, memory_.buffers());
    }

    const batch_node& node_;
    batch_memory memory_;
    workshop<Input, job, Threaded> shop_;
    backlog<batch> loose_;
    batch_builder<element_of<Input>> builder_;
  };
};

template <index_t Rows, bool Threaded>
auto batch_stage(index_t rows, bool drop, index_t threads, std::pmr::memory_resource* memory = nullptr) {
  return node_stage([rows = positive("batch", "a size", rows), drop, memory,
                     threads = thread_count("batch", threads)]<class Input>(const Input& input) {
    return batch_node<Input, Rows, Threaded>{{}, input, rows, drop, std::max(threads, input.threads()), memory};
  });
}

}  // namespace detail

/// Stands for `{.drop_remainder = true}` wherever options have that field.
inline constexpr detail::drop_remainder_t drop_remainder;

/// Stacks `size` neighbours on a new axis 0. This is where a fused pipeline computes its values. A row that
/// throws, or whose shape differs from the first, is reported and left out; the others are still batched.
[[nodiscard]] inline auto batch(detail::integer size) { return detail::batch_stage<dyn, false>(size, false, 1); }
[[nodiscard]] inline auto batch(detail::integer size, const batch_options& options) {
  return detail::batch_stage<dyn, true>(size, options.drop_remainder, options.threads, options.memory);
}

/// With a static size, which only full batches can have: `batch<256>(drop_remainder)`.
template <index_t Size>
  requires(Size > 0)
[[nodiscard]] auto batch(detail::drop_remainder_t) {
  return detail::batch_stage<Size, false>(Size, true, 1);
}
template <index_t Size>
  requires(Size > 0)
[[nodiscard]] auto batch(detail::drop_remainder_t, const batch_options& options) {
  return detail::batch_stage<Size, true>(Size, true, options.threads, options.memory);
}

}  // namespace sluice
