// Sums of gradients and hessians by partition, feature and bucket: as a binned matrix, and through the keyed add.
#include "support/workloads.hpp"

namespace {

constexpr sl::index_t rows = 1'000'000;
constexpr sl::index_t features = 28;

double digest(const sl::flushed_stats<>& sums) {
  std::int64_t total = 0;
  for (sl::index_t i = 0; i < sums.gradients.size(); ++i) {
    const sl::index_t cell =
        (((sums.partition_ids(i) * features) + sums.feature_ids(i, 1)) * 256) + sums.feature_ids(i, 0);
    total += (cell + 1) * static_cast<std::int64_t>((256 * sums.gradients(i)) + (512 * sums.hessians(i)));
  }
  return static_cast<double>(total);
}

}  // namespace

void bench::define_workload() {
  const sl::tensor<std::uint8_t, rows, features> buckets;
  const sl::tensor<std::int32_t, rows> partitions;
  const sl::tensor<float, rows> gradients;
  const sl::tensor<float, rows> hessians;
  for (sl::index_t i = 0; i < buckets.size(); ++i) buckets.data()[i] = static_cast<std::uint8_t>(below(12, i, 256));
  for (sl::index_t r = 0; r < rows; ++r) {
    partitions(r) = static_cast<std::int32_t>(below(13, r, 64));
    gradients(r) = static_cast<float>(below(14, r, 513) - 256) / 256;
    hessians(r) = static_cast<float>(below(15, r, 256) + 1) / 256;
  }
  const auto add_pass = [=](const label& row, const sl::stats_options& options, const auto& add_batch) {
    const auto pass = [=](const auto& consume) {
      sl::stats_accumulator<> stats(0, options);
      for (sl::index_t first = 0; first < rows; first += 65'536) {
        const auto part = [&](const auto& x) {
          return sl::slice<0>(x, first, std::min<sl::index_t>(65'536, rows - first));
        };
        add_batch(stats, part(buckets), part(partitions), part(gradients), part(hessians));
      }
      consume(stats.flush(0, 1));
    };
    add_batches(row, pass, digest);
  };

  for (const int threads : {1, 2}) {
    add_pass({"stats", "sluice", rows, threads}, {.bounds = sl::stats_bounds{64, features, 256}},
             [=](auto& stats, const auto&... columns) { stats.add_binned(0, columns..., {.threads = threads}); });
  }
  add_pass({"stats", "sluice_keyed", rows}, {},
           [](auto& stats, const auto& bins, const auto& ids, const auto& g, const auto& h) {
             const auto keys = sl::zeros<std::int64_t, sl::dyn, 2>(ids.size());
             for (sl::index_t feature = 0; feature < features; ++feature) {
               for (sl::index_t r = 0; r < ids.size(); ++r)
                 std::tie(keys(r, 0), keys(r, 1)) = std::pair(bins(r, feature), feature);
               stats.add(0, ids, keys, g, h);
             }
           });
}
