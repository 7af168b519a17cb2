#pragma once
#include <sluice/core/record.hpp>
#include <sluice/image/crop.hpp>

// `mixup` and `cutmix`, which mix each image of a batch with the one before it, as torchvision's do.
namespace sluice::inline SLUICE_ABI {

struct mixup_options {
  /// An image's own share is drawn from Beta(alpha, alpha).
  double alpha = 1;
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// `Mix::mix(own, other, out, size)` writes one row of the batch.
template <class Mix>
struct pairing_op : kernel {
  Mix mix;

  template <class T>
  SLUICE_NOINLINE void write(const auto& part, T* out, const auto&, const auto& x) const {
    const auto values = readable(x);
    const index_t rows = part.count[0];
    const index_t size = rows > 0 ? values.size() / rows : 0;
    for (index_t i = 0; i < rows; ++i)
      mix(values.data() + (i * size), values.data() + ((i + rows - 1) % rows * size), out + (i * size), size);
  }
};

struct blend_rows {
  double own_share;

  template <class T>
  void operator()(const T* own, const T* other, T* out, index_t size) const {
    write_values((borrow<dyn>(own, size) * static_cast<T>(own_share)) +
                     (borrow<dyn>(other, size) * static_cast<T>(1 - own_share)),
                 out);
  }
};

/// An image is so many planes, of pixels of `depth` values.
struct paste_patch {
  crop_box patch;
  extents<2> image;
  index_t depth;

  template <class T>
  void operator()(const T* own, const T* other, T* out, index_t size) const {
    std::copy_n(own, size, out);
    for (index_t plane = 0; plane < size; plane += image[0] * image[1] * depth) {
      for (index_t y = patch.top; y < patch.top + patch.height; ++y) {
        const index_t first = plane + (((y * image[1]) + patch.left) * depth);
        std::copy_n(other + first, patch.width * depth, out + first);
      }
    }
  }
};

template <class X, class Labels, class Mix>
auto make_mixed(const char* operation, X images, Labels labels, const Mix& mix, double own_share) {
  const auto of_images = images.shape();
  const auto of_labels = labels.shape();
  if (of_images[0] != of_labels[0])
    fail(operation, ": expected a label for each image, got ", of_images, " and ", of_labels);
  return record{"images"_f = make_expression<value_of<X>>(of_images, pairing_op<Mix>{{}, mix}, std::move(images)),
                "labels"_f = make_expression<value_of<Labels>>(of_labels, pairing_op<blend_rows>{{}, {own_share}},
                                                               std::move(labels))};
}

template <class Labels>
using soft_labels_check =
    check_all<typed_check<Labels>,
              check<input_shape<Labels>::rank == 2 && std::floating_point<input_value<Labels>>,
                    diagnostic::labels_must_be_floats_for_each_class_use_one_hot<shown_shape<input_shape<Labels>>>>>;
template <class X, class Labels>
using mixup_check =
    check_all<typed_check<X>, floating_domain<input_value<X>>, input_axis_check<0, X>, soft_labels_check<Labels>>;
template <class X, class Labels>
using cutmix_check =
    check_all<typed_check<X>,
              check<input_shape<X>::rank == 4, diagnostic::wrong_rank<input_shape<X>, diagnostic::rank<4>>>,
              soft_labels_check<Labels>>;

double draw_share(const char* operation, random_bits auto& random, double alpha) {
  if (!(alpha > 0)) fail(operation, ": expected .alpha above 0, got ", alpha);
  return beta(random, alpha, alpha);
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// A record of "images" and "labels", each blended with the row before by one draw for the whole batch.
template <tensor_like X, tensor_like Labels>
  requires detail::passes<detail::mixup_check<X, Labels>>
[[nodiscard]] auto mixup(X&& images, Labels&& labels, detail::random_bits auto& random,
                         const mixup_options& options = {}) {
  const double share = detail::draw_share("mixup", random, options.alpha);
  return detail::make_mixed("mixup", detail::operand(std::forward<X>(images)),
                            detail::operand(std::forward<Labels>(labels)), detail::blend_rows{share}, share);
}
template <tensor_like X, tensor_like Labels>
  requires(!detail::passes<detail::mixup_check<X, Labels>>)
auto mixup(X&&, Labels&&, detail::random_bits auto&, const mixup_options& = {})
    -> mistake<detail::mixup_check<X, Labels>>;

/// The same, but a patch comes from the image before, and the labels are blended by its area. The channels may be last
/// or first.
template <tensor_like X, tensor_like Labels>
  requires detail::passes<detail::cutmix_check<X, Labels>>
[[nodiscard]] auto cutmix(X&& images, Labels&& labels, detail::random_bits auto& random,
                          const mixup_options& options = {}) {
  const auto shape = detail::measure(images);
  const bool is_last = detail::may_be_channels(shape[3]);
  if (!is_last && !detail::may_be_channels(shape[1]))
    detail::fail("cutmix: expected 1 to 4 channels, last or first, got the shape ", shape);
  const detail::extents<2> image{shape[is_last ? 1 : 2], shape[is_last ? 2 : 3]};
  detail::require_pixels("cutmix", detail::dynamic_shape<2>(image[0], image[1]));
  const double side = std::sqrt(1 - detail::draw_share("cutmix", random, options.alpha));
  const auto draw_span = [&](index_t length) {
    const index_t centre = uniform(random, 0, length);
    const auto half = static_cast<index_t>(side * static_cast<double>(length) / 2);
    const index_t first = std::max<index_t>(centre - half, 0);
    return std::pair(first, std::min(centre + half, length) - first);
  };
  const auto [top, height] = draw_span(image[0]);
  const auto [left, width] = draw_span(image[1]);
  return detail::make_mixed("cutmix", detail::operand(std::forward<X>(images)),
                            detail::operand(std::forward<Labels>(labels)),
                            detail::paste_patch{{top, left, height, width}, image, is_last ? shape[3] : 1},
                            1 - (static_cast<double>(height * width) / static_cast<double>(image[0] * image[1])));
}
template <tensor_like X, tensor_like Labels>
  requires(!detail::passes<detail::cutmix_check<X, Labels>>)
auto cutmix(X&&, Labels&&, detail::random_bits auto&, const mixup_options& = {})
    -> mistake<detail::cutmix_check<X, Labels>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
