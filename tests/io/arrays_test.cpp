#include "support/files.hpp"
#include "support/test.hpp"

namespace {

std::string npy_with(const std::string& header, std::string_view values = "") {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header + std::string(values);
}

std::string npy_error(const std::string& bytes, const sl::array_options& options = {}) {
  test::write_file("a.npy", bytes);
  return test::error_of([&] { (void)sl::read_npy("a.npy", options); });
}

/// A stored archive of these names and arrays.
std::string npz_of(const std::vector<std::pair<std::string, sl::any_tensor>>& members) {
  const auto little = [](std::size_t x, std::size_t bytes) {
    return std::string(sl::detail::bytes_of(&x, 1), 0, bytes);
  };
  std::string body;
  std::string directory;
  for (const auto& [name, values] : members) {
    sl::write_npy("member.npy", values);
    const std::string npy = test::read_file("member.npy");
    const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(npy.data()), npy.size());
    const std::string facts = sl::detail::join(little(20, 2), little(0, 8), little(crc, 4), little(npy.size(), 4),
                                               little(npy.size(), 4), little(name.size(), 4));
    directory +=
        sl::detail::join("PK\1\2", little(20, 2), facts, little(0, 2), little(0, 8), little(body.size(), 4), name);
    body += sl::detail::join("PK\3\4", facts, name, npy);
  }
  return body + directory + "PK\5\6" + little(0, 4) + little(members.size(), 2) + little(members.size(), 2) +
         little(directory.size(), 4) + little(body.size(), 4) + little(0, 2);
}

}  // namespace

TEST_CASE("random arrays of every type come back exactly") {
  const test::working_folder folder;
  sl::philox random(1);
  for (int round = 0; round < 60; ++round) {
    ints shape(random() % 4);
    for (auto& extent : shape) extent = random() % 5;
    const auto type = static_cast<sl::dtype>(round % 13);
    const sl::any_tensor x = sl::detail::any_access::allocate(type, shape);
    sl::detail::visit_dtype(type, [&]<class T>(std::type_identity<T>) {
      std::generate_n(sl::detail::any_access::values<T>(x), x.size(), [&] {
        if constexpr (std::same_as<T, std::string>) {
          return std::array{"", "a", "水門🌊"}.at(random() % 3);
        } else {
          return static_cast<T>(static_cast<float>(random() % 100));
        }
      });
    });
    sl::write_npy("a.npy", x);
    const sl::any_tensor back = sl::read_npy("a.npy");
    CHECK(sl::detail::describe(back) + to_string(back) == sl::detail::describe(x) + to_string(x));
  }
}

TEST_CASE("a mapped array is a source, and outlives its file") {
  const test::working_folder folder;
  sl::write_npy("a.npy", counting<float, 3, 2>() + 1);
  const auto mapped = sl::map_npy<float, dyn, 2>("a.npy");
  CHECK_FAILS("invalid_argument: read_npy: a.npy: expected float64[?, 2], but the file holds float32[3, 2]",
              sl::read_npy<double, dyn, 2>("a.npy"));
  test::write_file("b.npy", test::read_file("a.npy").substr(0, 140));
  CHECK_FAILS("data_loss: map_npy: b.npy: the file is cut*", sl::map_npy<float, 3, 2>("b.npy"));
  sl::write_npy("a.npy", 0);
  CHECK_READS("[[1, 2], [5, 6]]", sl::from_tensor_slices(mapped) | sl::shard(2, 0) | sl::batch(2));
  CHECK_FAILS("invalid_argument: *use read_npy",
              sl::map_npy<double, 2, 3, 4>(SLUICE_TESTS "/samples/files/npy/fortran_f64.npy"));
}

TEST_CASE("an npy or npz file cut anywhere is refused, and a flipped byte is never a wrong value") {
  const test::working_folder folder;
  const std::string npy = test::read_file(SLUICE_TESTS "/samples/files/npy/v2_i64.npy");
  for (std::size_t size = 0; size < npy.size(); ++size)
    CHECK_MATCHES(npy_error(npy.substr(0, size)), "data_loss: read_npy: a.npy: the file is cut*");

  for (const char* sample :
       {SLUICE_TESTS "/samples/files/npz/stored.npz", SLUICE_TESTS "/samples/files/npz/deflated.npz"}) {
    const std::string npz = test::read_file(sample);
    const std::string expected = to_string(sl::npz_file(sample).read<float, dyn, 3>("x"));
    for (std::size_t at = 0; at < npz.size(); at += 3) {
      test::write_file("a.npz", npz.substr(0, at));
      CHECK_FAILS("data_loss: read_npz: a.npz: *cut*", sl::read_npz("a.npz"));
      test::write_file("a.npz", npz.substr(0, at) + static_cast<char>(npz[at] ^ 1) + npz.substr(at + 1));
      std::string found = expected;
      CHECK(!test::error_of([&] { found = to_string(sl::npz_file("a.npz").read("x")); }).starts_with("other"));
      CHECK(found == expected);
    }
    CHECK_FAILS(R"(invalid_argument: *no array is called "z"; there are: x, y, keep, scale)",
                sl::npz_file(sample).read("z"));
  }
}

TEST_CASE("what npy cannot safely give is refused by name") {
  const test::working_folder folder;
  const auto with = [](const std::string& descr, const std::string& shape) {
    return npy_with("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + "}");
  };
  CHECK_MATCHES(npy_error(with("'|O'", "(1,)")), "data_loss: *pickled*");
  CHECK_MATCHES(npy_error(with("[('a', '<f4')]", "(1,)")), "data_loss: *structured*");
  CHECK_MATCHES(npy_error(with("'<c8'", "(1,)")), R"(data_loss: *"<c8" is not*)");
  CHECK_MATCHES(npy_error(with("'<f4'", "(-1,)")), "data_loss: *malformed*");
  CHECK_MATCHES(npy_error(with("'<f4'", "(4611686018427387904, 4)")), "data_loss: *no file can hold");
  CHECK_MATCHES(npy_error(with("'<U0'", "(9999999999,)")), "data_loss: *take no bytes");
  CHECK_MATCHES(npy_error(test::gzip(with("'<f4'", "(100,)")), {.max_inflated_bytes = 399}),
                "data_loss: *max_inflated_bytes is 399");
  CHECK_FAILS("invalid_argument: write_npy: *not UTF-8*", sl::write_npy("a.npy", "\xFF"));
}

TEST_CASE("of two npz members with one name, the last counts") {
  const test::working_folder folder;
  test::write_file("a.npz",
                   npz_of({{"x.npy", sl::to_tensor(1)}, {"a.npy", sl::to_tensor(2)}, {"x.npy", sl::to_tensor(3)}}));
  const sl::npz_file archive("a.npz");
  CHECK(test::spaced(archive.names()) == "x a");
  CHECK_SHOWS("3", archive.read("x"));
  CHECK_SHOWS("3", archive.read<int>("x"));
  CHECK_SHOWS("{a: 2, x: 3}", sl::read_npz("a.npz"));
}

TEST_CASE("max_inflated_bytes counts what strings take in memory") {
  const test::working_folder folder;
  const std::string letters =
      npy_with("{'descr': '|S1', 'fortran_order': False, 'shape': (1000,)}", std::string(1000, 'a'));
  constexpr index_t objects = 1000 * sizeof(std::string);
  const std::string refusal = "data_loss: *1000 strings*max_inflated_bytes is *";
  CHECK_MATCHES(npy_error(test::gzip(letters), {.max_inflated_bytes = objects + 999}), refusal);
  CHECK(npy_error(test::gzip(letters), {.max_inflated_bytes = objects + 1000}) == "no error");
  CHECK_MATCHES(npy_error(letters, {.max_inflated_bytes = objects - 1}), refusal);

  const sl::any_tensor words = sl::full<std::string, 1000>("a");
  test::write_file("a.npz", npz_of({{"x.npy", words}, {"y.npy", words}}));
  CHECK_FAILS(refusal, sl::read_npz("a.npz", {.max_inflated_bytes = (2 * objects) - 1}));
  CHECK(sl::read_npz("a.npz", {.max_inflated_bytes = 2 * objects}).size() == 2);
}

TEST_CASE("ZIP64 archives and SciPy's other layouts are read") {
  CHECK_SHOWS("{x: [0, 1, 2], y: [[1.5]]}", sl::read_npz(SLUICE_TESTS "/fixtures/zip64.npz"));
  for (const char* name : {SLUICE_TESTS "/fixtures/csc.npz", SLUICE_TESTS "/fixtures/coo_repeats.npz"}) {
    CHECK_SHOWS("sparse[2, 3]{[0, 2]: 3, [1, 0]: 4}", sl::read_sparse_npz<double>(name));
  }
}
