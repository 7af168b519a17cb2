// Over all ranks of random jobs, every example comes once an epoch, whatever the shards and the system do.
#include "support/files.hpp"
#include "support/test.hpp"

namespace {

struct random_job {
  std::vector<std::string> files;
  /// Those of the records that are not bad.
  ints examples;
  index_t lanes;
  index_t cycle;
  int threads;
  bool shuffles;
  bool caches;

  /// Some shards are empty, and the others of any length.
  explicit random_job(std::mt19937& random)
      : lanes(index_t{4} << (random() % 2)),
        cycle(1 + static_cast<index_t>(random() % 3)),
        threads(1 + static_cast<int>(random() % 3)),
        shuffles(random() % 2 == 0),
        caches(random() % 4 == 0) {
    for (std::size_t left = 1 + (random() % 12); left > 0; --left) {
      std::string text;
      for (std::size_t row = random() % 3 == 0 ? 0 : random() % 20; row > 0; --row)
        text += random() % 8 == 0 ? "bad\n" : std::to_string(examples.emplace_back(std::ssize(examples))) + '\n';
      test::write_file(files.emplace_back("shard-" + std::to_string(left)), text);
    }
  }

  /// Two epochs, each example as `2 * value + epoch`.
  [[nodiscard]] auto open(index_t ranks, index_t rank) const {
    using numbers = sl::any_dataset<std::int64_t>;
    const auto lane_of = [&](index_t lane, index_t count) {
      const auto read = [](const std::string& name) { return sl::text_line_dataset(name); };
      numbers rows = sl::shard_files(files, read, lane, count, {.seed = 5, .cycle = cycle}) |
                     sl::map([](const std::string& line) { return std::int64_t{std::stol(line)}; }) |
                     sl::ignore_errors();
      if (caches) rows = rows | sl::cache();
      if (shuffles) rows = rows | sl::shuffle(5, {.seed = 2});
      const auto in_epoch = [&](int epoch) { return rows | sl::map([=](std::int64_t x) { return (2 * x) + epoch; }); };
      return numbers(in_epoch(0) | sl::concatenate(in_epoch(1)));
    };
    return (sl::distribute(lane_of, {.lanes = lanes, .ranks = ranks, .rank = rank}) |
            sl::batch(8 / ranks, {.threads = threads}))
        .create_initializable_iterator();
  }
};

}  // namespace

TEST_CASE("every example comes once an epoch, through bad records, outages and a change of ranks") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    INFO("seed " << seed);
    const test::working_folder folder;
    std::mt19937 random(seed);
    const random_job job(random);
    const index_t before = index_t{1} << (random() % 3);
    const index_t after = index_t{1} << (random() % 3);
    const index_t steps = static_cast<index_t>(random() % 12);
    ints seen;
    std::vector<std::string> saved;
    for (index_t rank = 0; rank < before; ++rank) {
      auto it = job.open(before, rank);
      it.initialize();
      for (index_t step = 0; step < steps; ++step) {
        if (const auto batch = it.next()) seen.insert(seen.end(), batch->begin(), batch->end());
      }
      sl::save(saved.emplace_back("job." + std::to_string(rank)), it);
    }
    for (index_t rank = 0; rank < after; ++rank) {
      auto it = job.open(after, rank);
      sl::restore_lanes(saved, it);
      const std::string& away = job.files[random() % job.files.size()];
      std::filesystem::rename(away, "away");
      for (int faults = 0;;) {
        try {
          const auto batch = it.next();
          if (!batch) break;
          seen.insert(seen.end(), batch->begin(), batch->end());
        } catch (const sl::io_error&) {
          REQUIRE(++faults < 100);
          if (faults == 3) std::filesystem::rename("away", away);
        }
      }
      if (std::filesystem::exists("away")) std::filesystem::rename("away", away);
    }
    std::ranges::sort(seen);
    ints expected(2 * job.examples.size());
    std::iota(expected.begin(), expected.end(), 0);
    CHECK(seen == expected);
  }
}

TEST_CASE("many lanes share their list of files, and keep few of them open") {
  const test::working_folder folder;
  for (int i = 0; i < 600; ++i)
    test::write_file("part-" + std::to_string(i), "a\n" + std::string(i % 100 == 0 ? 200'000 : 1, 'b') + '\n');
  const auto lane_of = [](index_t lane, index_t lanes) {
    return sl::shard_files("part-*", [](const std::string& name) { return sl::text_line_dataset(name); }, lane, lanes);
  };
  auto pass = sl::distribute(lane_of, {.lanes = 600}).pass();
  CHECK(test::places(pass, 600).size() == 600);
  CHECK(std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd")) < 300);
  std::size_t bytes = 0;
  while (const auto line = pass.next()) bytes += line->size();
  CHECK(bytes == (6 * 200'000) + 594);
}

TEST_CASE("a save removes what killed saves left, and not what a living one is writing") {
  const test::working_folder folder;
  test::write_file(".run.ckpt.tmp1-0", "half");
  test::write_file(".other.ckpt.tmp1-0", "half");
  sl::detail::replacement_file living("save", "run.ckpt");
  living.write("whole");
  sl::save("run.ckpt", 1);
  CHECK(!std::filesystem::exists(".run.ckpt.tmp1-0"));
  CHECK(std::filesystem::exists(".other.ckpt.tmp1-0"));
  living.commit();
  CHECK(test::read_file("run.ckpt") == "whole");
}
