#pragma once
#include "support/test.hpp"

#include <functional>

// Tensors computed one index at a time, in the plainest way, to check expressions against.
namespace test {

struct naive {
  using index = std::vector<index_t>;

  index shape;
  std::vector<double> values;

  /// With `value(index)` at each index.
  naive(index extents, const std::function<double(index)>& value) : shape(std::move(extents)) {
    if (std::ranges::count(shape, 0) > 0) return;
    for (index at(shape.size());;) {
      values.push_back(value(at));
      std::size_t axis = shape.size();
      for (; axis > 0 && ++at[axis - 1] == shape[axis - 1]; --axis) at[axis - 1] = 0;
      if (axis == 0) return;
    }
  }

  /// Leading axes that it lacks are ignored, and an axis of extent 1 stretches.
  [[nodiscard]] double operator()(const index& at) const { return values.at(offset(at)); }
  [[nodiscard]] std::size_t offset(const index& at) const {
    index_t found = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      found = (found * shape[axis]) + (shape[axis] == 1 ? 0 : at[at.size() - shape.size() + axis]);
    return static_cast<std::size_t>(found);
  }

  [[nodiscard]] naive each(const std::function<double(double)>& f) const {
    return {shape, [&](const index& at) { return f((*this)(at)); }};
  }
  /// Position `i` of the result's axis is `source(i)` of this one's, or `outside(index)` if that is out of range.
  [[nodiscard]] naive along(std::size_t axis, index_t extent, const std::function<index_t(index_t)>& source,
                            const std::function<double(index)>& outside = {}) const {
    index result = shape;
    result[axis] = extent;
    return {result, [&](index at) {
              at[axis] = source(at[axis]);
              return at[axis] >= 0 && at[axis] < shape[axis] ? (*this)(at) : outside(at);
            }};
  }
  [[nodiscard]] naive transposed(const std::vector<std::size_t>& axes) const {
    index result;
    for (const std::size_t axis : axes) result.push_back(shape[axis]);
    return {result, [&](const index& at) {
              index from(at.size());
              for (std::size_t i = 0; i < axes.size(); ++i) from[axes[i]] = at[i];
              return (*this)(from);
            }};
  }
  [[nodiscard]] naive reduced(std::size_t axis, const std::function<double(const std::vector<double>&)>& f) const {
    index result = shape;
    result.erase(result.begin() + static_cast<std::ptrdiff_t>(axis));
    return {result, [&](index at) {
              std::vector<double> line;
              at.insert(at.begin() + static_cast<std::ptrdiff_t>(axis), 0);
              for (; at[axis] < shape[axis]; ++at[axis]) line.push_back((*this)(at));
              return f(line);
            }};
  }
};

}  // namespace test
