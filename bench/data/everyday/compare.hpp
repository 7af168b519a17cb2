#pragma once
#include "support/workloads.hpp"

#include <numeric>
#include <random>

// One everyday pipeline beside the plain loop for it, with and without prefetching: shuffle, map and batch.
// The rivals are written for speed, with signed indices.
// NOLINTBEGIN(readability-simplify-subscript-expr)
namespace bench {

using sl::dyn;
using sl::index_t;

/// Whole numbers below `bound`, in about 48 MB of rows. The arguments are a row's run-time extents.
template <class T, index_t... Row>
auto random_rows(std::uint64_t bound, auto... sizes) {
  const index_t count = 48'000'000 / (sl::shape<Row...>(sizes...).size() * index_t{sizeof(T)});
  auto x = sl::zeros<T, dyn, Row...>(count, sizes...);
  for (index_t i = 0; i < x.size(); ++i) x.data()[i] = static_cast<T>(below(1, i, bound));
  return x;
}

/// A random choice that depends only on the example, so that both sides make the same one in any order.
inline index_t choice(std::uint64_t stream, index_t example, index_t bound) {
  return static_cast<index_t>(((hash(stream, example) >> 32U) * static_cast<std::uint64_t>(bound)) >> 32U);
}

/// Hides a size from the compiler, for the plain side of a pipeline whose extents are `dyn`.
inline index_t at_run_time(index_t size) {
  benchmark::DoNotOptimize(size);
  return size;
}

/// Where each example's input lies, for the loop that prefetches.
struct example_memory {
  const void* first;
  std::size_t step;
  std::size_t bytes;

  void prefetch(index_t example) const {
    const char* const start = static_cast<const char*>(first) + (static_cast<std::size_t>(example) * step);
    for (std::size_t offset = 0; offset < std::min<std::size_t>(bytes + 63, 4096); offset += 64)
      __builtin_prefetch(start + offset);
  }
};

/// Folds `value(0)` to `value(count - 1)` as an expert would, in an order that the compiler may vectorise.
template <class T>
T fold_in_lanes(index_t count, T start, const auto& value, const auto& join) {
  constexpr index_t lanes = 16;
  std::array<T, lanes> partial;
  partial.fill(start);
  const index_t whole = count / lanes * lanes;
  for (index_t i = 0; i < whole; i += lanes) {
    for (index_t lane = 0; lane < lanes; ++lane) partial.data()[lane] = join(partial.data()[lane], value(i + lane));
  }
  T total = std::accumulate(partial.begin(), partial.end(), start, join);
  for (index_t i = 0; i < count % lanes; ++i) total = join(total, value(whole + i));
  return total;
}
float sum_in_lanes(index_t count, const auto& value) { return fold_in_lanes(count, 0.f, value, std::plus<>()); }

/// `examples` is a shuffled and mapped dataset. `write(example, out)` is the body of the plain loop, which reuses
/// one buffer. Before either side is timed, every value of every example is compared, in the pipeline's order.
template <class Dataset, class Write>
void compare(const std::string& name, index_t batch_size, const Dataset& examples, example_memory inputs, Write write) {
  using T = typename sl::element_t<Dataset>::value_type;
  const index_t count = *examples.size();
  const index_t width = examples.pass({.epoch = 0}).next()->size();
  const auto batches = examples | sl::batch(batch_size);

  const auto ours = [=] {
    auto order = (sl::range(count) | sl::shuffle(count, {.seed = 7})).pass();
    std::vector<T> expected(static_cast<std::size_t>(width));
    const auto is_close = [](double a, double b) { return std::abs(a - b) <= 2e-5 * (1 + std::abs(b)); };
    double checksum = 0;
    for (const auto& batch : batches.pass({.epoch = 0})) {
      for (const T* row = batch.begin(); row != batch.end(); row += width) {
        write(*order.next(), expected.data());
        if (!std::equal(expected.begin(), expected.end(), row, is_close)) throw std::logic_error(name + " differs");
      }
      checksum += column_digest(sl::reshape<dyn, dyn>(batch, batch.extent(0), width));
    }
    return checksum;
  };
  add({"everyday." + name, "sluice", count}, ours, [batches] {
    for (const auto& batch : batches) benchmark::DoNotOptimize(batch);
  });

  const auto loop = [=]<bool Prefetches>(std::bool_constant<Prefetches>, const auto& consume) {
    constexpr index_t lead = 8;
    std::vector<index_t> order(static_cast<std::size_t>(count + lead));
    std::iota(order.begin(), order.end() - lead, 0);
    std::shuffle(order.begin(), order.end() - lead, std::mt19937(7));  // NOLINT(cert-msc51-cpp)
    std::vector<T> out(static_cast<std::size_t>(batch_size * width));
    for (index_t first = 0; first < count; first += batch_size) {
      const index_t rows = std::min(batch_size, count - first);
      for (index_t row = 0; row < rows; ++row) {
        if (Prefetches) inputs.prefetch(order.data()[first + row + lead]);
        write(order.data()[first + row], out.data() + (row * width));
      }
      consume(sl::borrow<dyn, dyn>(out.data(), rows, width));
    }
  };
  add_batches(
      {"everyday." + name, "cpp_plain", count}, [=](const auto& consume) { loop(std::false_type{}, consume); },
      column_digest);
  add_batches(
      {"everyday." + name, "cpp_prefetch", count}, [=](const auto& consume) { loop(std::true_type{}, consume); },
      column_digest);
}

/// The same for the rows of a tensor. `write(example, row, out)` is the loop's body. The map is `f(row)`, or
/// `f(example, row)` if it makes random choices.
template <class T, index_t... Extents>
void compare_rows(const std::string& name, index_t batch_size, const sl::tensor<T, Extents...>& x, auto f, auto write) {
  const auto body = [x, write, width = x.size() / x.extent(0)](index_t example, auto* out) {
    write(example, x.data() + (example * width), out);
  };
  const std::size_t bytes = static_cast<std::size_t>(x.size() / x.extent(0)) * sizeof(T);
  const auto rest = sl::shuffle(x.extent(0), {.seed = 7}) | sl::map(f);
  if constexpr (requires { f(x[0]); }) {
    compare(name, batch_size, sl::from_tensor_slices(x) | rest, {x.data(), bytes, bytes}, body);
  } else {
    compare(name, batch_size, sl::from_tensor_slices(x) | sl::enumerate() | rest, {x.data(), bytes, bytes}, body);
  }
}

void add_images();
void add_audio();
void add_tables();
void add_tokens();
void add_series();
void add_layouts();
void add_functions();
void add_reductions();
void add_model_code();

}  // namespace bench
// NOLINTEND(readability-simplify-subscript-expr)
