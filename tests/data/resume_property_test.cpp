// Random pipelines, nested, threaded and throwing: neither threads nor a restore at any point may change what follows.
#include "support/test.hpp"

namespace {

using numbers = sl::any_dataset<std::int64_t>;

/// Builds the same pipeline for one seed, with threads and `prefetch` as another seed has it.
class random_pipeline {
public:
  random_pipeline(std::int64_t seed, std::int64_t threading) : random_(seed), threading_(threading) {}

  numbers make(int depth) {
    numbers made = sl::range(below(3), 3 + below(depth == 0 ? 14 : 5));
    for (int stages = 1 + below(depth == 0 ? 5 : 3); stages > 0; --stages) {
      made = add_stage(made, depth);
      if (threads() > 3) made = made | sl::prefetch(threads());
    }
    return made;
  }

private:
  int below(unsigned bound) { return static_cast<int>(random_() % bound); }
  int threads() { return threading_ == 0 ? 1 : std::array{1, 1, 2, 3, 16}.at(sl::philox(threading_ += 7)() % 5); }

  numbers add_stage(const numbers& input, int depth) {
    const int n = 1 + below(4);
    const auto spoil = [n](std::int64_t x) { return x % 11 == n ? throw sl::data_loss("bad") : x + 1; };
    const auto draw = [](std::int64_t x, sl::philox& random) { return x + (random() % 97); };
    switch (below(depth < 2 ? 19 : 14)) {
      case 0: return input | sl::map(spoil, {.threads = threads()});
      case 1: return input | sl::map(spoil) | sl::ignore_errors();
      case 2: return input | sl::filter([](std::int64_t x) { return x % 3 != 0; });
      case 3: return input | sl::shuffle(2 * n, {.seed = n, .reshuffle = true});
      case 4: return input | sl::shuffle(2 * n, {.seed = n, .reshuffle = true}) | sl::repeat(2);
      case 5: return input | sl::random_map(draw, {.seed = n, .threads = threads(), .redraw = n > 1});
      case 6: return input | sl::map(spoil) | sl::batch(n, {.threads = threads()}) | sl::unbatch();
      case 7: return input | sl::cache();
      case 8: return input | sl::take(3 * n);
      case 9: return input | sl::skip(n - 1);
      case 10: return input | sl::shard(2, n % 2);
      case 11: return input | sl::concatenate(input);
      case 12: return sl::zip(input, input | sl::map(spoil) | sl::ignore_errors()) | sl::map(std::plus<std::int64_t>{});
      case 13: return sl::sample_from_datasets({input, numbers(sl::range(n))}, {}, {.seed = n, .reshuffle = true});
      default: return input | sl::interleave(parts(depth + 1), n, 1 + below(2), {.threads = threads()});
    }
  }

  /// Each part is made anew, or is one of two that were captured.
  std::function<numbers(std::int64_t)> parts(int depth) {
    const std::int64_t seed = random_();
    if (below(3) > 0)
      return [=, threading = threading_](std::int64_t x) { return random_pipeline(seed + x, threading).make(depth); };
    return
        [captured = std::array{make(depth), make(depth)}](std::int64_t x) { return captured.at(x % 2 == 0 ? 0 : 1); };
  }

  sl::philox random_;
  std::int64_t threading_;
};

auto open_random(std::int64_t seed, std::int64_t threading) {
  return random_pipeline(seed, threading).make(0).create_initializable_iterator();
}

/// The end of a pass shows as a place, and the next is then begun.
std::string read_on(sl::dataset_iterator<std::int64_t>& it, std::size_t count) {
  std::string all;
  for (; count > 0; --count) {
    const auto place = test::places(it, 1);
    if (place.empty()) it.initialize();
    all += (place.empty() ? "|" : place[0]) + ' ';
  }
  return all;
}

}  // namespace

TEST_CASE("random pipelines give the same on any threads, and after a restore") {
  const char* const wanted = std::getenv("SLUICE_PIPELINES");  // NOLINT(concurrency-mt-unsafe)
  for (std::int64_t seed = 1; seed <= (wanted != nullptr ? std::stoi(wanted) : 250); ++seed) {
    auto unbroken = open_random(seed, 0);
    unbroken.initialize();
    std::string expected = read_on(unbroken, 90);

    sl::philox random(seed);
    auto it = open_random(seed, seed);
    it.initialize();
    std::string found;
    for (std::size_t left = 90; left > 0;) {
      const std::size_t count = std::min<std::size_t>(left, random() % 30);
      found += read_on(it, count);
      left -= count;
      auto resumed = open_random(seed, random() % 3 * seed);
      sl::detail::decode_checkpoint(sl::detail::encode_checkpoint(it), resumed);
      it = resumed;
    }
    INFO("seed " << seed);
    CHECK(found == expected);
  }
}
