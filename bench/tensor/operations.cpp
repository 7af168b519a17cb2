// The operations of model code, each beside hand-written Eigen or the plain loop. Both sides allocate their result.
#include "support/harness.hpp"

#include <sluice/tensor.hpp>

namespace {

namespace sl = sluice;
using namespace sl::literals;
using sl::dyn;
using sl::index_t;

using matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using matrix_map = Eigen::Map<matrix, Eigen::Unaligned, Eigen::OuterStride<>>;

template <index_t... Extents>
sl::tensor<float, Extents...> filled(std::uint64_t stream, auto... sizes) {
  auto x = sl::zeros<float, Extents...>(sizes...);
  for (index_t i = 0; i < x.size(); ++i) x.data()[i] = bench::uniform(stream, i);
  return x;
}

/// `ours()` returns an expression, and `theirs(out)` writes the same values.
void compare(const std::string& name, const char* peer, auto ours, auto theirs) {
  const index_t size = ours().size();
  const auto digest = [size](const float* values) {
    double sum = 0;
    for (index_t i = 0; i < size; ++i) sum += std::abs(double{values[i]}) * static_cast<double>(1 + (i % 7));
    return sum;
  };
  bench::add_batches(
      {"operations." + name, "sluice", size}, [=](const auto& consume) { consume(sl::eval(ours()).data()); }, digest);
  const auto by_hand = [=](const auto& consume) {
    Eigen::VectorXf out(size);
    theirs(out.data());
    consume(out.data());
  };
  bench::add_batches({"operations." + name, peer, size}, by_hand, digest);
}

void add_matmul(index_t batch, index_t rows, index_t depth, index_t columns) {
  const auto a = filled<dyn, dyn, dyn>(1, batch, rows, depth);
  const auto b = filled<dyn, dyn, dyn>(2, batch, depth, columns);
  compare(
      "matmul_" + std::to_string(rows), "eigen", [=] { return sl::matmul(a, b); },
      [=](float* out) {
        for (index_t i = 0; i < batch; ++i)
          Eigen::Map<matrix>(out + (i * rows * columns), rows, columns).noalias() =
              sl::to_eigen(a[i]) * sl::to_eigen(b[i]);
      });
}

void add_attention(index_t batch, index_t heads, index_t steps, index_t width) {
  const auto x = filled<dyn, dyn, dyn>(1, batch, steps, heads * width);
  const auto split = [=] { return sl::rearrange<"b t (h d) -> b h t d">(x, "h"_f = heads); };
  compare(
      "einsum_" + std::to_string(steps), "eigen", [=] { return sl::einsum<"bhtd,bhsd->bhts">(split(), split()); },
      [=](float* out) {
        for (index_t b = 0; b < batch; ++b) {
          for (index_t h = 0; h < heads; ++h, out += steps * steps) {
            const matrix_map head(x[b].data() + (h * width), steps, width, Eigen::OuterStride<>(heads * width));
            Eigen::Map<matrix>(out, steps, steps).noalias() = head * head.transpose();
          }
        }
      });
  compare("rearrange_" + std::to_string(steps), "cpp_plain", split, [=](float* out) {
    for (index_t b = 0; b < batch; ++b) {
      for (index_t h = 0; h < heads; ++h) {
        for (index_t t = 0; t < steps; ++t)
          out = std::copy_n(x.data() + (((((b * steps) + t) * heads) + h) * width), width, out);
      }
    }
  });
}

sl::tensor<std::int32_t, dyn> indices(index_t count, index_t bound) {
  auto ids = sl::zeros<std::int32_t, dyn>(count);
  for (index_t i = 0; i < count; ++i)
    ids(i) = static_cast<std::int32_t>(bench::below(3, i, static_cast<std::uint64_t>(bound)));
  return ids;
}

void add_gather_rows(index_t rows, index_t width) {
  const auto table = filled<dyn, dyn>(1, rows, width);
  const auto ids = indices(4096, rows);
  compare(
      "gather_rows_" + std::to_string(width), "cpp_plain", [=] { return sl::gather(table, ids); },
      [=](float* out) {
        for (const std::int32_t id : ids) out = std::copy_n(table.data() + (id * width), width, out);
      });
}

void add_gather_columns(index_t rows, index_t width) {
  const auto table = filled<dyn, dyn>(1, rows, width);
  const auto ids = indices(width / 2, width);
  compare(
      "gather_columns", "cpp_plain", [=] { return sl::gather<1>(table, ids); },
      [=](float* out) {
        for (index_t row = 0; row < rows; ++row) {
          for (const std::int32_t id : ids) *out++ = table.data()[(row * width) + id];
        }
      });
}

}  // namespace

void bench::define_workload() {
  add_matmul(256, 16, 32, 16);
  add_matmul(16, 128, 256, 128);
  add_attention(32, 4, 50, 16);
  add_attention(8, 8, 128, 64);
  add_gather_rows(50'000, 16);
  add_gather_rows(50'000, 256);
  add_gather_columns(1024, 200);
}
