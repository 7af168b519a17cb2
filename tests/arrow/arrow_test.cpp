#include "formats/parts.hpp"
#include "support/suite.hpp"

#include <sluice/interop/arrow.hpp>

namespace {

/// An array and its type, laid out by hand as the specification says.
struct column {
  std::string format;
  std::string name;
  std::int64_t length;
  /// An empty one is null.
  std::vector<std::string> buffers;
  std::vector<column> children{};
  std::int64_t offset = 0;
  /// None or one.
  std::vector<column> dictionary{};
};

template <class T>
std::string buffer(std::initializer_list<T> values) {
  return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

/// The structs that have been handed out and not released.
std::atomic<int> unreleased = 0;

/// Owns what one struct points to. The children go with it.
template <class Struct>
struct holder {
  explicit holder(column from) : source(std::move(from)) {
    for (const column& child : source.children) pointers.push_back(&children.emplace_back(child).value);
    for (const column& values : source.dictionary) value.dictionary = &children.emplace_back(values).value;
    value.n_children = std::ssize(pointers);
    value.children = pointers.data();
    if constexpr (std::same_as<Struct, ArrowSchema>) {
      value.format = source.format.c_str();
      value.name = source.name.c_str();
    } else {
      for (const std::string& bytes : source.buffers) buffers.push_back(bytes.empty() ? nullptr : bytes.data());
      std::tie(value.length, value.offset, value.null_count) = std::tuple(source.length, source.offset, -1);
      value.n_buffers = std::ssize(buffers);
      value.buffers = buffers.data();
    }
  }

  static Struct make(const column& from) {
    auto* made = new holder(from);
    ++unreleased;
    made->value.private_data = made;
    made->value.release = [](Struct* self) {
      delete static_cast<holder*>(self->private_data);
      self->release = nullptr;
      --unreleased;
    };
    return made->value;
  }

  column source;
  Struct value{};
  std::list<holder> children;
  std::vector<Struct*> pointers;
  std::vector<const void*> buffers;
};

/// Fills a stream with batches from `make(i, array, schema)`, which returns an error's code. It is asked for batch 0 to
/// find the schema.
struct stream_of {
  std::function<int(int, ArrowArray*, ArrowSchema*)> make;
  int next = 0;

  void operator()(ArrowArrayStream* out) const {
    static constexpr auto self = [](ArrowArrayStream* stream) { return static_cast<stream_of*>(stream->private_data); };
    ++unreleased;
    out->private_data = new stream_of(*this);
    out->get_schema = [](ArrowArrayStream* stream, ArrowSchema* schema) {
      return self(stream)->make(0, &std::make_unique<sl::detail::arrow_owned<ArrowArray>>()->value, schema);
    };
    out->get_next = [](ArrowArrayStream* stream, ArrowArray* array) {
      return self(stream)->make(self(stream)->next++, array,
                                &std::make_unique<sl::detail::arrow_owned<ArrowSchema>>()->value);
    };
    out->get_last_error = [](ArrowArrayStream*) { return "the query failed"; };
    out->release = [](ArrowArrayStream* stream) {
      delete self(stream);
      stream->release = nullptr;
      --unreleased;
    };
  }
};

stream_of batches_of(std::vector<column> batches) {
  return {[batches = std::move(batches)](int i, ArrowArray* array, ArrowSchema* schema) {
    if (i >= std::ssize(batches)) return 0;
    const column& batch = batches.at(static_cast<std::size_t>(i));
    if (batch.length < 0) return EIO;
    *array = holder<ArrowArray>::make(batch);
    *schema = holder<ArrowSchema>::make(batch);
    return 0;
  }};
}

column table_of(const column& only, std::int64_t offset = 0) {
  return {"+s", "", only.length - offset, {""}, {only}, offset};
}

/// The values of a table's one column, "a".
std::string read_column(const column& only, const auto& wanted, std::int64_t offset = 0) {
  const auto first = [](const auto& row) { return to_string(row.template get<0>()); };
  std::string text = read_with_errors(sl::from_arrow(batches_of({table_of(only, offset)}), wanted) | sl::map(first));
  std::erase_if(text, [](char c) { return c == '"' || c == '\\'; });
  CHECK(unreleased == 0);
  return text;
}

column numbers(std::int64_t first) { return {"l", "a", 3, {"", buffer<std::int64_t>({first, first + 1, first + 2})}}; }
auto counted_rows(const sl::arrow_options& options = {}) {
  const column none{"l", "a", 0, {"", ""}};
  return sl::from_arrow(batches_of({table_of(numbers(0)), table_of(none), table_of(numbers(126))}), options,
                        sl::column<"a", std::int8_t>());
}

}  // namespace

TEST_CASE("offsets and validity bitmaps are followed at every level") {
  const column values{"s", "a", 4, {"\x80\x05", buffer<std::int16_t>({0, 0, 0, 0, 0, 0, 0, 7, 8, 9, 10})}, {}, 7};
  CHECK(read_column(values, sl::column<"a", float>().or_default(-1)) == "7 8 -1 10");
  CHECK(read_column(values, sl::column<"a", std::optional<int>>(), 1) == "8 missing 10");
  CHECK_MATCHES(read_column(values, sl::column<"a", int>(0)),
                "7 8 <data_loss: from_arrow: row 2: column a: it is null*> 10");
  CHECK(read_column({"b", "a", 3, {"", "\x80\x02"}, {}, 7}, sl::column<"a", bool>()) == "true false true");
  CHECK(read_column({"n", "a", 2, {}}, sl::column<"a", std::optional<int>>()) == "missing missing");

  const column nested{"+s", "s", 3, {"\x06"}, {values}, 1};
  CHECK(read_column(nested, sl::column<"a", std::optional<int>>("/s/a")) == "8 missing missing");
}

TEST_CASE("strings are read in every layout") {
  const auto text = sl::column<"a", std::string>().or_default("-");
  CHECK(read_column({"u", "a", 3, {"\x0B", buffer({0, 1, 3, 3, 3}), "xab"}, {}, 1}, text) == "ab - ");
  CHECK(read_column({"Z", "a", 1, {"", buffer<std::int64_t>({1, 3}), "xab"}}, text) == "ab");
  CHECK(read_column({"w:2", "a", 2, {"", "xxabcd"}, {}, 1}, text) == "ab cd");
  const std::string views = buffer({12}) + "twelve bytes" + buffer({14}) + "four" + buffer({1, 2});
  CHECK(read_column({"vu", "a", 2, {"", views, "other", "..fourteen bytes", buffer<std::int64_t>({5, 16})}}, text) ==
        "twelve bytes fourteen bytes");

  const column words{"u", "", 3, {"\x06", buffer({0, 1, 2, 3, 3}), "xab"}, {}, 1};
  CHECK(read_column({"C", "a", 4, {"\x0B", buffer<std::uint8_t>({1, 0, 99, 2})}, {}, 0, {words}}, text) == "b a - -");
  CHECK_MATCHES(read_column({"c", "a", 1, {"", "\3"}, {}, 0, {words}}, text), "<data_loss: *outside its dictionary>");
}

TEST_CASE("strings become ids, with or without a dictionary") {
  const auto ids = sl::column_ids<"a">(sl::index_table_from_tensor({"", "b", "a"}, 7));
  const column words{"u", "a", 4, {"\x16", buffer({0, 1, 2, 3, 3, 3}), "xac"}, {}, 1};
  CHECK(read_column(words, ids) == "2 7 -1 0");
  const column coded{"c", "a", 5, {"\x1D", buffer<std::int8_t>({3, 99, 2, 1, 0})}, {}, 0, {words}};
  CHECK(read_column(coded, ids) == "0 -1 -1 7 2");
  CHECK(read_column(coded, ids, 3) == "7 2");
}

TEST_CASE("lists are tensors") {
  const column items{"i", "item", 6, {std::string(1, 0x5F), buffer({9, 1, 2, 3, 4, 5, 6})}, {}, 1};
  const auto any_length = sl::columns<"a", int, dyn>().or_default(0);
  CHECK(read_column({"+l", "a", 3, {"\x05", buffer({0, 2, 3, 6})}, {items}}, any_length) == "[1, 2] [] [4, 0, 6]");
  CHECK(read_column({"+vL", "a", 2, {"", buffer<std::int64_t>({2, 0}), buffer<std::int64_t>({2, 1})}, {items}},
                    any_length) == "[3, 4] [1]");
  const column pairs{"+w:2", "a", 2, {""}, {items}, 1};
  CHECK(read_column(pairs, any_length) == "[3, 4] [0, 6]");
  CHECK(read_column({"+L", "a", 1, {"", buffer<std::int64_t>({0, 2})}, {pairs}},
                    sl::columns<"a", int, dyn, 2>().or_default(0)) == "[[3, 4], [0, 6]]");
  CHECK_MATCHES(read_column({"+l", "a", 2, {"", buffer({0, 1, 3})}, {items}}, sl::columns<"a", int, 2>()),
                "<*row 0: column a: expected 2 values on axis 0, got 1> [2, 3]");
  CHECK_MATCHES(read_column({"+l", "a", 1, {"", buffer({0, 7})}, {items}}, any_length),
                "<data_loss: *shorter than its parent says>");
}

TEST_CASE("no value is lost in a conversion") {
  const auto as_float = sl::column<"a", float>(0);
  const auto as_int = sl::column<"a", int>(0);
  CHECK_MATCHES(read_column(numbers(1 << 24), as_float),
                "16777216 <*row 1: column a: its value does not fit in float32> 16777218");
  CHECK_MATCHES(read_column({"g", "a", 2, {"", buffer({0.1, 1e300})}}, as_float), "0.1 <*does not fit in float32>");
  const auto as_time = sl::column<"a", std::chrono::sys_seconds>(0);
  CHECK(read_column({"tsm:UTC", "a", 1, {"", buffer({std::int64_t{-1}})}}, as_time) == "1969-12-31T23:59:59Z");
  CHECK(read_column({"tdD", "a", 1, {"", buffer({1})}}, as_time) == "1970-01-02T00:00:00Z");
  CHECK_MATCHES(read_column(numbers(1), as_time), "<*which cannot be read as time<s>>");
  CHECK_MATCHES(read_column({"f", "a", 1, {"", buffer({1.f})}}, as_int),
                "<*column a is float32, which cannot be read as int32>");
  CHECK_MATCHES(read_column({"d:5,2", "a", 0, {"", ""}}, as_int), "<*column a is decimal*>");
  CHECK(read_column({"d:5,2", "a", 2, {"", buffer<std::int64_t>({125, 0, -50, -1})}}, as_float) == "1.25 -0.5");
  CHECK(read_column({"d:5,-1,32", "a", 1, {"", buffer({-7})}}, as_float) == "-70");
  CHECK(read_column({"e", "a", 1, {"", buffer({sl::float16(1.5f)})}}, as_float) == "1.5");
  CHECK_MATCHES(read_column({"tdD", "a", 1, {"", buffer({-3})}}, as_int), "<*ask for a sys_time*>");
  CHECK_MATCHES(read_column({"l", "a", 2, {"", buffer<std::int64_t>({5, 1LL << 40})}}, as_int),
                "5 <*does not fit in int32>");
}

TEST_CASE("a stream that fails is opened again, and a stream resumes") {
  const auto failing = sl::from_arrow(batches_of({table_of(numbers(0)), {"+s", "", -1, {}}}), sl::column<"a", int>());
  const std::string fault = " <io_error: from_arrow: after 3 rows: the query failed>";
  CHECK(test::spaced(test::places(failing.pass(), 5, true)) == "{a: 0} {a: 1} {a: 2}" + fault + fault);
  CHECK_READS("{a: 1} {a: 2} {a: 126} {a: 127} !", counted_rows() | sl::skip(1));
  test::check_source([](const test::setup& given) -> test::text_dataset {
    return counted_rows({.skip_bad = sl::skipped_records()}) | sl::map(test::as_text{}, {.threads = given.threads});
  });
  check_fixtures("arrow", {{"from_arrow", [] { return iterate(counted_rows()); }, 2}});
  CHECK(unreleased == 0);
}

TEST_CASE("a batch goes to Arrow without a copy, and comes back") {
  const auto x = counting<float, dyn, 2, 2>(2);
  const auto gaps = sl::zeros<std::optional<bool>, dyn>(2);
  gaps(1) = true;
  const sl::record batch{"x"_f = x, "word"_f = sl::tensor<std::string, dyn>{"é", ""}, "gaps"_f = gaps};
  const stream_of stream{[&](int i, ArrowArray* array, ArrowSchema* schema) {
    return i == 0 ? sl::to_arrow(batch, array, schema) : void(), 0;
  }};
  CHECK_READS(to_string(batch),
              sl::from_arrow(stream, sl::columns<"x", float, 2, 2>(), sl::column<"word", std::string>(),
                             sl::column<"gaps", std::optional<bool>>()) |
                  sl::batch(2));

  ArrowArray array;
  ArrowSchema schema;
  sl::to_arrow(sl::tensor_map{{"n", counting<std::uint16_t, 3>()}, {"raw", sl::tensor<std::string, 3>{"\xFF", "", ""}}},
               &array, &schema);
  CHECK(test::spaced({schema.format, schema.children[0]->format, schema.children[1]->format}) == "+s S Z");
  ArrowArray child = std::exchange(*array.children[0], {});  // A consumer may move a child out.
  array.release(&array);
  schema.release(&schema);
  CHECK((array.release == nullptr && static_cast<const std::uint16_t*>(child.buffers[1])[2] == 2));
  child.release(&child);

  sl::to_arrow(x, &array, &schema);
  CHECK(array.children[0]->children[0]->buffers[1] == x.data());
  array.release(&array);
  schema.release(&schema);
  CHECK_FAILS("invalid_argument: to_arrow: expected 2 rows, got 3 in 1",
              sl::to_arrow(std::tuple(x, counting<int, 3>()), &array, &schema));
}
