#include "formats/parts.hpp"

#include <list>

namespace {

struct squares {
  [[nodiscard]] static std::int64_t size() { return 6; }
  [[nodiscard]] static std::int64_t at(std::int64_t i) { return i * i; }
};

auto sparse_rows() { return sl::sparse_tensor<float, 2>({{0, 2}, {2, 0}, {2, 1}}, {1, 2, 3}, {4, 3}); }
auto record_rows() { return sl::record{"x"_f = counting<float, 4, 2>(), "y"_f = counting<int, 4>()}; }
auto map_rows() { return sl::tensor_map{{"x", counting<float, 4, 2>()}, {"y", counting<int, 4>()}}; }

auto sampled(const sl::sample_from_datasets_options& options) {
  return sl::sample_from_datasets({sl::range(4), sl::range(10, 18)}, {1, 2}, options);
}

}  // namespace

TEST_CASE("checkpoints of sources resume") {
  const std::vector<formats::named_pipeline> list{
      {"range", [] { return iterate(sl::range(20, 2, -3)); }},
      {"range_empty", [] { return iterate(sl::range(0)); }},
      {"from_tensors", [] { return iterate(sl::from_tensors(counting<float, 2>())); }},
      {"slices_dense", [] { return iterate(sl::from_tensor_slices(counting<float, 4, 2>())); }},
      {"slices_record", [] { return iterate(sl::from_tensor_slices(record_rows())); }},
      {"slices_sparse", [] { return iterate(sl::from_tensor_slices(sparse_rows())); }},
      {"slices_tensor_map", [] { return iterate(sl::from_tensor_slices(map_rows())); }},
      {"sparse_output_slices", [] { return iterate(sl::sparse_output_slices_dataset(sparse_rows())); }},
      {"from_range_indexed", [] { return iterate(sl::from_range(ints{3, 1, 4, 1, 5})); }},
      {"from_range_streamed", [] { return iterate(sl::from_range(std::list<std::int64_t>{3, 1, 4, 1, 5})); }},
      {"from_source_indexed", [] { return iterate(sl::from_source(squares{})); }},
      {"from_source_streamed", [] { return iterate(stream(6)); }},
      {"zip", [] { return iterate(sl::zip_shortest(shuffled(8), stream(6))); }},
      {"sample", [] { return iterate(sampled({.seed = 1})); }},
      {"sample_reshuffled", [] { return iterate(sampled({.seed = 1, .reshuffle = true})); }},
      {"sample_until_empty", [] { return iterate(sampled({.seed = 1, .stop_on_empty_dataset = true})); }},
  };
  check_fixtures("sources", list);
}
