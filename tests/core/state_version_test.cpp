// What a checkpoint asks of the pipeline and of the objects that it is restored into.
#include "support/files.hpp"
#include "support/test.hpp"

namespace {

/// A source whose second version saves one more number.
template <int Version>
struct versioned_source {
  struct pass {
    static constexpr int state_version = Version;
    int at = 0;
    int step = Version;

    std::optional<int> next() { return at += step; }
    void save(sl::state_writer& out) const { Version == 1 ? out.write(at) : out.write(at, step); }
    void restore(sl::state_reader& in) {
      in.read(at);
      step = in.version() == 1 ? 1 : in.read<int>();
    }
  };
  [[nodiscard]] static pass start() { return {}; }
};

struct layer {
  sl::standardizer<float, 1> standardize;
  float mean_read = 0;

  void save(sl::state_writer& out) const { out.write(standardize); }
  void restore(sl::state_reader& in) {
    in.read(standardize);
    mean_read = standardize.mean()(0);
  }
};

struct network {
  std::vector<layer> layers;

  void save(sl::state_writer& out) const { out.write(layers); }
  void restore(sl::state_reader& in) { in.read(layers); }
};

/// What `to` yields once it is restored from `from` after so many elements.
std::string continued(const auto& from, const auto& to, std::size_t position) {
  auto saved = from.create_initializable_iterator();
  auto restored = to.create_initializable_iterator();
  saved.initialize();
  (void)test::places(saved, position);
  sl::detail::decode_checkpoint(sl::detail::encode_checkpoint(saved), restored);
  return test::spaced(test::places(restored, 3));
}

}  // namespace

TEST_CASE("a stage's state reaches its reader with its version") {
  const auto older = sl::from_source(versioned_source<1>{});
  const auto newer = sl::from_source(versioned_source<2>{});
  CHECK(continued(older, newer, 2) == "3 4 5");
  CHECK(continued(newer, newer, 2) == "6 8 10");
  CHECK_FAILS("failed_precondition: *version 2 of a state*up to 1", continued(newer, older, 2));
}

TEST_CASE("prefetch and any_dataset are no part of a pipeline's identity") {
  const auto shuffle = sl::shuffle(5, {.seed = 7});
  const auto plain = [&] { return sl::range(8) | shuffle; };
  const auto wrapped = [&] {
    return ((sl::range(8) | sl::prefetch(2)).create_handle() | shuffle | sl::prefetch(3)).create_handle();
  };
  CHECK(continued(plain(), wrapped(), 2) == "0 3 5");
  CHECK(continued(wrapped(), plain(), 2) == "0 3 5");
  CHECK_FAILS("invalid_argument: shuffle holds positions in one pipeline and elements in the other*",
              continued(plain() | shuffle, wrapped() | shuffle, 2));
}

TEST_CASE("a refusal names the first stage that differs") {
  const auto rows = sl::range(8) | sl::skip(1);
  CHECK_FAILS("invalid_argument: *stage 3 of this one is `take(6)`, and the file's is `take(5)`",
              continued(rows | sl::take(5), rows | sl::take(6), 1));
  CHECK_FAILS("invalid_argument: *stage 3 of this one is missing, and the file's is `take(5)`",
              continued(rows | sl::take(5), rows, 1));
}

TEST_CASE("an object restores into a blank one, sees what it has read, and may hold vectors of objects") {
  const test::working_folder folder;
  network trained{std::vector<layer>(2)};
  for (layer& each : trained.layers) each.standardize.fit(sl::from_tensor_slices(sl::tensor<float, dyn, 1>{{1}, {3}}));
  sl::save("a.ckpt", trained);
  for (const std::size_t present : {0U, 1U, 3U}) {
    network served{std::vector<layer>(present)};
    sl::restore("a.ckpt", served);
    REQUIRE(served.layers.size() == 2);
    CHECK(served.layers[0].mean_read == 2);
  }
}

TEST_CASE("making an iterator reads no file, and a save little of each") {
  const test::working_folder folder;
  const auto bytes_read = [] { return std::stol(test::read_file("/proc/self/io").substr(sizeof "rchar:")); };
  for (int i = 0; i < 20; ++i) test::write_file(std::to_string(i) + ".txt", std::string(200'000, '\n'));
  const long start = bytes_read();
  const auto it = sl::text_line_dataset("*.txt").create_initializable_iterator();
  CHECK(bytes_read() - start < 1000);
  sl::save("a.ckpt", it);
  CHECK(bytes_read() - start < 20 * 5000);
}
