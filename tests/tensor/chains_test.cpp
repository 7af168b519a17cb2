// Random chains of operations against a naive evaluator. A chain is a type, so the compiler draws its
// operations; its shapes and arguments are drawn at run time. -DSLUICE_FIRST_CHAIN=n tries other chains.
#include "support/test.hpp"
#include "tensor/naive.hpp"

#include <numeric>

#ifndef SLUICE_FIRST_CHAIN
#define SLUICE_FIRST_CHAIN 0
#endif

namespace {

using test::naive;

constexpr std::size_t drawn(std::size_t chain, std::size_t step, std::size_t among) {
  sl::philox random(chain, step);
  return random() % among;
}

template <std::size_t Chain, std::size_t Step>
using drawn_type =
    std::tuple_element_t<drawn(Chain, Step, 6),
                         std::tuple<std::uint8_t, std::int16_t, std::int32_t, std::int64_t, float, double>>;

/// An expression beside what it must equal. Values are small whole numbers, which every type holds exactly.
template <class X>
struct checked {
  X lazy;
  naive expected;
};
template <class X>
checked(X, naive) -> checked<X>;

class trial {
public:
  explicit trial(std::uint64_t seed) : random_(seed, 0) {}

  index_t below(index_t bound) { return static_cast<index_t>(random_()) % bound; }

  /// Empty, single, short and packet-sized axes, and now and then one that is longer than a tile.
  naive::index shape(std::size_t rank) {
    constexpr std::array<index_t, 16> usual{1, 1, 2, 3, 3, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 70};
    naive::index all(rank);
    do {
      for (index_t& extent : all) extent = below(60) == 0 ? 0 : usual.at(static_cast<std::size_t>(below(16)));
      if (below(8) == 0) all.at(static_cast<std::size_t>(below(std::ssize(all)))) = 200 + below(2300);
    } while (std::reduce(all.begin(), all.end(), index_t{1}, std::multiplies()) > 9000);
    return all;
  }

  template <class T, std::size_t Rank>
  auto tensor(const naive::index& all) {
    const naive expected(all, [&](const naive::index&) { return static_cast<double>(below(10)); });
    const auto x = zeros<T>(all, std::make_index_sequence<Rank>{});
    std::ranges::transform(expected.values, x.begin(), [](double value) { return static_cast<T>(value); });
    return checked{x, expected};
  }

  template <class T, std::size_t... Axes>
  static auto zeros(const naive::index& all, std::index_sequence<Axes...>) {
    return sl::zeros<T, ((void)Axes, dyn)...>(all[Axes]...);
  }

private:
  sl::philox random_;
};

enum class step : std::uint8_t {
  slice,
  flip,
  transpose,
  pad,
  concat,
  reshape,
  add_row,
  add_same,
  where,
  cast,
  sum,
  argmax,
  stretch,
  one_hot,
  count
};

template <std::size_t Rank, std::size_t Turn, std::size_t... I>
auto rotated(const auto& in, std::index_sequence<I...>) {
  constexpr auto axis = [](std::size_t i) { return Turn == 0 ? Rank - 1 - i : (i + Turn) % Rank; };
  return checked{sl::transpose<static_cast<int>(axis(I))...>(in.lazy), in.expected.transposed({axis(I)...})};
}

template <std::size_t... I>
auto reshaped(const auto& in, const naive::index& all, std::index_sequence<I...>) {
  naive expected = in.expected;
  expected.shape = all;
  return checked{sl::reshape<((void)I, dyn)...>(in.lazy, all[I]...), expected};
}

template <step Step, std::size_t Axis, class Other, class X>
auto apply_step(const checked<X>& in, trial& random) {
  using T = typename X::value_type;
  constexpr int axis = Axis;
  const X& x = in.lazy;
  const naive& old = in.expected;
  const index_t length = old.shape[Axis];
  if constexpr (Step == step::slice) {
    const index_t start = random.below(1 + (length / 2));
    const index_t count = length - start - random.below(1 + ((length - start) / 2));
    return checked{sl::slice<axis>(x, start, count), old.along(Axis, count, [=](index_t i) { return start + i; })};
  } else if constexpr (Step == step::flip) {
    const bool coin = random.below(4) > 0;
    return checked{sl::flip<axis>(x, coin),
                   old.along(Axis, length, [=](index_t i) { return coin ? length - 1 - i : i; })};
  } else if constexpr (Step == step::transpose) {
    return rotated<X::rank, Axis>(in, std::make_index_sequence<X::rank>{});
  } else if constexpr (Step == step::pad) {
    const index_t before = random.below(3);
    const index_t after = random.below(3);
    return checked{
        sl::pad<axis>(x, before, after, 7),
        old.along(Axis, before + length + after, [=](index_t i) { return i - before; }, [](const auto&) { return 7; })};
  } else if constexpr (Step == step::concat) {
    naive::index all = old.shape;
    const index_t added = all[Axis] = random.below(4);
    const auto first = random.tensor<T, X::rank>(all);
    return checked{sl::concat<axis>(first.lazy, x), old.along(
                                                        Axis, added + length, [=](index_t i) { return i - added; },
                                                        [&](naive::index at) {
                                                          at[Axis] += added;
                                                          return first.expected(at);
                                                        })};
  } else if constexpr (Step == step::reshape) {
    naive::index all = old.shape;
    std::swap(all[Axis], all.back());
    return reshaped(in, all, std::make_index_sequence<X::rank>{});
  } else if constexpr (Step == step::add_row || Step == step::add_same) {
    constexpr std::size_t rank = Step == step::add_row ? 1 : X::rank - Axis;
    const auto other = random.tensor<T, rank>({old.shape.end() - rank, old.shape.end()});
    const naive sums(old.shape, [&](const auto& at) { return old(at) + other.expected(at); });
    if constexpr (Step == step::add_row) {
      return checked{x + other.lazy, sums};
    } else {
      return checked{(other.lazy * 1) + x, sums};
    }
  } else if constexpr (Step == step::where) {
    return checked{sl::where(x > 2 && !(x == 5), x, 1), old.each([](double v) { return v > 2 && v != 5 ? v : 1; })};
  } else if constexpr (Step == step::cast) {
    return checked{sl::cast<Other>(x), old};
  } else if constexpr (Step == step::sum && X::rank > 1) {
    const auto total = [](const auto& line) { return std::fmod(std::reduce(line.begin(), line.end()), 11); };
    return checked{sl::cast<std::int64_t>(sl::sum<axis>(x)) % 11, old.reduced(Axis, total)};
  } else if constexpr (Step == step::argmax && X::rank > 1) {
    const auto place = [](const auto& line) {
      return static_cast<double>((std::ranges::max_element(line) - line.begin()) % 13);
    };
    return checked{sl::argmax<axis>(sl::pad<axis>(x, 0, 1)) % 13,
                   old.along(Axis, length + 1, std::identity(), [](const auto&) { return 0; }).reduced(Axis, place)};
  } else if constexpr (Step == step::stretch && X::rank < 4) {
    naive::index all = old.shape;
    all.insert(all.begin() + Axis + 1, 1);
    const auto narrow = reshaped(in, all, std::make_index_sequence<X::rank + 1>{});
    all[Axis + 1] = old.values.size() < 300 ? 1 + random.below(40) : 3;
    const auto like = trial::zeros<T>(all, std::make_index_sequence<X::rank + 1>{});
    return checked{sl::broadcast(narrow.lazy, like.shape()), naive(all, narrow.expected)};
  } else if constexpr (Step == step::one_hot && X::rank < 4) {
    naive::index all = old.shape;
    all.push_back(3);
    return checked{sl::one_hot<Other>(sl::cast<int>(x) % 3, 3), naive(all, [&](naive::index at) {
                     const index_t place = at.back();
                     at.pop_back();
                     return static_cast<index_t>(old(at)) % 3 == place ? 1 : 0;
                   })};
  } else {
    return in;
  }
}

template <std::size_t Chain, std::size_t Left, class X>
auto extend(const checked<X>& in, trial& random) {
  if constexpr (Left == 0) {
    return in;
  } else {
    constexpr auto next = static_cast<step>(drawn(Chain, 10 + Left, static_cast<std::size_t>(step::count)));
    return extend<Chain, Left - 1>(
        apply_step<next, drawn(Chain, 20 + Left, X::rank), drawn_type<Chain, 30 + Left>>(in, random), random);
  }
}

void check_equal(const sl::any_tensor& found, const naive& expected) {
  REQUIRE(naive::index(found.shape().begin(), found.shape().end()) == expected.shape);
  sl::detail::visit_dtype(found.dtype(), [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_arithmetic_v<T>) {
      const auto* values = static_cast<const T*>(found.data());
      const auto wrong = std::mismatch(expected.values.begin(), expected.values.end(), values,
                                       [](double a, T b) { return a == static_cast<double>(b); });
      REQUIRE(wrong.first - expected.values.begin() == found.size());
    }
  });
}

template <std::size_t Chain>
void check_chain() {
  constexpr std::size_t rank = 2 + std::min<std::size_t>(drawn(Chain, 0, 3), 1);
  for (std::uint64_t seed = 0; seed < 25; ++seed) {
    INFO("chain " << Chain << ", seed " << seed);
    trial random((Chain << 16U) + seed);
    const auto [x, expected] =
        extend<Chain, 3 + drawn(Chain, 1, 3)>(random.tensor<drawn_type<Chain, 2>, rank>(random.shape(rank)), random);
    check_equal(x, expected);
  }
}

/// `assign(x, f(x))`, where the result's shape is that of the square `x`.
void check_overlapping(const auto& f) {
  for (const index_t side : {0, 1, 3, 8, 19, 70}) {
    INFO("side " << side);
    const auto x = counting<float, dyn, dyn>(side, side);
    const auto expected = sl::eval(f(x));
    sl::assign(x, f(x));
    CHECK(std::ranges::equal(x, expected));
  }
}

}  // namespace

TEST_CASE("random chains of operations equal a naive evaluator") {
  []<std::size_t... Chain>(std::index_sequence<Chain...>) {
    (check_chain<SLUICE_FIRST_CHAIN + Chain>(), ...);
  }(std::make_index_sequence<24>{});
}

TEST_CASE("assign reads every value before it overwrites it") {
  check_overlapping([](const auto& x) { return (x * 2) + 1; });
  check_overlapping([](const auto& x) { return sl::transpose(x) + x; });
  check_overlapping([](const auto& x) { return sl::flip<0>(sl::flip<1>(x * 2)); });
  check_overlapping([](const auto& x) { return x - sl::sum<0>(x); });
  check_overlapping([](const auto& x) { return sl::slice<1>(sl::pad<1>(x, 1, 0), 0, x.extent(1)); });

  const auto line = counting<int, 100>();
  sl::assign(sl::slice<0>(line, 1, 99), sl::slice<0>(line, 0, 99) + 1000);
  CHECK(sl::all(sl::slice<0>(line, 1, 99) == counting<int, 99>() + 1000));
}
