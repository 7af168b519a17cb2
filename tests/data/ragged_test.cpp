#include "support/test.hpp"

namespace {

auto sentences() {
  return sl::from_range({2, 0, 3}) | sl::map([](int n) {
           return sl::record{"ids"_f = counting<int, dyn>(n), "words"_f = sl::full<std::string, dyn>("w", n),
                             "label"_f = n};
         });
}

}  // namespace

TEST_CASE("each field has its own length rule and pad value, and lengths on request") {
  const sl::record rules{"ids"_f = sl::pad_to<4>(-1).with_lengths(), "words"_f = sl::pad_to(1, "?").truncating()};
  const auto batch = *(sentences() | sl::padded_batch(3, rules)).begin();
  CHECK(is<sl::tensor<int, dyn, 4>>(batch["ids"_f]["values"_f]));
  CHECK_SHOWS("{values: [[0, 1, -1, -1], [-1, -1, -1, -1], [0, 1, 2, -1]], lengths: [2, 0, 3]}", batch["ids"_f]);
  CHECK_SHOWS(R"([["w"], ["?"], ["w"]])", batch["words"_f]);
  CHECK_SHOWS("[2, 0, 3]", batch["label"_f]);
  CHECK_MATCHES(
      read_with_errors(sentences() | sl::padded_batch(3, sl::pad_to(2))),
      R"(<invalid_argument: padded_batch: *[2], got [3] in field "ids"> {ids: [[0, 1], [0, 0]], words: [["w", "w"], ["", ""]]*)");
}

TEST_CASE("every axis is padded") {
  const auto grids = sl::range(1, 3) | sl::map([](auto n) { return sl::full<int, dyn, dyn>(1, n, 3 - n); });
  CHECK_READS("[[[1, 1], [0, 0]], [[1, 0], [1, 0]]]", grids | sl::padded_batch(2));
}

TEST_CASE("a token budget bounds rows times the longest") {
  const auto rows = sl::from_range({1, 2, 2, 3, 7, 6, 1}) | sl::map([](int n) { return sl::full<int, dyn>(n, n); });
  CHECK_MATCHES(read_with_errors(rows | sl::batch_by_tokens([](const auto& x) { return x.size(); }, 6)),
                "[[1, 0], [2, 2], [2, 2]] <*budget of 6, got 7> [[3, 3, 3]] [[6, 6, 6, 6, 6, 6]] [[1]]");
}

TEST_CASE("sparse elements map and batch") {
  const sl::sparse_output_slices_dataset rows(sl::sparse_tensor<float, 2>({{0, 2}, {2, 0}}, {1, 2}, {3, 3}));
  CHECK_READS("sparse[3, 3]{[0, 2]: 10, [2, 0]: 20}",
              rows | sl::map([](const auto& x) { return sl::with_values(x, x.values() * 10); }) | sl::batch(3));
  CHECK_READS("[[9, 9, 1], [9, 9, 9]] [[2, 9, 9]]",
              rows | sl::map([](const auto& x) { return sl::to_dense<3>(x, 9); }) | sl::batch(2));
}
