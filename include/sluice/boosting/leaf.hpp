#pragma once
#include <sluice/boosting/linear_system.hpp>
#include <sluice/boosting/stats_table.hpp>

// The weight and the gain of a leaf, from its sums.
namespace sluice::inline SLUICE_ABI {

struct leaf_options {
  /// For scalars only.
  double l1 = 0;
  double l2 = 0;
  /// A node whose hessian is no larger has no weight and no gain.
  double min_node_weight = 0;
};

/// `Weight` is a float, or a tensor with one for each class.
template <class Weight>
struct leaf_value {
  Weight weight;
  /// With no factor of a half.
  double gain;
};

namespace detail {

template <class Gradient>
using weight_for = std::conditional_t<Gradient::rank == 0, float, tensor_of<float, Gradient>>;

/// The best weight for summed stats, and its gain.
template <class Gradient, class Hessian>
class leaf_solver {
  using layout = stats_layout<Gradient, Hessian>;

public:
  leaf_solver(const char* operation, layout rows, const leaf_options& options)
      : operation_(operation), layout_(rows), options_(options), weights_(to_size(rows.classes)) {
    if (!(options.l1 >= 0 && options.l2 >= 0 && options.min_node_weight >= 0))
      fail(operation, ": expected l1, l2 and min_node_weight of 0 or more, got ", options.l1, ", ", options.l2, " and ",
           options.min_node_weight);
    if (!layout::is_scalar && options.l1 != 0)
      fail(operation, ": l1 applies only to scalar hessians, got ", options.l1);
  }

  /// Of `scale` times the sums. Leaves the weights in the solver.
  SLUICE_INLINE double gain(const double* sums, double scale) {
    if constexpr (layout::is_scalar) {
      const double g = sums[0] * scale;
      const double h = sums[1] * scale;
      const double shrunk = std::abs(g) - options_.l1;
      const bool zero = h <= options_.min_node_weight || shrunk <= 0 || (std::abs(g) <= negligible && h <= negligible);
      scalar_weight_ = zero ? 0 : -std::copysign(shrunk, g) / (h + options_.l2);
      return zero ? 0 : shrunk * std::abs(scalar_weight_);
    } else {
      return vector_gain(sums, scale);
    }
  }

  /// One gradient or hessian that is not finite makes every sum that holds it so.
  void check_finite(const double* sums, const auto& place) const {
    for (index_t i = 0; i < layout_.width(); ++i) {
      if (!std::isfinite(sums[i]))
        fail(operation_, ": ", place(), "expected finite ", i < layout_.classes ? "gradients" : "hessians", ", got ",
             sums[i]);
    }
  }

  leaf_value<weight_for<Gradient>> solve(const double* sums, double scale) {
    check_finite(sums, [] { return ""; });
    const double found = gain(sums, scale);
    const auto fits_float = [](double weight) { return std::abs(weight) <= std::numeric_limits<float>::max(); };
    if (!std::isfinite(found) || !fits_float(scalar_weight_) ||
        !std::all_of(weights_.begin(), weights_.end(), fits_float))
      fail(operation_, ": a leaf's weight is not finite, since its hessian is too small: raise l2 or min_node_weight");
    if constexpr (layout::is_scalar) {
      return {static_cast<float>(scalar_weight_), found};
    } else {
      return {cast<float>(view_of<const double, Gradient>(weights_.data(), layout_.gradient())), found};
    }
  }

  [[nodiscard]] double hessian_norm(const double* sums) const {
    return Eigen::Map<const vector>(sums + layout_.classes, layout_.hessian().size()).norm();
  }

private:
  static constexpr double negligible = 1e-6;
  using vector = Eigen::Matrix<deferred<double, Gradient>, Eigen::Dynamic, 1>;

  double vector_gain(const double* sums, double scale) {
    const index_t c = layout_.classes;
    const Eigen::Map<const vector> g(sums, c);
    Eigen::Map<vector> w(weights_.data(), c);
    const double size = hessian_norm(sums) * scale;
    w.setZero();
    if (size <= options_.min_node_weight || (size <= negligible && g.norm() * scale <= negligible)) return 0;
    if constexpr (Hessian::rank == 1) {
      for (index_t i = 0; i < c; ++i) {
        const double divisor = (sums[c + i] * scale) + options_.l2;
        w(i) = divisor == 0 ? 0 : -g(i) * scale / divisor;
      }
    } else {
      solve_full(sums, scale);
    }
    return -g.dot(w) * scale;
  }

  /// Sums of floats are singular only up to a float's precision, and solving for that noise gives huge weights.
  /// With a unit diagonal, a rare class is not taken for noise.
  void solve_full(const double* sums, double scale) {
    const std::size_t c = weights_.size();
    room_.resize(c * (c + 1));
    swaps_.resize(c);
    double* const unit = room_.data();
    double* const h = unit + c;
    for (std::size_t i = 0; i < c * c; ++i) h[i] = sums[c + i] * scale;
    for (std::size_t i = 0; i < c; ++i) {
      const double diagonal = h[(i * c) + i] += options_.l2;
      unit[i] = diagonal == 0 ? 1 : 1 / std::sqrt(std::abs(diagonal));
      weights_[i] = -sums[i] * unit[i] * scale;
    }
    for (std::size_t i = 0; i < c; ++i) {
      for (std::size_t j = 0; j < c; ++j) h[(i * c) + j] = unit[i] * h[(i * c) + j] * unit[j];
    }
    solve_in_place<typename vector::Scalar>(h, weights_.data(), layout_.classes, static_cast<double>(c) * 1e-7,
                                            swaps_.data());
    for (std::size_t i = 0; i < c; ++i) weights_[i] *= unit[i];
  }

  const char* operation_;
  layout layout_;
  leaf_options options_;
  std::vector<double> weights_;
  double scalar_weight_ = 0;
  /// For a full hessian.
  std::vector<double> room_;
  std::vector<index_t> swaps_;
};

}  // namespace detail

/// The weight and gain of a node with this summed gradient and hessian, in any of the three layouts. A full hessian
/// must be symmetric; if it is singular, the weights are one of the finite solutions.
template <detail::typed_input G, detail::typed_input H>
  requires detail::passes<
      detail::check_all<detail::floating_domain<detail::input_value<G>>,
                        detail::floating_domain<detail::input_value<H>>, detail::broadcast_check<G, H>,
                        detail::check<(detail::input_shape<G>::rank <= 1 &&
                                       detail::input_shape<H>::rank <= 2 * detail::input_shape<G>::rank &&
                                       detail::input_shape<H>::rank >= detail::input_shape<G>::rank),
                                      diagnostic::shapes_differ<detail::input_shape<G>, detail::input_shape<H>>>>>
[[nodiscard]] auto leaf_weight(const G& gradient, const H& hessian, const leaf_options& options = {}) {
  using gradient_shape = detail::input_shape<G>;
  using hessian_shape = detail::shape_with<detail::filled_extents<detail::input_shape<H>::rank>(
      gradient_shape::dynamic_rank > 0 ? dyn : gradient_shape{}.size())>;
  const auto g = detail::readable(gradient);
  const auto h = detail::readable(hessian);
  const detail::stats_layout<gradient_shape, hessian_shape> layout{g.size()};
  if (h.shape() != layout.hessian())
    detail::fail("leaf_weight: expected a hessian of the shape ", layout.hessian(), ", got ", h.shape());
  std::vector<double> sums(g.begin(), g.end());
  sums.insert(sums.end(), h.begin(), h.end());
  return detail::leaf_solver("leaf_weight", layout, options).solve(sums.data(), 1);
}

}  // namespace sluice::inline SLUICE_ABI
