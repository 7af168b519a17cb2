// Beam search against trying every sequence.
#include "support/test.hpp"

namespace {

using logit_table = sl::tensor<float, dyn, dyn>;
constexpr int vocabulary = 6;

/// Row `t` holds the logits after token `t`. Only a lower token can follow, and 0 ends, so token `t` starts
/// 2^(t - 1) sequences, of at most `t` tokens.
logit_table falling_table(std::int64_t seed) {
  sl::philox random(seed);
  auto table = sl::full<float, dyn, dyn>(-std::numeric_limits<float>::infinity(), vocabulary, vocabulary);
  table(0, 0) = 0;
  for (int from = 1; from < vocabulary; ++from) {
    for (int to = 0; to < from; ++to) table(from, to) = static_cast<float>(random() % 10'000) / 5'000;
  }
  return sl::log_softmax<1>(table);
}

auto search_from(const logit_table& table, const std::vector<int>& starts, const sl::beam_search_options& options) {
  sl::beam_search_decoder search([](const logit_table& x, const logit_table& state) { return std::pair(x, state); },
                                 options);
  return sl::dynamic_decode(search, search.initialize(sl::zeros<float, dyn, dyn>(starts.size(), 1), table, starts, 0));
}

struct found_beam {
  std::vector<int> tokens;
  float log_prob;
  bool operator==(const found_beam&) const = default;
};

std::vector<found_beam> beams_of(const auto& result, index_t row) {
  std::vector<found_beam> beams;
  for (index_t beam = 0; beam < result.lengths.extent(1) && !result.filler(row, beam); ++beam) {
    beams.push_back({{}, result.log_probs(row, beam)});
    for (index_t time = 0; time < result.lengths(row, beam); ++time)
      beams.back().tokens.push_back(result.predicted_ids(row, time, beam));
  }
  return beams;
}

/// Each sequence's log-probability.
std::map<std::vector<int>, float> all_sequences(const logit_table& table, int start) {
  if (start == 0) return {{{}, 0.f}};
  std::map<std::vector<int>, float> all;
  for (int next = 0; next < start; ++next) {
    for (const auto& [rest, log_prob] : all_sequences(table, next)) {
      std::vector tokens{next};
      tokens.insert(tokens.end(), rest.begin(), rest.end());
      all[tokens] = table(start, next) + log_prob;
    }
  }
  return all;
}

}  // namespace

TEST_CASE("a row's beams are real sequences, alone or in a batch, and a wide search finds them all") {
  const std::vector starts{2, 5, 3, 1, 4};
  for (std::int64_t seed = 1; seed <= 10; ++seed) {
    const logit_table table = falling_table(seed);
    for (const float penalty : {0.f, 1.f, 4.f, -1.f}) {
      for (const int width : {1, 2, 3, 16}) {
        const auto batched = search_from(table, starts, {.beam_width = width, .length_penalty = penalty});
        for (index_t row = 0; const int start : starts) {
          INFO("seed " << seed << ", penalty " << penalty << ", width " << width << ", start " << start);
          const auto beams = beams_of(batched, row++);
          CHECK(beams == beams_of(search_from(table, {start}, {.beam_width = width, .length_penalty = penalty}), 0));
          auto left = all_sequences(table, start);
          CHECK(beams.size() == std::min(left.size(), static_cast<std::size_t>(width)));
          for (const auto& [tokens, log_prob] : beams) {
            const auto sequence = left.extract(tokens);
            CHECK((sequence && std::abs(sequence.mapped() - log_prob) < 1e-5f));
          }
        }
      }
    }
  }
}
