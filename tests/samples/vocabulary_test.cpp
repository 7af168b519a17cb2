#include "samples/samples.hpp"

TEST_CASE("vocabulary samples") {
  test::run_samples("vocabulary", [](const std::filesystem::path& file, const test::json& sample) {
    if (sample.has("error")) {
      CHECK_FAILS("failed_precondition: *" + file.string() + ": *\"" + sample["token"].text + "\"*lines " +
                      sample["lines"][0].text + " and " + sample["lines"][1].text + "*",
                  sl::index_table_from_file(file));
      return;
    }
    const auto tokens = sample["tokens"].flat<std::string>();
    const auto ids = counting<index_t, dyn>(tokens.size());
    const sl::vocabulary_table table(sl::index_table_from_file(file), sample["oov_buckets"].integer());
    CHECK(sl::all(table.lookup(tokens) == ids));
    CHECK(sl::all(sl::index_to_string_table_from_file(file).lookup(ids) == tokens));
    for (const std::string& word : sample["oov_ids"].keys)
      CHECK(table.lookup(word) == sample["oov_ids"][word].integer());
  });
}
