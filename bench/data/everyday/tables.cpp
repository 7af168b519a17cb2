// Everyday pipelines over the rows of tables.
#include "data/everyday/compare.hpp"

namespace {

using sl::dyn;
using sl::index_t;

void add_numbers_and_categories() {
  const auto mean = bench::uniform_tensor<13>(5);
  const auto scale = bench::uniform_tensor<13>(6);
  bench::compare_rows(
      "numbers_and_one_hots_13", 512, bench::random_rows<std::int32_t, 15>(7),
      [mean, scale](const auto& row) {
        return sl::concat((sl::cast<float>(sl::slice<0, 13>(row, 0)) - mean) * scale, sl::one_hot<7>(row[13]),
                          sl::one_hot<20>(row[14]));
      },
      [mean, scale](index_t, const std::int32_t* __restrict in, float* __restrict out) {
        for (index_t c = 0; c < 13; ++c) out[c] = (static_cast<float>(in[c]) - mean.data()[c]) * scale.data()[c];
        std::fill(out + 13, out + 40, 0.f);
        out[13 + in[13]] = out[20 + in[14]] = 1;
      });
}

void add_impute() {
  const index_t width = bench::at_run_time(50);
  const auto x = bench::random_rows<double, dyn>(10, width);
  std::ranges::replace(x, 0.0, std::nan(""));
  const sl::tensor<double, dyn> median = sl::cast<double>(bench::uniform_tensor<50>(5));
  bench::compare_rows(
      "impute_doubles_50", 256, x,
      [median](const auto& row) { return sl::cast<float>(sl::where(sl::isnan(row), median, row)); },
      [median, width](index_t, const double* __restrict in, float* __restrict out) {
        for (index_t c = 0; c < width; ++c) out[c] = static_cast<float>(std::isnan(in[c]) ? median.data()[c] : in[c]);
      });
}

void add_group_sums() {
  bench::compare_rows(
      "group_sums_24x4", 256, bench::random_rows<float, 96>(100),
      [](const auto& row) { return sl::sum<1>(sl::reshape<24, 4>(row)); },
      [](index_t, const float* __restrict in, float* __restrict out) {
        for (index_t g = 0; g < 24; ++g, in += 4) out[g] = in[0] + in[1] + in[2] + in[3];
      });
}

void add_hashing() {
  const auto hashes = bench::random_rows<std::int64_t, 26>(std::uint64_t{1} << 63U);
  bench::compare_rows(
      "hash_buckets_26", 512, hashes, [](const auto& row) { return sl::cast<std::int32_t>(row % 1'000'003); },
      [](index_t, const std::int64_t* __restrict in, std::int32_t* __restrict out) {
        for (index_t c = 0; c < 26; ++c) out[c] = static_cast<std::int32_t>(in[c] % 1'000'003);
      });
}

}  // namespace

void bench::add_tables() {
  add_numbers_and_categories();
  add_impute();
  add_group_sums();
  add_hashing();
}
