#include "support/test.hpp"

namespace {

using numbers = sl::any_dataset<std::int64_t>;

numbers stream(int count) {
  return sl::range(count) | sl::filter([](auto) { return true; });
}
std::int64_t draw(std::int64_t, sl::philox& random) { return random(); }

}  // namespace

TEST_CASE("a skip that would leak is refused, unless the reshuffling is stated or repeated") {
  const std::string refusal = "invalid_argument: skip: *use split*state .reshuffle either way";
  const numbers shuffled = sl::range(10) | sl::shuffle(10, {.seed = 1});
  CHECK_FAILS(refusal, shuffled | sl::skip(8));
  CHECK_FAILS(refusal, sl::range(10) | sl::permute() | sl::batch(2) | sl::prefetch(1) | sl::skip(1));
  CHECK_FAILS(refusal, sl::zip(stream(10), shuffled) | sl::skip(8));
  const auto inner = [](bool is_stated) {
    return sl::flat_map([is_stated](auto) {
      return sl::range(5) | sl::shuffle(5, is_stated ? sl::shuffle_options{.reshuffle = true} : sl::shuffle_options{});
    });
  };
  CHECK_FAILS(refusal, sl::count(stream(2) | inner(false) | sl::skip(3) | sl::ignore_errors()));
  CHECK(sl::count(stream(2) | inner(true) | sl::skip(3)) == 7);

  CHECK(sl::count(shuffled | sl::skip(0)) == 10);
  CHECK(sl::count(shuffled | sl::repeat(2) | sl::skip(8)) == 12);
  CHECK(sl::count(sl::range(10) | sl::random_map(draw) | sl::skip(8)) == 2);
  for (const bool reshuffle : {false, true})
    CHECK(sl::count(sl::range(10) | sl::permute({.reshuffle = reshuffle}) | sl::skip(8)) == 2);
}

TEST_CASE("a cache that would freeze draws is refused, unless they are stated") {
  CHECK_FAILS("invalid_argument: cache: *split*state .reshuffle either way",
              sl::range(9) | sl::shuffle(3) | sl::repeat(2) | sl::cache());
  CHECK_FAILS("invalid_argument: cache: *state .redraw either way", sl::range(9) | sl::random_map(draw) | sl::cache());
  const auto inner = [](auto) { return sl::range(9) | sl::random_map(draw); };
  CHECK_FAILS("invalid_argument: cache: *.redraw*", sl::count(stream(2) | sl::flat_map(inner) | sl::cache()));

  const auto fixed = sl::range(9) | sl::random_map(draw, {.redraw = false});
  CHECK(test::read(fixed) == test::read(fixed));
  CHECK(test::read(fixed | sl::cache()) == test::read(fixed));
  CHECK(sl::count(fixed | sl::unique()) == 9);
}

TEST_CASE("the inputs of zip end together, but for endless ones") {
  CHECK_FAILS("invalid_argument: zip: the inputs differ in length: 5 and 4*zip_shortest",
              sl::zip(sl::range(5), sl::range(4)));
  for (const auto& [a, b] : {std::pair(5, 4), {4, 5}, {0, 1}}) {
    CHECK_FAILS("invalid_argument: zip: *one ended before the other*",
                sl::count(sl::zip(stream(a), stream(b)) | sl::ignore_errors()));
    CHECK(sl::count(sl::zip_shortest(stream(a), stream(b))) == std::min(a, b));
  }
  const numbers endless = stream(2) | sl::repeat() | sl::shuffle(1);
  CHECK(sl::count(sl::zip(endless, stream(5))) == 5);
  CHECK(sl::count(sl::zip(stream(5), endless)) == 5);
  CHECK_FAILS("*one ended before the other*", sl::count(sl::zip(stream(5), numbers(endless | sl::take(6)))));
  CHECK_FAILS("*one ended before the other*", sl::count(sl::zip(stream(5), numbers(stream(0) | sl::repeat()))));
}

TEST_CASE("packed labels are ignored at separators and in padding, and any field may state its filler") {
  const auto documents =
      sl::range(2, 6) | sl::map([](auto n) {
        const auto ids = sl::eval(sl::arange(n) + 1);
        return sl::record{"tokens"_f = ids, "labels"_f = ids, "weights"_f = sl::full<float, dyn>(2.f, n)};
      });
  const auto first = documents | sl::take(1);
  CHECK_MATCHES(test::read(first | sl::pack<4>({.separator = 9})),
                "{tokens: [1, 2, 9, 0], labels: [1, 2, -100, -100], weights: [2, 2, 2, 0], *");
  CHECK_MATCHES(test::read(first | sl::pack<4>({.separator = 9}, sl::record{"labels"_f = -1, "weights"_f = 0.5})),
                "*labels: [1, 2, -1, -1], weights: [2, 2, 0.5, 0.5], *");

  const auto tokens = [&](std::optional<sl::too_long> rule) {
    return read_with_errors(documents | sl::pack<4>({.separator = 9, .bins = 1, .too_long = rule}) |
                            sl::map([](const auto& row) { return row["tokens"_f]; }));
  };
  CHECK_MATCHES(tokens({}),
                "[1, 2, 3, 9] <invalid_argument: pack: *needs 5 places*.too_long*> <*needs 6*> [1, 2, 9, 0]");
  CHECK(tokens(sl::too_long::drop) == "[1, 2, 3, 9] [1, 2, 9, 0]");
  CHECK(tokens(sl::too_long::truncate) == "[1, 2, 3, 9] [1, 2, 3, 9] [1, 2, 3, 9] [1, 2, 9, 0]");
  CHECK_MATCHES(tokens(sl::too_long::cut), "*[1, 2, 3, 4]*[5, 9, 0, 0]");
}
