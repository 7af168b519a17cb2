#include "support/suite.hpp"

#include <list>

using test::check_both_paths;

namespace {

const auto ragged = [] { return sl::map([](std::int64_t x) { return sl::full<std::int64_t, dyn>(x, x % 5); }); };
const auto length_of = [](const auto& x) { return x.size(); };

struct countdown {
  struct pass {
    int left = 6;
    std::optional<int> next() { return left > 0 ? std::optional(left--) : std::nullopt; }
    void save(sl::state_writer& out) const { out.write(left); }
    void restore(sl::state_reader& in) { in.read(left); }
  };
  [[nodiscard]] static pass start() { return {}; }
};

struct squares {
  [[nodiscard]] static int size() { return 6; }
  [[nodiscard]] static int at(int i) { return i * i; }
};

struct differences {
  struct pass {
    std::int64_t last = 0;
    std::optional<std::int64_t> next(auto& input) {
      const auto x = input.next();
      return x ? std::optional(*x - std::exchange(last, *x)) : std::nullopt;
    }
    void save(sl::state_writer& out) const { out.write(last); }
    void restore(sl::state_reader& in) { in.read(last); }
  };
  [[nodiscard]] static pass start() { return {}; }
};

void check_source(const auto& source) {
  test::check_source([=](const auto&) -> test::text_dataset { return source | sl::map(test::as_text{}); });
}

}  // namespace

TEST_CASE("suite: batch") {
  for (const bool drop : {false, true}) {
    check_both_paths(
        [drop](const auto& in, const test::setup& given) { return in | sl::batch(3, {drop, given.threads}); });
  }
}
TEST_CASE("suite: unbatch") { check_both_paths(ragged() | sl::unbatch()); }
TEST_CASE("suite: window") { check_both_paths(sl::window(3, {.shift = 2, .stride = 2})); }
TEST_CASE("suite: padded_batch") { check_both_paths(ragged() | sl::padded_batch(3)); }
TEST_CASE("suite: bucketing") {
  check_both_paths(ragged() | sl::bucket_by_sequence_length(length_of, {2, 4}, {3, 2, 2}));
  check_both_paths(ragged() | sl::batch_by_tokens(length_of, 6));
}
TEST_CASE("suite: interleave and flat_map") {
  const auto inner = [](std::int64_t x) { return sl::range(10 * x, (10 * x) + (x % 4)) | sl::shuffle(3, {.seed = x}); };
  check_both_paths(sl::interleave(inner, 3, 2));
  check_both_paths(sl::flat_map(inner));
}
TEST_CASE("suite: zip") {
  check_both_paths(
      [](const auto& in, const auto&) { return sl::zip_shortest(in, sl::range(9) | sl::shuffle(9, {.seed = 1})); });
}
TEST_CASE("suite: concatenate") {
  check_both_paths([](const auto& in, const auto&) { return sl::range(3) | sl::concatenate(in); });
}
TEST_CASE("suite: sample_from_datasets") {
  check_both_paths([](const auto& in, const auto&) {
    return sl::sample_from_datasets({in, in}, {1, 3}, {.seed = 1, .reshuffle = true});
  });
}
TEST_CASE("suite: custom_stage") { check_both_paths(sl::custom_stage(differences{})); }

TEST_CASE("suite: sources") {
  check_source(sl::from_tensor_slices(counting<float, 4, 2>()));
  check_source(sl::from_tensors(1, "a"));
  check_source(sl::from_range({3, 1, 4}));
  check_source(sl::from_range(std::list{3, 1, 4}));
  check_source(sl::from_source(countdown{}));
  check_source(sl::from_source(squares{}));
  check_source(sl::sparse_output_slices_dataset(sl::sparse_tensor<float, 2>({{0, 2}, {2, 0}}, {1, 2}, {4, 3})) |
               sl::batch(3) | sl::unbatch());
}
