#include "support/files.hpp"
#include "support/suite.hpp"
#include "support/watched_error.hpp"

namespace {

/// Row `i` of 23 holds `i`, and has the label `i % 3`.
void write_stacks() {
  index_t first = 0;
  for (int part = 0; const index_t size : {5, 0, 7, 1, 4, 6}) {
    const auto x = sl::eval(counting<index_t, dyn>(size) + std::exchange(first, first + size));
    for (const char* folder : {"x", "y"}) std::filesystem::create_directory(folder);
    sl::write_npy("x/" + std::to_string(part) + ".npy", x);
    sl::write_npy("y/" + std::to_string(part++) + ".npy", x % 3);
  }
}

auto stack_feeder(const sl::dask_feeder_options& options) {
  return sl::setup_train_data_feeder(sl::open_npy_stack<index_t, dyn>("x"), sl::open_npy_stack<index_t, dyn>("y"),
                                     sl::classes(5), options);
}

void check_feeder(const auto& make) {
  test::check_source([=](const test::setup& given) -> test::text_dataset {
    return make() | sl::map(test::as_text{}, {.threads = given.threads});
  });
}

}  // namespace

TEST_CASE("partitions give exact batches, width k and every row once an epoch, over all workers") {
  const test::working_folder folder;
  write_stacks();
  for (const int workers : {1, 3}) {
    std::array<ints, 2> epochs;
    for (int worker = 0; worker < workers; ++worker) {
      const auto feeder = stack_feeder({.batch_size = 4, .epochs = 1, .workers = workers, .worker = worker});
      CHECK(feeder.output_shape() == ints{4, 5});
      for (ints& seen : epochs) {
        index_t last = 4;
        for (const auto& [x, y] : feeder) {
          CHECK(std::exchange(last, x.extent(0)) == 4);
          CHECK(sl::all(sl::argmax<1>(y) == sl::reshape<dyn>(x) % 3));
          seen.insert(seen.end(), x.begin(), x.end());
        }
      }
    }
    CHECK(epochs[0] != epochs[1]);
    for (ints& seen : epochs) std::ranges::sort(seen);
    for (const ints& seen : epochs) CHECK_SHOWS(to_string(counting<index_t, 23>()), seen);
  }
  CHECK_FAILS("invalid_argument: *7 workers cannot share 6 partitions", stack_feeder({.workers = 7}));
  sl::write_npy("y/2.npy", ints{1});
  CHECK_FAILS("invalid_argument: *differ in length: 7 and 1", stack_feeder({}));
}

TEST_CASE("a bad row of a partition is named, and costs only itself") {
  const test::working_folder folder;
  test::write_file("t/part-0.csv", "x,y\n1,0\nbad,1\n");
  test::write_file("t/part-1.csv", "x,y\n2,7\n3,1\n");
  const auto parts = sl::open_parts(
      "t", [](const auto& path) { return sl::csv_dataset(path, sl::column<"x", int>(), sl::column<"y", int>()); });
  const auto make = [=] {
    return sl::dask_data_feeder(parts, sl::labels_in_rows, sl::classes<2>(),
                                {.batch_size = 2, .shuffle = false, .epochs = 1});
  };
  CHECK_MATCHES(read_with_errors(make()),
                "<data_loss: *part-0.csv: line 3*> <invalid_argument: *partition 1, row 0: *got 7> ([[1], [3]], [[1, "
                "0], [0, 1]])");
}

TEST_CASE("a partition's error ends with its handler") {
  const std::vector parts(2, sl::range(16) | sl::map(test::fail_some));
  const sl::dask_data_feeder feeder(parts, sl::no_labels, sl::raw_labels, {.batch_size = 2, .epochs = 1});
  CHECK(test::errors_ended(feeder) == std::vector<bool>(4, true));
}

TEST_CASE("a stack cut along another axis is joined, and a missing part is noticed") {
  const test::working_folder folder;
  test::write_file("s/info",
                   "\x80\x04\x8c\x04"
                   "axis\x94K\x01u.");
  sl::write_npy("s/0.npy", counting<int, 2, 2>());
  sl::write_npy("s/1.npy", counting<int, 2, 1>() + 8);
  CHECK_READS("[0, 1, 8] [2, 3, 9]", sl::open_npy_stack<int, dyn, 3>("s").at(0));
  std::filesystem::remove("s/0.npy");
  CHECK_FAILS("data_loss: *part 0.npy is missing", sl::open_npy_stack("s"));
}

TEST_CASE("suite: feeders") {
  const test::working_folder folder;
  write_stacks();
  check_feeder([] { return stack_feeder({.batch_size = 4, .epochs = 2}); });
  check_feeder([] {
    return sl::data_feeder(counting<float, 7>(), counting<int, 7>(), sl::classes<7>(), {.batch_size = 3, .epochs = 2});
  });
  check_feeder(
      [] { return sl::streaming_data_feeder(sl::range(7), sl::range(7), sl::classes<7>(), {.batch_size = 3}); });
}

TEST_CASE("a feeder's iterator restores its feed params") {
  const test::working_folder folder;
  const auto make = [] {
    return sl::setup_train_data_feeder(counting<int, 5>(), {.batch_size = 2}).create_initializable_iterator();
  };
  auto first = make();
  auto second = make();
  first.initialize();
  (void)test::places(first, 6);
  sl::save("a.ckpt", first);
  sl::restore("a.ckpt", second);
  CHECK((second.feed_params() == sl::feed_params{.epoch = 2, .offset = 0, .batch_size = 2} && second.epoch() == 1));
  CHECK(test::places(first, 9) == test::places(second, 9));
}
