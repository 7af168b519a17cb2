// Tells which collection a fortune is from, by a bag of its words.
#include "fortunes/corpus.hpp"

#include <cstdio>

namespace sl = sluice;
using namespace sl::literals;

namespace {

using corpus::classes, corpus::words_of;

/// Each word votes for each class.
struct bag_of_words {
  sl::tensor<float, sl::dyn, classes> votes;

  [[nodiscard]] auto scores(const auto& ids, const auto& lengths) const {
    auto sums = sl::zeros<float, sl::dyn, classes>(lengths.size());
    for (sl::index_t row = 0; row < lengths.size(); ++row) {
      for (sl::index_t at = 0; at < lengths(row); ++at) sums[row] += votes[ids(row, at)] / scale(lengths(row));
    }
    return sums;
  }
  void learn(const auto& ids, const auto& lengths, const auto& labels) const {
    const auto step = sl::eval((sl::softmax(scores(ids, lengths)) - sl::one_hot<classes>(labels)) * 0.5f);
    for (sl::index_t row = 0; row < lengths.size(); ++row) {
      for (sl::index_t at = 0; at < lengths(row); ++at) votes[ids(row, at)] -= step[row] / scale(lengths(row));
    }
  }
  static float scale(sl::index_t length) { return std::sqrt(static_cast<float>(length)); }
};

}  // namespace

int main(int argc, char** argv) try {
  const auto fortunes = corpus::read_fortunes(argc > 1 ? argv[1] : "/usr/share/games/fortunes");
  const auto [fit, held_out] = sl::split(fortunes, *fortunes.size() * 4 / 5, {.seed = 1});

  const auto vocabulary = sl::build_vocabulary(fit | sl::map([](const auto& text, auto) { return words_of(text); }),
                                               {.min_count = 2, .reserved = {"<pad>"}});
  const sl::vocabulary_table table(sl::index_table_from_tensor(vocabulary), 100);
  const auto batched =
      sl::map([table](const auto& text, auto label) {
        return sl::record{"words"_f = table.lookup(words_of(text)), "label"_f = label};
      }) |
      sl::bucket_by_sequence_length([](const auto& row) { return row["words"_f].size(); }, {16, 32, 64}, {32, 16, 8, 4},
                                    sl::pad_to_longest(0).with_lengths());

  const bag_of_words model{sl::zeros<float, sl::dyn, classes>(table.size())};
  const sl::tensor<float, classes> seen;
  for (const auto& [words, labels] : fit | sl::shuffle(sl::everything, {.seed = 2}) | sl::repeat(10) | batched) {
    model.learn(words["values"_f], words["lengths"_f], labels);
    seen += sl::sum<0>(sl::one_hot<classes>(labels));
  }

  sl::index_t right = 0;
  sl::index_t commonest = 0;
  for (const auto& [words, labels] : held_out | batched) {
    right += sl::sum(sl::argmax<1>(model.scores(words["values"_f], words["lengths"_f])) == labels);
    commonest += sl::sum(labels == sl::argmax(seen));
  }
  const auto share = [total = static_cast<double>(*held_out.size())](sl::index_t count) {
    return static_cast<double>(count) / total;
  };
  std::printf("%ld ids; held-out accuracy %.3f, majority baseline %.3f\n", table.size(), share(right),
              share(commonest));
} catch (const std::exception& e) {
  (void)std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
