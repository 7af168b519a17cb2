// Prints some values, and then stops where gdb can print them too.
#include <sluice/tensor.hpp>

#include <csignal>
#include <iostream>

namespace sl = sluice;
using namespace sl::literals;

int main() {  // NOLINT(bugprone-exception-escape)
  const sl::tensor<float, 2, 3> numbers{{1, 0.1f, -2.5e-7f}, {100000, NAN, 123456.7f}};
  const sl::tensor_view<const float, sl::dyn> view = numbers[1];
  const auto named = sl::full<std::uint8_t, sl::axis<"batch">, sl::dyn, 2>(7, 1, 2);
  const auto large = sl::eval(sl::reshape<sl::dyn, 100>(sl::cast<double>(sl::arange(2000)) / 3));
  const sl::sparse_tensor<int, 2> sparse({{0, 2}, {2, 0}}, {5, -6}, {3, 4});
  const sl::record row{"x"_f = named, "word"_f = std::string("ab"), "inner"_f = sl::record{"is_set"_f = true},
                       "half"_f = sl::eval(sl::cast<sl::float16>(numbers[0])), "none"_f = sl::zeros<int, sl::dyn>(0)};
  const auto& reference = numbers;
  std::cout << numbers << '\n'
            << view << '\n'
            << named << '\n'
            << large << '\n'
            << sparse << '\n'
            << row << '\n'
            << reference << '\n'
            << std::flush;
  return std::raise(SIGTRAP);
}
