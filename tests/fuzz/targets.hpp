#pragma once
#include <sluice/sluice.hpp>

#include <map>

// One function for each parser. It may throw the library's errors; anything else is a finding.
namespace fuzz {

namespace sl = sluice;

/// Reads on after errors. False if the pass has not ended within `limit` places.
template <class Pass>
bool ends_within(Pass&& pass, std::size_t limit) {
  for (; limit > 0; --limit) {
    try {
      if (!pass.next()) return true;
    } catch (const sl::error&) {  // NOLINT(bugprone-empty-catch)
    }
  }
  return false;
}

/// The limit is above the records that an input of the fuzzer's size can inflate to.
template <class Pass>
void drain(Pass&& pass, std::size_t limit = 5'000'000) {
  if (!ends_within(pass, limit)) throw std::logic_error("a pass does not end");
}

/// The first field of every row, or nothing if any is refused.
std::optional<std::string> first_fields(const sl::dataset auto& rows) try {
  std::string all;
  for (const auto& row : rows) all += sl::to_string(row.template get<0>()) + ' ';
  return all;
} catch (const sl::error&) {
  return std::nullopt;
}

/// A column's values must not depend on which other columns are asked for.
inline void check_independent(const std::string& path, const auto& column, const auto& other) {
  const auto alone = first_fields(sl::csv_dataset(path, column));
  const auto together = first_fields(sl::csv_dataset(path, column, other));
  if (alone && together && alone != together) throw std::logic_error("a column is " + *alone + "or " + *together);
}

inline void csv(const std::string& path) {
  using number = std::optional<double>;
  using text = std::optional<std::string>;
  drain((sl::csv_dataset(path, sl::column<"id", int>(), sl::column<"text", text>()) | sl::batch(3)).pass());
  drain(sl::csv_dataset(path, sl::columns<"x", double, 2>(1).or_default(0), sl::column<"b", std::optional<bool>>(0))
            .pass());
  drain(sl::csv_dataset(path, {.encoding = sl::text_encoding::windows_1252, .keep_empty_rows = true},
                        sl::column<"x", float>(0))
            .pass());
  check_independent(path, sl::column<"x", number>(0), sl::column<"y", number>(1));
  check_independent(path, sl::column<"x", number>(1), sl::column<"y", text>(0));
  check_independent(path, sl::column<"a", number>(), sl::column<"b", text>());
}

inline void example(std::string_view bytes) {
  (void)sl::parse_example(sl::feature<"id", std::optional<int>>(), sl::feature<"x", float, 3>().or_default(0),
                          sl::feature<"tokens", std::int64_t, sl::dyn>(), sl::feature<"name", std::string, sl::dyn>(),
                          sl::raw_feature<"raw", short, sl::dyn>("name"))(bytes);
}

inline auto checkpointed() {
  const auto length = [](const auto& x) { return x.size(); };
  return (sl::range(40) | sl::shuffle(8, {.seed = 1}) | sl::repeat(2) | sl::filter([](auto x) { return x != 3; }) |
          sl::interleave([](auto x) { return sl::range(x % 4); }, 2) | sl::window(3, {.shift = 2}) |
          sl::shuffle(3, {.seed = 2}) | sl::bucket_by_sequence_length(length, {3}, {2, 2}) | sl::unbatch() |
          sl::cache() | sl::batch(2))
      .create_initializable_iterator();
}

/// The bytes are a payload, sealed here so that the checksum does not turn them away.
inline void checkpoint(std::string_view bytes) {
  auto it = checkpointed();
  sl::tensor_map tensors;
  sl::sparse_tensor<float, 2> sparse;
  sl::detail::decode_checkpoint(sl::detail::seal_checkpoint(bytes), tensors, sparse, it);
  (void)ends_within(it, 100);  // A forged state may hold any number of elements.
}

inline std::string checkpoint_seed() {
  auto it = checkpointed();
  it.initialize();
  (void)ends_within(it, 3);
  const std::string sealed = sl::detail::encode_checkpoint(sl::tensor_map{{"a", sl::to_tensor("b")}},
                                                           sl::sparse_tensor<float, 2>({{0, 1}}, {2}, {3, 4}), it);
  return std::string(sl::detail::unseal_checkpoint(sealed).payload);
}

/// `path` is a file that holds `bytes`.
inline void run(std::string_view target, const std::string& path, std::string_view bytes) try {
  if (target == "csv") return csv(path);
  if (target == "example") return example(bytes);
  if (target == "checkpoint") return checkpoint(bytes);
  if (target == "tfrecord") return drain(sl::tfrecord_dataset(path).pass());
  if (target == "lines") return drain(sl::text_line_dataset(path).pass());
  if (target == "libsvm") return drain((sl::libsvm_dataset(path, 6, sl::index_base::one) | sl::batch(2)).pass());
  if (target == "idx") return (void)sl::read_idx<std::int16_t, sl::dyn, sl::dyn>(path);
  if (target == "npy") return (void)sl::read_npy(path);
  if (target == "npz") return (void)sl::read_npz(path), (void)sl::read_sparse_npz<double>(path);
  throw std::logic_error("no fuzz target is called " + std::string(target));
} catch (const sl::error&) {  // NOLINT(bugprone-empty-catch)
}

}  // namespace fuzz
