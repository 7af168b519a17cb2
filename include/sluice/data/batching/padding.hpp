#pragma once
#include <sluice/data/batching/batch_builder.hpp>
#include <sluice/tensor/expr/elementwise.hpp>

// The rules by which a ragged field is padded, and the builders that follow them.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// Stands for 0 or the empty string.
struct default_pad {};

template <class Value>
using pad_value_t = std::conditional_t<text<Value>, std::string, Value>;

/// How one field is padded. `Target` is a shape of one extent, for axis 0, or of the field's rank, and
/// `lengths` holds its extents; `dyn` there means the batch's longest. `Given` is false if all are.
template <class Value, class Target, bool Given, bool WithLengths = false>
struct padding {
  Value value;
  extents<Target::rank> lengths;
  bool truncate = false;
  /// How many leading axes it speaks of. A bucket's boundary is for the others.
  std::size_t axes = Target::rank;

  /// The field becomes a record of `"values"` and `"lengths"`: each row's extent on axis 0 before padding.
  [[nodiscard]] padding<Value, Target, Given, true> with_lengths() const { return {value, lengths, truncate, axes}; }
  /// A row that is too long is cut rather than refused.
  [[nodiscard]] padding truncating() const { return {value, lengths, true, axes}; }
};

template <class T>
inline constexpr bool is_padding = false;
template <class Value, class Target, bool Given, bool WithLengths>
inline constexpr bool is_padding<padding<Value, Target, Given, WithLengths>> = true;

using default_padding = padding<default_pad, shape<dyn>, false>;
inline constexpr default_padding no_rule{{}, {dyn}, false, 0};

template <class Value>
concept pad_value = scalar<Value> || std::same_as<Value, default_pad>;

}  // namespace detail

/// Pads to the batch's longest row, with `value`: by default 0 or the empty string.
template <detail::pad_value Value = detail::default_pad>
[[nodiscard]] detail::padding<detail::pad_value_t<Value>, shape<dyn>, false> pad_to_longest(const Value& value = {}) {
  return {value, {dyn}, false, SIZE_MAX};
}

/// The same, and names the axis that is padded: `pad_to_longest<T>(0)`.
template <index_t First, index_t... Rest, detail::pad_value Value = detail::default_pad>
  requires(detail::named<First> && ... && detail::named<Rest>)
[[nodiscard]] detail::padding<detail::pad_value_t<Value>, shape<First, Rest...>, false> pad_to_longest(
    const Value& value = {}) {
  return {value, shape<First, Rest...>::static_extents, false, SIZE_MAX};
}

/// Gives only the value. The length is the batch's longest or, with `.pad_to_boundary`, the bucket's boundary.
template <detail::pad_value Value>
[[nodiscard]] detail::padding<detail::pad_value_t<Value>, shape<dyn>, false> pad_with(const Value& value) {
  return {value, {dyn}, false, 0};
}

/// Pads each axis to a length, or with `dyn` to the batch's longest: `pad_to({32, dyn})`.
template <std::size_t Rank, detail::pad_value Value = detail::default_pad>
[[nodiscard]] detail::padding<detail::pad_value_t<Value>, detail::dynamic_shape<Rank>, true> pad_to(
    // NOLINTNEXTLINE(*-avoid-c-arrays): deduces the rank from braces
    const detail::integer (&lengths)[Rank],
    const Value& value = {}) {  // NOLINT(*-avoid-c-arrays): deduces the rank from braces
  detail::extents<Rank> all{};
  std::copy_n(lengths, Rank, all.begin());
  if (*std::min_element(all.begin(), all.end()) < dyn)
    detail::fail("pad_to: expected lengths of 0 or more, or dyn, got ", all);
  return {value, all};
}

/// Pads axis 0 to `length`.
template <detail::whole_number Length, detail::pad_value Value = detail::default_pad>
[[nodiscard]] auto pad_to(Length length, const Value& value = {}) {
  return pad_to({length}, value);
}

/// The same, and names that axis: `pad_to<T>(50)`.
template <index_t Name, detail::whole_number Length, detail::pad_value Value = detail::default_pad>
  requires detail::named<Name>
[[nodiscard]] detail::padding<detail::pad_value_t<Value>, shape<Name>, true> pad_to(Length length,
                                                                                    const Value& value = {}) {
  return {value, pad_to(length).lengths};
}

/// With static lengths, which the batch's type keeps: `pad_to<50>(-1)`.
template <index_t First, index_t... Rest, detail::pad_value Value = detail::default_pad>
  requires(!shape<First, Rest...>::has_names)
[[nodiscard]] detail::padding<detail::pad_value_t<Value>, shape<First, Rest...>, false> pad_to(
    const Value& value = {}) {
  return {value, {First, Rest...}};
}

namespace detail {

/// What stands in a padded batch's plan for a leaf without axes, which is only stacked.
template <class Leaf>
struct unpadded {
  static void check(const char*, const auto&, index_t, const auto&) {}
  static void describe(std::string&) {}
  static bool has_axis_without_rule() { return false; }
  static void let_rule_win() {}

  struct builder : leaf_builder<Leaf> {
    builder(const unpadded&, index_t) {}
    static void measure_row(const auto&) {}
  };
};

/// The plan for one tensor leaf.
template <class T, class Row, bool WithLengths>
struct padded {
  static constexpr std::size_t rank = Row::rank;

  T value;
  extents<rank> lengths;
  /// Axes that are dynamic and have no length, and so follow a bucket's boundary.
  std::array<bool, rank> free;
  bool truncate;
  std::size_t ruled_axes;

  [[nodiscard]] bool has_axis_without_rule() const {
    return std::find(free.begin() + ruled_axes, free.end(), true) != free.end();
  }
  void let_rule_win() { std::fill_n(free.begin(), ruled_axes, false); }

  [[nodiscard]] extents<rank> limits(index_t boundary) const {
    extents<rank> all = lengths;
    for (std::size_t axis = 0; axis < rank; ++axis) all[axis] = free[axis] ? boundary : all[axis];
    return all;
  }
  void check(const char* operation, const auto& x, index_t boundary, const auto& field) const {
    const auto found = measure(x).extents();
    const auto limit = limits(boundary);
    for (std::size_t axis = 0; axis < rank && !truncate; ++axis) {
      if (limit[axis] != dyn && found[axis] > limit[axis]) {
        fail(operation, ": expected at most the shape ", shape_text(limit), ", got ", measure(x), field());
      }
    }
  }
  void describe(std::string& out) const {
    out += join("pad to ", shape_text(lengths), truncate ? " truncating" : "");
    if constexpr (arithmetic<T>) out += join(" with ", +value);
    if constexpr (text<T>) out += join(" with \"", value, '"');
    out += "; ";
  }

  class builder {
  public:
    builder(const padded& plan, index_t boundary) : plan_(&plan), limit_(plan.limits(boundary)), row_(limit_) {}

    void measure_row(const auto& x) {
      const auto found = measure(x).extents();
      for (std::size_t axis = 0; axis < rank; ++axis)
        row_[axis] = limit_[axis] == dyn ? std::max(row_[axis], found[axis]) : limit_[axis];
    }
    void open(const auto&, index_t rows, pool* from) {
      const auto all = insert_axis(row_, 0, rows);
      (void)checked_size("padded_batch", all);
      values_ = tensor_access::allocate<T>(stacked_shape<dyn, Row>(unchecked{}, all), from);
      std::fill(values_.begin(), values_.end(), plan_->value);
      if constexpr (WithLengths) lengths_ = tensor_access::allocate<index_t>(shape<dyn>(rows), from);
    }
    void put(index_t row, const auto& x) const {
      const auto in = readable(x);
      auto box = in.shape().extents();
      for (std::size_t axis = 0; axis < rank; ++axis) box[axis] = std::min(box[axis], row_[axis]);
      if constexpr (WithLengths) lengths_.data()[row] = box[0];
      if (in.empty() || values_.empty()) return;
      T* to = values_.data() + (row * Row(unchecked{}, row_).size());
      copy_strided<T>({in.data(), strides_of(in.shape().extents())}, strided<T, rank>{to, strides_of(row_)}, box);
    }
    auto close(index_t) {
      if constexpr (WithLengths) {
        return record{"values"_f = std::move(values_), "lengths"_f = std::move(lengths_)};
      } else {
        return std::move(values_);
      }
    }

  private:
    const padded* plan_;
    extents<rank> limit_;
    extents<rank> row_;
    tensor_of<T, stacked_shape<dyn, Row>> values_;
    tensor<index_t, dyn> lengths_;
  };
};

/// A rule's extents for each axis of a field. A single one is for the axis of its name, or else for axis 0.
template <class Shape, class Target>
constexpr extents<Shape::rank> per_axis(const extents<Target::rank>& given) {
  if constexpr (Target::rank == Shape::rank) {
    return given;
  } else {
    constexpr std::size_t named_place = is_name(Target::axes[0]) ? place_of(Target::axes[0], Shape::axes) : 0;
    return replace_extent(filled_extents<Shape::rank>(dyn), named_place % Shape::rank, given[0]);
  }
}

template <class Shape, class Target>
using rule_shape = shape_with<per_axis<Shape, Target>(Target::axes)>;

template <class Shape, class Target, bool Given>
consteval auto padded_extents() {
  auto all = rule_shape<Shape, Target>::axes;
  const auto has_length = per_axis<Shape, Target>(filled_extents<Target::rank>(Given ? 1 : dyn));
  for (std::size_t axis = 0; axis < Shape::rank; ++axis) {
    const index_t own = Shape::axes[axis];
    if (all[axis] < 0 && (is_name(own) || (own != dyn && has_length[axis] == dyn))) all[axis] = own;
  }
  return all;
}

template <class Leaf, class Value, class Target, bool Given, bool WithLengths>
auto plan_leaf(const padding<Value, Target, Given, WithLengths>& rule) {
  if constexpr (sparse<Leaf> || untyped<Leaf> || named_tensors<Leaf>) {
    return refusal<diagnostic::wrong_element_type<Leaf, diagnostic::dense_tensor>>{};
  } else if constexpr (input_shape<Leaf>::rank == 0) {
    return unpadded<Leaf>{};
  } else if constexpr (Target::rank != 1 && Target::rank != Leaf::rank) {
    return refusal<check<false, diagnostic::shapes_differ<shape_of<Leaf>, Target>>>{};
  } else if constexpr (clashing_names(shape_of<Leaf>::axes, rule_shape<shape_of<Leaf>, Target>::axes)) {
    return refusal<check<false, diagnostic::shapes_differ<shape_of<Leaf>, rule_shape<shape_of<Leaf>, Target>>>>{};
  } else if constexpr (!std::same_as<Value, default_pad> && !scalar_of<Value, value_of<Leaf>>) {
    return refusal<diagnostic::element_types_differ<value_of<Leaf>, Value>>{};
  } else {
    using T = value_of<Leaf>;
    padded<T, shape_with<padded_extents<shape_of<Leaf>, Target, Given>()>, WithLengths> plan{
        T{}, per_axis<shape_of<Leaf>, Target>(rule.lengths), {}, rule.truncate, std::min(rule.axes, Leaf::rank)};
    if constexpr (!std::same_as<Value, default_pad>) plan.value = scalar_as<T>("padded_batch", rule.value);
    for (std::size_t axis = 0; axis < Leaf::rank; ++axis)
      plan.free[axis] = plan.lengths[axis] == dyn && shape_of<Leaf>::static_extents[axis] == dyn;
    return plan;
  }
}

template <std::size_t I, class Element, class Rules>
const auto& rule_for(const Rules& rules) {
  if constexpr (is_padding<Rules>) {
    return rules;
  } else if constexpr (tuple_like<Rules>) {
    return std::get<I>(rules);
  } else if constexpr (Rules::template contains<member_name<I, Element>>) {
    return rules[field_name<member_name<I, Element>>{}];
  } else {
    return no_rule;
  }
}

template <class Element, class Rules>
consteval auto find_rules_fault() {
  if constexpr (is_padding<Rules>) {
    return type<void>;
  } else if constexpr (tuple_like<Element> && tuple_like<Rules>) {
    return type<check<arity<Element>() == arity<Rules>(), diagnostic::elements_differ<Element, Rules>>>;
  } else if constexpr (record_like<Rules> && structure<Element> && !tuple_like<Element>) {
    return []<class... Fields, class... Named>(std::type_identity<record<Fields...>>,
                                               std::type_identity<record<Named...>>) {
      return type<
          check_all<check<record<Fields...>::template contains<Named::name>,
                          diagnostic::no_such_field<field_name<Named::name>, diagnostic::fields<Fields::name...>>>...>>;
    }(type<with_leaves<Element, std::type_identity>>, type<Rules>);
  } else {
    return type<diagnostic::elements_differ<Element, Rules>>;
  }
}

/// `Element`'s structure with a plan for each leaf, or a refusal. One rule serves all the leaves under it,
/// and a field that no rule names gets the default.
template <class Element, class Rules>
auto plan_padding(const Rules& rules) {
  using fault = typename decltype(find_rules_fault<Element, Rules>())::type;
  if constexpr (!passes<fault>) {
    return refusal<fault>{};
  } else if constexpr (structure<Element>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      using verdict =
          check_all<refused_t<decltype(plan_padding<member_t<I, Element>>(rule_for<I, Element>(rules)))>...>;
      if constexpr (passes<verdict>) {
        return rebuilder<Element, std::index_sequence<I...>,
                         decltype(plan_padding<member_t<I, Element>>(rule_for<I, Element>(
                             rules)))...>::make(plan_padding<member_t<I, Element>>(rule_for<I, Element>(rules))...);
      } else {
        return refusal<verdict>{};
      }
    }(members_of<Element>{});
  } else {
    return plan_leaf<owned_t<Element>>(rules);
  }
}

/// A bucket's boundary leaves alone the fields that have rules, unless it would then apply to nothing.
template <class Element, class Rules>
auto plan_bucket_padding(const Rules& rules) {
  auto plan = plan_padding<Element>(rules);
  bool has_other_use = false;
  for_each_leaf([&](const auto& leaf) { has_other_use = has_other_use || leaf.has_axis_without_rule(); }, plan);
  if (has_other_use) for_each_leaf([](auto& leaf) { leaf.let_rule_win(); }, plan);
  return plan;
}

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
