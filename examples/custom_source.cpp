// Two sources of your own: one that gives any element by position, and a stream that can be resumed.
#include <sluice/data.hpp>

#include <iostream>

namespace sl = sluice;
using namespace sl::literals;

namespace {

/// With `size` and `at`, shuffling and sharding move positions only, and checkpoints need nothing more.
struct circle {
  int points;

  [[nodiscard]] int size() const { return points; }
  [[nodiscard]] auto at(int i) const {
    const float angle = 6.2831853f * static_cast<float>(i) / static_cast<float>(points);
    return sl::record{"angle"_f = angle, "point"_f = std::array{std::cos(angle), std::sin(angle)}};
  }
};

/// The source describes, and each pass holds its own state.
struct random_walk {
  std::int64_t seed;

  struct pass {
    sl::philox random;
    int position = 0;

    std::optional<int> next() { return position += random() % 2 == 0 ? 1 : -1; }
    void save(sl::state_writer& out) const { out.write(random, position); }
    void restore(sl::state_reader& in) { in.read(random, position); }
  };
  [[nodiscard]] pass start() const { return {sl::philox(seed)}; }
  /// A checkpoint is refused by a source that describes itself differently.
  [[nodiscard]] std::string describe() const { return "walk " + std::to_string(seed); }
};

}  // namespace

int main() try {
  for (const auto& batch : sl::from_source(circle{6}) | sl::shuffle(6, {.seed = 1}) | sl::batch(3))
    std::cout << batch << '\n';
  for (const auto& steps : sl::from_source(random_walk{7}) | sl::batch(10) | sl::take(2)) std::cout << steps << '\n';
} catch (const std::exception& e) {
  std::cerr << e.what() << '\n';
  return 1;
}
