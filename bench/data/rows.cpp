// Shuffle with a buffer, filter, standardise and batch narrow rows.
#include "support/workloads.hpp"

#include <range/v3/view/chunk.hpp>
#include <range/v3/view/filter.hpp>
#include <range/v3/view/generate_n.hpp>
#include <range/v3/view/transform.hpp>

#include <numeric>
#include <random>

namespace {

using bench::narrow_rows;

constexpr std::size_t batch_size = 512;

/// A shuffle buffer of row numbers.
class buffered_order {
public:
  explicit buffered_order(const narrow_rows& data) : count_(static_cast<std::size_t>(data.x.extent(0))) {
    std::iota(buffer_.begin(), buffer_.end(), 0U);
  }

  std::size_t operator()() {
    std::size_t& slot = buffer_[(std::uint64_t{random_()} * buffer_.size()) >> 32U];
    if (next_ < count_) return std::exchange(slot, next_++);
    const std::size_t row = std::exchange(slot, buffer_.back());
    buffer_.pop_back();
    return row;
  }

private:
  std::vector<std::size_t> buffer_ = std::vector<std::size_t>(10'000);
  std::size_t next_ = buffer_.size();
  std::size_t count_;
  std::mt19937 random_{7};  // NOLINT(cert-msc51-cpp)
};

void standardize(const narrow_rows& data, const float* __restrict in, float* __restrict out) {
  for (std::size_t c = 0; c < 16; ++c) out[c] = (in[c] - data.mean.data()[c]) * data.scale.data()[c];
}

void hand_loop(const narrow_rows& data, const auto& consume) {
  buffered_order order(data);
  std::vector<float> out(batch_size * 16);
  std::size_t rows = 0;
  for (sl::index_t i = 0; i < data.x.extent(0); ++i) {
    const float* row = data.x.data() + (order() * 16);
    if (row[0] > -0.5f) standardize(data, row, &out[16 * rows++]);
    if (rows == batch_size) consume(sl::borrow<sl::dyn, 16>(out.data(), std::exchange(rows, 0)));
  }
  consume(sl::borrow<sl::dyn, 16>(out.data(), rows));
}

void range_v3_pipeline(const narrow_rows& data, const auto& consume) {
  namespace views = ranges::views;
  std::vector<float> out(batch_size * 16);
  for (auto batch : views::generate_n(buffered_order(data), static_cast<std::size_t>(data.x.extent(0))) |
                        views::transform([&](std::size_t i) { return data.x.data() + (i * 16); }) |
                        views::filter([](const float* row) { return row[0] > -0.5f; }) | views::chunk(batch_size)) {
    std::size_t rows = 0;
    for (const float* row : batch) standardize(data, row, &out[16 * rows++]);
    consume(sl::borrow<sl::dyn, 16>(out.data(), rows));
  }
}

}  // namespace

void bench::define_workload() {
  constexpr std::int64_t count = 2'000'000;
  const narrow_rows data(count);
  add_dataset({"rows", "sluice", count}, data.prepared() | sl::batch(batch_size), column_digest);
  // For the checksum of the peers that take only these rows.
  add_dataset({"rows", "sluice_prefix", 100'000}, narrow_rows(100'000).prepared() | sl::batch(batch_size),
              column_digest);
  add_batches({"rows", "cpp_plain", count}, [=](const auto& consume) { hand_loop(data, consume); }, column_digest);
  add_batches(
      {"rows", "range_v3", count}, [=](const auto& consume) { range_v3_pipeline(data, consume); }, column_digest);
}
