#pragma once
#include <sluice/image/crop.hpp>
#include <sluice/tensor/ops/reduce.hpp>

// Boxes that follow their image. Each is a row of x0, y0, x1 and y1, in pixels. One that has vanished is all zeros.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// A parameter that takes `{height, width}`, a `crop_box`, or an image or its shape.
struct image_size {
  image_size(integer rows, integer columns) : height(rows), width(columns) {}
  image_size(const crop_box& box) : image_size(box.height, box.width) {}
  template <index_t... Extents>
  image_size(const shape<Extents...>& of) : image_size(of[0], of[1]) {
    if (of.rank > 3 || has_channels_first(of.extents()))
      fail("resize_boxes: expected the size of an image [height, width, channels], got ", of);
  }
  template <dense X>
  image_size(const X& image) : image_size(image.shape()) {}

  index_t height;
  index_t width;
};

/// `visible_boxes` also takes a batch.
template <class Boxes, bool MayBeBatch = false>
using boxes_check = check_all<typed_check<Boxes>, floating_domain<input_value<Boxes>>,
                              check<may_be_same_shape<input_shape<Boxes>, shape<dyn, 4>> ||
                                        (MayBeBatch && may_be_same_shape<input_shape<Boxes>, shape<dyn, dyn, 4>>),
                                    diagnostic::boxes_need_rows_of_x0_y0_x1_y1<shown_shape<input_shape<Boxes>>>>>;

template <class T>
bool has_area(const T* box) {
  return box[2] > box[0] && box[3] > box[1];
}

/// `move(box)` changes four doubles.
template <class Boxes>
auto move_boxes(const char* operation, const Boxes& boxes, const auto& move) {
  using T = input_value<Boxes>;
  const auto given = readable_as<T, shape<dyn, 4>>(operation, boxes);
  auto made = tensor_access::allocate<T>(shape<dyn, 4>(given.size() / 4), scratch());
  for (index_t i = 0; i < given.size(); i += 4) {
    std::array<double, 4> box{};
    std::copy_n(given.data() + i, 4, box.begin());
    move(box);
    const bool is_left = has_area(given.data() + i) && has_area(box.data());
    std::transform(box.begin(), box.end(), made.data() + i,
                   [&](double each) { return is_left ? static_cast<T>(each) : T{0}; });
  }
  return made;
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// As they lie in that part of the image, and cut to it.
template <tensor_like Boxes>
  requires detail::passes<detail::boxes_check<Boxes>>
[[nodiscard]] auto crop_boxes(const Boxes& boxes, const crop_box& part) {
  return detail::move_boxes("crop_boxes", boxes, [&](std::array<double, 4>& box) {
    for (std::size_t i = 0; i < 4; ++i) {
      const auto [start, length] = i % 2 == 0 ? std::pair(part.left, part.width) : std::pair(part.top, part.height);
      box[i] = std::min(std::max(box[i] - static_cast<double>(start), 0.0), static_cast<double>(length));
    }
  });
}
template <tensor_like Boxes>
  requires(!detail::passes<detail::boxes_check<Boxes>>)
auto crop_boxes(const Boxes&, const crop_box&) -> mistake<detail::boxes_check<Boxes>>;

/// A size is `{height, width}`, a `crop_box` or an image.
template <tensor_like Boxes>
  requires detail::passes<detail::boxes_check<Boxes>>
[[nodiscard]] auto resize_boxes(const Boxes& boxes, const detail::image_size& from, const detail::image_size& to) {
  const auto ratio = [](index_t after, index_t before) {
    return static_cast<double>(detail::positive("resize_boxes", "a size", after)) /
           static_cast<double>(detail::positive("resize_boxes", "a size", before));
  };
  const std::array scales{ratio(to.width, from.width), ratio(to.height, from.height)};
  return detail::move_boxes("resize_boxes", boxes, [&](std::array<double, 4>& box) {
    for (std::size_t i = 0; i < 4; ++i) box[i] *= scales[i % 2];
  });
}
template <tensor_like Boxes>
  requires(!detail::passes<detail::boxes_check<Boxes>>)
auto resize_boxes(const Boxes&, const detail::image_size&, const detail::image_size&)
    -> mistake<detail::boxes_check<Boxes>>;

/// As `flip<1>(image, is_flipped)` leaves them, in an image of that width.
template <tensor_like Boxes>
  requires detail::passes<detail::boxes_check<Boxes>>
[[nodiscard]] auto flip_boxes(const Boxes& boxes, detail::integer width, bool is_flipped = true) {
  const auto right = static_cast<double>(width.value);
  return detail::move_boxes("flip_boxes", boxes, [&](std::array<double, 4>& box) {
    if (is_flipped) box = {right - box[2], box[1], right - box[0], box[3]};
  });
}
template <tensor_like Boxes>
  requires(!detail::passes<detail::boxes_check<Boxes>>)
auto flip_boxes(const Boxes&, detail::integer, bool = true) -> mistake<detail::boxes_check<Boxes>>;

/// For each box of an image or of a batch, whether it has an area: not if it has vanished, or is padding.
template <tensor_like Boxes>
  requires detail::passes<detail::boxes_check<Boxes, true>>
[[nodiscard]] auto visible_boxes(const Boxes& boxes) {
  const auto given = detail::readable(boxes);
  if (given.shape().extents().back() != 4) detail::fail("visible_boxes: expected rows of 4, got ", given.shape());
  return eval(all<-1>(slice<-1, 2>(given, 2) > slice<-1, 2>(given, 0)));
}
template <tensor_like Boxes>
  requires(!detail::passes<detail::boxes_check<Boxes, true>>)
auto visible_boxes(const Boxes&) -> mistake<detail::boxes_check<Boxes, true>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
