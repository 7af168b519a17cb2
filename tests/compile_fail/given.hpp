// What the cases may use.
#include <sluice/sluice.hpp>
// After it, as with two headers of a user's, and only those parts that need no library.
#include <sluice/image/color_jitter.hpp>
#include <sluice/image/resized_crop.hpp>

namespace sl = sluice;
using namespace sl::literals;
using sl::dyn;

extern const sl::tensor<float, 2, 3> w;
extern const sl::tensor<float, 4> v;
extern const sl::tensor<double, 4> d;
extern const sl::tensor<const float, 4> read_only;
extern const sl::any_tensor any;
extern const sl::tensor<std::uint8_t, dyn, 28, 28> images;
extern const sl::tensor<std::uint8_t, dyn> labels;

constexpr auto B = sl::axis<"batch">;
constexpr auto T = sl::axis<"time">;
extern const sl::tensor<float, B, T, 8> btd;
extern const sl::tensor<float, B, T> bt;
extern const sl::tensor<float, T, B> tb;
extern const sl::tensor<int, B> lengths;

void takes_four(const sl::tensor<float, dyn, 4>&);
void takes_bt(const sl::shaped<float, B, T> auto&);

template <sl::index_t Width>
using rows_of = sl::tensor<float, dyn, Width>;
template <sl::index_t Width>
using steps_of = sl::tensor<float, dyn, dyn, Width>;

std::pair<rows_of<8>, int> eight_logits(const rows_of<3>&, int);

struct source_that_is_not_const {
  int size();
  int at(int);
};

struct never_ending_stage {
  struct pass {
    int next(auto&) { return 0; }
  };
  [[nodiscard]] pass start() const { return {}; }
};

inline auto rows() {
  return sl::from_tensor_slices(sl::record{"image"_f = images, "label"_f = labels}) | sl::shuffle(9);
}
