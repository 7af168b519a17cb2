// Tells which collection a fortune is from, with heads of attention over its words. Every function states the shapes
// that it takes, and the compiler holds its callers to them.
#include "fortunes/corpus.hpp"

#include <cstdio>

namespace sl = sluice;
using namespace sl::literals;

namespace {

constexpr auto B = sl::axis<"batch">;
constexpr auto T = sl::axis<"time">;
constexpr auto H = sl::axis<"head">;
constexpr sl::index_t heads = 4;
constexpr sl::index_t head_width = 8;
constexpr sl::index_t width = heads * head_width;
using corpus::classes;

/// How much each head attends to each word. Padding gets nothing.
sl::tensor<float, B, H, T> attend(const sl::shaped<float, B, H, T, head_width> auto& words,
                                  const sl::shaped<float, H, head_width> auto& queries,
                                  const sl::shaped<bool, B, T> auto& mask) {
  sl::check_axes(words, queries, mask);
  return sl::softmax<T>(sl::where(mask, sl::einsum<"bhtd,hd->bht">(words, queries), -1e9f));
}

class classifier {
public:
  /// What a batch becomes on its way through.
  struct activations {
    sl::tensor<float, B, H, T, head_width> words;
    sl::tensor<float, B, H, T> attention;
    sl::tensor<float, B, H, head_width> summaries;
    sl::tensor<float, B, classes> logits;
  };

  classifier(sl::index_t vocabulary, sl::philox random)
      : embeddings_(sl::normal_like(sl::zeros<float, sl::dyn, width>(vocabulary), random) * 0.01f),
        output_(sl::normal_like(sl::zeros<float, H, head_width, classes>(heads), random) * 0.3f) {}

  [[nodiscard]] activations operator()(const sl::shaped<sl::index_t, B, T> auto& ids,
                                       const sl::shaped<sl::index_t, B> auto& lengths) const {
    activations seen;
    seen.words = sl::as<float, B, H, T, head_width>(
        sl::rearrange<"b t (h d) -> b h t d">(sl::eval(sl::gather(embeddings_, ids)), "h"_f = heads));
    seen.attention = attend(seen.words, queries_, sl::sequence_mask<T>(lengths, sl::extent<T>(ids)));
    seen.summaries = sl::einsum<"bht,bhtd->bhd">(seen.attention, seen.words);
    seen.logits = sl::einsum<"bhd,hdc->bc">(seen.summaries, output_);
    return seen;
  }

  /// One step down the gradient of the cross-entropy. Each `to_` tensor is the step for what it names.
  void learn(const sl::shaped<sl::index_t, B, T> auto& ids, const sl::shaped<sl::index_t, B> auto& lengths,
             const sl::shaped<sl::index_t, B> auto& labels, float rate) {
    const auto [words, attention, summaries, logits] = (*this)(ids, lengths);
    const auto to_logits = sl::eval((sl::one_hot<classes>(labels) - sl::softmax(logits)) * rate);
    const auto to_summaries = sl::eval(sl::einsum<"bc,hdc->bhd">(to_logits, output_));
    const auto to_attention = sl::eval(sl::einsum<"bhd,bhtd->bht">(to_summaries, words));
    const auto to_scores = sl::eval(attention * (to_attention - sl::sum<T>(attention * to_attention)));
    const auto to_words = sl::eval(sl::einsum<"bht,bhd->bthd">(attention, to_summaries) +
                                   sl::einsum<"bht,hd->bthd">(to_scores, queries_));

    output_ += sl::einsum<"bhd,bc->hdc">(summaries, to_logits) * 0.05f;
    queries_ += sl::einsum<"bht,bhtd->hd">(to_scores, words) * 0.05f;
    add_to_embeddings(sl::reshape<sl::dyn>(ids), sl::reshape<sl::dyn, width>(to_words));
  }

private:
  void add_to_embeddings(const sl::shaped<sl::index_t, sl::dyn> auto& ids,
                         const sl::shaped<float, sl::dyn, width> auto& steps) {
    for (sl::index_t word = 0; word < ids.size(); ++word) embeddings_[ids[word]] += steps[word];
  }

  sl::tensor<float, sl::dyn, width> embeddings_;
  sl::tensor<float, H, head_width> queries_ = sl::zeros<float, H, head_width>(heads);
  sl::tensor<float, H, head_width, classes> output_;
};

}  // namespace

int main(int argc, char** argv) try {
  const auto fortunes = corpus::read_fortunes(argc > 1 ? argv[1] : "/usr/share/games/fortunes");
  const auto [fit, held_out] = sl::split(fortunes, *fortunes.size() * 4 / 5, {.seed = 1});
  const auto all_words = fit | sl::map([](const auto& text, auto) { return corpus::words_of(text); });
  const sl::vocabulary_table table(
      sl::index_table_from_tensor(sl::build_vocabulary(all_words, {.min_count = 2, .reserved = {"<pad>"}})), 100);

  const auto batched = sl::map([table](const auto& text, auto label) {
                         return sl::record{"words"_f = table.lookup(corpus::words_of(text)), "label"_f = label};
                       }) |
                       sl::padded_batch<B>(16, sl::pad_to_longest<T>(0).with_lengths());

  classifier model(table.size(), sl::philox(3));
  for (const auto& [words, labels] : fit | sl::shuffle(sl::everything, {.seed = 2}) | sl::repeat(8) | batched)
    model.learn(words["values"_f], words["lengths"_f], labels, 0.5f);

  sl::index_t right = 0;
  for (const auto& [words, labels] : held_out | batched)
    right += sl::sum(sl::argmax<1>(model(words["values"_f], words["lengths"_f]).logits) == labels);
  std::printf("held-out accuracy %.3f\n", static_cast<double>(right) / static_cast<double>(*held_out.size()));
} catch (const std::exception& e) {
  (void)std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
