#include "support/suite.hpp"

namespace test {
namespace {

using iterator = sl::dataset_iterator<std::string>;
using lines = std::vector<std::string>;

/// On more than one thread, the whole pipeline is also read ahead.
iterator start(const builder& build, setup given, int threads) {
  given.threads = threads;
  return (build(given) | sl::prefetch(threads)).create_initializable_iterator();
}

iterator start_plain(const builder& build, setup given, int threads) {
  given.threads = threads;
  return build(given).create_initializable_iterator();
}

/// The rest of this pass, and all of the next.
lines rest_of(iterator& it) {
  lines all = places(it, 1000, true);
  CHECK(!it.next());
  it.initialize();
  all.emplace_back("then");
  std::ranges::copy(places(it, 1000, true), std::back_inserter(all));
  return all;
}

void check_resuming(const builder& build, const setup& given) {
  auto whole = start_plain(build, given, 1);
  whole.initialize();
  const lines expected = rest_of(whole);
  const auto length = static_cast<std::size_t>(std::ranges::find(expected, "then") - expected.begin());
  REQUIRE(length > 0);

  // One past the length, the end itself has been seen.
  for (std::size_t position = 0; position <= length + 1; ++position) {
    for (const auto& [begin, before, resume, after] :
         {std::tuple(&start_plain, 1, &start, 3), std::tuple(&start_plain, 16, &start_plain, 1),
          std::tuple(&start, 2, &start_plain, 16)}) {
      INFO("saved at " << position << " on " << before << " threads, with bad = " << given.bad);
      auto first = begin(build, given, before);
      first.initialize();
      lines found = places(first, position, true);
      auto second = resume(build, given, after);
      sl::detail::decode_checkpoint(sl::detail::encode_checkpoint(first), second);
      std::ranges::copy(rest_of(second), std::back_inserter(found));
      REQUIRE(spaced(found) == spaced(expected));
    }
  }
}

}  // namespace

void check_source(const builder& build) {
  const setup given;
  const auto dataset = build(given);
  const lines first = places(dataset.pass({.epoch = 0}));
  CHECK(places(dataset.pass()) == first);
  CHECK(places(build(given).pass()) == first);
  CHECK(dataset.size().value_or(first.size()) == std::ssize(first));

  const auto copies = given.witness.use_count();
  check_resuming(build, given);  // Which drops a pass at every position.
  CHECK(given.witness.use_count() == copies);
}

void check_stage(const builder& build) {
  check_source(build);
  const setup spoiled{.bad = 4};
  const lines good = places(build({}).pass());
  const lines found = places(build(spoiled).pass());
  const auto error = std::ranges::find(found, "!");
  CHECK(error != found.end());
  // A stage that reads ahead may meet the error early, but yields nothing wrong before it.
  CHECK(std::mismatch(found.begin(), error, good.begin(), good.end()).first == error);
  check_resuming(build, spoiled);
}

}  // namespace test
