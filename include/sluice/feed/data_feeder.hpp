#pragma once
#include <sluice/feed/arguments.hpp>
#include <sluice/feed/permutation.hpp>

// Batches of features and labels from arrays in memory.
namespace sluice::inline SLUICE_ABI {

struct feeder_options {
  /// By default, all the rows.
  std::optional<index_t> batch_size{};
  detail::stated_bool<true> shuffle{};
  /// By default, endless.
  std::optional<index_t> epochs{};
  /// As for `numpy.random.RandomState`: from 0 to 2^32 - 1.
  detail::integer seed = 42;
};

/// Where a feeder stands after its latest batch.
struct feed_params {
  index_t epoch = 0;
  index_t offset = 0;
  index_t batch_size = 0;

  friend bool operator==(const feed_params&, const feed_params&) = default;
};

/// A `dataset_iterator` that also knows its feed params.
template <class Element>
class feeder_iterator {
public:
  feeder_iterator(dataset_iterator<Element> batches, index_t rows, index_t batch_size)
      : batches_(std::move(batches)),
        steps_(std::max<index_t>(detail::ceil_div(rows, batch_size), 1)),
        batch_size_(batch_size) {}

  [[nodiscard]] const std::string& name() const { return batches_.name(); }

  void initialize() {
    batches_.initialize();
    *calls_ = 0;
  }
  [[nodiscard]] std::optional<Element> next() {
    std::optional<Element> batch = batches_.next();
    *calls_ += batch ? 1 : 0;
    return batch;
  }
  Element get_next() {
    Element batch = batches_.get_next();
    ++*calls_;
    return batch;
  }

  [[nodiscard]] sluice::feed_params feed_params() const {
    const index_t calls = *calls_;
    return {calls / steps_, (calls % steps_) * batch_size_, batch_size_};
  }
  /// The epoch that the latest batch belongs to.
  [[nodiscard]] index_t epoch() const { return std::max<index_t>(*calls_ - 1, 0) / steps_; }

  void save(state_writer& out) const { out.write(batches_, calls_->load()); }
  void restore(state_reader& in) {
    batches_.restore(in);
    detail::state_access::defer(in, [to = calls_, calls = in.read<index_t>()] { *to = calls; });
  }

private:
  dataset_iterator<Element> batches_;
  index_t steps_;
  index_t batch_size_;
  std::shared_ptr<std::atomic<index_t>> calls_ = std::make_shared<std::atomic<index_t>>(0);
};

template <class Element>
inline constexpr bool detail::defers_restore<feeder_iterator<Element>> = true;

namespace detail {

/// `x`, or with labels `(x, y)`.
template <class X, class Y>
auto keep_examples(X&& x, [[maybe_unused]] Y&& y) {
  if constexpr (std::same_as<plain<Y>, no_labels_t>) {
    return keep_arrays(std::forward<X>(x));
  } else {
    return std::tuple(keep_arrays(std::forward<X>(x)), keep_arrays(std::forward<Y>(y)));
  }
}

template <class X, class Y>
using kept_examples = decltype(keep_examples(std::declval<X>(), std::declval<Y>()));

template <class Y, class Rule>
using rule_for_labels = std::conditional_t<std::same_as<plain<Y>, no_labels_t>, no_labels_t, Rule>;

template <class Y, class Rule>
rule_for_labels<Y, Rule> rule_of(const Rule& rule) {
  if constexpr (std::same_as<plain<Y>, no_labels_t>) {
    return {};
  } else {
    return rule;
  }
}

template <class Arrays, class Rule>
auto feed_arrays(const Arrays& arrays, const example_feeder<Rule>& feed, const feeder_options& options) {
  if (!fits<std::uint32_t>(options.seed.value))
    fail("data_feeder: expected a seed from 0 to 2^32 - 1, got ", options.seed.value);
  if constexpr (example_feeder<Rule>::labelled) {
    const index_t rows = common_row_count("data_feeder: x", std::get<0>(arrays));
    const index_t labels = common_row_count("data_feeder: y", std::get<1>(arrays));
    if (rows != labels) fail("data_feeder: x has ", rows, " rows, but y has ", labels);
    (void)feed.template shapes<1, true>(arrays, 0);  // Checks the counts of classes, even with no rows.
    for (index_t row = 0; row < rows; ++row) {
      check_labels(slice_element(std::get<1>(arrays), row), feed.rule,
                   [row] { return join("data_feeder: row ", row); });
    }
  }
  auto columns = transform_leaves(source_keeper{}, arrays);
  const slices_node<decltype(columns)> rows("data_feeder", std::move(columns));
  const auto orders = options.shuffle ? std::make_shared<numpy_orders>(static_cast<std::uint32_t>(options.seed))
                                      : std::shared_ptr<numpy_orders>();
  const index_t size =
      positive("data_feeder", "a batch size", options.batch_size.value_or(std::max<index_t>(rows.size(), 1)));
  return make_dataset(permutation_node<plain<decltype(rows)>>{
             {rows}, orders, orders ? make_carryover(options.seed.value) : nullptr, options.shuffle}) |
         map(feed) | batch_stage<leading_name<Arrays>(), false>(size, {}) |
         repeat(repeat_count("data_feeder", options.epochs));
}

template <class Arrays, class Rule>
using array_feeder_base = decltype(feed_arrays(std::declval<Arrays>(), std::declval<example_feeder<Rule>>(), {}));

}  // namespace detail

/// Batches of arrays, in NumPy's shuffle order: `x`, or `(x, y)`. No batch spans two epochs. Each pass goes on
/// with the next orders of one generator. Axes keep their names, the first too.
template <class Arrays, class Rule>
class data_feeder : public detail::array_feeder_base<Arrays, Rule> {
  using base = detail::array_feeder_base<Arrays, Rule>;

public:
  data_feeder() = default;
  template <class X, class Y, class Classes>
  data_feeder(X&& x, Y&& y, const Classes& n_classes, const feeder_options& options = {})
      : data_feeder(std::make_shared<const given>(given{
            detail::keep_examples(std::forward<X>(x), std::forward<Y>(y)), {detail::rule_of<Y>(n_classes)}, options})) {
  }

  [[nodiscard]] index_t batch_size() const { return given_->options.batch_size.value_or(rows()); }
  /// The extents of a full batch: a vector, or the structure of `x` with one for each field.
  [[nodiscard]] auto input_shape() const { return given_->feed.template shapes<0, true>(given_->arrays, batch_size()); }
  [[nodiscard]] auto output_shape() const
    requires detail::example_feeder<Rule>::labelled
  {
    return given_->feed.template shapes<1, true>(given_->arrays, batch_size());
  }

  /// As any dataset's, with `feed_params()`.
  [[nodiscard]] auto create_initializable_iterator() const {
    return feeder_iterator<element_t<base>>(base::create_initializable_iterator(), rows(),
                                            std::max<index_t>(batch_size(), 1));
  }
  [[nodiscard]] auto create_initializable_iterator(const std::string& shared_name,
                                                   const std::string& label = "") const {
    return base::create_initializable_iterator(shared_name, label);
  }

private:
  struct given {
    Arrays arrays;
    detail::example_feeder<Rule> feed;
    feeder_options options;
  };

  explicit data_feeder(const std::shared_ptr<const given>& all)
      : base(detail::feed_arrays(all->arrays, all->feed, all->options).with_name("data_feeder")), given_(all) {}

  [[nodiscard]] index_t rows() const { return detail::common_row_count("data_feeder", given_->arrays); }

  std::shared_ptr<const given> given_;
};

template <class X, class Y, class Classes>
data_feeder(X&&, Y&&, const Classes&, const feeder_options& = {})
    -> data_feeder<detail::kept_examples<X, Y>, detail::rule_for_labels<Y, Classes>>;

}  // namespace sluice::inline SLUICE_ABI
