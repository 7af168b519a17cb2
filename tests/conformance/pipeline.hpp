#pragma once
#include "conformance/cases.hpp"

// A recorded pipeline is built at run time, so each step's result is an `any_dataset`.
namespace test {

/// The steps that take any element, or nothing if `step` is not one of them.
template <class Element, class Predicate>
std::optional<sl::any_dataset<Element>> common_step(const sl::any_dataset<Element>& in, const json& step,
                                                    const Predicate& predicate) {
  const std::string& op = step["op"].text;
  if (op == "take") return in | sl::take(step["count"].integer());
  if (op == "skip") return in | sl::skip(step["count"].integer());
  if (op == "repeat") return in | sl::repeat(step["count"].integer());
  if (op == "shard") return in | sl::shard(step["count"].integer(), step["index"].integer());
  if (op == "shuffle")
    return in | sl::shuffle(step["buffer"].integer(),
                            {.seed = step["seed"].integer(), .reshuffle = step["reshuffle"].flag()});
  if (op == "cache") return in | sl::cache();
  if (op == "filter") return in | sl::filter(predicate(step["fn"].text));
  if (op == "take_while") return in | sl::take_while(predicate(step["fn"].text));
  return std::nullopt;
}

/// What does not compile counts as refused.
[[noreturn]] inline void refused_by_the_compiler() { throw sl::invalid_argument("this does not compile"); }

template <class Datasets>
Datasets concatenated(const Datasets& first, const Datasets& second) {
  const auto join = []<class A, class B>(const A& a, const B& b) -> Datasets {
    if constexpr (requires { a | sl::concatenate(b); }) {
      return A(a | sl::concatenate(b));
    } else {
      refused_by_the_compiler();
    }
  };
  return std::visit(join, first, second);
}

template <class Element>
std::string element_text(const Element& x) {
  if constexpr (requires { x.dense_shape(); }) {
    return "sparse " + to_string(ints(x.indices().begin(), x.indices().end())) + to_string(x.values()) +
           to_string(x.dense_shape());
  } else if constexpr (std::convertible_to<Element, sl::any_tensor>) {
    return in_full(x);
  } else {
    return to_string(x);
  }
}

inline std::string recorded_text(const json& x) {
  if (x.is_array()) return to_string(std::tuple(x[0].integer(), x[1].integer()));
  if (!x.is_object()) return x.text;
  if (x.has("dtype")) return in_full(tensor_from(x));
  return "sparse " + to_string(x["indices"].flat()) + to_string(x["values"].flat<float>()) +
         to_string(x["dense_shape"].flat());
}

/// `build(steps)` gives a variant of datasets.
template <class Build>
void check_pipeline(const json& recorded, const Build& build) {
  std::vector<std::string> found;
  const auto read_pass = [&](const auto& dataset) {
    for (const auto& element : dataset) found.push_back(element_text(element));
  };
  const auto check_found = [&](const json& elements) {
    std::vector<std::string> expected;
    for (const json& element : elements) expected.push_back(recorded_text(element));
    CHECK(std::exchange(found, {}) == expected);
  };
  if (recorded.has("error")) {
    CHECK_FAILS(recorded["error"].text + ": *", std::visit(read_pass, build(recorded["pipeline"])));
    check_found(recorded["before"]);
    return;
  }
  const auto dataset = build(recorded["pipeline"]);
  for (const json& pass : recorded["expect"]) {
    const auto size = std::visit([](const auto& d) { return d.size(); }, dataset);
    CHECK(size.value_or(pass.size()) == std::ssize(pass));
    std::visit(read_pass, dataset);
    check_found(pass);
  }
}

}  // namespace test
