// Shuffle, normalise, one-hot encode and batch Fashion-MNIST.
#include "support/workloads.hpp"

#include <range/v3/algorithm/copy.hpp>
#include <range/v3/view/chunk.hpp>
#include <range/v3/view/transform.hpp>

#include <numeric>
#include <random>

namespace {

using bench::fashion_mnist;

constexpr std::size_t batch_size = 256;

std::vector<std::uint32_t> shuffled_order(const fashion_mnist& data) {
  std::vector<std::uint32_t> order(static_cast<std::size_t>(data.labels.size()));
  std::iota(order.begin(), order.end(), 0U);
  std::shuffle(order.begin(), order.end(), std::mt19937(7));  // NOLINT(cert-msc51-cpp)
  return order;
}

struct buffers {
  std::vector<float> x = std::vector<float>(batch_size * 784);
  std::vector<float> y = std::vector<float>(batch_size * 10);

  [[nodiscard]] auto batch(std::size_t rows) const {
    return std::pair(sl::borrow<sl::dyn, 784>(x.data(), rows), sl::borrow<sl::dyn, 10>(y.data(), rows));
  }
};

void normalize(const std::uint8_t* __restrict in, float* __restrict out) {
  for (std::size_t c = 0; c < 784; ++c)
    out[c] = (static_cast<float>(in[c]) * fashion_mnist::scale) + fashion_mnist::shift;
}

/// The loop that a user would write, with one reused buffer. `Lead` above 0 prefetches that many rows ahead.
template <std::size_t Lead>
void hand_loop(const fashion_mnist& data, const auto& consume) {
  const auto order = shuffled_order(data);
  buffers out;
  for (std::size_t first = 0; first < order.size(); first += batch_size) {
    const std::size_t rows = std::min(batch_size, order.size() - first);
    std::fill(out.y.begin(), out.y.end(), 0.f);
    for (std::size_t row = 0; row < rows; ++row) {
      if (Lead > 0 && first + row + Lead < order.size()) {
        const std::uint8_t* coming = data.images.data() + (std::size_t{order[first + row + Lead]} * 784);
        for (std::size_t offset = 0; offset < 784 + 63; offset += 64) __builtin_prefetch(coming + offset);
      }
      const std::size_t example = order[first + row];
      normalize(data.images.data() + (example * 784), &out.x[row * 784]);
      out.y[(row * 10) + data.labels.data()[example]] = 1;
    }
    consume(out.batch(rows));
  }
}

void range_v3_pipeline(const fashion_mnist& data, const auto& consume) {
  const auto order = shuffled_order(data);
  const auto example = [&](std::size_t i) {
    const auto normalized = [](std::uint8_t pixel) {
      return (static_cast<float>(pixel) * fashion_mnist::scale) + fashion_mnist::shift;
    };
    const std::uint8_t* pixels = data.images.data() + (i * 784);
    return std::pair(ranges::subrange(pixels, pixels + 784) | ranges::views::transform(normalized),
                     data.labels.data()[i]);
  };
  buffers out;
  for (auto batch : order | ranges::views::transform(example) | ranges::views::chunk(batch_size)) {
    std::fill(out.y.begin(), out.y.end(), 0.f);
    std::size_t row = 0;
    for (const auto& [pixels, label] : batch) {
      ranges::copy(pixels, &out.x[row * 784]);
      out.y[(row++ * 10) + label] = 1;
    }
    consume(out.batch(row));
  }
}

}  // namespace

void bench::define_workload() {
  const fashion_mnist data;
  const std::int64_t count = data.labels.size();
  add_dataset({"images", "sluice", count}, data.prepared() | sl::batch(batch_size), one_hot_digest);
  add_dataset({"images", "sluice", count, 2}, data.prepared() | sl::batch(batch_size, {.threads = 2}), one_hot_digest);
  add_batches(
      {"images", "cpp_plain", count}, [=](const auto& consume) { hand_loop<0>(data, consume); }, one_hot_digest);
  add_batches(
      {"images", "cpp_prefetching", count}, [=](const auto& consume) { hand_loop<4>(data, consume); }, one_hot_digest);
  add_batches(
      {"images", "range_v3", count}, [=](const auto& consume) { range_v3_pipeline(data, consume); }, one_hot_digest);
}
