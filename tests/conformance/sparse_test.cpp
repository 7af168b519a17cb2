#include "conformance/pipeline.hpp"

namespace sparse {
namespace {

using test::json;
using test::unknown;

constexpr std::size_t max_rank = 4;

template <std::size_t Rank>
using of_rank = sl::any_dataset<sl::sparse_tensor<float, Rank>>;
using any =
    std::variant<of_rank<0>, of_rank<1>, of_rank<2>, of_rank<3>, of_rank<max_rank>, sl::any_dataset<sl::any_tensor>>;

template <class Tensor>
any slices(const Tensor& whole) {
  if constexpr (requires { sl::from_tensor_slices(whole); }) {
    return sl::sparse_output_slices_dataset(whole).create_handle();
  } else {
    test::refused_by_the_compiler();
  }
}

template <std::size_t Rank = 0>
any source(const json& step) {
  const json& x = step["sparse"];
  const ints shape = x["dense_shape"].flat();
  if constexpr (Rank < max_rank) {
    if (shape.size() != Rank) return source<Rank + 1>(step);
  }
  if (shape.size() != Rank) unknown("rank " + to_string(shape.size()));
  const auto indices = sl::reshape<dyn, index_t{Rank}>(x["indices"].flat(), x["indices"].size());
  const auto values = x["values"].flat<float>();
  const bool sorted = step.has("reorder") && step["reorder"].flag();
  const auto whole = sorted ? sl::reorder<float, Rank>(indices, values, shape)
                            : sl::sparse_tensor<float, Rank>(indices, values, shape);
  if (step["op"].text == "from_sparse") return sl::from_tensors(whole).create_handle();
  if (step["op"].text == "sparse_slices") return slices(whole);
  unknown("source " + step["op"].text);
}

template <std::size_t Rank>
any apply(const of_rank<Rank>& in, const json& step) {
  const std::string& op = step["op"].text;
  const auto predicate = [](const std::string& name) {
    if (name != "has_entries") unknown("predicate " + name);
    return [](const auto& x) { return x.nnz() > 0; };
  };
  if (auto out = test::common_step(in, step, predicate)) return *out;
  if (op == "map" && step["fn"].text == "to_dense") {
    return (in | sl::map([](const auto& x) -> sl::any_tensor { return sl::to_tensor(sl::to_dense(x, 0)); }))
        .create_handle();
  }
  if constexpr (Rank < max_rank) {
    if (op == "batch")
      return (in | sl::batch(step["size"].integer(), {.drop_remainder = step["drop_remainder"].flag()}))
          .create_handle();
  }
  if constexpr (requires { in | sl::unbatch(); }) {
    if (op == "unbatch") return (in | sl::unbatch()).create_handle();
  } else {
    if (op == "unbatch") test::refused_by_the_compiler();
  }
  unknown(op + " of sparse tensors of rank " + to_string(Rank));
}

any apply(const sl::any_dataset<sl::any_tensor>& in, const json& step) {
  if (step["op"].text == "batch")
    return (in | sl::batch(step["size"].integer(), {.drop_remainder = step["drop_remainder"].flag()})).create_handle();
  unknown(step["op"].text + " of dense tensors");
}

any build(const json& pipeline) {
  any dataset = source(pipeline[0]);
  for (const json& step : std::span(pipeline.items).subspan(1)) {
    dataset = step["op"].text == "concatenate"
                  ? test::concatenated(dataset, build(step["other"]))
                  : std::visit([&](const auto& in) { return sparse::apply(in, step); }, dataset);
  }
  return dataset;
}

}  // namespace
}  // namespace sparse

TEST_CASE("sparse datasets give what TensorFlow gave") {
  test::run_cases("sparse", [](const test::json& recorded) { test::check_pipeline(recorded, sparse::build); });
}
