#include "support/files.hpp"
#include "support/test.hpp"

#include <range/v3/range/conversion.hpp>
#include <range/v3/view/iota.hpp>
#include <range/v3/view/take.hpp>
#include <range/v3/view/transform.hpp>

#include <ranges>

TEST_CASE("a dataset is a view for std::ranges and range-v3") {
  const auto numbers = sl::range(10) | sl::map([offset = 1](auto x) { return x + offset; });
  STATIC_REQUIRE(std::ranges::view<std::remove_const_t<decltype(numbers)>>);
  const auto twice = [](auto x) { return 2 * x; };
  ints found;
  std::ranges::copy(numbers | std::views::transform(twice) | std::views::take(2), std::back_inserter(found));
  CHECK(found == ints{2, 4});
  CHECK(ranges::to_vector(numbers | ranges::views::transform(twice) | ranges::views::take(2)) == ints{2, 4});
  CHECK_READS("[0, 2] [4]",
              sl::from_range(ranges::views::iota(0) | ranges::views::transform(twice)) | sl::take(3) | sl::batch(2));
}

TEST_CASE("a single-pass range is read once, and says so") {
  std::istringstream text("1 2 3");
  const auto numbers = sl::from_range(std::views::istream<int>(text));
  CHECK_READS("1 2 3", numbers);
  CHECK_MATCHES(read_with_errors(numbers), "<failed_precondition: *only once*>");
}

TEST_CASE("a generator starts afresh each pass, and reduce folds one") {
  const auto numbers = sl::from_generator([n = 0]() mutable { return n < 3 ? std::optional(++n) : std::nullopt; });
  CHECK_READS("1 2 3 1 2 3", numbers | sl::repeat(2));
  CHECK(sl::reduce(numbers, 0.5, std::plus{}) == 6.5);
  CHECK_READS("4 5", sl::from_generator([] { return std::vector{4, 5}; }));
  const test::working_folder folder;
  CHECK_FAILS("failed_precondition: *cannot be resumed",
              sl::save("a", numbers.create_handle().create_initializable_iterator()));
}

TEST_CASE("the members of the reference API") {
  const sl::sparse_tensor<float, 3> whole({{0, 1, 1}, {2, 0, 0}}, {1, 2}, {3, 2, 2});
  const sl::sparse_output_slices_dataset rows(whole, "rows");
  CHECK(rows.tensor().values().data() == whole.values().data());
  CHECK(rows.name() == "rows");
  STATIC_REQUIRE(decltype(rows)::output_data_types() ==
                 std::tuple(sl::dtype::int64, sl::dtype::float32, sl::dtype::int64));
  STATIC_REQUIRE(std::get<0>(decltype(rows)::output_shapes()) == std::array<index_t, 2>{-1, 2});
  CHECK_READS("sparse[2, 2]{[1, 1]: 1} sparse[2, 2]{[0, 0]: 2}", rows.shard(2, 0));
  CHECK_READS("sparse[2, 2]{[1, 1]: 1}", rows.transform(sl::take(1)));
  CHECK(test::read(rows.create_handle()) == test::read(rows));

  CHECK((rows == sl::sparse_output_slices_dataset(whole, "rows")));
  CHECK((rows != sl::sparse_output_slices_dataset(whole, "other")));
  CHECK((rows != sl::sparse_output_slices_dataset(whole.clone(), "rows")));

  std::ostringstream out;
  out << rows << ' '
      << (sl::from_tensor_slices(sl::record{"x"_f = counting<float, 4, 3>()}) | sl::batch<2>(sl::drop_remainder));
  CHECK(out.str() == "rows<sparse<float32, 2>> batch<{x: float32[2, 3]}>");
}

TEST_CASE("an iterator is initialised, shared by name, and stays ended") {
  auto it = sl::range(2).create_initializable_iterator("shared");
  auto twin = sl::range(5, 6).create_initializable_iterator("shared");
  CHECK_FAILS("failed_precondition: *not initialized*", it.next());
  it.initialize();
  CHECK(it.get_next() == 0);
  CHECK(twin.get_next() == 1);
  CHECK_FAILS("out_of_range: *", it.get_next());
  CHECK_FAILS("out_of_range: *", it.get_next());
  twin.initialize();
  CHECK(it.get_next() == 5);
  CHECK_FAILS("invalid_argument: *yields int64, not float32",
              sl::from_range({1.f}).create_initializable_iterator("shared"));
}

TEST_CASE("a size is given wherever it can be known") {
  CHECK((sl::range(10) | sl::repeat(3) | sl::batch(4) | sl::unbatch() | sl::skip(1)).size() == 29);
  CHECK((sl::range(10) | sl::repeat() | sl::take(25)).size() == 25);
  CHECK((sl::range(10) | sl::repeat()).is_endless());
  CHECK(!(sl::range(10) | sl::unique()).size());
}

TEST_CASE("slices of unequal fields are refused by name") {
  CHECK_FAILS(R"(invalid_argument: from_tensor_slices: expected 2 rows, as in field "x", got 3 in field "y")",
              sl::from_tensor_slices(sl::record{"x"_f = ints{1, 2}, "y"_f = ints{1, 2, 3}}));
  const sl::tensor_map named{{"a", counting<int, 3>()}, {"b", counting<float, 3, 1>()}};
  CHECK_READS("{a: [0, 1], b: [[0], [1]]} {a: [2], b: [[2]]}", sl::from_tensor_slices(named) | sl::batch(2));
}

TEST_CASE("a kept batch is never overwritten, and writing to one changes no source or cache") {
  const auto source = counting<int, 6, 1>();
  const auto check = [](const auto& batches) {
    std::vector<sl::element_t<decltype(batches)>> kept;
    for (const auto& batch : batches) kept.push_back(batch);
    CHECK_SHOWS("[[[0], [1]], [[2], [3]], [[4], [5]]]", kept);
    for (const auto& batch : kept) sl::assign(batch, -1);
  };
  const auto batches = sl::from_tensor_slices(source) | sl::batch(2);
  const auto cached = batches | sl::cache() | sl::prefetch(2);
  for (int pass = 0; pass < 3; ++pass) {
    check(batches);
    check(cached);
  }
  for (const auto& whole : sl::from_tensors(source)) sl::assign(whole, -1);
  CHECK(sl::sum(source) == 15);
}

TEST_CASE("a pipeline outlives the tensors and the dataset that it was made from") {
  auto it = [] {
    const auto mean = counting<float, 2>();
    return (sl::from_tensor_slices(counting<float, 2, 2>()) | sl::map([mean](const auto& row) { return row - mean; }))
        .begin();
  }();
  CHECK_SHOWS("[2, 2]", *++it);
}

TEST_CASE("a tuple's members become the arguments of a function that takes that many") {
  const auto pairs = sl::zip_shortest(sl::range(2), sl::range(5, 9));
  CHECK_READS("5 7", pairs | sl::map([](const auto&... xs) { return (xs + ...); }));
  CHECK_READS("5 6", pairs | sl::map([](const auto& pair) { return std::get<1>(pair); }));
}

TEST_CASE("a map runs at most once for each element") {
  std::array<std::atomic<int>, 10> calls{};
  const auto counted = sl::range(10) | sl::map([&calls](auto x) { return ++calls.at(static_cast<std::size_t>(x)), x; });
  const auto windows = counted | sl::filter([](auto x) { return x > 0; }) | sl::window(3, {.shift = 1});
  CHECK(test::places(windows.pass()).size() == 9);
  CHECK(std::count(calls.begin(), calls.end(), 1) == 10);
}

TEST_CASE("dropping a pass stops workers that would never yield") {
  const auto stuck = sl::range(3) | sl::concatenate(sl::range(-9, 0) | sl::repeat()) |
                     sl::filter([](auto x) { return x >= 0; }) | sl::prefetch(4);
  for (const auto x : stuck | sl::prefetch(2)) {
    CHECK(x < 3);
    if (x == 2) break;
  }
}

TEST_CASE("an exception of any type arrives in its place, and a batch loses only that row") {
  for (const int threads : {1, 2}) {
    const auto mapped = sl::range(7) | sl::map([](auto x) { return x == 3 ? throw std::logic_error("three") : x; },
                                               {.threads = threads});
    CHECK(read_with_errors(mapped | sl::prefetch(2)) == "0 1 2 <other: three> 4 5 6");
    CHECK(read_with_errors(mapped | sl::batch(2)) == "[0, 1] <other: three> [2, 4] [5, 6]");
  }
}
