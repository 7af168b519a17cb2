#include "support/lanes.hpp"
#include "support/files.hpp"
#include "support/suite.hpp"

namespace {

using test::lane_job;
using job_iterators = std::vector<decltype(lane_job().open(1, 0))>;

job_iterators start_ranks(const lane_job& job, index_t ranks) {
  job_iterators all;
  for (index_t rank = 0; rank < ranks; ++rank) all.emplace_back(job.open(ranks, rank)).initialize();
  return all;
}

/// The examples of all ranks in each step, sorted.
std::vector<ints> run_steps(job_iterators& all, int steps) {
  std::vector<ints> found(static_cast<std::size_t>(steps));
  for (ints& step : found) {
    for (auto& it : all) {
      if (const auto batch = it.next()) step.insert(step.end(), batch->begin(), batch->end());
    }
    std::ranges::sort(step);
  }
  return found;
}

void save_ranks(const job_iterators& all, const std::string& name) {
  for (std::size_t rank = 0; rank < all.size(); ++rank)
    sl::save(name + '.' + std::to_string(rank), all[rank], 100 + rank);
}

job_iterators move_to(const lane_job& job, index_t ranks, const std::string& name) {
  job_iterators all;
  for (index_t rank = 0; rank < ranks; ++rank) {
    std::size_t other = 0;
    sl::restore_lanes(sl::list_files(name + ".*"), all.emplace_back(job.open(ranks, rank)), other);
    CHECK(other == 100);
  }
  return all;
}

auto small_job(index_t ranks, index_t rank) {
  const auto lane = [](index_t i, index_t) { return sl::range(10 * i, (10 * i) + 1 + i); };
  return sl::distribute(lane, {.lanes = 4, .ranks = ranks, .rank = rank});
}

}  // namespace

TEST_CASE("a rank takes from its own lanes in turn, until all have ended") {
  CHECK_READS("0 10 20 30 11 21 31 22 32 33", small_job(1, 0));
  CHECK_READS("10 30 11 31 32 33", small_job(2, 1));
  CHECK_FAILS("invalid_argument: distribute: *divides*got 4 lanes, rank 0 of 3", small_job(3, 0));
  CHECK_FAILS("invalid_argument: distribute: *rank 2 of 2", small_job(2, 2));
  test::check_stage([](const test::setup& given) -> test::text_dataset {
    const auto lane = [&](index_t i, index_t lanes) { return test::indexable_input(given) | sl::shard(lanes, i); };
    return sl::distribute(lane, {.lanes = 3}) | sl::map(test::as_text{});
  });
}

TEST_CASE("a job goes on with the same examples in each step on any number of ranks") {
  const test::working_folder folder;
  auto unbroken = start_ranks({}, 1);
  auto all = start_ranks({.threads = 2}, 4);
  int move = 0;
  for (const auto& [ranks, threads] :
       {std::pair(1, 1), std::pair(8, 3), std::pair(2, 2), std::pair(2, 1), std::pair(4, 1)}) {
    CHECK(run_steps(all, 23) == run_steps(unbroken, 23));
    save_ranks(all, std::to_string(++move));
    all = move_to({.threads = threads}, ranks, std::to_string(move));
  }
  CHECK(run_steps(all, 390) == run_steps(unbroken, 390));
  for (auto* job : {&all, &unbroken}) std::ranges::for_each(*job, [](auto& it) { it.initialize(); });
  CHECK(run_steps(all, 3) == run_steps(unbroken, 3));
}

TEST_CASE("no row is lost or repeated when ranks change while lanes are ending") {
  const test::working_folder folder;
  const lane_job job{.rows = 200, .epochs = 1, .threads = 2};
  const auto flat = [](const std::vector<ints>& a, const std::vector<ints>& b) {
    std::multiset<std::int64_t> all;
    for (const auto* steps : {&a, &b})
      std::ranges::for_each(*steps, [&](const ints& step) { all.insert(step.begin(), step.end()); });
    return all;
  };
  auto unbroken = start_ranks(job, 1);
  const auto expected = flat(run_steps(unbroken, 20), {});
  for (int steps = 0; steps < 9; ++steps) {
    auto before = start_ranks(job, 8);
    const auto first = run_steps(before, steps);
    save_ranks(before, "job");
    auto after = move_to(job, 2, "job");
    CHECK(flat(first, run_steps(after, 20)) == expected);
  }
}

TEST_CASE("no rank computes another's rows") {
  std::map<std::int64_t, int> computed;
  auto all = start_ranks({.epochs = 1, .witness = [&](std::int64_t x) { ++computed[x]; }}, 4);
  run_steps(all, 50);
  CHECK(computed.size() == 1000);
  CHECK(std::ranges::all_of(computed, [](const auto& entry) { return entry.second == 1; }));
}

TEST_CASE("restore_lanes refuses files that are not one whole save of this job") {
  const test::working_folder folder;
  auto all = start_ranks({}, 2);
  save_ranks(all, "early");
  run_steps(all, 1);
  save_ranks(all, "late");
  save_ranks(start_ranks({}, 1), "alone");
  test::write_file("late.0.tmp12-3", "cut");
  auto it = lane_job().open(4, 1);
  std::size_t other = 0;
  const auto refusal = [&](const std::vector<std::string>& files) {
    return test::error_of([&] { sl::restore_lanes(files, it, other); });
  };
  CHECK_MATCHES(refusal({"late.0"}), "invalid_argument: restore_lanes: the file of rank 1 of 2 is missing");
  CHECK_MATCHES(refusal({"late.0", "early.1"}),
                "invalid_argument: *not from one save: early.1 *step 0* late.0 *step 1*");
  CHECK_MATCHES(refusal({"late.0", "late.1", "alone.0"}), "invalid_argument: *not from one save*earlier job*");
  CHECK_FAILS("invalid_argument: *another pipeline*use restore_lanes", sl::restore("late.0", it, other));
  CHECK_FAILS("failed_precondition: *not initialized*", it.next());
  CHECK(refusal(sl::list_files("late.*")) == "no error");
  it = lane_job{.rows = 999}.open(4, 1);
  CHECK_MATCHES(refusal({"late.0", "late.1"}), "invalid_argument: *another pipeline*999*in lane 1*");
}

TEST_CASE("restore_lanes refuses what it cannot deal out") {
  const test::working_folder folder;
  const auto refusal = [](const auto& stages) {
    auto whole = (small_job(1, 0) | stages).create_initializable_iterator();
    auto half = (small_job(2, 0) | stages).create_initializable_iterator();
    whole.initialize();
    (void)test::places(whole, 2);
    sl::save("job.0", whole);
    sl::restore_lanes({"job.0"}, whole);
    return test::error_of([&] { sl::restore_lanes({"job.0"}, half); });
  };
  CHECK_FAILS("invalid_argument: shuffle: after distribute*move it into the lanes*",
              small_job(1, 0) | sl::shuffle(3, {.seed = 1}));
  CHECK_MATCHES(refusal(sl::map([](auto x) { return x == 10 ? throw sl::data_loss("bad") : x; }) | sl::batch(2)),
                "invalid_argument: *skip errors inside the lanes");
}
