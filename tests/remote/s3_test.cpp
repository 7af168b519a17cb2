#include "minio.hpp"
#include "support/files.hpp"
#include "support/test.hpp"

#include <sluice/image.hpp>

namespace {

using test::exchange;
using test::put;

/// The store, behind a proxy that passes everything on unless `meddle` has dealt with it.
struct store {
  explicit store(std::function<bool(exchange&)> meddle = nullptr)
      : proxy([meddle = std::move(meddle), upstream = port()](exchange& each) {
          if (!meddle || !meddle(each)) each.relay(upstream);
        }) {
    sl::configure_remote(options());
  }

  static int port() {
    static const test::minio running;
    return running.port;
  }
  [[nodiscard]] sl::remote_options options() const { return test::minio::options(proxy.url()); }
  [[nodiscard]] std::size_t requests() { return proxy.log().size(); }
  /// Once the requests that were dropped have ended.
  [[nodiscard]] std::size_t bytes_sent() const {
    while (proxy.busy > 0) std::this_thread::yield();
    return proxy.bytes_sent;
  }

  test::working_folder folder;
  test::server proxy;
};

std::string numbered_lines(int file, int count) {
  std::string text;
  for (int line = 0; line < count; ++line)
    text += std::to_string(file) + ',' + std::to_string(line) + ',' +
            std::string(90, static_cast<char>('a' + (line % 26))) + '\n';
  return text;
}

template <class Dataset>
std::vector<std::string> all_lines(const Dataset& lines) {
  std::vector<std::string> all;
  for (const auto& line : lines) all.emplace_back(line);
  return all;
}

}  // namespace

TEST_CASE("keys may hold any character, and patterns match them as they do files") {
  const store s3;
  const std::vector<std::string> names{"a b.txt",   "a+b.txt",       "día=1/é?&#%41.txt",
                                       "sub/a.txt", "x[1]{2,3}.txt", "x~'(<.txt"};
  for (const std::string& name : names) put("s3://data/odd/" + name, name);
  put("s3://data/odd/_SUCCESS", "");
  put("s3://data/odd/.hidden", "no");
  std::vector<std::string> found;
  for (const std::string& url : sl::list_files("s3://data/odd/**")) {
    found.push_back(sl::read_file(url));
    CHECK(all_lines(sl::text_line_dataset(url)) == std::vector{found.back()});
  }
  CHECK(found == names);
  CHECK(sl::list_files("s3://data/odd").size() == 5);  // With the partition, and without the other folder.
  CHECK(sl::list_files("s3://data/odd/a{ ,+}b.txt").size() == 2);
  CHECK(sl::list_files("s3://data/o*/*=1/*.txt").size() == 1);
  CHECK(sl::read_file("s3://data/odd/_SUCCESS").empty());
  CHECK_FAILS("io_error: no file matches s3://data/odd/*.csv", sl::list_files("s3://data/odd/*.csv"));
  CHECK_FAILS("io_error: no file matches s3://data/odd/c", sl::list_files("s3://data/odd/{a b.txt,c}"));
}

TEST_CASE("a listing is read page by page, and a checkpoint then asks for nothing") {
  store s3;
  const auto put_some = [](index_t first, index_t end) {
    for (index_t i = first; i < end; ++i) put("s3://data/many/" + std::to_string(i), std::to_string(i));
  };
  sl::parallel_for(1010, put_some, {.threads = 4});
  const std::size_t before = s3.requests();
  auto lines = sl::text_line_dataset("s3://data/many/").create_initializable_iterator();
  sl::save("state", lines);
  CHECK(s3.requests() == before + 2);
  lines.initialize();
  const std::vector<std::string> all = test::places(lines);
  REQUIRE(all.size() == 1010);
  CHECK(all[1009] == "\"1009\"");
  CHECK(s3.requests() == before + 2 + 1010);
  CHECK(s3.proxy.connections < 30);
}

TEST_CASE("every reader and writer takes a URL") {
  const store s3;
  const auto x = counting<float, 3, 2>();
  sl::write_npy("s3://data/stack/0.npy", x);
  CHECK(to_string(sl::read_npy<float, 3, 2>("s3://data/stack/0.npy")) == to_string(x));
  CHECK(sl::open_npy_stack<float, dyn, 2>("s3://data/stack").size() == 1);
  CHECK_FAILS("invalid_argument: map_npy: s3://*read_npy", sl::map_npy<float, 3, 2>("s3://data/stack/0.npy"));

  sl::tfrecord_writer records("s3://data/a.tfrecord", {.gzip = true});
  records.write("one");
  CHECK_FAILS("io_error: read_file: s3://data/a.tfrecord: there is no such file",
              sl::read_file("s3://data/a.tfrecord"));
  records.close();
  CHECK_READS("\"one\"", sl::tfrecord_dataset("s3://data/a.tfrecord"));

  put("s3://data/csv/1.csv", "n,word\n1,a\n");
  put("s3://data/csv/2.csv", "2,b\n");
  CHECK_READS("{n: 1} {n: 2}",
              sl::csv_dataset("s3://data/csv", {.header_from = "s3://data/csv/1.csv"}, sl::column<"n", int>()));

  sl::write_png("s3://data/photos/cat/1.png", sl::zeros<std::uint8_t, 2, 2>());
  sl::write_png("s3://data/photos/dog/deep/2.png", sl::zeros<std::uint8_t, 3, 2>());
  const auto heights = [](const auto& row) {
    return sl::decode_image<1>(row["image"_f]).extent(0) + (10 * row["label"_f]);
  };
  CHECK_READS("2 13", sl::image_folder_dataset("s3://data/photos") | sl::map(heights));
}

TEST_CASE("with a fifth of all requests failing, batches equal those of local files, and resume") {
  std::atomic<std::uint64_t> seen = 0;
  std::atomic<int> failures = 0;
  store s3([&](exchange& each) {
    const std::uint64_t draw = sl::fingerprint64(std::to_string(++seen)) % 30;
    if (draw == 0) each.reset();
    if (draw == 1) each.stall();
    if (draw == 2) each.answer(429);
    if (draw == 3) each.answer(503, "<Error><Code>SlowDown</Code></Error>");
    if (draw == 4) each.relay(store::port(), 0);
    if (draw == 5) each.relay(store::port(), 100'001);
    failures += draw < 6 ? 1 : 0;
    return draw < 6;
  });
  sl::remote_options options = s3.options();
  options.stall_seconds = 1;
  sl::configure_remote(options);
  for (int i = 0; i < 6; ++i) {
    const std::string text = numbered_lines(i, i == 0 ? 400'000 : 20'000);
    const std::string name = "part-" + std::to_string(i);
    test::write_file(name, i % 2 == 0 ? text : test::gzip(text));
    put("s3://data/flaky/" + name, test::read_file(name));
  }
  const auto batches = [](const std::string& files) {
    const auto open = [](const std::string& name) { return sl::text_line_dataset(name); };
    const auto digest = [](std::string_view line) { return sl::fingerprint64(line); };
    return (sl::shard_files(files, open, 0, 1, {.cycle = 2}) | sl::map(digest) | sl::batch(10'000, {.threads = 2}) |
            sl::map(
                [](const auto& batch) { return sl::sum(batch * sl::cast<std::uint64_t>(sl::arange(batch.size()))); }))
        .create_initializable_iterator();
  };
  auto local = batches("part-*");
  auto remote = batches("s3://data/flaky/part-*");
  local.initialize();
  remote.initialize();
  for (int round = 0; round < 5; ++round) {
    const std::vector<std::string> expected = test::places(local, 10);
    CHECK(expected.size() == 10);
    CHECK(test::places(remote, 10, true) == expected);
    sl::save("s3://data/flaky.state", remote);
    remote = batches("s3://data/flaky/part-*");
    sl::restore("s3://data/flaky.state", remote);
  }
  CHECK(!remote.next());
  CHECK(failures > 10);
}

TEST_CASE("a restore goes straight to its byte, and refuses another version") {
  store s3;
  put("s3://data/long", numbered_lines(0, 300'000));
  const auto open = [] { return sl::text_line_dataset("s3://data/long").create_initializable_iterator(); };
  auto first = open();
  first.initialize();
  for (int i = 0; i < 299'000; ++i) (void)first.next();
  sl::save("state", first);
  const std::size_t before = s3.bytes_sent();
  auto second = open();
  sl::restore("state", second);
  CHECK(test::places(second) == test::places(first));
  CHECK(s3.bytes_sent() - before < 500'000);

  put("s3://data/long", numbered_lines(1, 300'000));
  CHECK_FAILS("failed_precondition: *s3://data/long: it was changed*", sl::restore("state", second));
  auto third = open();
  CHECK_FAILS("invalid_argument: restore: state: *", sl::restore("state", third));
}

TEST_CASE("reading ahead keeps within the budget, and an object that changes is an error that is never skipped") {
  store s3;
  put("s3://data/changing", numbered_lines(0, 100'000));
  const std::size_t before = s3.bytes_sent();
  auto pass =
      (sl::text_line_dataset("s3://data/changing") | sl::ignore_errors() | sl::batch(1, {.read_ahead_bytes = 2 << 20}))
          .pass();
  CHECK(test::places(pass, 20'000).size() == 20'000);
  CHECK(s3.bytes_sent() - before < 2'000'000 + (2 << 20));
  put("s3://data/changing", numbered_lines(1, 100'000));
  const auto read_on = [&] {
    while (const auto line = pass.next()) REQUIRE((*line)(0).front() == '0');
  };
  CHECK_FAILS("failed_precondition: *s3://data/changing: it was changed while it was being read", read_on());
}

TEST_CASE("the next file is opened early") {
  store s3;
  for (const char* const name : {"a", "b", "c"}) put(std::string("s3://data/early/") + name, name);
  const auto check = [&](const auto& lines) {
    const std::size_t before = s3.requests();
    auto pass = lines.pass();
    (void)pass.next();
    const auto has_opened_two = [&] {
      std::set<std::string> files;
      const std::vector<std::string> log = s3.proxy.log();
      for (std::size_t i = before; i < log.size(); ++i) files.insert(log[i].substr(0, log[i].find('\r')));
      return files.size() == 2;
    };
    while (!has_opened_two()) std::this_thread::yield();
    CHECK(test::places(pass).size() == 2);
  };
  check(sl::text_line_dataset("s3://data/early/"));
  check(sl::shard_files("s3://data/early/", [](const std::string& name) { return sl::text_line_dataset(name); }, 0, 1));
}

TEST_CASE("an outage is an error that loses nothing") {
  std::atomic<bool> is_down = false;
  const store s3([&](exchange& each) { return is_down && (each.answer(500), true); });
  sl::remote_options options = s3.options();
  options.attempts = 2;
  sl::configure_remote(options);
  put("s3://data/outage", numbered_lines(0, 50'000));
  auto pass = (sl::text_line_dataset("s3://data/outage") | sl::batch(1, {.read_ahead_bytes = 1 << 20})).pass();
  int count = 0;
  const auto read_on = [&] {
    while (const auto line = pass.next()) {
      REQUIRE((*line)(0).starts_with("0," + std::to_string(count) + ','));
      if (++count == 10) is_down = true;
    }
  };
  CHECK_FAILS("io_error: text_line_dataset: s3://data/outage: the server answers with 500, after 2 attempts",
              read_on());
  is_down = false;
  read_on();
  CHECK(count == 50'000);
}

TEST_CASE("a refusal is one error with the URL and no secret") {
  store s3;
  CHECK_FAILS("io_error: *s3://absent/a: the server answers with 404 NoSuchBucket", sl::read_file("s3://absent/a"));
  CHECK_FAILS("io_error: *expected s3://bucket/key", sl::read_file("s3://key:secret@data/a"));
  sl::configure_remote({.endpoint = s3.proxy.url(), .credentials = {test::minio::key, "wrong"}});
  const std::size_t before = s3.requests();
  CHECK_FAILS("io_error: read_file: s3://data/a: access is refused with 403 SignatureDoesNotMatch",
              sl::read_file("s3://data/a"));
  CHECK(s3.requests() == before + 1);
  CHECK(s3.proxy.log().back().find("x-amz-content-sha256: e3b0") != std::string::npos);
  sl::configure_remote({.endpoint = s3.proxy.url()});
  CHECK_FAILS("io_error: *403 AccessDenied, and no credentials are set", sl::list_files("s3://data/"));
}

TEST_CASE("an object appears whole or not at all") {
  std::atomic<int> completions = 0;
  store s3([&](exchange& each) {
    if (each.has("PUT /data/refused?partNumber=2")) return each.answer(403), true;
    if (!each.has("POST /data/large?uploadId")) return false;
    // Amazon may fail after it has said 200. The second try works, but its answer is lost.
    if (++completions == 1) each.answer(200, "<Error><Code>InternalError</Code></Error>");
    if (completions == 2) each.relay(store::port(), 10);
    return completions <= 2;
  });
  const std::string large = numbered_lines(0, 400'000);
  put("s3://data/large", large);
  CHECK(completions == 3);
  CHECK(bool(sl::read_file("s3://data/large") == large));
  put("s3://data/refused", "old");
  CHECK_FAILS("io_error: save: s3://data/refused: access is refused*", sl::save("s3://data/refused", large));
  CHECK(s3.proxy.log().back().starts_with("DELETE /data/refused?uploadId"));
  CHECK(sl::read_file("s3://data/refused") == "old");
}

TEST_CASE("the disk cache is shared, keeps its budget, and survives damage") {
  store s3;
  const std::string text = numbered_lines(0, 50'000);
  put("s3://data/cached", text);
  sl::remote_options options = s3.options();
  options.cache_folder = "cache/deep";
  sl::configure_remote(options);
  const auto pieces = [] { return sl::list_files("cache/deep/*.sluice-piece"); };
  const auto bytes_fetched = [&](const std::string& expected) {
    const std::size_t before = s3.bytes_sent();
    CHECK(bool(sl::read_file("s3://data/cached") == expected));
    return s3.bytes_sent() - before;
  };
  CHECK(bytes_fetched(text) == text.size() + 1);
  CHECK(bytes_fetched(text) == 1);
  REQUIRE(pieces().size() == 5);
  std::filesystem::resize_file(pieces()[0], 1000);
  test::write_file(pieces()[1], test::read_file(pieces()[1]).replace(5, 1, "!"));
  test::write_file("cache/deep/sluice-ledger", "");
  CHECK(bytes_fetched(text) > 1'000'000);
  CHECK(bytes_fetched(text) == 1);

  test::write_file("cache/deep/notes.txt", "mine");
  options.cache_bytes = 3 << 20;
  sl::configure_remote(options);
  const std::string other = numbered_lines(1, 50'000);
  put("s3://data/cached", other);
  std::array<pid_t, 3> ranks{};
  for (pid_t& rank : ranks) {
    rank = ::fork();
    if (rank == 0) ::_exit(sl::read_file("s3://data/cached") == other ? 0 : 1);
  }
  ::kill(ranks[0], SIGKILL);
  for (const pid_t rank : ranks) {
    int status = -1;
    ::waitpid(rank, &status, 0);
    CHECK((status == 0 || rank == ranks[0]));
  }
  CHECK(bytes_fetched(other) > 0);
  std::uintmax_t used = 0;
  for (const std::string& each : pieces()) used += std::filesystem::file_size(each);
  CHECK(used <= 3 << 20);
  CHECK(test::read_file("cache/deep/notes.txt") == "mine");
}
