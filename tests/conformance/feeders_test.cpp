#include "conformance/cases.hpp"

namespace feeders {
namespace {

using test::in_full;
using test::json;
using test::maybe;
using test::tensor_from;
using test::typed;
using test::unknown;

/// Labels compare by shape and value only.
void check_tensors(const auto& found, const json& expected, bool labels) {
  if constexpr (sl::detail::record_like<decltype(found)>) {
    std::size_t at = 0;
    sl::detail::for_each_leaf([&](const auto& leaf) { check_tensors(leaf, expected[at++], labels); }, found);
  } else {
    const sl::any_tensor wanted = tensor_from(expected);
    CHECK(in_full(found) ==
          in_full(labels ? sl::check_array(wanted, sl::dtype_of<sl::detail::value_of<decltype(found)>>) : wanted));
  }
}

void check_shapes(const auto& found, const json& expected) {
  std::size_t at = 0;
  sl::detail::for_each_leaf(
      [&](const ints& leaf) { CHECK(leaf == (expected.is_object() ? expected[at++] : expected).flat()); }, found);
}

void check_feeder(const auto& feeder, const json& recorded) {
  constexpr bool labelled = requires { feeder.output_shape(); };
  auto it = feeder.create_initializable_iterator();
  if (recorded.has("error")) {
    it.initialize();
    for (index_t call = 0; call < recorded["calls"].integer(); ++call) (void)it.next();
    return;
  }
  const json& expected = recorded["expect"];
  check_shapes(feeder.input_shape(), expected["input_shape"]);
  if constexpr (labelled) check_shapes(feeder.output_shape(), expected["output_shape"]);
  it.initialize();
  for (const json& batch : expected["batches"]) {
    const auto found = it.get_next();
    if constexpr (labelled) {
      check_tensors(std::get<0>(found), batch["x"], false);
      check_tensors(std::get<1>(found), batch["y"], true);
    } else {
      check_tensors(found, batch["x"], false);
    }
    const json& params = batch["params"];
    CHECK(feeder.batch_size() == params["batch_size"].integer());
    if constexpr (requires { it.feed_params(); }) {
      CHECK((it.feed_params() ==
             sl::feed_params{params["epoch"].integer(), params["offset"].integer(), params["batch_size"].integer()}));
    }
  }
  if (expected["exhausted"].flag()) CHECK(!it.next());
}

template <class Y>
void feed(const json& recorded, const auto& x, const Y& y, const auto& classes) {
  if (recorded["kind"].text == "train") {
    const sl::feeder_options options{maybe(recorded["batch_size"]), recorded["shuffle"].flag(),
                                     maybe(recorded["epochs"]), maybe(recorded["seed"]).value_or(42)};
    return check_feeder(sl::setup_train_data_feeder(x, y, classes, options), recorded);
  }
  const auto stream = [](const auto& arrays) {
    if constexpr (requires { sl::from_tensor_slices(arrays); }) {
      return sl::from_tensor_slices(arrays);
    } else {
      return sl::no_labels;
    }
  };
  check_feeder(sl::setup_train_data_feeder(stream(x), stream(y), classes, {maybe(recorded["batch_size"]).value_or(1)}),
               recorded);
}

void feed_ids(const json& recorded, const auto& x, const auto& y) {
  const index_t count = maybe(recorded["n_classes"]).value_or(0);
  count == 0 || count == 1 ? feed(recorded, x, y, sl::raw_labels) : feed(recorded, x, y, sl::classes(count));
}

void check_training(const json& recorded) {
  const std::string& layout = recorded["layout"].text;
  const json& x = recorded["x"];
  const json& y = recorded["y"];
  using id = std::int64_t;
  if (layout == "unlabelled") return feed(recorded, typed<float, dyn, dyn>(x), sl::no_labels, sl::raw_labels);
  if (layout == "vector") return feed_ids(recorded, typed<float, dyn>(x), typed<id, dyn>(y));
  if (layout == "matrix") return feed_ids(recorded, typed<float, dyn, dyn>(x), typed<id, dyn>(y));
  if (layout == "column") return feed_ids(recorded, typed<float, dyn, dyn>(x), typed<id, dyn, 1>(y));
  if (layout == "sequence") return feed_ids(recorded, typed<float, dyn, dyn>(x), typed<id, dyn, dyn>(y));
  if (layout == "cube") return feed(recorded, typed<float, dyn, 2, dyn>(x), typed<float, dyn, dyn>(y), sl::raw_labels);
  if (layout != "dict") unknown("layout " + layout);
  const sl::record inputs{"a"_f = typed<float, dyn, dyn>(x["a"]), "b"_f = typed<id, dyn>(x["b"])};
  const sl::record labels{"label"_f = typed<id, dyn>(y["label"]), "value"_f = typed<float, dyn, dyn>(y["value"])};
  const json& counts = recorded["n_classes"];
  if (!counts.has("label") || counts["label"].integer() < 2) return feed(recorded, inputs, labels, sl::raw_labels);
  feed(recorded, inputs, labels, sl::record{"label"_f = sl::classes(counts["label"].integer())});
}

void check_batches(const auto& batches, const json& recorded) {
  std::vector<std::string> found;
  std::vector<std::string> expected;
  for (const auto& batch : batches) found.push_back(in_full(batch));
  if (recorded.has("error")) return;
  for (const json& batch : recorded["expect"]) expected.push_back(in_full(tensor_from(batch)));
  CHECK(found == expected);
}

void check_prediction(const json& recorded) {
  const json& x = recorded["x"];
  const sl::predict_feeder_options options{maybe(recorded["batch_size"])};
  if (recorded["stream"].flag())
    return check_batches(sl::setup_predict_data_feeder(sl::from_tensor_slices(typed<float, dyn, dyn>(x)), options),
                         recorded);
  check_batches(sl::setup_predict_data_feeder(tensor_from(x), options), recorded);
  if (x["shape"].size() == 1) check_batches(sl::setup_predict_data_feeder(typed<float, dyn>(x), options), recorded);
  if (x["shape"].size() == 2)
    check_batches(sl::setup_predict_data_feeder(typed<float, dyn, dyn>(x), options), recorded);
}

void run(const json& recorded) {
  const std::string& kind = recorded["kind"].text;
  if (kind == "train" || kind == "stream") return check_training(recorded);
  if (kind == "predict") return check_prediction(recorded);
  if (kind == "order") {
    const auto rows = counting<std::int64_t, dyn>(recorded["rows"].integer());
    const auto feeder =
        sl::data_feeder(rows, rows, sl::raw_labels,
                        {.epochs = recorded["epochs"].integer(), .seed = maybe(recorded["seed"]).value_or(42)});
    return check_batches(feeder | sl::map([](const auto&, const auto& y) { return y; }), recorded);
  }
  if (kind != "processor" && kind != "check_array") unknown("kind " + kind);
  const sl::any_tensor found =
      kind == "processor" ? sl::setup_processor_data_feeder(typed<float, dyn, dyn>(recorded["x"]))
                          : sl::check_array(tensor_from(recorded["array"]), test::dtype_named(recorded["to"].text));
  if (!recorded.has("error")) CHECK(in_full(found) == in_full(tensor_from(recorded["expect"])));
}

}  // namespace
}  // namespace feeders

TEST_CASE("feeders give what TensorFlow gave") { test::run_cases("feeders", test::run_or_refuse<feeders::run>); }
