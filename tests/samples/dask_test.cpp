#include "samples/samples.hpp"

TEST_CASE("npy stack samples") {
  test::run_samples("dask_npy_stack", [](const std::filesystem::path& folder, const test::json& sample) {
    const auto parts = sl::open_npy_stack(folder);
    if (sample["axis"].integer() == 0) {
      ints sizes;
      for (const auto& part : parts) sizes.push_back(part.size().value());
      CHECK(sizes == sample["chunks"].flat());
    }
    const auto feeder = sl::setup_train_data_feeder(parts, parts, sl::raw_labels,
                                                    {.batch_size = sl::everything, .shuffle = false, .epochs = 1});
    const sl::any_tensor expected = test::array_from(sample);
    const auto [x, y] = *feeder.begin();
    CHECK(test::in_full(expected.rank() == 1 ? y : x) == test::in_full(expected));
  });
}

TEST_CASE("multi-part CSV samples") {
  test::run_samples("dask_csv", [](const std::filesystem::path& folder, const test::json& sample) {
    std::vector<sl::dtype> types(sample["columns"].size(), sl::dtype::float64);
    for (const test::json& row : sample["rows"]) {
      for (std::size_t c = 0; c < row.size(); ++c) {
        if (row[c].is_string()) types[c] = sl::dtype::string;
        if (row[c].type == test::json::kind::boolean) types[c] = sl::dtype::boolean;
      }
    }
    const test::json& to_csv = sample["to_csv"];
    sl::csv_options options = test::csv_options_for(to_csv);
    if (options.header != false && to_csv.has("header_first_partition_only") &&
        to_csv["header_first_partition_only"].text == "true")
      options.header_from = folder / sample["parts"][0].text;
    const auto open = [&](const std::string& part) {
      return sl::csv_dataset(part, test::csv_fields_for(sample, types), options);
    };
    std::vector<sl::tensor_map> found;
    ints sizes;
    for (const auto& part : sl::open_parts(folder, open)) {
      const std::size_t before = found.size();
      for (const auto& row : part) found.push_back(row);
      sizes.push_back(static_cast<index_t>(found.size() - before));
    }
    CHECK(sizes == sample["chunks"].flat());
    test::check_csv_rows(found, sample["rows"]);
  });
}
