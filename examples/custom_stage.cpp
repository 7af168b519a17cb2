// Two stages of your own: one joined from others, and one with its own state.
#include <sluice/data.hpp>

#include <iostream>

namespace sl = sluice;

namespace {

auto moving_average(int width) {
  return sl::window(width, {.shift = 1, .drop_remainder = true}) |
         sl::map([](const auto& values) { return sl::mean(values); });
}

/// Yields each run of equal elements as (element, count).
struct run_lengths {
  template <class Element>
  struct pass {
    std::optional<Element> current;
    int count = 0;

    std::optional<std::tuple<Element, int>> next(auto& input) {
      for (;;) {
        std::optional<Element> element = input.next();
        if (element && element == current) {
          ++count;
          continue;
        }
        const int length = std::exchange(count, 1);
        if (const auto ended = std::exchange(current, element)) return std::tuple(*ended, length);
        if (!element) return std::nullopt;
      }
    }
    void save(sl::state_writer& out) const { out.write(current, count); }
    void restore(sl::state_reader& in) { in.read(current, count); }
  };

  template <class Element>
  [[nodiscard]] pass<Element> start() const {
    return {};
  }
};

}  // namespace

int main() try {
  const auto readings = sl::from_range({1.f, 1.f, 1.f, 4.f, 4.f, 1.f});
  for (const auto& averages : readings | moving_average(3) | sl::batch(10)) std::cout << averages << '\n';
  for (const auto& [value, count] : readings | sl::custom_stage(run_lengths{}))
    std::cout << count << " of " << value << '\n';
} catch (const std::exception& e) {
  std::cerr << e.what() << '\n';
  return 1;
}
