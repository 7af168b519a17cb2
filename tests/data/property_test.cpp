// Random pipelines: the fused path, the streamed path and a model on vectors must agree bit for bit.
#include "support/test.hpp"

#include <deque>

namespace {

struct plan {
  std::size_t rows, width, skip, take, shards, shard, buffer, repeats, batch;
  int threads;
  std::int64_t seed;
  float threshold;
};

using table = std::vector<std::vector<float>>;

table model_shuffle(const table& input, const plan& p, std::uint64_t epoch) {
  sl::philox seeds(p.seed);
  seeds.discard(2 * epoch);
  const std::uint64_t first = seeds();
  sl::philox random(first, seeds());
  std::deque<std::vector<float>> queue;
  table output;
  for (std::size_t next = 0; output.size() < input.size(); queue.pop_front()) {
    while (queue.size() < p.buffer && next < input.size()) queue.push_back(input[next++]);
    std::swap(queue.front(), queue[random() % queue.size()]);
    output.push_back(queue.front());
  }
  return output;
}

std::vector<std::string> model(const table& input, const std::vector<float>& mean, const plan& p) {
  table selected;
  for (std::size_t i = p.skip + p.shard; i < input.size(); i += p.shards) selected.push_back(input[i]);
  table rows;
  for (std::size_t epoch = 0; epoch < p.repeats; ++epoch) {
    std::ranges::copy_if(model_shuffle(selected, p, epoch), std::back_inserter(rows),
                         [&](const auto& row) { return row[0] > p.threshold; });
  }
  rows.resize(std::min(rows.size(), p.take));
  for (auto& row : rows) {
    for (std::size_t c = 0; c < p.width; ++c) row[c] = sl::log(std::abs(row[c] - mean[c]) / 3 + 1);
  }
  std::vector<std::string> batches;
  for (std::size_t first = 0; first < rows.size(); first += p.batch) {
    batches.push_back(to_string(std::span(rows).subspan(first, std::min(p.batch, rows.size() - first))));
  }
  return batches;
}

std::vector<std::string> run(const auto& source, const sl::tensor<float, dyn>& mean, const plan& p) {
  const auto batches =
      source | sl::skip(p.skip) | sl::shard(p.shards, p.shard) | sl::shuffle(p.buffer, {.seed = p.seed}) |
      sl::repeat(p.repeats) | sl::filter([&](const auto& row) { return row[0] > p.threshold; }) | sl::take(p.take) |
      sl::map([&](const auto& row) { return sl::abs(row - mean) / 3; }) |
      sl::map([](const auto& row) { return sl::log(row + 1); }) | sl::batch(p.batch, {.threads = p.threads});
  return test::places(batches.pass());
}

}  // namespace

TEST_CASE("fused, streamed and naive agree") {
  for (std::int64_t seed = 0; seed < 200; ++seed) {
    sl::philox random(seed);
    const auto below = [&](std::size_t bound) { return random() % bound; };
    const std::size_t shards = 1 + below(3);
    const plan p{below(300),    1 + below(20),          below(5), below(400),    shards,
                 below(shards), 1 + below(200),         below(4), 1 + below(40), static_cast<int>(1 + below(3)),
                 seed,          random.uniform() - 0.2f};
    table input(p.rows + 1, std::vector<float>(p.width));
    for (auto& row : input) std::ranges::generate(row, [&] { return random.uniform(); });
    const auto source = sl::from_tensor_slices(input);
    const auto mean = sl::to_tensor(input[0]);

    INFO("seed " << seed);
    const auto expected = model(input, input[0], p);
    CHECK(run(source, mean, p) == expected);
    CHECK(run(source.create_handle(), mean, p) == expected);
  }
}
