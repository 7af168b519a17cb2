#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/tensor.hpp>

// Fits each column's mean and deviation, and scales rows by them.
namespace sluice::inline SLUICE_ABI {

template <std::floating_point T, index_t... Extents>
class standardizer;

namespace detail {

template <class X, class Row>
using rows_of_check =
    check_all<typed_check<X>, broadcast_check<X, Row>,
              check<(input_shape<X>::rank >= Row::rank), diagnostic::shapes_differ<input_shape<X>, shape_of<Row>>>>;

}  // namespace detail

/// Each feature's mean and variance so far, in double precision, for rows of this shape. Fill it in a loop that does
/// other work too, and give it to a standardizer's `fit`.
template <index_t... Extents>
class feature_moments {
  using row_shape = shape<Extents...>;
  template <class X>
  using rows_check = detail::rows_of_check<X, tensor<double, Extents...>>;

public:
  /// A row, or a batch of them. NaN counts as missing. If it throws, nothing has changed.
  template <tensor_like X>
    requires detail::passes<rows_check<X>>
  void add(const X& rows) {
    const auto x = detail::readable(rows);
    if (x.empty()) return;
    const row_shape each = trailing_shape(x);
    if (rows_ > 0 && each != shape_)
      detail::fail("standardizer: row ", rows_, ": expected the shape ", shape_, ", got ", each);
    const auto* const endless =
        std::find_if(x.begin(), x.end(), [](auto value) { return std::isinf(static_cast<double>(value)); });
    if (endless != x.end())
      detail::fail("standardizer: row ", rows_ + ((endless - x.begin()) / each.size()), " holds an infinity");
    features_.resize(detail::to_size((shape_ = each).size()));
    for (const auto* value = x.begin(); value != x.end(); ++rows_) {
      for (moments& feature : features_) feature.add(static_cast<double>(*value++));
    }
  }
  template <tensor_like X>
    requires(!detail::passes<rows_check<X>>)
  auto add(const X&) -> mistake<rows_check<X>>;

private:
  template <std::floating_point, index_t...>
  friend class standardizer;

  /// Welford's, which stays accurate when the mean is far from 0.
  struct moments {
    double count = 0;
    double mean = 0;
    double squares = 0;

    void add(double value) {
      if (std::isnan(value)) return;
      const double step = value - mean;
      mean += step / ++count;
      squares += step * (value - mean);
    }
  };

  static row_shape trailing_shape(const auto& x) {
    const auto all = x.shape().extents();
    detail::extents<row_shape::rank> last{};
    std::copy(all.end() - row_shape::rank, all.end(), last.begin());
    return detail::checked_shape<row_shape>("standardizer",
                                            detail::dynamic_shape<row_shape::rank>(detail::unchecked{}, last));
  }

  std::vector<moments> features_;
  row_shape shape_;
  index_t rows_ = 0;
};

/// Gives each feature of rows of this shape mean 0 and variance 1. It is a shared handle: copies, in a pipeline
/// too, see a later `fit` or `restore`, neither of which may run while another thread uses it.
template <std::floating_point T, index_t... Extents>
class standardizer {
  using row = tensor<T, Extents...>;
  template <class X>
  using rows_check = detail::rows_of_check<X, row>;

public:
  /// A feature that never varies is only centred.
  void fit(const feature_moments<Extents...>& seen) {
    if (seen.rows_ == 0) detail::fail("standardizer: expected at least one row to fit, got none");
    const auto blank = [&] { return detail::tensor_access::allocate<T>(seen.shape_); };
    const fitted made{blank(), blank(), blank()};
    for (std::size_t i = 0; i < seen.features_.size(); ++i) {
      const auto scale = static_cast<T>(std::sqrt(seen.features_[i].count / seen.features_[i].squares));
      made.mean.data()[i] = static_cast<T>(seen.features_[i].mean);
      made.rest.data()[i] = static_cast<T>(seen.features_[i].mean - static_cast<double>(made.mean.data()[i]));
      made.scale.data()[i] = std::isfinite(scale) ? scale : T{1};
    }
    *state_ = made;
  }
  /// The same from one pass over rows, or batches of them. If it throws, nothing has changed.
  template <dataset D>
    requires detail::passes<rows_check<element_t<D>>>
  void fit(const D& rows) {
    feature_moments<Extents...> seen;
    for (const auto& element : rows) seen.add(element);
    fit(seen);
  }
  template <tensor_like X>
  auto fit(const X&) -> mistake<diagnostic::fit_takes_a_dataset_use_from_tensor_slices>;
  template <dataset D>
    requires(!detail::passes<rows_check<element_t<D>>>)
  auto fit(const D&) -> mistake<rows_check<element_t<D>>>;

  /// `(x - mean) * scale` for a row or a batch, as an expression. A value has the same bits in either. NaN stays NaN.
  template <tensor_like X>
    requires detail::passes<rows_check<X>>
  [[nodiscard]] SLUICE_INLINE auto operator()(X&& x) const {
    // Values that `T` would round, such as times, are centred first.
    if constexpr (std::numeric_limits<detail::input_value<X>>::digits > std::numeric_limits<T>::digits) {
      return (cast<T>(cast<double>(std::forward<X>(x)) - cast<double>(held().mean)) - held().rest) * held().scale;
    } else {
      return (cast<T>(std::forward<X>(x)) - held().mean - held().rest) * held().scale;
    }
  }
  template <tensor_like X>
    requires(!detail::passes<rows_check<X>>)
  auto operator()(X&&) const -> mistake<rows_check<X>>;

  [[nodiscard]] tensor<const T, Extents...> mean() const { return held().mean; }
  /// One over the standard deviation.
  [[nodiscard]] tensor<const T, Extents...> scale() const { return held().scale; }

  void save(state_writer& out) const {
    if (detail::state_access::is_backup(out)) out.write(state_->has_value());
    if (*state_ || !detail::state_access::is_backup(out)) out.write(label(), held().mean, held().scale, held().rest);
  }
  void restore(state_reader& in) {
    std::optional<fitted> read;
    if (!detail::state_access::is_backup(in) || in.read<bool>()) {
      detail::expect_label(in, label());
      read = {in.read<row>(), in.read<row>(), {}};
      read->rest = detail::state_access::format(in) < 3 ? zeros_like(read->mean) : in.read<row>();
    }
    detail::state_access::defer(in, [to = state_, read] { *to = read; });
  }

private:
  struct fitted {
    row mean;
    row scale;
    /// What rounding took off the mean. Formats 1 and 2 lack it.
    row rest;
  };

  static std::string label() { return "standardizer of " + detail::type_name<row>(); }

  [[nodiscard]] SLUICE_INLINE const fitted& held() const {
    if (!*state_) detail::fail<failed_precondition>("standardizer: it has not been fitted or restored");
    return **state_;
  }

  std::shared_ptr<std::optional<fitted>> state_ = std::make_shared<std::optional<fitted>>();
};

template <class T, index_t... Extents>
inline constexpr bool detail::defers_restore<standardizer<T, Extents...>> = true;

}  // namespace sluice::inline SLUICE_ABI
