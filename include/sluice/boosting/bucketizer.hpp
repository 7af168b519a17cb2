#pragma once
#include <sluice/core/deferred.hpp>
#include <sluice/core/threads/parallel_for.hpp>
#include <sluice/tensor.hpp>

// Turns numbers into the buckets between given boundaries.
namespace sluice::inline SLUICE_ABI {

struct bucketize_options {
  detail::integer threads = 1;
};

/// Turns rows of floats into buckets: a value's is the first whose threshold is not below it. NaN has a bucket of
/// its own, the largest `Bin`.
template <class Bin = std::uint8_t>
  requires std::same_as<Bin, std::uint8_t> || std::same_as<Bin, std::uint16_t>
class bucketizer {
  using thresholds_type = detail::deferred<tensor<float, dyn>, Bin>;

public:
  static constexpr Bin missing_bucket = std::numeric_limits<Bin>::max();

  /// No columns: one to restore into.
  bucketizer() = default;

  /// Each column's rising thresholds. Infinity is added if it is not the last.
  explicit bucketizer(const std::vector<tensor<float, dyn>>& boundaries) {
    constexpr float endless = std::numeric_limits<float>::infinity();
    for (const thresholds_type& given : boundaries) {
      const thresholds_type& column =
          boundaries_.emplace_back(pad<0>(given, 0, !given.empty() && given.end()[-1] == endless ? 0 : 1, endless));
      if (column.size() > missing_bucket ||
          std::adjacent_find(column.begin(), column.end(), std::not_fn(std::less{})) != column.end()) {
        detail::fail("bucketizer: column ", boundaries_.size() - 1, ": expected at most ", +missing_bucket,
                     " thresholds that rise, got ", sluice::to_string(column));
      }
      span_ = std::max(span_, std::bit_ceil(detail::to_size(column.size())));
    }
    padded_ = full<float, dyn, dyn>(endless, boundaries_.size(), span_);
    for (std::size_t c = 0; c < boundaries_.size(); ++c)
      std::copy(boundaries_[c].begin(), boundaries_[c].end(), padded_[c].begin());
  }

  [[nodiscard]] index_t columns() const { return std::ssize(boundaries_); }
  [[nodiscard]] tensor<const float, dyn> boundaries(detail::integer column) const {
    detail::check_index(column, columns(), 0);
    return boundaries_[detail::to_size(column)];
  }

  /// The buckets of a row or of rows, in the same shape.
  template <tensor_like X>
    requires detail::passes<
        detail::check_all<detail::input_axis_check<-1, X>, detail::same_type_check<detail::input_value<X>, float>>>
  [[nodiscard]] auto operator()(const X& x, const bucketize_options& options = {}) const {
    const auto values = detail::readable(x);
    if (values.shape().extents().back() != columns())
      detail::fail("bucketizer: expected ", columns(), " columns, got the shape ", values.shape());
    auto bins = detail::tensor_access::allocate<Bin>(values.shape(), detail::scratch());
    const auto search_rows = [&](index_t first, index_t end) {
      for (; first + 8 <= end; first += 8)
        search<8>(values.data() + (first * columns()), bins.data() + (first * columns()));
      for (; first < end; ++first) search<1>(values.data() + (first * columns()), bins.data() + (first * columns()));
    };
    parallel_for(bins.empty() ? 0 : bins.size() / columns(), search_rows,
                 {.threads = detail::thread_count("bucketizer", options.threads)});
    return bins;
  }

  void save(state_writer& out) const { out.write(boundaries_); }
  void restore(state_reader& in) { *this = bucketizer(in.read<std::vector<thresholds_type>>()); }

private:
  /// Binary searches without branches, for several rows at once so that their loads overlap.
  template <std::size_t Rows>
  SLUICE_INLINE void search(const float* values, Bin* bins) const {
    const std::size_t width = boundaries_.size();
    for (std::size_t column = 0; column < width; ++column) {
      const float* thresholds = padded_.data() + (column * span_);
      std::array<std::size_t, Rows> at{};
      for (std::size_t step = span_ / 2; step > 0; step /= 2) {
#pragma GCC unroll 8
        for (std::size_t row = 0; row < Rows; ++row)
          at[row] += step & -std::size_t{thresholds[at[row] + step - 1] < values[(row * width) + column]};
      }
#pragma GCC unroll 8
      for (std::size_t row = 0; row < Rows; ++row)
        bins[(row * width) + column] =
            std::isnan(values[(row * width) + column]) ? missing_bucket : static_cast<Bin>(at[row]);
    }
  }

  std::vector<thresholds_type> boundaries_;
  std::size_t span_ = 1;
  detail::deferred<tensor<float, dyn, dyn>, Bin> padded_;
};

}  // namespace sluice::inline SLUICE_ABI
