#pragma once
#include <sluice/data/batching/batch_job.hpp>
#include <sluice/data/stage.hpp>

// `batch`, which stacks neighbours and is where a fused pipeline computes its values.
namespace sluice::inline SLUICE_ABI {

struct batch_options {
  /// Whether a short last batch is left out.
  bool drop_remainder = false;
  /// Above 1, batches, and the maps that come before them, are computed on that many threads.
  detail::integer threads = 1;
  /// Where the batches' values go, such as pinned memory. It must outlive them. By default, the heap.
  std::pmr::memory_resource* memory = nullptr;
  /// What the batches that threads make ahead may take, if they are more than two.
  detail::integer read_ahead_bytes = detail::default_read_ahead_bytes;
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

template <class Input, index_t Rows, bool Threaded>
struct batch_node : producer_node<with_row_axis_t<Rows, batch_t<element_of<Input>>>, Input> {
  using batch = batch_t<element_of<Input>>;
  static constexpr bool resumable = Input::resumable && encodable<batch>;

  Input input;
  index_t rows;
  batch_options options;

  [[nodiscard]] index_t own_threads() const { return options.threads; }
  [[nodiscard]] index_t size() const {
    const index_t count = input.size();
    if (!is_known(count)) return count;
    return options.drop_remainder ? count / rows : ceil_div(count, rows);
  }
  /// The rows of all batches together.
  [[nodiscard]] index_t row_total() const {
    const index_t count = input.size();
    return is_known(count) && options.drop_remainder ? count - (count % rows) : count;
  }
  void describe(summary& out) const {
    input.describe(out);
    out.stage("batch", rows, options.drop_remainder);
    out.stages.back().rows = rows;
  }

  class cursor {
  public:
    cursor(const batch_node& node, const context& where)
        : node_(node),
          memory_(node.options.memory != nullptr ? node.options.memory : where.batch_memory, where.pass),
          reader_(node.input, node.with_budget(where), node.plan(), memory_.buffers()) {}

    bool next(token_t<batch_node>& out) {
      out.reset();  // First, so that its buffer can be the next one used.
      if (loose_.empty()) {
        job* done = reader_.next(node_.rows);
        if (done == nullptr) return false;
        if (done->is_regular() && done->got.count == node_.rows) {
          out.emplace(with_row_axis<Rows>(done->take_batch()));
          return true;
        }
        done->move_to(loose_, memory_.buffers());
      }
      return assemble(out);
    }
    void save(state_writer& out) const { out.write(loose_, reader_); }
    void restore(state_reader& in) { in.read(loose_, reader_); }

  private:
    using job = batch_job<Input>;

    /// Asking for just the missing rows puts the jobs that follow back in step with the batches.
    SLUICE_NOINLINE bool assemble(token_t<batch_node>& out) {
      for (loose_.gather(node_.rows); loose_.gathered() < node_.rows; loose_.gather(node_.rows)) {
        job* done = reader_.next(node_.rows - loose_.gathered());
        if (done == nullptr) break;
        done->move_to(loose_, memory_.buffers());
      }
      if (node_.options.drop_remainder && loose_.gathered() < node_.rows) loose_.drop_gathered();
      if (loose_.gathered() > 0) out.emplace(with_row_axis<Rows>(loose_.stack(memory_.buffers())));
      return out.has_value();
    }

    const batch_node& node_;
    batch_memory memory_;
    job_reader<Input, job, Threaded || Input::threaded, false> reader_;
    loose_rows<element_of<Input>> loose_;
  };

  [[nodiscard]] reading_plan plan() const {
    return {.threads = std::max(own_threads(), input.threads()),
            .lends = own_threads() > 1,
            .limits = {.width = batch_job<Input>::is_divisible ? rows : 1, .elements = rows}};
  }
  [[nodiscard]] context with_budget(context where) const {
    if (options.read_ahead_bytes != default_read_ahead_bytes) where.read_ahead_bytes = options.read_ahead_bytes;
    return where;
  }
};

template <index_t Rows, bool Threaded>
auto batch_stage(index_t rows, batch_options options) {
  (void)thread_count("batch", options.threads);
  if (options.read_ahead_bytes < 0)
    fail("batch: expected read_ahead_bytes of 0 or more, got ", options.read_ahead_bytes.value);
  options.drop_remainder = options.drop_remainder || Rows > 0;
  return node_stage([rows = positive("batch", "a size", rows), options]<class Input>(const Input& input) {
    return batch_node<Input, Rows, Threaded>{{}, input, rows, options};
  });
}

}  // namespace detail

/// Stands for `{.drop_remainder = true}` wherever options have that field.
inline constexpr detail::drop_remainder_t drop_remainder;

/// Stacks `size` neighbours on a new axis 0. This is where a fused pipeline computes its values. A row that
/// throws, or whose shape differs from the first, is reported and left out; the others are still batched.
[[nodiscard]] inline auto batch(detail::integer size) { return detail::batch_stage<dyn, false>(size, {}); }
[[nodiscard]] inline auto batch(detail::integer size, const batch_options& options) {
  return detail::batch_stage<dyn, true>(size, options);
}

/// With a name for the new axis: `batch<B>(32)`.
template <index_t Name>
  requires detail::named<Name>
[[nodiscard]] auto batch(detail::integer size) {
  return detail::batch_stage<Name, false>(size, {});
}
template <index_t Name>
  requires detail::named<Name>
[[nodiscard]] auto batch(detail::integer size, const batch_options& options) {
  return detail::batch_stage<Name, true>(size, options);
}

/// With a static size, which only full batches can have: `batch<256>(drop_remainder)`.
template <index_t Size>
  requires(Size > 0)
[[nodiscard]] auto batch(detail::drop_remainder_t) {
  return detail::batch_stage<Size, false>(Size, {});
}
template <index_t Size>
  requires(Size > 0)
[[nodiscard]] auto batch(detail::drop_remainder_t, const batch_options& options) {
  return detail::batch_stage<Size, true>(Size, options);
}

void batch(detail::uncalled);

}  // namespace sluice::inline SLUICE_ABI
