#include "conformance/cases.hpp"

namespace samplers {
namespace {

using test::check_near;
using test::json;
using test::typed;
using test::unknown;

using matrix = sl::tensor<float, dyn, dyn>;
using ids = sl::tensor<std::int32_t, dyn>;
using rows_function = std::function<matrix(const matrix&)>;

matrix matrix_of(const json& x) { return typed<float, dyn, dyn>(x); }

rows_function function_of(const json& recorded, index_t& seen) {
  const std::string name = recorded["next_inputs_fn"].text;
  if (recorded["next_inputs_fn"].is_null()) return {};
  return [&recorded, &seen, name](const matrix& rows) -> matrix {
    seen = rows.extent(0);
    if (name == "negate") return -rows;
    if (name == "project") return sl::matmul(rows, matrix_of(recorded["fn_matrix"]));
    if (name != "running_sum") unknown("function " + name);
    const matrix sums = rows.clone();
    for (index_t row = 1; row < seen; ++row) sl::assign(sums[row], sums[row] + sums[row - 1]);
    return sums;
  };
}

sl::scheduled_output_options options_of(const json& recorded) {
  return {recorded["seed"].integer(), recorded["time_major"].flag()};
}

/// Calls `use(sampler, arguments of initialize...)`.
void with_scheduled_output(const json& recorded, index_t& seen, const auto& use) {
  const auto inputs = test::tensor_from(recorded["inputs"]);
  const auto lengths = test::tensor_from(recorded["sequence_length"]);
  const double probability = recorded["probability"].real();
  if (recorded["auxiliary_inputs"].is_null()) {
    sl::scheduled_output_training_sampler<matrix, void, rows_function> sampler(probability, options_of(recorded),
                                                                               function_of(recorded, seen));
    return use(sampler, inputs, lengths);
  }
  sl::scheduled_output_training_sampler<matrix, matrix, rows_function> sampler(probability, options_of(recorded),
                                                                               function_of(recorded, seen));
  use(sampler, inputs, lengths, test::tensor_from(recorded["auxiliary_inputs"]));
}

/// `field(inputs)` picks what `expected` is about. With no `expected`, the steps are only run.
void trace(const json& recorded, const json* expected, auto& sampler, const auto& first, const auto& outputs_at,
           index_t steps, const auto& field, index_t& seen) {
  if (expected != nullptr) {
    CHECK(sampler.batch_size() == (*expected)["batch_size"].integer());
    check_near(field(sampler.zero_inputs()), (*expected)["zero_inputs"], 0);
    check_near(first.finished, (*expected)["finished"], 0);
    check_near(field(first.inputs), (*expected)["first_inputs"], 0);
    steps = static_cast<index_t>((*expected)["steps"].size());
  }
  for (index_t time = 0; time < steps; ++time) {
    seen = 0;
    const ids sampled = recorded["sample_ids"].is_null() ? sampler.sample(time, outputs_at(time), 0)
                                                         : typed<std::int32_t, dyn, dyn>(recorded["sample_ids"])[time];
    const auto next = sampler.next_inputs(time, outputs_at(time), 0, sampled);
    if (expected == nullptr) continue;
    const json& step = (*expected)["steps"][static_cast<std::size_t>(time)];
    check_near(sampled, step["sample_ids"], 0);
    check_near(next.finished, step["finished"], 0);
    check_near(field(next.inputs), step["next_inputs"], 0);
    CHECK(seen == step["fn_rows"].integer());
  }
}

void check_trace(const json& recorded) {
  index_t seen = 0;
  const auto outputs = typed<float, dyn, dyn, dyn>(recorded["outputs"]);
  with_scheduled_output(recorded, seen, [&](auto& sampler, const auto&... arguments) {
    trace(
        recorded, recorded.has("expect") ? &recorded["expect"] : nullptr, sampler, sampler.initialize(arguments...),
        [&](index_t time) { return outputs[time]; }, outputs.extent(0), std::identity{}, seen);
  });
}

void check_dict_trace(const json& recorded) {
  using pair = sl::record<sl::field<"a", matrix>, sl::field<"b", matrix>>;
  if (!recorded["next_inputs_fn"].is_null() || !recorded["auxiliary_inputs"].is_null())
    unknown("a dict trace with a function or auxiliary inputs");
  const auto both = [&](const char* key) {
    return sl::tensor_map{{"a", test::tensor_from(recorded[key]["a"])}, {"b", test::tensor_from(recorded[key]["b"])}};
  };
  for (const std::string key : {"a", "b"}) {
    index_t seen = 0;
    sl::scheduled_output_training_sampler<pair> sampler(recorded["probability"].real(), options_of(recorded));
    const auto outputs_at = [all = both("outputs")](index_t time) {
      return sl::tensor_map{{"a", all.at("a")[time]}, {"b", all.at("b")[time]}};
    };
    trace(
        recorded, &recorded["expect"][key], sampler,
        sampler.initialize(both("inputs"), recorded["sequence_length"]["data"].flat()), outputs_at, 0,
        [&](const pair& x) { return key == "a" ? x["a"_f] : x["b"_f]; }, seen);
  }
}

struct model {
  matrix w, u, p, first_state;
  std::optional<index_t> limit;
  bool time_major;

  explicit model(const json& recorded)
      : w(matrix_of(recorded["W"])),
        u(matrix_of(recorded["U"])),
        p(matrix_of(recorded["P"])),
        first_state(matrix_of(recorded["initial_state"])),
        limit(test::maybe(recorded["maximum_iterations"])),
        time_major(recorded["output_time_major"].flag()) {}

  std::pair<matrix, matrix> operator()(const matrix& x, const matrix& h) const {
    const matrix state = sl::tanh(sl::matmul(x, w) + sl::matmul(h, u));
    return {sl::matmul(state, p), state};
  }
};

void check_decode(const json& recorded) {
  const model cell(recorded);
  const auto decode = [&](auto&& sampler, const auto&... arguments) {
    sl::basic_decoder decoder(cell, sampler);
    const auto found = sl::dynamic_decode(decoder, decoder.initialize(cell.first_state, arguments...),
                                          {cell.limit, recorded["impute_finished"].flag(), cell.time_major});
    if (recorded.has("error")) return;
    check_near(found.outputs, recorded["expect"]["outputs"]);
    check_near(found.sample_ids, recorded["expect"]["sample_ids"], 0);
    check_near(found.final_state, recorded["expect"]["final_state"]);
    check_near(found.lengths, recorded["expect"]["lengths"], 0);
  };
  const std::string& name = recorded["sampler"].text;
  const auto given = [&](const char* key) { return test::tensor_from(recorded[key]); };
  if (index_t seen = 0; name == "scheduled_output") return with_scheduled_output(recorded, seen, decode);
  if (name == "training")
    return decode(sl::training_sampler<matrix>({recorded["time_major"].flag()}), given("inputs"),
                  given("sequence_length"));
  const matrix table = matrix_of(recorded["embedding"]);
  if (name == "scheduled_embedding") {
    const sl::scheduled_embedding_options options{recorded["seed"].integer(), recorded["scheduling_seed"].integer(),
                                                  recorded["time_major"].flag()};
    return decode(sl::scheduled_embedding_training_sampler<matrix>(recorded["probability"].real(), options),
                  given("inputs"), given("sequence_length"), table);
  }
  const ids start = typed<std::int32_t, dyn>(recorded["start_tokens"]);
  const int end = recorded["end_token"].as<int>();
  if (name == "greedy") return decode(sl::greedy_embedding_sampler<matrix>(), table, start, end);
  if (name == "sample") {
    const auto heat =
        recorded["temperature"].is_null() ? std::nullopt : std::optional(recorded["temperature"].as<float>());
    return decode(sl::sample_embedding_sampler<matrix>({recorded["seed"].integer(), heat}), table, start, end);
  }
  const auto embed = [&](const ids& which) -> matrix { return sl::matmul(sl::one_hot(which, table.extent(0)), table); };
  if (name == "inference") {
    return decode(sl::inference_sampler(
                      [](const matrix& x) { return sl::one_hot(sl::argmax<1>(x), x.extent(1)); },
                      [&](const matrix& x) { return sl::transpose(x)[end] > 0; },
                      [&](const matrix& x) { return recorded["embed"].flag() ? sl::eval(sl::matmul(x, table)) : x; }),
                  embed(start));
  }
  if (name != "custom") unknown("sampler " + name);
  decode(sl::custom_sampler([&] { return std::pair(start == end, embed(start)); },
                            [](index_t, const matrix& x, const matrix&) { return sl::cast<int>(sl::argmin<1>(x)); },
                            [&](index_t time, const matrix&, const matrix& h, const ids& x) {
                              return std::tuple(x == end, embed((x + time) % table.extent(0)), h / 2);
                            }));
}

void check_beam(const json& recorded) {
  const model cell(recorded);
  sl::beam_search_decoder decoder(cell, {recorded["beam_width"].integer(), recorded["length_penalty"].as<float>()});
  const auto start = decoder.initialize(cell.first_state, matrix_of(recorded["embedding"]),
                                        test::tensor_from(recorded["start_tokens"]), recorded["end_token"].as<int>());
  const auto found = sl::dynamic_decode(decoder, start, {cell.limit, cell.time_major});
  if (recorded.has("error")) return;
  const sl::tensor_map results{{"predicted_ids", found.predicted_ids},
                               {"scores", found.scores},
                               {"step_ids", found.step_ids},
                               {"parent_ids", found.parent_ids},
                               {"log_probs", found.log_probs},
                               {"lengths", found.lengths},
                               {"finished", found.finished}};
  for (const auto& [key, x] : results)
    check_near(x, recorded["expect"][key], x.dtype() == sl::dtype::float32 ? 1e-4 : 0);
}

void run(const json& recorded) {
  const std::string& kind = recorded["kind"].text;
  if (kind == "trace") return check_trace(recorded);
  if (kind == "dict_trace") return check_dict_trace(recorded);
  if (kind == "decode") return check_decode(recorded);
  if (kind == "beam") return check_beam(recorded);
  if (kind == "gather_tree") {
    const auto given = [&](const char* key) { return test::tensor_from(recorded[key]); };
    const auto found =
        sl::gather_tree(given("step_ids"), given("parent_ids"), given("max_lengths"), recorded["end_token"].as<int>());
    return recorded.has("error") ? void() : check_near(found, recorded["expect"], 0);
  }
  if (kind != "uniform" && kind != "categorical") unknown("kind " + kind);
  sl::detail::draw_stream uniforms(recorded["seed"].integer());
  sl::sample_embedding_sampler<matrix> sampler({.seed = recorded["seed"].integer()});
  for (std::size_t call = 0; call < recorded["expect"].size(); ++call) {
    if (kind == "uniform") check_near(uniforms.uniform(recorded["sizes"][call].integer()), recorded["expect"][call], 0);
    if (kind == "categorical")
      check_near(sampler.sample(0, matrix_of(recorded["logits"]), 0), recorded["expect"][call], 0);
  }
}

}  // namespace
}  // namespace samplers

TEST_CASE("samplers and decoders give what TensorFlow gave") {
  test::run_cases("samplers", test::run_or_refuse<samplers::run>);
}
