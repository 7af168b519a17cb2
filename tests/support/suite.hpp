#pragma once
#include "support/test.hpp"

// What every source and stage must do. A pipeline under test ends in text, so that the checks compile once.
namespace test {

struct setup {
  int threads = 1;
  /// The input element whose map throws, if any.
  std::int64_t bad = -1;
  /// Each element of the input holds a copy, so its count shows a leak.
  std::shared_ptr<int> witness = std::make_shared<int>();
};

using text_dataset = sl::any_dataset<std::string>;
using builder = std::function<text_dataset(const setup&)>;

/// Replay, resuming at every position, and dropping a pass early.
void check_source(const builder& build);
/// The same, and again with an element that throws.
void check_stage(const builder& build);

struct as_text {
  std::string operator()(const auto& element) const { return to_string(element); }
};

struct spoiler {
  setup given;
  std::int64_t operator()(std::int64_t x) const {
    if (x == given.bad) throw sl::data_loss("bad element");
    return x;
  }
};

/// The numbers below 13, as an indexable source and as a stream.
inline auto indexable_input(const setup& given) {
  return sl::range(13) | sl::map(spoiler{given}, {.threads = given.threads});
}
inline auto streamed_input(const setup& given) { return indexable_input(given).create_handle(); }

/// `apply(input, setup)` gives the dataset to check. It must give the same over both inputs.
template <class Apply>
void check_both_paths(const Apply& apply) {
  const builder fused = [=](const setup& given) -> text_dataset {
    return apply(indexable_input(given), given) | sl::map(as_text{});
  };
  const builder streamed = [=](const setup& given) -> text_dataset {
    return apply(streamed_input(given), given) | sl::map(as_text{});
  };
  CHECK(read(fused({})) == read(streamed({})));
  check_stage(fused);
  check_stage(streamed);
}

template <class F>
void check_both_paths(const sl::stage<F>& stage) {
  check_both_paths([=](const auto& input, const setup&) { return input | stage; });
}

}  // namespace test
