#pragma once
#include "support/test.hpp"

// A job for the tests of `distribute`, whose lanes shuffle, filter, skip errors and draw.
namespace test {

struct lane_job {
  index_t rows = 1000;
  /// By default, for ever.
  index_t epochs = -1;
  int threads = 1;
  /// Sees each row as it is computed.
  std::function<void(std::int64_t)> witness = [](std::int64_t) {};

  static constexpr index_t lanes = 16;
  /// Not a multiple of the lanes, so that a step ends in mid-round.
  static constexpr index_t global_batch = 24;

  [[nodiscard]] auto stream(index_t ranks, index_t rank) const {
    const auto all = sl::range(rows) | sl::shuffle(rows, {.seed = 1});
    const auto load = [seen = witness](std::int64_t x) {
      return seen(x), x % 13 == 0 ? throw sl::data_loss("bad") : x;
    };
    const auto draw = [](std::int64_t x, sl::philox& random) { return (1000 * x) + (random() % 1000); };
    return sl::distribute(
        [&](index_t lane, index_t count) {
          return all | sl::shard(count, lane) | sl::repeat(epochs) | sl::map(load) | sl::ignore_errors() |
                 sl::filter([](std::int64_t x) { return x % 5 != 0; }) | sl::random_map(draw, {.seed = 2});
        },
        {.lanes = lanes, .ranks = ranks, .rank = rank});
  }
  [[nodiscard]] auto open(index_t ranks, index_t rank) const {
    sl::any_dataset batches =
        stream(ranks, rank) | sl::batch(global_batch / ranks, {.threads = threads}) | sl::take(500);
    if (threads > 1) batches = batches | sl::prefetch(3);
    return batches.create_initializable_iterator();
  }
};

}  // namespace test
