#include "formats/parts.hpp"

namespace {

auto ids(const char* files, const sl::csv_options& options = {}) {
  return sl::csv_dataset(files, options, sl::column<"id", std::int64_t>());
}
auto csv_maps() { return sl::csv_dataset("part-*.csv", {{.name = "id"}, {.name = "kind", .type = sl::dtype::string}}); }
auto examples(const char* files) { return sl::tfrecord_dataset(files, sl::feature<"id", std::int64_t>()); }
auto stack() { return sl::open_npy_stack<std::int64_t, dyn>("stack"); }

auto array_feeder() {
  return sl::setup_train_data_feeder(counting<float, 5>(), counting<int, 5>(), sl::classes<5>(),
                                     {.batch_size = 2, .epochs = 3});
}
auto partition_feeder() { return sl::setup_train_data_feeder(stack(), {.batch_size = 2, .epochs = 3}); }

}  // namespace

TEST_CASE("checkpoints of file readers and feeders resume") {
  const std::vector<formats::named_pipeline> list{
      {"lines", [] { return iterate(sl::text_line_dataset("lines.txt")); }},
      {"lines_gzip", [] { return iterate(sl::text_line_dataset("lines.txt.gz")); }},
      {"lines_utf16", [] { return iterate(sl::text_line_dataset("utf16.txt")); }},
      {"lines_several_files",
       [] { return iterate(sl::text_line_dataset({"lines.txt", "empty.txt", "lines.txt.gz", "utf16.txt"})); }},
      {"lines_shuffle", [] { return iterate(sl::text_line_dataset("lines.txt") | sl::shuffle(3, {.seed = 1})); }},
      {"csv", [] { return iterate(ids("part-0.csv")); }},
      {"csv_gzip", [] { return iterate(ids("rows.csv.gz")); }},
      {"csv_several_files", [] { return iterate(ids("part-*.csv")); }},
      {"csv_bad_rows", [] { return iterate(ids("bad.csv")); }},
      {"csv_skip_bad", [] { return iterate(ids("bad.csv", {.skip_bad = sl::skipped_records()})); }},
      {"csv_bad_rows_batch", [] { return iterate(ids("bad.csv") | sl::batch(4)); }},
      {"csv_run_time_schema", [] { return iterate(csv_maps()); }},
      {"tfrecord_payloads", [] { return iterate(sl::tfrecord_dataset("words.tfrecord")); }},
      {"tfrecord_examples", [] { return iterate(examples("ids.tfrecord")); }},
      {"tfrecord_plain_and_gzip", [] { return iterate(examples("ids.tfrecord*")); }},
      {"libsvm", [] { return iterate(sl::libsvm_dataset("rows.svm", 4, sl::index_base::one)); }},
      {"npy_mapped", [] { return iterate(sl::from_tensor_slices(sl::map_npy<std::int64_t, dyn>("stack/0.npy"))); }},
      {"npy_partition", [] { return iterate(stack().at(0)); }},
      {"array_feeder", [] { return iterate(array_feeder()); }},
      {"partition_feeder", [] { return iterate(partition_feeder()); }},
  };
  check_fixtures("files", list);
}
