// A file of each format version must keep opening. Never write one of these fixtures again.
#include "support/files.hpp"
#include "support/test.hpp"

namespace {

/// Between them, these hold the state of every stage.
auto fixture_iterators() {
  const auto length = [](const auto& x) { return x.size(); };
  const auto [fit, held_out] = sl::split(sl::range(40), 30, {.seed = 1});
  const auto indexable = fit | sl::skip(1) | sl::shard(2, 1) | sl::shuffle(8, {.seed = 2}) | sl::repeat(3) |
                         sl::take(40) | sl::filter([](auto x) { return x != 3; }) |
                         sl::take_while([](auto x) { return x >= 0; }) |
                         sl::random_map([](auto x, auto& random) { return x + (random() % 9); }, {.seed = 3}) |
                         sl::enumerate() | sl::batch(4);
  const auto streamed = sl::sample_from_datasets({held_out, held_out}, {}, {.seed = 4}) | sl::unique() | sl::cache() |
                        sl::interleave([](auto x) { return sl::range(x % 4); }, 2) | sl::concatenate(sl::range(9)) |
                        sl::scan(0, [](auto sum, auto x) { return std::pair(sum + x, sum); }) |
                        sl::window(3, {.shift = 2}) | sl::bucket_by_sequence_length(length, {3}, {2, 2}) |
                        sl::unbatch() | sl::shuffle(3, {.seed = 5}) | sl::prefetch(2);
  const auto sliced =
      sl::zip_shortest(sl::from_tensor_slices(sl::record{"x"_f = counting<float, 6, 2>()}),
                       sl::sparse_output_slices_dataset(sl::sparse_tensor<float, 2>({{4, 1}}, {7}, {5, 2}))) |
      sl::shard_evenly(2, 0);
  return std::tuple(indexable.create_initializable_iterator(), streamed.create_initializable_iterator(),
                    sliced.create_initializable_iterator());
}

}  // namespace

TEST_CASE("a checkpoint of format version 1 resumes") {
  auto [indexable, streamed, sliced] = fixture_iterators();
  std::tuple<int, std::string, sl::tensor<double, dyn>, sl::any_tensor, sl::sparse_tensor<float, 1>> values;
  sl::restore(SLUICE_TESTS "/fixtures/version_1.ckpt", values, indexable, streamed, sliced);
  CHECK_SHOWS(R"((-7, "text", [0.5], [0, 1], sparse[4]{[1]: 2.5}))", values);

  // Version 1 drew without regard to the shard, and its pass goes on so.
  const auto rest = test::places(indexable);
  REQUIRE(rest.size() == 8);
  CHECK(rest.front() == "([8, 9, 10, 11], [38, 42, 29, 13])");
  CHECK(rest.back() == "([36, 37, 38, 39], [12, 21, 40, 29])");
  auto [first, second, third] = fixture_iterators();
  test::check_resumes(streamed, second, /*given=*/2);
  test::check_resumes(sliced, third, /*given=*/2);
}
