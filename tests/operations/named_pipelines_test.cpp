// Named axes on the way from a source to a decoder.
#include "support/files.hpp"
#include "support/test.hpp"

namespace named {

constexpr auto batch = sl::axis<"batch">;
constexpr auto time = sl::axis<"time">;
constexpr auto row = sl::axis<"row">;

TEST_CASE("batches and windows name their new axis") {
  const auto windows = sl::from_tensor_slices(counting<int, dyn>(4)) | sl::window<time>(2) | sl::batch<batch>(2);
  CHECK_READS("int32[batch=2, time=2] [[0, 1], [2, 3]]", windows);
  CHECK_MATCHES(sl::explain(windows), "*window*int32[time]*batch*int32[batch, time]*");
  CHECK_READS("int64[time=2] [0, 1] int64[time=1] [2]", sl::range(3) | sl::unique() | sl::window<time>(2));
}

TEST_CASE("padding names its axes, and names stay out of saved state") {
  const auto ragged = sl::range(1, 5) | sl::map([](auto n) { return sl::full<int, dyn>(7, n); });
  const auto with_names = ragged | sl::padded_batch<batch>(2, sl::pad_to_longest<time>(0));
  static_assert(std::same_as<sl::element_t<decltype(with_names)>, sl::tensor<int, batch, time>>);
  using fixed = decltype(ragged | sl::batch_by_tokens<batch>(std::ranges::size, 8, sl::pad_to<time>(4).with_lengths()));
  static_assert(std::same_as<decltype(sl::element_t<fixed>()["lengths"_f]), sl::tensor<index_t, batch>>);

  const test::working_folder folder;
  auto plain = (ragged | sl::padded_batch(2, sl::pad_to_longest(0))).create_initializable_iterator();
  plain.initialize();
  (void)plain.next();
  sl::save("state", plain, counting<int, dyn>(2));
  auto resumed = with_names.create_initializable_iterator("", "mine");
  sl::tensor<int, time> saved;
  sl::restore("state", resumed, saved);
  CHECK_SHOWS("int32[batch=2, time=4] [[7, 7, 7, 0], [7, 7, 7, 7]]", resumed.get_next());
  CHECK((saved.size() == 2 && resumed.name() == "mine" && plain.name() == "padded_batch"));
}

TEST_CASE("a feeder keeps names") {
  const sl::data_feeder feeder(counting<float, row, time>(2, 1), counting<int, row>(2), sl::classes<2>(),
                               {.shuffle = false, .epochs = 1});
  CHECK_READS("(float32[row=2, time=1] [[0], [1]], float32[row=2, 2] [[1, 0], [0, 1]])", feeder);
}

TEST_CASE("samplers and decoders hold sequences to their names") {
  using step = sl::tensor<float, row, 1>;
  const auto x = counting<float, row, time, 1>(2, 2);
  sl::training_sampler<step> sampler;
  CHECK_FAILS("invalid_argument: initialize: expected batch-major sequences, got [time=2, row=2, 1]: *",
              sampler.initialize(sl::transpose<time, row, 2>(x), {2, 2}));
  CHECK_FAILS("invalid_argument: initialize: expected time-major sequences, got [batch=2, time=2, 1]: *",
              sl::training_sampler<sl::tensor<float, dyn, 1>>({.time_major = true})
                  .initialize(sl::rename<row, batch>(x), {2, 2}));

  const auto cell = [](const step& in, const step& state) { return std::pair(in + state, in + state); };
  sl::basic_decoder decoder(cell, sampler);
  const auto result = sl::dynamic_decode(decoder, decoder.initialize(sl::zeros<float, row, 1>(2), x, {2, 2}));
  CHECK_SHOWS("float32[row=2, 1] [[1], [5]]", result.final_state);
  CHECK_SHOWS("float32[row=2, 1] [[1], [3]]", sampler.next_inputs(sl::tensor<int>(0), 0, 0, 0).inputs);

  using logits = sl::tensor<float, row, 2>;
  sl::beam_search_decoder search([](const logits& in, const logits& state) { return std::pair(in, state); },
                                 {.beam_width = 2});
  const sl::tensor<float, 2, 2> table{{0, 1}, {0, 1}};
  const auto found = sl::dynamic_decode(search, search.initialize(sl::zeros<float, row, 2>(1), table, {0}, 1),
                                        {.maximum_iterations = 1});
  CHECK_SHOWS("[[[1, 0]]]", found.predicted_ids);
}

}  // namespace named
