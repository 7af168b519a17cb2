#include "support/files.hpp"
#include "support/test.hpp"

#include <list>

namespace {

using pair_step = sl::tensor<float, dyn, 2>;
using one_step = sl::tensor<float, dyn, 1>;
using joining_sampler = sl::scheduled_output_training_sampler<pair_step, one_step>;

const auto sequences = [] { return counting<float, 2, 3, 2>(); };
const auto auxiliary = [] { return sl::eval(counting<float, 2, 3, 1>() + 100); };

/// How often each id comes among 4,000 draws from one row of logits.
sl::tensor<float, 4> shares(const sl::sample_embedding_options& options) {
  const sl::tensor<float, 4> logits = sl::log(sl::tensor<float, 4>{0.1f, 0.5f, 0.15f, 0.25f});
  return sl::mean<0>(
      sl::one_hot<4>(sl::sample_embedding_sampler<one_step>(options).sample(0, sl::broadcast<4000, 4>(logits), 0)));
}

}  // namespace

TEST_CASE("initialize takes every kind of argument, and next_inputs both kinds of outputs and ids") {
  STATIC_REQUIRE(sl::sampler<joining_sampler, pair_step> && sl::sampler<sl::training_sampler<pair_step>> &&
                 !sl::sampler<joining_sampler, one_step>);
  STATIC_REQUIRE(sl::sampler<sl::greedy_embedding_sampler<one_step>> &&
                 sl::sampler<sl::scheduled_embedding_training_sampler<one_step>>);
  joining_sampler sampler(0.5f, {.seed = 7});
  const auto as_list = [](const auto& x) { return std::list{x[0], x[1]}; };
  const auto as_variant = [](const auto& x) { return std::variant<std::decay_t<decltype(x)>, sl::any_tensor>(x); };
  const auto with_each_auxiliary = [&](const auto& inputs) {
    const std::string first = "[[0, 1, 100], [6, 7, 103]]";
    CHECK_SHOWS(first, sampler.initialize(inputs, {3, 2}, auxiliary()).inputs);
    CHECK_SHOWS(first, sampler.initialize(inputs, ints{3, 2}, as_list(auxiliary())).inputs);
    CHECK_SHOWS(first, sampler.initialize(inputs, sl::tensor<int, 2>{3, 2}, as_variant(auxiliary())).inputs);
  };
  with_each_auxiliary(sequences());
  with_each_auxiliary(as_list(sequences()));
  with_each_auxiliary(as_variant(sequences()));

  const pair_step outputs{{-1, -2}, {-3, -4}};
  const auto [finished, inputs, state] = sampler.next_inputs(1, outputs, "state", {0, 1});
  CHECK(is<sl::tensor<float, dyn, 3>>(inputs));
  CHECK_SHOWS("([false, true], [[4, 5, 102], [-3, -4, 105]])", std::tuple(finished, inputs));
  CHECK_SHOWS(to_string(inputs), sampler.next_inputs(1, as_list(outputs), 0, sl::sampled_rows({1})).inputs);

  const auto named = [](const auto& x) { return sl::record{"x"_f = x}; };
  sl::scheduled_output_training_sampler<decltype(named(pair_step{})), decltype(named(one_step{}))> by_name(0);
  CHECK_SHOWS("{x: [[0, 1, 100], [6, 7, 103]]}",
              by_name.initialize(named(sequences()), {3, 2}, named(auxiliary())).inputs);
}

TEST_CASE("the properties, and setters that keep the sampler consistent") {
  joining_sampler sampler(0.f, {.seed = 7});
  CHECK_FAILS("failed_precondition: *not initialized", sampler.batch_size());
  sampler.initialize(sequences(), {3, 2}, auxiliary());
  STATIC_REQUIRE(joining_sampler::sample_ids_dtype() == sl::dtype::int32 &&
                 joining_sampler::sample_ids_shape().empty());
  const auto joined = sl::eval(sl::concat<2>(sequences(), auxiliary()));
  CHECK_SHOWS(to_string(joined), sampler.inputs());
  sampler.set_time_major(true);
  CHECK_SHOWS(to_string(sl::transpose<1, 0, 2>(joined)), sampler.inputs());
  CHECK_SHOWS(to_string(sampler.inputs()), sampler.input_tas());

  sampler.set_inputs(-sampler.inputs());
  CHECK_SHOWS("[[9, 9, -101], [-8, -9, -104]]", sampler.next_inputs(0, sl::full<float, 2, 2>(9), 0, {1, 0}).inputs);
  auto slices = sampler.input_tas();
  slices.pop_back();
  CHECK_FAILS("invalid_argument: set_input_tas: row 0: *[0, 2], got 3", sampler.set_input_tas(slices));
  sampler.set_sequence_length({1, 1});
  sampler.set_input_tas(slices);
  CHECK(sampler.inputs().extent(0) == 2);
  CHECK_FAILS("invalid_argument: set_zero_inputs: *", sampler.set_zero_inputs(sl::zeros<float, 1, 3>()));
  sampler.set_zero_inputs(sl::full<float, 2, 3>(7));
  CHECK_SHOWS("[[7, 7, 7], [7, 7, 7]]", sampler.next_inputs(0, pair_step{}, 0, {0, 0}).inputs);

  CHECK_SHOWS("[0, 0]", sampler.sample(0, 0, 0));
  sampler.set_sampling_probability(1);
  CHECK_SHOWS("[1, 1]", sampler.sample(0, 0, 0));
  sampler.set_seed(9);
  CHECK(sampler.seed() == 9);
}

TEST_CASE("samplers take padded batches, and their random state is saved") {
  const test::working_folder folder;
  const auto rows = sl::range(1, 40) | sl::map([](auto n) { return sl::full<float, dyn, 1>(1, n % 4); });
  const auto padded = *(rows | sl::padded_batch(50, sl::pad_to_longest().with_lengths())).begin();
  sl::scheduled_output_training_sampler<one_step> first(0.5f);
  sl::scheduled_output_training_sampler<one_step> second(0.5f);
  CHECK(sl::sum(first.initialize(padded).finished) == 9);
  second.initialize(padded);
  first.sample(0, 0, 0);
  sl::save("a.ckpt", first);
  sl::restore("a.ckpt", second);
  CHECK(sl::all(first.sample(0, 0, 0) == second.sample(0, 0, 0)));
}

TEST_CASE("top-k and top-p draw from what they leave") {
  const auto near = [](const auto& found, const sl::tensor<float, 4>& expected) {
    return sl::max(sl::abs(found - expected)) < 0.03f && sl::all((found == 0) == (expected == 0));
  };
  CHECK(near(shares({.seed = 1}), {0.1f, 0.5f, 0.15f, 0.25f}));
  CHECK(near(shares({.seed = 1, .top_k = 2}), {0, 0.667f, 0, 0.333f}));
  CHECK(near(shares({.seed = 1, .top_p = 0.8}), {0, 0.556f, 0.167f, 0.278f}));
  CHECK(near(shares({.seed = 1, .top_k = 2, .top_p = 0.6}), {0, 1, 0, 0}));
  CHECK(near(shares({.seed = 1, .softmax_temperature = 1e-44f}), {0, 1, 0, 0}));
}

TEST_CASE("schedules rise from teacher forcing to sampling") {
  CHECK_SHOWS("(0, 0.25, 0.5)", std::tuple(sl::linear_schedule(0, 10, 0.5), sl::linear_schedule(5, 10, 0.5),
                                           sl::linear_schedule(99, 10, 0.5)));
  CHECK(sl::exponential_schedule(2, 0.5) == 0.75f);
  CHECK_SHOWS("(0.25, 1)", std::tuple(sl::inverse_sigmoid_schedule(0, 3), sl::inverse_sigmoid_schedule(100'000, 3)));
}

TEST_CASE("a wide enough beam equals exhaustive search") {
  sl::philox random(1);
  constexpr int end = 0;
  const sl::tensor<float, 3, 3> table;
  for (float& x : table) x = 4 * random.uniform();
  // The state is a record: the sum of the inputs so far, and a count that all rows share.
  const auto cell = [](const auto& x, const auto& state) {
    const auto sum = sl::eval(sl::sin(x + state["sum"_f]));
    return std::pair(sum * 2, sl::record{"sum"_f = sum, "steps"_f = state["steps"_f] + 1});
  };
  const sl::record start{"sum"_f = sl::zeros<float, dyn, 3>(1), "steps"_f = 0};

  std::multimap<float, std::vector<int>, std::greater<>> all;
  const auto explore = [&](const auto& self, std::vector<int> tokens, const auto& state, float log_prob) -> void {
    if (tokens.size() == 3 || (!tokens.empty() && tokens.back() == end))
      return tokens.resize(3, end), void(all.emplace(log_prob, tokens));
    const auto [logits, next] = cell(sl::reshape<dyn, 3>(table[tokens.empty() ? 1 : tokens.back()]), state);
    tokens.push_back(0);
    for (; tokens.back() < 3; ++tokens.back())
      self(self, tokens, next, log_prob + sl::log_softmax(logits)(0, tokens.back()));
  };
  explore(explore, {}, start, 0);

  sl::beam_search_decoder decoder(cell, {.beam_width = 20});
  const auto found = sl::dynamic_decode(decoder, decoder.initialize(start, table, {1}, end), {.maximum_iterations = 3});
  CHECK(sl::sum(!found.filler) == std::ssize(all));
  CHECK(found.final_state["steps"_f] == 3);
  for (index_t beam = 0; const auto& [log_prob, tokens] : all) {
    CHECK(std::abs(found.log_probs(0, beam) - log_prob) < 1e-5f);
    CHECK_SHOWS(to_string(tokens), sl::transpose(found.predicted_ids[0])[beam++]);
  }
}

TEST_CASE("samplers of functions know their ids") {
  const auto never = [](const auto& ids) { return sl::zeros<bool, dyn>(ids.extent(0)); };
  const sl::inference_sampler spelled_out([](const sl::tensor<float, dyn, 3>& outputs) { return outputs; }, never);
  CHECK((spelled_out.sample_ids_dtype() == sl::dtype::float32 && spelled_out.sample_ids_shape() == ints{3}));

  sl::custom_sampler generic([] {}, [](auto, const auto& outputs, auto) { return outputs > 0; }, [] {});
  CHECK((generic.sample_ids_dtype() == sl::dtype::int32 && generic.sample_ids_shape().empty()));
  (void)generic.sample(sl::any_tensor(sl::tensor<index_t>(0)), sl::zeros<float, dyn, dyn>(2, 5), 0);
  CHECK((generic.sample_ids_dtype() == sl::dtype::boolean && generic.sample_ids_shape() == ints{5}));
}
