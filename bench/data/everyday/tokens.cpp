// Everyday pipelines over token ids.
#include "data/everyday/compare.hpp"

namespace {

using sl::dyn;
using sl::index_t;

template <class T>
void add_masking(const std::string& name, index_t size) {
  const index_t length = bench::at_run_time(size);
  bench::compare_rows(
      name, 64, bench::random_rows<T, dyn>(50'000, length),
      [](const auto& ids) { return sl::where(ids % 7 == 0, 103, ids); },
      [length](index_t, const T* __restrict in, T* __restrict out) {
        for (index_t i = 0; i < length; ++i) out[i] = in[i] % 7 == 0 ? 103 : in[i];
      });
}

void add_next_tokens() {
  bench::compare_rows(
      "widen_next_tokens_1024", 32, bench::random_rows<std::uint16_t, 1025>(50'000),
      [](const auto& ids) { return sl::slice<0, 1024>(sl::cast<std::int64_t>(ids), 1); },
      [](index_t, const std::uint16_t* __restrict in, std::int64_t* __restrict out) {
        std::copy_n(in + 1, 1024, out);
      });
}

void add_attention_mask() {
  bench::compare_rows(
      "padded_mask_126", 128, bench::random_rows<std::int32_t, 126>(4),
      [](const auto& ids) { return sl::cast<float>(sl::pad<0, 1, 1>(ids, 101) != 0); },
      [](index_t, const std::int32_t* __restrict in, float* __restrict out) {
        out[0] = out[127] = 1;
        for (index_t i = 0; i < 126; ++i) out[i + 1] = in[i] != 0 ? 1 : 0;
      });
}

void add_characters() {
  bench::compare_rows(
      "one_hot_bases_200x4", 128, bench::random_rows<std::int32_t, 200>(4),
      [](index_t n, const auto& bases) { return sl::one_hot<4>(sl::flip<0>(bases, n % 2 == 0)); },
      [](index_t n, const std::int32_t* __restrict in, float* __restrict out) {
        std::fill_n(out, 800, 0.f);
        for (index_t i = 0; i < 200; ++i) out[(4 * i) + in[n % 2 == 0 ? 199 - i : i]] = 1;
      });
}

}  // namespace

void bench::add_tokens() {
  add_masking<std::int32_t>("mask_int32_512", 512);
  add_masking<std::int64_t>("mask_int64_128", 128);
  add_next_tokens();
  add_attention_mask();
  add_characters();
}
