#pragma once
#include <sluice/sluice.hpp>

#include <map>

// One function for each parser. It may throw the library's errors; anything else is a finding.
namespace fuzz {

namespace sl = sluice;

/// Reads on after errors, as a pass must end all the same.
template <class Pass>
void drain(Pass&& pass, std::size_t limit = 100'000) {
  for (bool more = true; more && limit-- > 0;) {
    try {
      more = pass.next().has_value();
    } catch (const sl::error&) {  // NOLINT(bugprone-empty-catch)
    }
  }
}

inline void csv(const std::string& path) {
  drain(
      (sl::csv_dataset(path, sl::column<"id", int>(), sl::column<"text", std::optional<std::string>>()) | sl::batch(3))
          .pass());
  drain(sl::csv_dataset(path, sl::columns<"x", double, 2>(1).or_default(0), sl::column<"b", std::optional<bool>>(0))
            .pass());
  drain(sl::csv_dataset(path, {.encoding = sl::text_encoding::windows_1252}, sl::column<"x", float>(0)).pass());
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
  drain(it, 100);
}

inline std::string checkpoint_seed() {
  auto it = checkpointed();
  it.initialize();
  drain(it, 3);
  const std::string sealed = sl::detail::encode_checkpoint(sl::tensor_map{{"a", sl::to_tensor("b")}},
                                                           sl::sparse_tensor<float, 2>({{0, 1}}, {2}, {3, 4}), it);
  return std::string(sl::detail::unseal_checkpoint(sealed));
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
