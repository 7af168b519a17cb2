#include "conformance/pipeline.hpp"

namespace datasets {
namespace {

using test::json;
using test::unknown;

using scalar = std::int64_t;
using pair = std::tuple<scalar, scalar>;
using vector = sl::tensor<scalar, dyn>;
using matrix = sl::tensor<scalar, dyn, dyn>;
using any =
    std::variant<sl::any_dataset<scalar>, sl::any_dataset<pair>, sl::any_dataset<vector>, sl::any_dataset<matrix>>;

any build(const json& pipeline);

any erased(const auto& dataset) { return dataset.create_handle(); }

scalar mod(scalar x, scalar by) { return ((x % by) + by) % by; }

struct predicate {
  std::string name;

  bool operator()(const auto&... parts) const {
    const scalar total = (sum(parts) + ...);
    if (name == "even") return mod(total, 2) == 0;
    if (name == "not_third") return mod(total, 3) != 0;
    if (name == "small") return total < 20;
    unknown("predicate " + name);
  }
  static scalar sum(const auto& x) { return sl::sum(x); }
};

vector count_from(scalar first, scalar count) { return counting<scalar, dyn>(count) + first; }

any own_step(const sl::any_dataset<scalar>& in, const json& step, const std::string& op, const std::string& fn) {
  if (fn == "affine" || fn == "mod7")
    return erased(in | sl::map([fn](scalar x) { return fn == "affine" ? (3 * x) + 1 : mod(x, 7); }));
  if (fn == "ramp") return erased(in | sl::map([](scalar x) { return count_from(x, mod(x, 6)); }));
  if (op == "batch")
    return erased(in | sl::batch(step["size"].integer(), {.drop_remainder = step["drop_remainder"].flag()}));
  if (op == "window") {
    return erased(in | sl::window(step["size"].integer(),
                                  {step["shift"].integer(), step["stride"].integer(), step["drop_remainder"].flag()}));
  }
  if (op == "zip") return erased(sl::zip_shortest(in, std::get<0>(build(step["other"]))));
  if (op == "enumerate") return erased(in | sl::enumerate(step["start"].integer()));
  if (op == "unique") return erased(in | sl::unique());
  if (fn == "count_up" || fn == "twice") {
    const auto expand = [fn](scalar x) {
      return sl::from_tensor_slices(fn == "twice" ? vector{x, x} : count_from(10 * x, mod(x, 5)));
    };
    if (op == "flat_map") return erased(in | sl::flat_map(expand));
    return erased(in | sl::interleave(expand, step["cycle"].integer(), step["block"].integer()));
  }
  if (fn == "running_sum" || fn == "delta") {
    const auto next = [fn](scalar state, scalar x) {
      return fn == "delta" ? pair(x, x - state) : pair(state + x, state + x);
    };
    return erased(in | sl::scan(step["initial"].integer(), next));
  }
  unknown(op + " " + fn + " of scalars");
}

any own_step(const sl::any_dataset<pair>& in, const json&, const std::string& op, const std::string& fn) {
  if (fn == "swap") return erased(in | sl::map([](scalar a, scalar b) { return pair(b, a); }));
  if (fn == "combine") return erased(in | sl::map([](scalar a, scalar b) { return (100 * a) + b; }));
  unknown(op + " " + fn + " of pairs");
}

any own_step(const sl::any_dataset<vector>& in, const json& step, const std::string& op, const std::string& fn) {
  if (fn == "sum") return erased(in | sl::map([](const auto& x) { return sl::sum(x); }));
  if (fn == "reverse") return erased(in | sl::map([](const auto& x) { return sl::flip<0>(x); }));
  if (op == "unbatch") return erased(in | sl::unbatch());
  const bool drop = step["drop_remainder"].flag();
  if (op == "batch") return erased(in | sl::batch(step["size"].integer(), {.drop_remainder = drop}));
  if (op == "padded_batch") {
    const auto rule = sl::pad_to(step["length"].is_null() ? dyn : step["length"].integer(), step["pad"].integer());
    return erased(in | sl::padded_batch(step["size"].integer(), rule, {.drop_remainder = drop}));
  }
  if (op == "bucket_by_sequence_length") {
    return erased(in | sl::bucket_by_sequence_length([](const auto& x) { return x.size(); }, step["boundaries"].flat(),
                                                     step["sizes"].flat(), sl::pad_with(step["pad"].integer()),
                                                     {step["pad_to_boundary"].flag(), drop}));
  }
  unknown(op + " " + fn + " of vectors");
}

any own_step(const sl::any_dataset<matrix>& in, const json&, const std::string& op, const std::string& fn) {
  if (fn == "row_sums") return erased(in | sl::map([](const auto& x) { return sl::sum<1>(x); }));
  if (op == "unbatch") return erased(in | sl::unbatch());
  unknown(op + " " + fn + " of matrices");
}

any source(const json& step) {
  const std::string& op = step["op"].text;
  if (op == "range") return erased(sl::range(step["start"].integer(), step["stop"].integer(), step["step"].integer()));
  const sl::any_tensor first = test::tensor_from(step["tensors"][0]);
  const sl::any_tensor last = test::tensor_from(step["tensors"].items.back());
  const bool two = step["tensors"].size() == 2;
  if (op == "from_tensors") {
    if (two) return erased(sl::from_tensors(sl::as<scalar>(first)(), sl::as<scalar>(last)()));
    if (first.rank() == 0) return erased(sl::from_tensors(sl::as<scalar>(first)()));
    if (first.rank() == 1) return erased(sl::from_tensors(sl::as<scalar, dyn>(first)));
    return erased(sl::from_tensors(sl::as<scalar, dyn, dyn>(first)));
  }
  if (op != "from_tensor_slices") unknown("source " + op);
  if (two) return erased(sl::from_tensor_slices(sl::as<scalar, dyn>(first), sl::as<scalar, dyn>(last)));
  if (first.rank() == 0) (void)sl::from_tensor_slices(first);
  if (first.rank() == 1) return erased(sl::from_tensor_slices(sl::as<scalar, dyn>(first)));
  if (first.rank() == 2) return erased(sl::from_tensor_slices(sl::as<scalar, dyn, dyn>(first)));
  if (first.rank() == 3) return erased(sl::from_tensor_slices(sl::as<scalar, dyn, dyn, dyn>(first)));
  unknown("slices of " + test::in_full(first));
}

any build(const json& pipeline) {
  any dataset = source(pipeline[0]);
  for (const json& step : std::span(pipeline.items).subspan(1)) {
    const auto apply = [&](const auto& in) -> any {
      if (auto out = test::common_step(in, step, [](const std::string& name) { return predicate{name}; })) return *out;
      return own_step(in, step, step["op"].text, step.has("fn") ? step["fn"].text : "");
    };
    dataset = step["op"].text == "concatenate" ? test::concatenated(dataset, build(step["other"]))
                                               : std::visit(apply, dataset);
  }
  return dataset;
}

}  // namespace
}  // namespace datasets

TEST_CASE("datasets give what TensorFlow gave") {
  test::run_cases("datasets", [](const test::json& recorded) { test::check_pipeline(recorded, datasets::build); });
}
