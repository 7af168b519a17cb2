#pragma once
#include <sluice/data/batching/batch_builder.hpp>
#include <sluice/data/batching/loose_rows.hpp>
#include <sluice/data/engine/node.hpp>

// Computes a run of tokens straight into a batch, on one thread or several. A row that throws, or has another shape,
// leaves a gap and is kept aside, so that no function runs twice and no good row is lost.
namespace sluice::detail {

template <class Leaf>
struct is_not_sparse : std::bool_constant<!sparse<Leaf>> {};

template <class Input>
class batch_job {
  using element = element_of<Input>;

public:
  using batch = batch_t<element>;
  static constexpr bool is_divisible = all_leaves<element, is_not_sparse>();

  filled got;

  const filled& pull(cursor_t<Input>& cursor, index_t wanted) noexcept {
    try {
      got = pull_growing(cursor, tokens_, 0, wanted);
    } catch (...) {
      got = {0, std::current_exception()};
    }
    left_.store(places(got), std::memory_order_relaxed);
    is_open_.store(false, std::memory_order_relaxed);
    return got;
  }

  bool work(const Input& input, pool* buffers, index_t first, index_t last) noexcept {
    const bool is_alone = last - first == places(got);
    const std::size_t end = to_size(std::min(last, got.count));
    try {
      for (std::size_t at = to_size(first); at < end; ++at) {
        try {
          compute(input, buffers, at, end);
        } catch (const std::bad_alloc&) {
          throw;
        } catch (...) {
          set_aside(at, {std::nullopt, std::current_exception()});
        }
      }
    } catch (...) {
      give_up();
    }
    if (!is_alone && left_.fetch_sub(last - first, std::memory_order_acq_rel) > last - first) return false;
    finish();
    return true;
  }
  [[nodiscard]] std::size_t bytes() const { return bytes_held(whole_) + (tokens_.size() * sizeof(token_t<Input>)); }

  /// Every row is in the batch, and no error follows them.
  [[nodiscard]] bool is_regular() const { return irregular_.empty() && !got.error && !failure_; }
  [[nodiscard]] batch take_batch() { return std::exchange(whole_, std::nullopt).value(); }

  /// Hands over its rows and errors, in order.
  SLUICE_COLD void move_to(loose_rows<element>& loose, pool* buffers) {
    const std::optional<batch> whole = std::exchange(whole_, std::nullopt);
    std::vector<outcome<batch>> irregular = std::exchange(irregular_, {});
    if (failure_) return loose.add_error(std::exchange(failure_, nullptr));
    for (index_t first = 0, row = 0; row <= got.count; ++row) {
      outcome<batch>* const found = row < std::ssize(irregular) ? &irregular[to_size(row)] : nullptr;
      if (row < got.count && (found == nullptr || (!found->value && !found->error))) continue;
      if constexpr (is_divisible) {
        if (whole && first < row) loose.add(*whole, first, row - first);
      } else {
        for (; whole && first < row; ++first) loose.add(builder_.single_row(*whole, first, buffers), 0, 1);
      }
      if (found != nullptr && found->value) {
        loose.add(*std::move(found->value), 0, 1);
      } else {
        loose.add_error(std::exchange(found != nullptr ? found->error : got.error, nullptr));
      }
      first = row + 1;
    }
  }

private:
  /// The fused loop.
  SLUICE_FLATTEN SLUICE_NOINLINE void compute(const Input& input, pool* buffers, std::size_t& at, std::size_t end) {
    const reference_cache::scope references;
    batch_builder<element> single;
    bool is_first = true;
    bool fetches = fetches_.load(std::memory_order_relaxed);
    walk(
        input, std::span(tokens_).first(end), at,
        [&](const token_t<Input>& held) SLUICE_INLINE_LAMBDA {
          input.visit(held, [&](const auto& item) SLUICE_INLINE_LAMBDA {
            if (is_first) [[unlikely]] {
              fetches = input.footprint() <= 1024 || !is_small_crop(item);
              fetches_.store(fetches, std::memory_order_relaxed);
              open_once(item, buffers);
              is_first = false;
            }
            // One call of `put`, since each is a copy of the whole kernel.
            const bool fits = builder_.accepts(item);
            if (!fits) [[unlikely]]
              single.open(item, 1, buffers);
            (fits ? builder_ : single).put(fits ? static_cast<index_t>(at) : 0, item);
            if (!fits) [[unlikely]]
              set_aside(at, {single.close(1), nullptr});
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

  SLUICE_INLINE void open_once(const auto& item, pool* buffers) {
    if (is_open_.load(std::memory_order_acquire)) return;
    const std::lock_guard lock(mutex_);
    if (!is_open_.load(std::memory_order_relaxed)) builder_.open(item, got.count, buffers);
    is_open_.store(true, std::memory_order_release);
  }
  SLUICE_COLD void set_aside(std::size_t row, outcome<batch> found) {
    const std::lock_guard lock(mutex_);
    if (irregular_.empty()) irregular_ = std::vector<outcome<batch>>(to_size(got.count));
    irregular_[row] = std::move(found);
  }
  /// With no memory, the whole batch becomes one error. Going on row by row would only use up what is left.
  SLUICE_COLD void give_up() {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
  }
  void finish() {
    try {
      if (is_open_.load(std::memory_order_relaxed)) whole_ = builder_.close(got.count);
    } catch (...) {
      give_up();
    }
    // Elements would otherwise stay in memory beside the batch that was made of them.
    if constexpr (instance_of<token_t<Input>, std::optional>) {
      for (token_t<Input>& held : tokens_) held.reset();
    }
  }

  std::vector<token_t<Input>> tokens_;
  batch_builder<element> builder_;
  std::optional<batch> whole_;
  /// Empty, or for each row that is not in the batch, a batch of that one row or its error.
  std::vector<outcome<batch>> irregular_;
  std::exception_ptr failure_;
  /// The places that no thread has done yet.
  std::atomic<index_t> left_ = 0;
  std::atomic<bool> is_open_ = false;
  std::atomic<bool> fetches_ = true;
  std::mutex mutex_;
};

}  // namespace sluice::detail
