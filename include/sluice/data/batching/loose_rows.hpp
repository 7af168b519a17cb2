#pragma once
#include <sluice/data/batching/batch_builder.hpp>
#include <sluice/data/engine/pending.hpp>

// The slow way to a batch, after an error: good rows are gathered from the batches that they were computed into.
namespace sluice::detail {

template <class Element>
class loose_rows {
  using batch = batch_t<Element>;

public:
  [[nodiscard]] bool empty() const { return gathered_.empty() && pending_.empty(); }
  /// How many rows the next batch has so far.
  [[nodiscard]] index_t gathered() const { return count_; }

  void add(batch from, index_t first, index_t count) { pending_.add({std::move(from), first, count}); }
  void add_error(std::exception_ptr error) { pending_.add_error(std::move(error)); }

  /// Gathers up to `rows`, and throws each error that comes before the last of them.
  void gather(index_t rows) {
    while (count_ < rows && !pending_.empty()) {
      outcome<run>& next = pending_.front();
      if (!next.value) std::rethrow_exception(pending_.take().error);
      const index_t taken = std::min(next.value->count, rows - count_);
      gathered_.push_back({next.value->from, next.value->first, taken});
      count_ += taken;
      next.value->first += taken;
      next.value->count -= taken;
      if (next.value->count == 0) pending_.take();
    }
  }
  void drop_gathered() {
    gathered_.clear();
    count_ = 0;
  }
  /// The gathered rows as a batch. One whose shape differs from the first's is left out, and thrown.
  batch stack(pool* buffers) {
    const bool is_whole = gathered_.size() == 1 && count_ == common_row_count("batch", gathered_[0].from);
    batch made = is_whole ? std::move(gathered_[0].from) : copy_gathered(buffers);
    drop_gathered();
    return made;
  }

  /// Each row is saved as a batch of one.
  void save(state_writer& out) const {
    pending_list<batch> singles;
    const auto add_run = [&](const run& rows) {
      for (index_t i = 0; i < rows.count; ++i) {
        batch_builder<Element> builder;
        builder.add(slice_element(rows.from, rows.first + i), 1, nullptr);
        singles.add(builder.close());
      }
    };
    for (const run& rows : gathered_) add_run(rows);
    for (const outcome<run>& each : pending_) each.value ? add_run(*each.value) : singles.add_error(each.error);
    out.write(singles);
  }
  void restore(state_reader& in) {
    pending_list<batch> singles;
    in.read(singles);
    for (const outcome<batch>& each : singles) {
      expect_state(!each.value || common_row_count("batch", *each.value) == 1);
      each.value ? add(*each.value, 0, 1) : add_error(each.error);
    }
  }

private:
  struct run {
    batch from;
    index_t first;
    index_t count;
  };

  batch copy_gathered(pool* buffers) {
    batch_builder<Element> builder;
    for (std::size_t i = 0; i < gathered_.size(); ++i) {
      const run rows = gathered_[i];
      for (index_t row = rows.first; row < rows.first + rows.count; ++row) {
        const auto& item = slice_element(rows.from, row);
        // The rows of a run are alike, so the one that differs is its first.
        if (builder.rows() > 0 && !builder.accepts(item)) {
          drop_first_of(i);
          builder.refuse("batch", item);
        }
        builder.add(item, count_, buffers);
      }
    }
    return builder.close();
  }
  void drop_first_of(std::size_t place) {
    --count_;
    ++gathered_[place].first;
    if (--gathered_[place].count == 0) gathered_.erase(gathered_.begin() + static_cast<std::ptrdiff_t>(place));
  }

  std::vector<run> gathered_;
  index_t count_ = 0;
  pending_list<run> pending_;
};

}  // namespace sluice::detail
