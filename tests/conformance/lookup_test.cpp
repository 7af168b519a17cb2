#include "conformance/cases.hpp"

namespace lookup {
namespace {

using test::in_full;
using test::json;
using test::tensor_from;
using test::unknown;

/// Runs one step, and gives its result as text.
using table = std::function<std::string(const json&)>;

template <class Key>
std::string sorted_entries(const sl::tensor<Key, dyn>& keys, const sl::any_tensor& values) {
  std::map<Key, std::string> all;
  for (index_t i = 0; i < keys.size(); ++i) all[keys(i)] = in_full(values[i]);
  std::string text = sl::detail::describe(values);
  for (const auto& [key, value] : all) text += to_string(key) + value;
  return text;
}

template <class Table>
table steps_of(const Table& made) {
  using Key = typename Table::key_type;
  return [held = made](const json& step) mutable -> std::string {
    const std::string& op = step["op"].text;
    if (op == "size") return to_string(held.size());
    if (op == "lookup") return in_full(held.lookup(tensor_from(step["keys"])));
    if (op == "export") {
      const auto [keys, values] = held.export_entries();
      return sorted_entries(keys, values);
    }
    if (op == "lookup_sparse") {
      const json& keys = step["keys"];
      const auto found = [&]<std::size_t Rank>(std::integral_constant<std::size_t, Rank>) {
        const sl::sparse_tensor<Key, Rank> sparse(sl::reshape<dyn, index_t{Rank}>(keys["indices"].flat()),
                                                  keys["values"].flat<Key>(), keys["dense_shape"].flat());
        const auto out = held.lookup(sparse);
        return to_string(std::tuple(sl::reshape<dyn>(out.indices()), out.values(), out.dense_shape()));
      };
      if constexpr (!sl::detail::owning<typename Table::mapped_type>) {
        if (keys["dense_shape"].size() == 1) return found(std::integral_constant<std::size_t, 1>{});
        if (keys["dense_shape"].size() == 2) return found(std::integral_constant<std::size_t, 2>{});
        return found(std::integral_constant<std::size_t, 3>{});
      }
    }
    if constexpr (requires { held.is_initialized(); }) {
      if (op == "initialize")
        return sl::lookup_table_tensor_initializer(tensor_from(step["keys"]), tensor_from(step["values"]))
                   .initialize(held),
               "null";
    } else if constexpr (!requires { held.buckets(); }) {
      if (op == "insert") return held.insert(tensor_from(step["keys"]), tensor_from(step["values"])), "null";
      if (op == "remove") return held.remove(tensor_from(step["keys"])), "null";
    }
    unknown("step " + op);
  };
}

sl::detail::line_field field_from(const json& field) {
  if (!field.is_string()) return field.integer();
  return field.text == "whole_line" ? sl::whole_line : sl::line_number;
}

template <class Key, class Value>
sl::hash_table<Key, Value> static_table(const json& spec) {
  const Value otherwise = sl::as<Value>(tensor_from(spec["default"]))();
  if (spec["kind"].text == "tensors")
    return {sl::lookup_table_tensor_initializer(tensor_from(spec["keys"]), tensor_from(spec["values"])), otherwise};
  if (spec["kind"].text != "text_file") unknown("table " + spec["kind"].text);
  test::write_file("table.txt", spec["content"].text);
  sl::text_file_options options{.delimiter = spec["delimiter"].text};
  if (!spec["vocab_size"].is_null()) options.vocab_size = spec["vocab_size"].integer();
  return {sl::lookup_table_text_file_initializer<Key, Value>("table.txt", field_from(spec["key_field"]),
                                                             field_from(spec["value_field"]), options),
          otherwise};
}

template <class Key, class Value>
table build(const json& spec) {
  if (spec["kind"].text != "mutable") return steps_of(static_table<Key, Value>(spec));
  const sl::any_tensor otherwise = tensor_from(spec["default"]);
  if (otherwise.rank() == 0) return steps_of(sl::mutable_hash_table<Key, Value>(sl::as<Value>(otherwise)()));
  return steps_of(sl::mutable_hash_table<Key, sl::tensor<Value, dyn>>(sl::as<Value, dyn>(otherwise)));
}

template <class Key>
table build(const json& spec) {
  if (spec["kind"].text == "oov") {
    const index_t buckets = spec["buckets"].integer();
    return steps_of(spec["vocabulary"].is_null()
                        ? sl::vocabulary_table<Key>(buckets)
                        : sl::vocabulary_table(static_table<Key, index_t>(spec["vocabulary"]), buckets));
  }
  const std::string& value = spec["default"]["dtype"].text;
  if (value == "int64") return build<Key, std::int64_t>(spec);
  if (value == "float32") return build<Key, float>(spec);
  if (value == "string") return build<Key, std::string>(spec);
  unknown("values of " + value);
}

table build(const json& spec) {
  if (spec["kind"].text == "index_to_string")
    return steps_of(sl::index_to_string_table_from_tensor(tensor_from(spec["words"]), spec["default"]["data"][0].text));
  const std::string& key = spec.has("keys") ? spec["keys"]["dtype"].text : spec["key_dtype"].text;
  if (key == "string") return build<std::string>(spec);
  if (key == "int64") return build<std::int64_t>(spec);
  unknown("keys of " + key);
}

std::string expected_text(const json& result, const std::string& found) {
  if (!result.is_object()) return result.text;
  if (result.has("dtype")) return in_full(tensor_from(result));
  if (result.has("keys")) {
    const sl::any_tensor keys = tensor_from(result["keys"]);
    const sl::any_tensor values = tensor_from(result["values"]);
    return keys.dtype() == sl::dtype::string ? sorted_entries(sl::as<std::string, dyn>(keys), values)
                                             : sorted_entries(sl::as<std::int64_t, dyn>(keys), values);
  }
  const auto with = [&](const auto& values) {
    return to_string(std::tuple(result["indices"].flat(), values, result["dense_shape"].flat()));
  };
  const json& values = result["values"];
  if (values.size() > 0 && values[0].is_string() && found.find('"') != std::string::npos)
    return with(values.flat<std::string>());
  const bool whole = std::ranges::all_of(
      values, [](const json& x) { return x.text.find_first_not_of("-0123456789") == std::string::npos; });
  return whole ? with(values.flat()) : with(values.flat<float>());
}

void check(const json& recorded) {
  if (recorded.has("fingerprint")) {
    for (std::size_t i = 0; i < recorded["fingerprint"].size(); ++i) {
      CHECK(sl::fingerprint64(recorded["fingerprint"][i].text) == std::stoull(recorded["expect"][i].text, nullptr, 16));
    }
  } else if (recorded.has("error")) {
    CHECK_FAILS(recorded["error"].text + ": *", build(recorded["table"]));
  } else {
    const table run = build(recorded["table"]);
    for (std::size_t i = 0; i < recorded["steps"].size(); ++i) {
      const json& expected = recorded["expect"][i];
      if (expected.has("error")) {
        CHECK_FAILS(expected["error"].text + ": *", run(recorded["steps"][i]));
      } else {
        const std::string found = run(recorded["steps"][i]);
        CHECK(found == expected_text(expected, found));
      }
    }
  }
}

}  // namespace
}  // namespace lookup

TEST_CASE("tables give what TensorFlow gave") {
  const test::working_folder folder;
  test::run_cases("lookup", lookup::check);
}
