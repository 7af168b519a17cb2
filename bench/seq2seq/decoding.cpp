// Greedy, top-k and beam steps over 32 rows of 32,000 logits, beside plain loops.
#include "support/workloads.hpp"

#include <numeric>

namespace {

constexpr sl::index_t rows = 32;
constexpr sl::index_t words = 32'000;
constexpr int width = 4;
constexpr int top = 40;
using logits_type = sl::tensor<float, rows, words>;
using step = sl::tensor<float, sl::dyn, 1>;

double plain_greedy(const logits_type& logits) {
  double sum = 0;
  for (const float* row = logits.begin(); row != logits.end(); row += words)
    sum += static_cast<double>(std::max_element(row, row + words) - row);
  return sum;
}

std::vector<int> best_of(const float* values, std::size_t count, int wanted) {
  std::vector<int> ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  std::partial_sort(ids.begin(), ids.begin() + wanted, ids.end(),
                    [=](int a, int b) { return values[a] > values[b] || (values[a] == values[b] && a < b); });
  return {ids.begin(), ids.begin() + wanted};
}

double plain_top_k(const logits_type& logits) {
  sl::philox random(1);
  double sum = 0;
  for (const float* row = logits.begin(); row != logits.end(); row += words) {
    std::vector<int> best = best_of(row, words, top);
    std::sort(best.begin(), best.end());
    std::array<double, top> running{};
    std::transform_inclusive_scan(best.begin(), best.end(), running.begin(), std::plus{},
                                  [=](int id) { return std::exp(double{row[id]}); });
    const double point = (random() & 0xFFFFFU) * 0x1p-20;
    sum += best[static_cast<std::size_t>(
        std::upper_bound(running.begin(), running.end(), (point + (random() * 0x1p-52)) * running.back()) -
        running.begin())];
  }
  return sum;
}

double plain_beam(const logits_type& logits, const float* log_probs) {
  double sum = 0;
  std::vector<float> totals(width * words);
  for (const float* first = logits.begin(); first != logits.end(); first += totals.size()) {
    for (int beam = 0; beam < width; ++beam) {
      const float* row = first + (beam * words);
      const float largest = *std::max_element(row, row + words);
      const double total = std::accumulate(row, row + words, 0.0,
                                           [=](double so_far, float x) { return so_far + std::exp(x - largest); });
      const float offset = *log_probs++ - largest - static_cast<float>(std::log(total));
      std::transform(row, row + words, totals.begin() + (beam * words), [=](float x) { return x + offset; });
    }
    for (const int id : best_of(totals.data(), totals.size(), width)) sum += static_cast<double>(id % words);
  }
  return sum;
}

void compare(const std::string& name, const std::function<double()>& ours, const std::function<double()>& plain) {
  bench::add({"decoding." + name, "sluice", rows}, ours, [=] { benchmark::DoNotOptimize(ours()); });
  bench::add({"decoding." + name, "cpp_plain", rows}, plain, [=] { benchmark::DoNotOptimize(plain()); });
}

}  // namespace

void bench::define_workload() {
  const logits_type logits = sl::log(-sl::log(sl::abs(uniform_tensor<rows, words>(1)) * 0.999f + 1e-7f)) * -2;
  const auto sum_of = [](const auto& ids) { return static_cast<double>(sl::sum(ids)); };
  compare(
      "greedy", [=] { return sum_of(sl::greedy_embedding_sampler<step>().sample(0, logits, 0)); },
      [=] { return plain_greedy(logits); });
  compare(
      "top_k",
      [=] { return sum_of(sl::sample_embedding_sampler<step>({.seed = 1, .top_k = top}).sample(0, logits, 0)); },
      [=] { return plain_top_k(logits); });

  const auto cell = [logits](const step&, int state) { return std::pair(logits, state); };
  const auto decoder = std::make_shared<sl::beam_search_decoder<std::decay_t<decltype(cell)>>>(
      cell, sl::beam_search_options{.beam_width = width});
  const auto beams =
      decoder->step(decoder->initialize(0, sl::zeros<float, words, 1>(), sl::zeros<int, rows / width>(), 0));
  compare(
      "beam", [=] { return sum_of(decoder->step(beams).tokens); },
      [=] { return plain_beam(logits, beams.log_probs.data()); });
}
