#include "support/files.hpp"
#include "support/test.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace {

auto shuffled_rows(std::int64_t seed = 7, float first = 0) {
  const auto x = counting<float, dyn, 2>(10);
  x(0, 0) = first;
  return (sl::from_tensor_slices(x) | sl::shuffle(10, {.seed = seed}) | sl::batch(2)).create_initializable_iterator();
}

struct tally {
  int count = 0;
  void save(sl::state_writer& out) const { out.write(count); }
  void restore(sl::state_reader& in) { in.read(count); }
};

}  // namespace

TEST_CASE("values and stateful objects share one file") {
  const test::working_folder folder;
  sl::philox random(3);
  random();
  const sl::sparse_tensor<float, 1> sparse({{1}}, {2.5f}, {4});
  sl::save("a.ckpt", -7, std::string("text"), counting<double, 2, dyn>(2), random, tally{5}, sparse,
           sl::tensor_map{{"k", counting<int, 2>()}});

  std::tuple<int, std::string, sl::tensor<double, 2, dyn>, sl::philox, tally, sl::sparse_tensor<float, 1>,
             sl::tensor_map>
      back;
  std::apply([](auto&... objects) { sl::restore("a.ckpt", objects...); }, back);
  CHECK_SHOWS(R"((-7, "text", [[0, 1], [2, 3]], object, object, sparse[4]{[1]: 2.5}, {k: [0, 1]}))", back);
  CHECK(std::get<3>(back)() == random());
  CHECK(std::get<4>(back).count == 5);
}

TEST_CASE("a restore that fails changes nothing") {
  const test::working_folder folder;
  auto saved = shuffled_rows();
  saved.initialize();
  sl::save("a.ckpt", 1, tally{2}, saved, 3.0);

  int number = 10;
  tally object{20};
  auto it = shuffled_rows();
  float wrong = 0;
  CHECK_FAILS("invalid_argument: restore: a.ckpt: expected object 3 to be float32, but float64 was saved",
              sl::restore("a.ckpt", number, object, it, wrong));
  CHECK_FAILS("invalid_argument: *expected 1 objects, but 4 were saved", sl::restore("a.ckpt", number));
  CHECK(number == 10);
  CHECK(object.count == 20);
  CHECK_FAILS("failed_precondition: *not initialized*", it.next());
}

TEST_CASE("each kind of wrong file is refused by name") {
  const test::working_folder folder;
  auto it = shuffled_rows();
  it.initialize();
  it.get_next();
  sl::save("a.ckpt", it);
  const std::string whole = test::read_file("a.ckpt");
  const auto restoring = [&](const std::string& bytes) {
    test::write_file("b.ckpt", bytes);
    return test::error_of([&] { sl::restore("b.ckpt", it); });
  };

  for (std::size_t at = 0; at < whole.size(); ++at) {
    CHECK_MATCHES(restoring(whole.substr(0, at)), "data_loss: restore: b.ckpt: the file is cut*");
    std::string altered = whole;
    altered[at] ^= 0x10;
    CHECK_MATCHES(restoring(altered), at < sl::detail::checkpoint_header_size ? "*: restore: b.ckpt: *"
                                                                              : "data_loss: *the file is altered*");
  }
  CHECK_MATCHES(restoring(whole + "x"), "data_loss: *the file is altered*");
  CHECK_MATCHES(restoring("something else"), "data_loss: *not a sluice checkpoint*");
  CHECK_MATCHES(restoring(whole.substr(0, 8) + '\4' + whole.substr(9)), "failed_precondition: *version 4 is newer*");
  CHECK_FAILS("io_error: restore: none.ckpt: cannot open: No such file*", sl::restore("none.ckpt", it));

  auto other_seed = shuffled_rows(8);
  auto other_data = shuffled_rows(7, 1);
  CHECK_FAILS("invalid_argument: *another pipeline*seed 8*seed 7*", sl::restore("a.ckpt", other_seed));
  CHECK_FAILS("invalid_argument: *other data*", sl::restore("a.ckpt", other_data));
}

TEST_CASE("a process killed while saving leaves a whole file") {
  const test::working_folder folder;
  constexpr index_t size = 200'000;
  sl::save("a.ckpt", sl::zeros<int, dyn>(size));
  for (useconds_t delay = 0; delay < 20'000; delay += 1000) {
    const pid_t child = ::fork();
    REQUIRE(child >= 0);
    if (child == 0) {
      for (int round = 1;; ++round) sl::save("a.ckpt", sl::full<int, dyn>(round, size));
    }
    ::usleep(delay);
    ::kill(child, SIGKILL);
    ::waitpid(child, nullptr, 0);

    sl::tensor<int, dyn> back;
    sl::restore("a.ckpt", back);
    CHECK(back.size() == size);
    CHECK(back(0) == back(size - 1));
  }
}

TEST_CASE("a save that fails leaves nothing behind") {
  const test::working_folder folder;
  std::filesystem::create_directories("taken/inside");
  CHECK_FAILS("io_error: save: taken*", sl::save("taken", 1));
  CHECK_FAILS("io_error: save: none/a.ckpt*No such file*", sl::save("none/a.ckpt", 1));
  CHECK(std::distance(std::filesystem::directory_iterator("."), {}) == 1);
}

TEST_CASE("objects with names are restored by name") {
  const test::working_folder folder;
  const auto cities = sl::index_table_from_tensor(std::array{"Oslo"});
  sl::save("a.ckpt", "cities"_f = cities, 7, "items"_f = sl::index_table_from_tensor(std::array{"tea", "Oslo"}),
           "step"_f = 3);

  sl::hash_table<std::string, std::int64_t> first(-1);
  sl::hash_table<std::string, std::int64_t> second(-1);
  int step = 0;
  int other = 0;
  sl::restore("a.ckpt", "step"_f = step, "items"_f = first, other, "cities"_f = second);
  CHECK_SHOWS("(1, 0, 3, 7)", std::tuple(first("Oslo"), second("Oslo"), step, other));
  CHECK_FAILS("invalid_argument: *expected an object called towns, but the file has cities, items, step*",
              sl::restore("a.ckpt", "step"_f = step, "items"_f = first, other, "towns"_f = second));
  CHECK_FAILS("*expected an object without a name*", sl::restore("a.ckpt", first, other, second, step));
  CHECK_FAILS("invalid_argument: save: two objects are called a", sl::save("a.ckpt", "a"_f = 1, "a"_f = 2));

  sl::save("b.ckpt", 1, 2);
  sl::restore("b.ckpt", "step"_f = step, "other"_f = other);
  CHECK((step == 1 && other == 2));
}
