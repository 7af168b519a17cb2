#include <thread>

#include "interop/ranks.hpp"
#include "support/lanes.hpp"

using test::by_last_rank;
using test::last_rank;

TEST_CASE("each epoch of a global shuffle has every row once, in equal steps") {
  sl::mpi_group ranks;
  for (const std::optional<std::int64_t> seed : {std::optional<std::int64_t>(7), std::optional<std::int64_t>()}) {
    const auto mine = ranks.shuffle(sl::range(101), {.seed = seed}) | sl::batch(8);
    CHECK(test::read(mine) != test::read(mine));
    for (int epoch = 0; epoch < 2; ++epoch) {
      std::vector<int> seen(101);
      int steps = 0;
      for (const auto& [rows, is_real] : mine) {
        for (index_t i = 0; i < rows.size(); ++i) seen[static_cast<std::size_t>(rows(i))] += is_real(i) ? 1 : 0;
        ++steps;
      }
      MPI_Allreduce(MPI_IN_PLACE, seen.data(), 101, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
      CHECK(seen == std::vector(101, 1));
      CHECK(steps == (100 / ranks.size() / 8) + 1);
    }
  }
}

TEST_CASE("an error on one rank reaches all, wherever they are") {
  sl::mpi_group ranks;
  const auto spoil = [&] {
    if (ranks.rank() == last_rank()) throw sl::data_loss("a bad file");
  };
  sl::quantile_sketch sketch;
  CHECK_FAILS(by_last_rank("data_loss", "a bad file"), ranks.together(spoil));
  CHECK_FAILS(by_last_rank("data_loss", "a bad file"), ranks.together([&] {
    spoil();
    ranks.all_reduce(sketch);
  }));
  CHECK(ranks.together([&] { return ranks.rank(); }) == ranks.rank());
}

TEST_CASE("ranks that disagree, or are left behind, are told") {
  const sl::mpi_group world;
  if (last_rank() == 0) return;
  const bool is_odd_one = world.rank() == last_rank();
  const std::string error = test::error_of([&] {
    sl::mpi_group ranks;
    sl::quantile_sketch sketch;
    CHECK_FAILS("*disagree: rank 0 is in shuffle with seed 0*is in shuffle with seed 1*",
                ranks.shuffle(sl::range(9), {.seed = is_odd_one ? 1 : 0}));
    CHECK_FAILS("*disagree*digest*", ranks.shuffle(sl::from_tensor_slices(std::vector{is_odd_one ? 1 : 0})));
    CHECK_FAILS("*rank 0 is in all_reduce*is in save", is_odd_one ? ranks.save("never", 1) : ranks.all_reduce(sketch));
    if (is_odd_one) throw sl::io_error("mine");
    CHECK_FAILS("*has left after an error", ranks.all_reduce(sketch));
    ranks.all_reduce(sketch);
  });
  CHECK_MATCHES(error,
                is_odd_one ? "io_error: mine" : "failed_precondition: all_reduce: rank * has left after an error");
}

TEST_CASE("an error that unwinds one group reaches ranks that wait in another") {
  const std::string error = test::error_of([] {
    sl::mpi_group outer;
    const sl::mpi_group inner;
    if (outer.rank() == last_rank()) throw sl::io_error("after an error");
    outer.together([] {});
  });
  CHECK_MATCHES(error, "*after an error");
}

TEST_CASE("each rank resumes from its own file") {
  const test::working_folder folder;
  sl::mpi_group ranks;
  const auto start = [&] { return ranks.shuffle(sl::range(50), {.seed = 1}).create_initializable_iterator(); };
  auto first = start();
  first.initialize();
  (void)test::places(first, 3);
  ranks.save("run", first, ranks.rank());
  auto second = start();
  int rank = -1;
  ranks.restore("run", second, rank);
  CHECK(rank == ranks.rank());
  CHECK(test::places(second) == test::places(first));
}

TEST_CASE("a job that dies while saving resumes from one save on all ranks") {
  const test::working_folder folder;
  sl::mpi_group ranks;
  const std::string name = "run." + std::to_string(ranks.rank());
  const auto saved = [&](int step) {
    ranks.save("run", step);
    return test::read_file(name);
  };
  const std::string older = saved(1);
  const std::string newer = saved(2);
  const auto restored = [&](const std::string& current, const std::string& next) {
    std::filesystem::remove(name + ".next");
    test::write_file(name, current);
    if (!next.empty()) test::write_file(name + ".next", next);
    int step = 0;
    const std::string error = test::error_of([&] { ranks.restore("run", step); });
    return step > 0 ? std::to_string(step) : error;
  };
  const bool is_late = ranks.rank() == last_rank();
  CHECK(restored(older, is_late ? "" : newer) == "1");
  CHECK((is_late ? restored(older, newer) : restored(newer, "")) == "2");
  CHECK(test::read_file(name) == newer);
  CHECK_MATCHES(restored(is_late ? newer.substr(0, 30) : newer, ""),
                by_last_rank("data_loss", "restore: run.*is cut*"));
  if (ranks.size() > 1) CHECK_MATCHES(restored(is_late ? older : newer, ""), "data_loss: *not from one save");
  CHECK_FAILS(by_last_rank("io_error", "save: *cannot open*"), ranks.save(is_late ? "no/such/folder" : "run", 3));
}

TEST_CASE("a restore that one rank refuses changes no rank") {
  const test::working_folder folder;
  sl::mpi_group ranks;
  ranks.save("run", 1);
  int step = 0;
  float other = 0;
  CHECK_FAILS(by_last_rank("invalid_argument", "restore: run.*expected object 0*"),
              ranks.rank() == last_rank() ? ranks.restore("run", other) : ranks.restore("run", step));
  CHECK(step == 0);
}

TEST_CASE("a rank's file of format version 1 opens, on as many ranks as wrote it") {
  const test::working_folder folder;
  sl::mpi_group ranks;
  test::write_file("run." + std::to_string(ranks.rank()), test::read_file(SLUICE_TESTS "/fixtures/version_1_rank.0"));
  std::string text;
  const std::string error = test::error_of([&] { ranks.restore("run", text); });
  CHECK_MATCHES(text + error, ranks.size() == 1 ? "kept*" : "invalid_argument: *saved by rank 0 of 1, not rank 0 of *");
}

TEST_CASE("a job that some ranks saved goes on with the same steps on all, and the other way round") {
  sl::mpi_group world;
  const test::working_folder folder;
  std::string path = std::filesystem::absolute("job").string();
  path.resize(4096);
  MPI_Bcast(path.data(), 4096, MPI_CHAR, 0, MPI_COMM_WORLD);
  path.erase(path.find('\0'));
  auto unbroken = test::lane_job().open(1, 0);
  unbroken.initialize();

  bool is_first = true;
  for (const int size : {world.size(), 1, (world.size() + 1) / 2, world.size()}) {
    MPI_Comm some = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world.rank() < size ? 0 : MPI_UNDEFINED, 0, &some);
    const auto expected = [&] {
      const auto batch = unbroken.get_next();
      return std::multiset(batch.begin(), batch.end());
    };
    if (some == MPI_COMM_NULL) {
      for (int step = 0; step < 17; ++step) expected();
    } else {
      sl::mpi_group ranks(some);
      auto it = test::lane_job{.threads = 2}.open(size, ranks.rank());
      is_first ? it.initialize() : ranks.restore_lanes(path, it);
      for (int step = 0; step < 17; ++step) {
        const auto mine = it.get_next();
        ints all(test::lane_job::global_batch);
        const auto count = static_cast<int>(mine.size());
        MPI_Allgather(mine.data(), count, MPI_INT64_T, all.data(), count, MPI_INT64_T, some);
        CHECK(std::multiset(all.begin(), all.end()) == expected());
      }
      ranks.save(path, it);
    }
    if (some != MPI_COMM_NULL) MPI_Comm_free(&some);
    is_first = false;
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

// Hidden, since it must be the one to start MPI.
TEST_CASE("another thread is refused where MPI grants only one", "[.thread_level]") {
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
  {
    const sl::mpi_group group;
    std::string refusal;
    std::thread([&] { refusal = test::error_of([] { const sl::mpi_group other; }); }).join();
    CHECK(refusal.starts_with("failed_precondition: mpi_group: MPI grants less") == (level < MPI_THREAD_SERIALIZED));
  }
  MPI_Finalize();
}
