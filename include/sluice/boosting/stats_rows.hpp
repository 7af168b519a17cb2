#pragma once
#include <sluice/boosting/stats_table.hpp>
#include <sluice/core/deferred.hpp>
#include <sluice/tensor/integers.hpp>

// An accumulator's four columns, on their way in and out.
namespace sluice::inline SLUICE_ABI {

/// One row for each key, ascending by partition, then dimension, then feature id.
template <class Gradient = shape<>, class Hessian = Gradient>
struct flushed_stats {
  index_t num_updates = 0;
  tensor<std::int32_t, dyn> partition_ids;
  /// Pairs of a feature id and a dimension.
  tensor<std::int64_t, dyn, 2> feature_ids;
  detail::tensor_of<float, detail::stacked_shape<dyn, Gradient>> gradients;
  detail::tensor_of<float, detail::stacked_shape<dyn, Hessian>> hessians;
};

template <class Gradient = shape<>, class Hessian = Gradient>
struct serialized_stats {
  std::int64_t stamp = 0;
  index_t num_updates = 0;
  tensor<std::int32_t, dyn> partition_ids;
  tensor<std::int64_t, dyn, 2> feature_ids;
  detail::tensor_of<float, detail::stacked_shape<dyn, Gradient>> gradients;
  detail::tensor_of<float, detail::stacked_shape<dyn, Hessian>> hessians;
};

namespace detail {

/// A parameter that takes an integer, or a tensor of one.
struct stamp_argument {
  std::int64_t value;

  template <tensor_like X>
    requires passes<integers_check<X, shape<>>>
  stamp_argument(const X& x) : value(read(x)) {}

private:
  template <class X>
  static std::int64_t read(const X& x) {
    if constexpr (whole_number<X>) {
      return scalar_as<std::int64_t>("stamp", x);
    } else {
      return only_integer("stamp", x);
    }
  }
};

template <class X>
concept may_be_double = !typed_input<X> || std::same_as<input_value<X>, double>;

/// Gradients and hessians are read as floats, unless one of them may be of doubles.
template <class... Xs>
using stats_value = std::conditional_t<(may_be_double<Xs> || ...), double, float>;

template <class Gradient, class Hessian, class Gradients, class Hessians>
using stats_check = check_all<input_check<Gradients, stats_value<Gradients>, stacked_shape<dyn, Gradient>>,
                              input_check<Hessians, stats_value<Hessians>, stacked_shape<dyn, Hessian>>>;

/// As `readable_as`, and floats are widened if `T` is double.
template <class T, class Shape, class X>
tensor_of<const T, Shape> readable_floats(const char* operation, const X& x) {
  if constexpr (!typed_input<X>) {
    const any_tensor any = readable(x);
    if (any.dtype() == dtype::float32)
      return readable_floats<T, Shape>(operation, readable_as<float, Shape>(operation, any));
    return readable_as<T, Shape>(operation, any);
  } else if constexpr (std::same_as<input_value<X>, T>) {
    return readable_as<T, Shape>(operation, x);
  } else {
    return materialize(sluice::cast<T>(readable_as<float, Shape>(operation, x)), scratch());
  }
}

template <class Ids, class Shape>
using ids_check = std::conditional_t<whole_number<Ids>, void, integers_check<Ids, Shape>>;

/// Gradients and hessians, checked against a layout. Valid while what they were made from is.
template <class Gradient, class Hessian, class T>
struct stats_values {
  tensor_of<const T, stacked_shape<dyn, Gradient>> gradients;
  tensor_of<const T, stacked_shape<dyn, Hessian>> hessians;

  stats_values(const char* operation, const stats_layout<Gradient, Hessian>& layout, const auto& g, const auto& h)
      : gradients(readable_floats<T, stacked_shape<dyn, Gradient>>(operation, g)),
        hessians(readable_floats<T, stacked_shape<dyn, Hessian>>(operation, h)) {
    const auto wanted = std::pair(insert_axis(layout.gradient().extents(), 0, size()),
                                  insert_axis(layout.hessian().extents(), 0, size()));
    if (gradients.shape().extents() != wanted.first || hessians.shape().extents() != wanted.second) {
      fail(operation, ": expected gradients ", wanted.first, " and hessians ", wanted.second, ", got ",
           gradients.shape(), " and ", hessians.shape());
    }
  }

  [[nodiscard]] index_t size() const { return gradients.extent(0); }
  void expect_rows(const char* operation, const char* what, index_t found) const {
    if (found != size()) fail(operation, ": expected ", size(), " rows of ", what, ", as of gradients, got ", found);
  }
};

/// All four columns, with every key checked. An integer stands for the same id in every row, in dimension 0.
template <class Gradient, class Hessian, class T>
struct stats_rows : stats_values<Gradient, Hessian, T> {
  tensor<const std::int32_t, dyn> partitions;
  tensor<const std::int64_t, dyn, 2> features;

  template <class Partitions, class Features>
  stats_rows(const char* operation, const stats_table<stats_layout<Gradient, Hessian>>& table,
             const Partitions& partition_ids, const Features& feature_ids, const auto& g, const auto& h)
      : stats_values<Gradient, Hessian, T>(operation, table.layout, g, h) {
    const index_t count = this->size();
    if constexpr (whole_number<Partitions>) {
      partitions = full<std::int32_t, dyn>(scalar_as<std::int32_t>(operation, partition_ids), count);
    } else {
      partitions = readable_integers<std::int32_t>(operation, "partition ids", partition_ids);
    }
    if constexpr (whole_number<Features>) {
      const deferred<std::array<std::int64_t, 2>, Features> pair{scalar_as<std::int64_t>(operation, feature_ids), 0};
      features = eval(broadcast<dyn, 2>(pair, count));
    } else {
      features = readable_integers<std::int64_t, shape<dyn, 2>>(operation, "feature ids", feature_ids);
    }
    this->expect_rows(operation, "partition ids", partitions.size());
    this->expect_rows(operation, "feature ids", features.extent(0));
    for (index_t row = 0; row < count; ++row) {
      const std::int64_t dimension = features.data()[(2 * row) + 1];
      if (!fits<std::int32_t>(dimension))
        fail(operation, ": row ", row, ": the dimension ", dimension, " does not fit in int32");
      if (!table.admits(key(row))) table.refuse(operation, row, key(row));
    }
  }

  [[nodiscard]] SLUICE_INLINE stats_key key(index_t row) const {
    return {partitions.data()[row], static_cast<std::int32_t>(features.data()[(2 * row) + 1]),
            features.data()[2 * row]};
  }

  void add_to(stats_table<stats_layout<Gradient, Hessian>>& table) const {
    table.update(
        this->size(), [&](index_t row) { return key(row); },
        [layout = table.layout, g = this->gradients.data(), h = this->hessians.data()](index_t row, double* sums) {
          layout.add_row(sums, g, h, row);
        });
  }

  /// Makes it safe to keep.
  void own() {
    partitions = partitions.clone();
    features = features.clone();
    this->gradients = this->gradients.clone();
    this->hessians = this->hessians.clone();
  }
};

/// A tuple of the four columns.
template <class T, class Gradient, class Hessian>
auto columns_of(const stats_table<stats_layout<Gradient, Hessian>>& table) {
  const index_t count = table.size();
  const auto room = [&]<class Value, class Row>(std::type_identity<Value>, const Row& row) {
    return tensor_access::allocate<Value>(stacked_shape<dyn, Row>(unchecked{}, insert_axis(row.extents(), 0, count)));
  };
  std::tuple columns(room(type<std::int32_t>, shape<>{}), room(type<std::int64_t>, shape<2>{}),
                     room(type<T>, table.layout.gradient()), room(type<T>, table.layout.hessian()));
  std::int32_t* partitions = std::get<0>(columns).data();
  std::int64_t* features = std::get<1>(columns).data();
  T* gradients = std::get<2>(columns).data();
  T* hessians = std::get<3>(columns).data();
  const auto rounded_once = [](double sum) { return static_cast<T>(sum); };
  table.for_each([&](const stats_key& key, const double* sums) {
    *partitions++ = key.partition;
    *features++ = key.feature;
    *features++ = key.dimension;
    gradients = std::transform(sums, sums + table.layout.gradient().size(), gradients, rounded_once);
    hessians =
        std::transform(sums + table.layout.gradient().size(), sums + table.layout.width(), hessians, rounded_once);
  });
  return columns;
}

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
