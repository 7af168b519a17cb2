#pragma once
#include <sluice/data/batching/batch_columns.hpp>
#include <sluice/data/batching/loose_rows.hpp>
#include <sluice/data/node/job_reader.hpp>

// The cursor of every stage that makes batches, which is where a fused pipeline computes its values. A `Plan` says how
// rows become a batch: it has `prepare(columns)`, `open(columns, first item, rows, boundary, pool)`,
// `put(columns, row, item, pool)` and `take(columns)`.
namespace sluice::inline SLUICE_ABI::detail {

/// What the options of those stages come to.
struct batching {
  /// In a full batch. It is 0 if the input's cursor has `next_group`, and so decides.
  index_t rows;
  bool drops_remainder = false;
  index_t threads = 1;
  std::pmr::memory_resource* memory = nullptr;
  index_t read_ahead_bytes = default_read_ahead_bytes;

  static batching of(const char* operation, index_t rows, bool drops_remainder, const auto& options) {
    if (options.read_ahead_bytes < 0)
      fail(operation, ": expected read_ahead_bytes of 0 or more, got ", options.read_ahead_bytes.value);
    return {rows, drops_remainder, thread_count(operation, options.threads), options.memory, options.read_ahead_bytes};
  }

  [[nodiscard]] index_t size(index_t input) const {
    if (!is_known(input)) return input;
    return drops_remainder ? input / rows : ceil_div(input, rows);
  }
};

/// The plan for rows of one shape.
struct stacking {
  static void prepare(const auto&) {}
  SLUICE_INLINE static void open(auto& columns, const auto& first, index_t rows, index_t, pool* from) {
    columns.open(first, rows, from);
  }
  SLUICE_INLINE static void put(auto& columns, index_t row, const auto& item, pool* from) {
    columns.put(row, item, from);
  }
  static auto take(auto& columns) { return columns.take(); }
};

template <class Input>
concept yields_groups = requires(cursor_t<Input>& cursor, std::vector<token_t<Input>>& tokens, index_t boundary) {
  cursor.next_group(tokens, boundary);
};

template <class Input, class Plan>
class typed_batch_job final : public batch_job {
  using columns_type = batch_columns<element_of<Input>>;

public:
  using settings = const Plan*;
  static constexpr std::size_t cached_bytes = std::size_t{256} << 10U;

  typed_batch_job(const Input& input, cursor_t<Input>& cursor, const Plan* plan)
      : input_(input), cursor_(cursor), plan_(*plan), is_cached_(source_bytes(input) <= cached_bytes) {}

  void pull([[maybe_unused]] index_t wanted) noexcept override {
    try {
      if constexpr (yields_groups<Input>) {
        got = {cursor_.next_group(tokens_, boundary_)};
      } else {
        got = pull_growing(cursor_, tokens_, 0, wanted);
      }
      begin_batch(*this);
    } catch (...) {
      got = {0, std::current_exception()};
      left = 1;
      is_open = false;
    }
  }
  bool work(pool* buffers, index_t first, index_t last) noexcept override {
    if (!work_on_batch(*this, buffers, first, last)) return false;
    // Elements would otherwise stay in memory beside the batch that was made of them.
    if constexpr (instance_of<token_t<Input>, std::optional>) {
      for (token_t<Input>& held : std::span(tokens_).first(fault ? 0 : tokens_.size())) held.reset();
    }
    return true;
  }
  void redo(pool* buffers) noexcept override { redo_batch(*this, buffers); }
  [[nodiscard]] std::size_t bytes() const override {
    return bytes_of_batch(*this) + (Input::positional ? tokens_.size() * sizeof(token_t<Input>) : bytes_held(tokens_));
  }

  static column_set* columns_for(const Plan& plan) {
    std::unique_ptr<column_set> made(new columns_type);
    plan.prepare(static_cast<columns_type&>(*made));
    return made.release();
  }

private:
  [[nodiscard]] column_set* make_columns() const override { return columns_for(plan_); }

  /// Each thread has one for each kind of pipeline, so that a short pass learns from those before it.
  [[nodiscard]] prefetch_trial* trial() const override {
    static thread_local constinit prefetch_trial of_this_thread;
    return is_cached_ ? nullptr : &of_this_thread;
  }

  SLUICE_FLATTEN void compute(pool* buffers, std::size_t& at, std::size_t end) override {
    const reference_cache::scope references;
    auto& into = static_cast<columns_type&>(*columns);
    const Input& input = input_;
    bool is_first = true;
    walk(
        input, std::span(tokens_).first(end), at,
        [&](const token_t<Input>& held) SLUICE_INLINE_LAMBDA {
          input.visit(held, [&](const auto& item) SLUICE_INLINE_LAMBDA {
            if (is_first) [[unlikely]] {
              open_once(into, item, buffers);
              is_first = false;
            }
            plan_.put(into, static_cast<index_t>(at), item, buffers);
          });
        },
        is_cached_ ? prefetch_plan{prefetch_target::none} : trial()->plan());
  }

  SLUICE_INLINE void open_once(columns_type& into, const auto& item, pool* buffers) {
    if (is_open.load(std::memory_order_acquire)) return;
    const std::lock_guard lock(mutex);
    if (!is_open.load(std::memory_order_relaxed)) plan_.open(into, item, got.count, boundary_, buffers);
    is_open.store(true, std::memory_order_release);
  }

  const Input& input_;
  cursor_t<Input>& cursor_;
  const Plan& plan_;
  bool is_cached_;
  std::vector<token_t<Input>> tokens_;
  index_t boundary_ = dyn;
};

template <class Leaf>
struct is_not_sparse : std::bool_constant<!sparse<Leaf>> {};

/// `Rows` is the static extent or the name of the new axis. If it is `Threaded`, the options may ask for threads.
template <class Input, class Plan, index_t Rows, bool Threaded>
class batcher {
  using element = element_of<Input>;
  using columns_type = batch_columns<element>;
  using job_type = typed_batch_job<Input, Plan>;

public:
  using batch = with_row_axis_t<Rows, decltype(std::declval<const Plan&>().take(std::declval<columns_type&>()))>;

  batcher(const Input& input, const Plan& plan, const batching& rule, const context& where)
      : plan_(plan),
        rule_(rule),
        own_buffers_(rule.memory != nullptr ? new pool(SIZE_MAX, rule.memory) : nullptr),
        buffers_(own_buffers_ ? own_buffers_.get() : where.buffers_for_batches()),
        reader_(input, for_input(where), reading(input), buffers_, &plan) {}

  bool next(std::optional<batch>& out) {
    out.reset();  // First, so that its buffer can be the next one used.
    std::shared_ptr<column_set> assembled;
    column_set* const made = next_columns(assembled);
    if (made != nullptr) out.emplace(with_row_axis<Rows>(plan_.take(static_cast<columns_type&>(*made))));
    return made != nullptr;
  }

  /// Each loose row is saved as a batch of one. With groups there are none, and the input's cursor saves for the stage.
  void save(stage_state& out) const {
    if constexpr (yields_groups<Input>) {
      reader_.save(out);
    } else {
      for (const loose_row& each : loose_.all) {
        if (each.error && !is_system_fault(each.error)) out.write(false, each.error);
        if (each.error) continue;
        columns_type single;
        stack_rows(single, std::span(&each, 1), nullptr);
        out.write(true, single.take());
      }
      out.add_input(reader_);
    }
  }
  void restore(stage_reader& in) {
    if constexpr (yields_groups<Input>) {
      reader_.restore(in);
    } else {
      while (!state_access::bytes(in).empty())
        loose_.all.push_back(in.read<bool>() ? row_of_batch(in.read<batch_t<element>>())
                                             : loose_row{nullptr, 0, in.read<std::exception_ptr>()});
      in.restore_input(reader_);
    }
  }

private:
  column_set* next_columns([[maybe_unused]] std::shared_ptr<column_set>& assembled) {
    batch_job* const done = loose_.all.empty() ? reader_.next(std::max<index_t>(rule_.rows, 1)) : nullptr;
    if (done == nullptr && loose_.all.empty()) return nullptr;
    if (done != nullptr && done->is_regular() && done->got.count >= rule_.rows) return done->columns.get();
    if constexpr (yields_groups<Input>) {  // Its rows were checked as they came, so only the whole can fail.
      for (std::exception_ptr& error : done->row_errors)
        done->failure = error ? std::exchange(error, nullptr) : done->failure;
      hand_over(done->got.error ? done->got.error : done->failure);
    } else {
      const batch_source source{
          this, [](void* self, index_t wanted) -> batch_job* { return static_cast<batcher*>(self)->next_job(wanted); },
          [](const void* self) { return job_type::columns_for(static_cast<const batcher*>(self)->plan_); }, buffers_};
      return (assembled = assemble_batch(loose_, done, source, rule_.rows, rule_.drops_remainder)).get();
    }
  }
  SLUICE_NOINLINE job_type* next_job(index_t wanted) { return reader_.next(wanted); }

  [[nodiscard]] loose_row row_of_batch(const batch_t<element>& single) const {
    expect_state(common_row_count("batch", single) == 1);
    const auto columns = std::make_shared<columns_type>();
    const auto& item = slice_element(single, 0);
    columns->open(item, 1, nullptr);
    columns->put(0, item, nullptr);
    for (column* each : columns->all) each->calls->close(*each, true, nullptr);
    plan_.prepare(*columns);
    return {columns, 0, nullptr};
  }

  [[nodiscard]] context for_input(context where) const {
    if (rule_.read_ahead_bytes != default_read_ahead_bytes) where.read_ahead_bytes = rule_.read_ahead_bytes;
    where.batch_buffers = nullptr;
    return where;
  }
  [[nodiscard]] reading_plan reading(const Input& input) const {
    const index_t rows = std::max<index_t>(rule_.rows, 1);
    return {.threads = std::max(rule_.threads, input.threads()),
            .shares_threads = rule_.threads > 1,
            .limits = {.width = all_leaves<element, is_not_sparse>() ? rows : 1,
                       .elements = rows,
                       .has_large_jobs = rule_.rows == 0}};
  }

  const Plan& plan_;
  const batching& rule_;
  std::unique_ptr<pool> own_buffers_;
  pool* buffers_;
  job_reader<Input, job_type, thread_use{Threaded || Input::threaded}> reader_;
  loose_rows loose_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
