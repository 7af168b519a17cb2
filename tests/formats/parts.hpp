#pragma once
#include "formats/check.hpp"

// What the pipelines are made of. Functions are named types, so that pipelines of one form compile once.
namespace formats {

/// The numbers below `stop`, as a stream: stages after it hold elements, not positions.
struct counter {
  std::int64_t stop;

  struct pass {
    std::int64_t at;
    std::int64_t stop;
    std::optional<std::int64_t> next() { return at < stop ? std::optional(at++) : std::nullopt; }
    void save(sl::state_writer& out) const { out.write(at); }
    void restore(sl::state_reader& in) { in.read(at); }
  };
  [[nodiscard]] pass start() const { return {0, stop}; }
  [[nodiscard]] std::string describe() const { return std::to_string(stop); }
};

inline auto stream(std::int64_t count) { return sl::from_source(counter{count}); }

/// Its state is over 256 bytes, which read-ahead does not save for every element. A checkpoint then holds an earlier
/// state, and the count of places read since.
inline auto large_state() { return stream(200) | sl::shuffle(150, {.seed = 1}) | sl::take(16); }

inline auto shuffled(std::int64_t count) {
  return sl::range(count) | sl::shuffle(count, {.seed = 1, .reshuffle = true});
}

/// Throws at the numbers in `bad`.
struct times_ten {
  ints bad{};
  std::int64_t operator()(std::int64_t x) const {
    if (std::ranges::count(bad, x) > 0) throw sl::data_loss("bad element " + std::to_string(x));
    return 10 * x;
  }
};

struct add_draw {
  std::int64_t operator()(std::int64_t x, sl::philox& random) const { return (1000 * x) + (random() % 1000); }
};

}  // namespace formats

using formats::add_draw;
using formats::check_fixtures;
using formats::iterate;
using formats::large_state;
using formats::shuffled;
using formats::stream;
using formats::times_ten;
