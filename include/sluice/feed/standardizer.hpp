#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/tensor.hpp>

// Fits each column's mean and deviation, and scales rows by them.
namespace sluice {

/// Gives each feature of rows of this shape mean 0 and variance 1. It is a shared handle: copies, in a pipeline
/// too, see a later `fit` or `restore`, neither of which may run while another thread uses it.
template <std::floating_point T, index_t... Extents>
class standardizer {
  using row = tensor<T, Extents...>;
  using row_shape = shape<Extents...>;

  template <class X>
  using rows_check = detail::check_all<detail::typed_check<X>, detail::broadcast_check<X, row>,
                                       detail::check<(detail::input_shape<X>::rank >= row::rank),
                                                     diagnostic::shapes_differ<detail::input_shape<X>, row_shape>>>;

public:
  /// One pass over rows, or batches of them, in double precision. NaN counts as missing, and a feature that never
  /// varies is only centred. If it throws, nothing has changed.
  template <dataset D>
    requires detail::passes<rows_check<element_t<D>>>
  void fit(const D& rows) {
    std::vector<moments> features;
    row_shape found;
    index_t seen = 0;
    for (const auto& element : rows) {
      const auto x = detail::readable(element);
      if (x.empty()) continue;
      const row_shape each = trailing_shape(x);
      if (seen == 0) features.resize(detail::to_size((found = each).size()));
      if (each != found) detail::fail("standardizer: row ", seen, ": expected the shape ", found, ", got ", each);
      for (const auto* value = x.begin(); value != x.end(); ++seen) {
        for (moments& feature : features) feature.add(static_cast<double>(*value++), seen);
      }
    }
    if (seen == 0) detail::fail("standardizer: expected at least one row to fit, got none");
    const fitted made{detail::tensor_access::allocate<T>(found), detail::tensor_access::allocate<T>(found)};
    for (std::size_t i = 0; i < features.size(); ++i) {
      const auto scale = static_cast<T>(std::sqrt(features[i].count / features[i].squares));
      made.mean.data()[i] = static_cast<T>(features[i].mean);
      made.scale.data()[i] = std::isfinite(scale) ? scale : T{1};
    }
    *state_ = made;
  }
  template <dataset D>
    requires(!detail::passes<rows_check<element_t<D>>>)
  auto fit(const D&) -> rows_check<element_t<D>>;

  /// `(x - mean) * scale` for a row or a batch, as an expression. A value has the same bits in either. NaN stays NaN.
  template <tensor_like X>
    requires detail::passes<rows_check<X>>
  [[nodiscard]] SLUICE_INLINE auto operator()(X&& x) const {
    return (cast<T>(std::forward<X>(x)) - held().mean) * held().scale;
  }
  template <tensor_like X>
    requires(!detail::passes<rows_check<X>>)
  auto operator()(X&&) const -> rows_check<X>;

  [[nodiscard]] tensor<const T, Extents...> mean() const { return held().mean; }
  /// One over the standard deviation.
  [[nodiscard]] tensor<const T, Extents...> scale() const { return held().scale; }

  void save(state_writer& out) const {
    if (detail::state_access::is_backup(out)) out.write(state_->has_value());
    if (*state_ || !detail::state_access::is_backup(out)) out.write(label(), held().mean, held().scale);
  }
  void restore(state_reader& in) {
    std::optional<fitted> read;
    if (!detail::state_access::is_backup(in) || in.read<bool>()) {
      detail::expect_label(in, label());
      read = {in.read<row>(), in.read<row>()};
    }
    detail::state_access::defer(in, [to = state_, read] { *to = read; });
  }

private:
  struct fitted {
    row mean;
    row scale;
  };

  /// Welford's, which stays accurate when the mean is far from 0.
  struct moments {
    double count = 0;
    double mean = 0;
    double squares = 0;

    void add(double value, index_t number) {
      if (std::isnan(value)) return;
      if (std::isinf(value)) detail::fail("standardizer: row ", number, " holds an infinity");
      const double step = value - mean;
      mean += step / ++count;
      squares += step * (value - mean);
    }
  };

  static std::string label() { return "standardizer of " + detail::type_name<row>(); }

  static row_shape trailing_shape(const auto& x) {
    const auto all = x.shape().extents();
    detail::extents<row::rank> last{};
    std::copy(all.end() - row::rank, all.end(), last.begin());
    return detail::checked_shape<row_shape>("standardizer",
                                            detail::dynamic_shape<row::rank>(detail::unchecked{}, last));
  }

  [[nodiscard]] SLUICE_INLINE const fitted& held() const {
    if (!*state_) detail::fail<failed_precondition>("standardizer: it has not been fitted or restored");
    return **state_;
  }

  detail::shared<std::optional<fitted>> state_ = detail::shared<std::optional<fitted>>::make();
};

template <class T, index_t... Extents>
inline constexpr bool detail::defers_restore<standardizer<T, Extents...>> = true;

}  // namespace sluice
