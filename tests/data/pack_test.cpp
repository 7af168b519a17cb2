#include "support/suite.hpp"

namespace {

using document = sl::tensor<std::int32_t, dyn>;

auto documents(std::vector<document> all) { return sl::from_range(std::move(all)); }

/// Each sequence as its documents' tokens, and its padding.
std::vector<std::vector<ints>> segments_of(const auto& sequences) {
  std::vector<std::vector<ints>> all;
  for (const auto& [tokens, segment_ids, positions] : sequences) {
    std::vector<ints>& segments = all.emplace_back(1);
    for (index_t i = 0; i < tokens.size(); ++i) {
      const bool is_padding = segment_ids(i) == 0;
      if (!is_padding && positions(i) == 0) segments.emplace_back();
      ints& segment = is_padding ? segments.front() : segments.back();
      const bool is_in_order = is_padding ? positions(i) == 0
                                          : segments.front().empty() && segment_ids(i) + 1 == std::ssize(segments) &&
                                                positions(i) == std::ssize(segment);
      if (!is_in_order) FAIL(to_string(segment_ids) << to_string(positions));
      segment.push_back(tokens(i));
    }
  }
  return all;
}

}  // namespace

TEST_CASE("pack joins documents and cuts anywhere") {
  const auto input = documents({{1, 2}, {}, {3, 4, 5, 6, 7}});
  CHECK_READS(
      "{tokens: [1, 2, 3, 4], segment_ids: [1, 1, 2, 2], positions: [0, 1, 0, 1]} "
      "{tokens: [5, 6, 7, 0], segment_ids: [1, 1, 1, 0], positions: [0, 1, 2, 0]}",
      input | sl::pack<4>());
  CHECK(is<sl::tensor<std::int32_t, 4>>((*(input | sl::pack<4>()).begin())["tokens"_f]));
  CHECK_READS("{tokens: [1, 2, 9, 9, 3, 4], segment_ids: [1, 1, 1, 2, 3, 3], positions: [0, 1, 2, 0, 0, 1]}",
              input | sl::pack(6, {.separator = 9, .drop_remainder = true}));
  CHECK_FAILS("invalid_argument: pack: *does not fit in int32",
              input | sl::pack(4, {.separator = std::int64_t{1} << 40}));
  CHECK_FAILS("invalid_argument: pack: expected a length*", sl::pack(0));
}

TEST_CASE("with bins, a document goes whole into the fullest sequence that has room") {
  const auto input = documents({{1, 1, 1}, {2, 2, 2, 2}, {3}, {4, 4, 4, 4}, {5, 5, 5}, {6, 6, 6, 6, 6, 6, 6}});
  const std::vector<std::vector<ints>> expected{{{}, {2, 2, 2, 2}, {3}},
                                                {{-1}, {4, 4, 4, 4}},
                                                {{}, {6, 6, 6, 6, 6}},
                                                {{}, {1, 1, 1}, {6, 6}},
                                                {{-1, -1}, {5, 5, 5}}};
  CHECK(segments_of(input | sl::pack(5, {.bins = 2, .padding = -1})) == expected);
}

TEST_CASE("further fields are packed alongside") {
  const auto masked = documents({{1, 2}, {3, 3, 3, 3}, {4}}) | sl::map([](const auto& tokens) {
                        return sl::record{"mask"_f = sl::slice<0>(tokens, 0, std::min<index_t>(tokens.size(), 3)) > 1,
                                          "tokens"_f = tokens};
                      });
  CHECK(read_with_errors(masked | sl::pack<6>({.separator = 0, .padding = 7})) ==
        "<invalid_argument: pack: expected 4 values, as many as tokens, got 3 in field \"mask\"> "
        "{mask: [false, true, true, true, true, false], tokens: [1, 2, 0, 4, 0, 7], "
        "segment_ids: [1, 1, 1, 2, 2, 0], positions: [0, 1, 2, 0, 1, 0]}");
}

TEST_CASE("no token is lost or repeated") {
  sl::philox random(1);
  for (int round = 0; round < 300; ++round) {
    const index_t length = sl::uniform(random, 1, 12);
    const int bins = round % 4;
    // Tokens count up, and skip a number between two documents.
    std::vector<document> all;
    ints expected;
    std::set<std::int64_t> cuts;
    for (int next = 1, left = sl::uniform(random, 0, 20); left > 0; --left, ++next) {
      const int size = sl::uniform(random, 0, round % 3 == 0 ? 30 : 8);
      all.push_back(sl::zeros<std::int32_t, dyn>(size));
      for (int i = 0; i < size; ++i) {
        if (i % length == 0) cuts.insert(next);
        expected.push_back(all.back()(i) = next++);
      }
    }
    ints found;
    for (const auto& segments : segments_of(documents(all) | sl::pack(length, {.bins = bins}))) {
      REQUIRE(segments.size() > 1);
      if (bins == 0 && found.size() + sl::detail::to_size(length) <= expected.size()) REQUIRE(segments[0].empty());
      for (const ints& segment : std::span(segments).subspan(1)) {
        REQUIRE(segment.back() - segment.front() + 1 == std::ssize(segment));
        if (bins > 0) REQUIRE(cuts.contains(segment.front()));
        found.insert(found.end(), segment.begin(), segment.end());
      }
    }
    if (bins > 0) std::sort(found.begin(), found.end());
    REQUIRE(found == expected);
  }
}

TEST_CASE("pack resumes in both modes") {
  const auto document_of = [](std::int64_t x) { return sl::arange(10 * x, (10 * x) + (x * 5 % 11)); };
  for (const int bins : {0, 3})
    test::check_both_paths(sl::map(document_of) | sl::pack(4, {.separator = -1, .bins = bins}));
}
