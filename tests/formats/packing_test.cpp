#include "formats/parts.hpp"

namespace {

struct masked_document {
  auto operator()(std::int64_t x) const {
    return sl::record{"tokens"_f = sl::arange(10 * x, (10 * x) + (x * 5 % 11)), "mask"_f = sl::arange(x * 5 % 11) > 1};
  }
};

auto packed(int bins) {
  return sl::range(6) | sl::map(masked_document{}) |
         sl::pack<7>({.separator = -1, .bins = bins, .too_long = sl::too_long::cut});
}

}  // namespace

TEST_CASE("checkpoints of pack resume") {
  check_fixtures("packing",
                 {{"pack", [] { return iterate(packed(0)); }, 2}, {"pack_bins", [] { return iterate(packed(2)); }, 2}});
}
