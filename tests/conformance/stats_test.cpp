#include "conformance/cases.hpp"

namespace stats {
namespace {

using test::check_near;
using test::json;
using test::tensor_from;
using test::unknown;

auto with_columns(const json& op, const auto& use) {
  return use(tensor_from(op["partition_ids"]), tensor_from(op["feature_ids"]), tensor_from(op["gradients"]),
             tensor_from(op["hessians"]));
}

void check_sums(const auto& found, const json* expected) {
  if (expected == nullptr) return;
  if constexpr (requires { found.stamp; }) CHECK(found.stamp == (*expected)["stamp"].integer());
  CHECK(found.num_updates == (*expected)["num_updates"].integer());
  check_near(found.partition_ids, (*expected)["partition_ids"], 0);
  check_near(found.feature_ids, (*expected)["feature_ids"], 0);
  check_near(found.gradients, (*expected)["gradients"], 0);
  check_near(found.hessians, (*expected)["hessians"], 0);
}

template <class Accumulator>
void apply(std::vector<Accumulator>& all, const json& op, const json* expected) {
  const std::string& name = op["op"].text;
  const auto target = [&](const json& of) -> Accumulator& { return all.at(of["target"].as<std::size_t>()); };
  if (name == "add") {
    with_columns(op, [&](const auto&... columns) { target(op).add(op["stamp"].integer(), columns...); });
  } else if (name == "scheduled") {
    std::vector<sl::scheduled_add> adds;
    for (const json& add : op["adds"])
      with_columns(add, [&](const auto&... columns) { adds.push_back(target(add).schedule_add(columns...)); });
    sl::run_handler_scheduled_ops(adds, op["stamp"].integer());
  } else if (name == "flush") {
    check_sums(target(op).flush(op["stamp"].integer(), op["next_stamp"].integer()), expected);
  } else if (name == "serialize") {
    check_sums(target(op).serialize(), expected);
  } else if (name == "deserialize") {
    with_columns(op, [&](const auto&... columns) {
      target(op).deserialize(op["stamp"].integer(), op["num_updates"].integer(), columns...);
    });
  } else if (name == "save") {
    sl::save(op["target"].text + ".ckpt", target(op).saveable());
  } else if (name == "restore") {
    sl::restore(op["target"].text + ".ckpt", target(op));
  } else {
    unknown("op " + name);
  }
}

template <class Gradient, class Hessian>
void check_splits(const json& recorded) {
  sl::flushed_stats<Gradient, Hessian> sums{recorded["num_updates"].integer(),
                                            test::typed<std::int32_t, dyn>(recorded["partition_ids"]),
                                            test::typed<std::int64_t, dyn, 2>(recorded["feature_ids"]),
                                            {},
                                            {}};
  sums.gradients = sl::detail::conform<decltype(sums.gradients)>("case", tensor_from(recorded["gradients"]));
  sums.hessians = sl::detail::conform<decltype(sums.hessians)>("case", tensor_from(recorded["hessians"]));
  const auto splits = sl::best_splits(sums, tensor_from(recorded["boundaries"]),
                                      {recorded["l1"].real(), recorded["l2"].real(), recorded["min_node_weight"].real(),
                                       recorded["tree_complexity"].real()});
  if (recorded.has("error")) return;
  REQUIRE(splits.size() == recorded["expect"].size());
  for (std::size_t i = 0; i < splits.size(); ++i) {
    const json& expected = recorded["expect"][i];
    CHECK(splits[i].partition_id == expected["partition_id"].integer());
    CHECK(splits[i].threshold == expected["threshold"].as<float>());
    CHECK(std::abs(splits[i].gain - expected["gain"].real()) <= 1e-4 * (1 + std::abs(expected["gain"].real())));
    check_near(sl::reshape<dyn>(splits[i].left), expected["left"]);
    check_near(sl::reshape<dyn>(splits[i].right), expected["right"]);
  }
}

template <class Gradient, class Hessian>
void run_layout(const json& recorded) {
  if (recorded["kind"].text == "split") return check_splits<Gradient, Hessian>(recorded);
  if (recorded["kind"].text != "accumulate") unknown("kind " + recorded["kind"].text);
  std::vector<sl::stats_accumulator<Gradient, Hessian>> all;
  for (const json& stamp : recorded["stamps"])
    all.emplace_back(stamp.integer(), sl::stats_options{.classes = recorded["classes"].integer()});
  for (std::size_t i = 0; i < recorded["ops"].size(); ++i)
    apply(all, recorded["ops"][i], recorded.has("expect") ? &recorded["expect"][i] : nullptr);
}

void run(const json& recorded) {
  const std::string& layout = recorded["layout"].text;
  if (layout == "scalar") return run_layout<sl::shape<>, sl::shape<>>(recorded);
  if (layout == "diagonal") return run_layout<sl::shape<dyn>, sl::shape<dyn>>(recorded);
  if (layout == "full") return run_layout<sl::shape<dyn>, sl::shape<dyn, dyn>>(recorded);
  unknown("layout " + layout);
}

}  // namespace
}  // namespace stats

TEST_CASE("accumulators and splits give what TensorFlow gave") {
  const test::working_folder folder;
  test::run_cases("stats", test::run_or_refuse<stats::run>);
}
