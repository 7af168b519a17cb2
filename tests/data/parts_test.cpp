// Datasets that flat_map and interleave make or capture, and branches under zip.
#include "support/files.hpp"
#include "support/suite.hpp"

namespace {

using numbers = sl::any_dataset<std::int64_t>;
using part_function = std::function<numbers(std::int64_t)>;

numbers parts_of(index_t count, const part_function& f) { return sl::range(count) | sl::flat_map(f); }
numbers mixed(index_t count, sl::shuffle_options options = {.seed = 7}) {
  return sl::range(count) | sl::shuffle(count, options);
}
numbers drawn(const numbers& input) {
  return input | sl::random_map([](std::int64_t, sl::philox& random) { return std::int64_t{random()}; }, {.seed = 7});
}
numbers without_threes(const numbers& input) {
  return input | sl::map([](std::int64_t x) { return x % 3 == 0 ? throw sl::data_loss("three") : x; }) |
         sl::ignore_errors();
}

ints values_of(const numbers& dataset) {
  ints all;
  std::ranges::copy(dataset, std::back_inserter(all));
  return all;
}
std::size_t distinct(const numbers& dataset) {
  const ints all = values_of(dataset);
  return std::set(all.begin(), all.end()).size();
}
numbers gaps(const numbers& a, const numbers& b) { return sl::zip(a, b) | sl::map(std::minus<std::int64_t>{}); }

}  // namespace

TEST_CASE("a random stage in a part changes from part to part and from pass to pass") {
  const numbers orders = parts_of(2, [](auto) { return mixed(20); });
  const ints first = values_of(orders);
  CHECK(ints(first.begin(), first.begin() + 20) == values_of(mixed(20)));
  CHECK(ints(first.begin() + 20, first.end()) != values_of(mixed(20)));
  CHECK(values_of(orders) != first);
  CHECK(test::spaced(test::places(orders.pass({.epoch = 0}))) == test::read(sl::from_range(first)));
  CHECK(distinct(parts_of(4, [](auto) { return drawn(sl::range(25)); }) | sl::repeat(2)) == 200);
}

TEST_CASE("parts that shard one shuffle still cover it, and split keeps its members") {
  const numbers sharded = parts_of(4, [](auto i) { return mixed(40) | sl::shard(4, i); });
  CHECK(distinct(sharded) == 40);
  CHECK(distinct(sharded) == 40);
  const numbers held_out = sl::split(parts_of(2, [](auto) { return mixed(10); }), 5, {.size = 20}).first;
  CHECK(values_of(held_out) == values_of(held_out));
}

TEST_CASE("shard and split refuse an order in a part that would not hold") {
  const numbers unseeded = parts_of(2, [](auto) { return mixed(5, {}); });
  CHECK_FAILS("invalid_argument: shard: *no seed*", values_of(unseeded | sl::shard(2, 0) | sl::ignore_errors()));
  CHECK_FAILS("invalid_argument: split: *no seed*", values_of(sl::split(unseeded, 2, {.size = 10}).first));
  const numbers captured = parts_of(2, [inner = mixed(5)](auto) { return inner; });
  CHECK_FAILS("invalid_argument: split: *order changes*", values_of(sl::split(captured, 2, {.size = 10}).first));
}

TEST_CASE("workers that shard and then draw all draw differently") {
  const auto workers = [](const auto& after) {
    return distinct(numbers(sl::sample_from_datasets(
        std::vector<numbers>{after(sl::range(12) | sl::shard(2, 0)), after(sl::range(12) | sl::shard(2, 1))})));
  };
  CHECK(workers(drawn) == 12);
  CHECK(workers([](const numbers& mine) {
          return mine | sl::flat_map(part_function([](auto) { return drawn(sl::range(3)); }));
        }) == 36);
}

TEST_CASE("parts with no seed resume as they began") {
  const auto open = [] {
    return (parts_of(6, [](auto) { return mixed(6, {}) | sl::repeat(2) | sl::prefetch(8); }) | sl::prefetch(20))
        .create_initializable_iterator();
  };
  for (const std::size_t position : {1U, 7U, 30U}) {
    auto it = open();
    auto resumed = open();
    it.initialize();
    (void)test::places(it, position);
    sl::detail::decode_checkpoint(sl::detail::encode_checkpoint(it), resumed);
    CHECK(test::places(resumed) == test::places(it));
  }
}

TEST_CASE("restoring an earlier moment takes back the epochs of a captured shuffle") {
  auto it = parts_of(2, [inner = mixed(9)](auto) { return inner; }).create_initializable_iterator();
  it.initialize();
  const std::string start = sl::detail::encode_checkpoint(it);
  const auto first = test::places(it);
  sl::detail::decode_checkpoint(start, it);
  CHECK(test::places(it) == first);
}

TEST_CASE("the files of parts are checked on restoring, however their paths are spelled") {
  const test::working_folder folder;
  const auto lines = [](const std::string& path) { return sl::text_line_dataset(path); };
  const auto listed = [&](const char* pattern) {
    return (sl::from_range(sl::list_files(pattern)) | sl::flat_map(lines)).create_initializable_iterator();
  };
  auto numbered = (sl::range(2) | sl::flat_map([&](auto i) {
                     return lines(std::to_string(i) + ".txt");
                   })).create_initializable_iterator();
  test::write_file("0.txt", "a\nb\n");
  test::write_file("1.txt", "c\n");
  auto it = listed("*.txt");
  for (auto* each : {&it, &numbered}) {
    each->initialize();
    each->get_next();
  }
  sl::save("listed", it);
  sl::save("numbered", numbered);
  it = listed("./*.txt");
  sl::restore("listed", it);
  CHECK(test::spaced(test::places(it)) == R"("b" "c")");
  test::write_file("1.txt", "d\n");
  CHECK_FAILS("invalid_argument: *other data*from_range*", sl::restore("listed", it));
  test::write_file("0.txt", "A\nB\n");
  CHECK_FAILS("invalid_argument: *other data*a dataset in flat_map*text_line*", sl::restore("numbered", numbered));
}

TEST_CASE("interleave on threads behaves as a stage") {
  test::check_both_paths([](const auto& input, const test::setup& given) {
    return input |
           sl::interleave(part_function([](auto x) { return mixed(1 + (x % 3)); }), 3, 2, {.threads = given.threads});
  });
}

TEST_CASE("branches of one shuffle stay paired, in every epoch") {
  const numbers ids = mixed(30);
  CHECK(distinct(gaps(ids, ids) | sl::repeat(3)) == 1);
  CHECK(distinct(gaps(ids | sl::repeat(3) | sl::prefetch(40), ids | sl::repeat(3))) == 1);
  CHECK(distinct(gaps(drawn(ids), drawn(ids))) == 1);
  const numbers nested = parts_of(3, [](auto) { return mixed(9, {}); });
  CHECK(distinct(gaps(nested, nested)) == 1);
  const numbers captured = parts_of(3, [ids](auto) { return numbers(ids); });
  CHECK(distinct(gaps(captured, captured)) == 1);
}

TEST_CASE("a record that one branch skips is left out of all") {
  const numbers ids = mixed(12);
  CHECK(values_of(gaps(without_threes(ids) | sl::prefetch(2), ids)) == ints(8, 0));
  CHECK(values_of(gaps(gaps(without_threes(ids), ids), gaps(ids, ids))) == ints(8, 0));
  CHECK_READS("(0, 1) (1, 2) (2, 4)", sl::zip_shortest(sl::range(3), without_threes(sl::range(1, 9))));
  CHECK_FAILS("failed_precondition: zip: *pair the rest wrongly*three",
              values_of(gaps(without_threes(ids) | sl::shuffle(2), ids)));

  const test::working_folder folder;
  test::write_file("a.csv", "x,y\n1,1\noops,2\n3,3\n4,oops\n5,5\n");
  const auto column = [](const char* name) {
    return sl::csv_dataset("a.csv", {.skip_bad = sl::skipped_records()}, sl::column<"v", int>(name));
  };
  CHECK_READS("({v: 1}, {v: 1}) ({v: 3}, {v: 3}) ({v: 5}, {v: 5})", sl::zip(column("x"), column("y")));
}

TEST_CASE("ignore_errors counts what it leaves out") {
  const sl::skipped_records skipped;
  const auto spoiled = sl::range(6) | sl::map([](auto x) { return x % 2 == 1 ? throw std::logic_error("odd") : x; });
  CHECK_READS("[0, 2, 4]", spoiled | sl::ignore_errors(skipped) | sl::batch(3, {.threads = 2}));
  CHECK(skipped.messages() == std::vector<std::string>(3, "odd"));
  test::check_source([](test::setup given) -> test::text_dataset {
    given.bad = 4;
    return test::indexable_input(given) | sl::ignore_errors() | sl::map(test::as_text{});
  });
}
