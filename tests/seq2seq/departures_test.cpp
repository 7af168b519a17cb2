// Where TensorFlow is wrong or unhelpful: a case for each row of the table in docs/seq2seq.md.
#include "support/test.hpp"

namespace {

using column = sl::tensor<float, dyn, 1>;
using output_sampler = sl::scheduled_output_training_sampler<column>;
constexpr float endless = std::numeric_limits<float>::infinity();

/// Always these logits, whatever came before.
auto constant_cell(const sl::tensor<float, 3>& logits) {
  return [=](const column& x, int state) { return std::pair(sl::broadcast<dyn, 3>(logits, x.extent(0)), state); };
}

template <class Options>
concept offers_imputing = requires(Options o) { o.impute_finished; };

}  // namespace

TEST_CASE("a probability for each row is compared with that row's draw") {
  output_sampler sampler(std::vector{1.f, 0.f, 1.f}, {.seed = 1});
  CHECK_FAILS("invalid_argument: initialize: *probabilities for 2 rows, got 3",
              sampler.initialize(sl::zeros<float, 2, 1, 1>(), {1, 1}));
  sampler.initialize(sl::zeros<float, 3, 1, 1>(), {1, 1, 1});
  CHECK_SHOWS("[1, 0, 1]", sampler.sample(0, 0, 0));
}

TEST_CASE("a probability is in [0, 1], and always float32") {
  for (const float wrong : {2.f, -1.f, std::nanf("")})
    CHECK_FAILS("invalid_argument: *row 1: expected a value in [0, 1]*", output_sampler(std::vector{0.f, wrong}));
  const auto coins = [](auto probability) {
    output_sampler sampler(probability, {.seed = 1});
    sampler.initialize(sl::zeros<float, 4, 1, 1>(), {1, 1, 1, 1});
    return to_string(sampler.sample(0, 0, 0));
  };
  CHECK((coins(0.3) == "[1, 0, 1, 0]" && coins(0.3f) == "[1, 0, 1, 0]"));
}

TEST_CASE("members of a tuple share one coin a row") {
  sl::scheduled_output_training_sampler<std::tuple<column, sl::tensor<int, dyn>>> sampler(0.5f, {.seed = 1});
  sampler.initialize(std::tuple(sl::zeros<float, 2, 2, 1>(), sl::zeros<int, 2, 2>()), {2, 2});
  CHECK_SHOWS(
      "([[5], [0]], [7, 0])",
      sampler.next_inputs(0, std::tuple(column{{5}, {6}}, std::vector{7, 8}), 0, sampler.sample(0, 0, 0)).inputs);
}

TEST_CASE("lengths are validated at once, and no steps are allowed") {
  sl::training_sampler<column> sampler;
  CHECK_FAILS("invalid_argument: initialize: row 1: expected a length in [0, 3], got -1",
              sampler.initialize(sl::zeros<float, 2, 3, 1>(), {0, -1}));
  CHECK_FAILS("invalid_argument: initialize: row 0: *got 4", sampler.initialize(sl::zeros<float, 2, 3, 1>(), {4, 1}));
  CHECK_FAILS("invalid_argument: *lengths for 2 rows, got 1", sampler.initialize(sl::zeros<float, 2, 3, 1>(), {1}));
  CHECK_SHOWS("[[0], [0]]", sampler.initialize(sl::zeros<float, 2, 0, 1>(), {0, 0}).inputs);
}

TEST_CASE("a second initialize takes the new embedding and batch size") {
  sl::greedy_embedding_sampler<column> greedy;
  greedy.initialize(column{{1}, {2}}, {0}, 9);
  greedy.initialize([](const auto& ids) { return sl::reshape<dyn, 1>(sl::cast<float>(ids) * 10); }, {0, 0}, 9);
  CHECK_SHOWS("[[10], [30]]", greedy.next_inputs(0, 0, 0, {1, 3}).inputs);
  sl::custom_sampler custom([](int rows) { return std::pair(sl::zeros<bool, dyn>(rows), 0); }, 0, 0);
  custom.initialize(2);
  custom.initialize(5);
  CHECK(custom.batch_size() == 5);
}

TEST_CASE("bad temperatures and logits are refused") {
  for (const float wrong : {0.f, -1.f})
    CHECK_FAILS("invalid_argument: *temperature above 0*",
                sl::sample_embedding_sampler<column>({.softmax_temperature = wrong}));
  for (const float wrong : {endless, -endless, std::nanf("")}) {
    const sl::tensor<float, 2, 2> logits{{0, -endless}, {-endless, wrong}};
    CHECK_FAILS("invalid_argument: sample: row 1 has *", sl::sample_embedding_sampler<column>().sample(0, logits, 0));
    CHECK_FAILS("invalid_argument: sample: row 1 has *", sl::greedy_embedding_sampler<column>().sample(0, logits, 0));
  }
}

TEST_CASE("a row's draw does not depend on the size of the batch") {
  const auto draws = [](int rows) {
    return sl::sample_embedding_sampler<column>({.seed = 3}).sample(0, sl::zeros<float, dyn, 50>(rows), 0);
  };
  CHECK(sl::all(sl::slice<0>(draws(3000), 0, 100) == draws(100)));
}

TEST_CASE("a negative maximum_iterations is refused") {
  sl::basic_decoder decoder(constant_cell({0, 1, 0}), sl::greedy_embedding_sampler<column>());
  CHECK_FAILS("invalid_argument: *got -1",
              sl::dynamic_decode(decoder, decoder.initialize(0, sl::zeros<float, 3, 1>(), ints{0}, 2),
                                 {.maximum_iterations = -1}));
}

TEST_CASE("beams have their own lengths, filler is marked, and the end token must exist") {
  sl::beam_search_decoder decoder(constant_cell({0, 1, -endless}), {.beam_width = 4});
  const auto search = [&](int end, index_t steps) {
    return sl::dynamic_decode(decoder, decoder.initialize(0, sl::zeros<float, 3, 1>(), {0}, end), {steps});
  };
  CHECK_SHOWS("[[3, 1, 2, 3]]", search(0, 3).lengths);
  CHECK_SHOWS("[[false, false, true, true]]", search(0, 1).filler);
  CHECK_FAILS("invalid_argument: *end_token in [0, 3), got 3", search(3, 1));
  STATIC_REQUIRE(!offers_imputing<sl::beam_decode_options>);
}

TEST_CASE("gather_tree refuses a parent equal to the width") {
  CHECK_FAILS("invalid_argument: gather_tree: *[0, 2), got 2",
              sl::gather_tree(sl::zeros<int, 2, 1, 2>(), sl::full<int, 2, 1, 2>(2), {2}, 9));
}
