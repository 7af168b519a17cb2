#pragma once
#include <sluice/data/batching/batch_columns.hpp>
#include <sluice/data/batching/padding.hpp>

// Matches a user's padding rules to the leaves of an element, and makes of them a plan for the batcher.
namespace sluice::inline SLUICE_ABI::detail {

template <class Later>
inline constexpr column_calls padded_calls{&close_padded<Later>, [](column_row, column_row) { return std::string(); },
                                           &stack_padded<Later>, &dense_bytes<Later>};

/// The plan for a leaf without axes, which is only stacked.
template <class Leaf>
struct unpadded {
  /// Among the element's leaves.
  std::size_t ordinal = 0;

  static void name_field(const char*, const std::string&) {}
  static void describe(std::string&) {}
  static void check(const auto&, index_t) {}
  static void prepare(const column&) {}
  SLUICE_INLINE static void open(auto& into, const auto& first, index_t rows, index_t, pool* from) {
    into.open(first, rows, from);
  }
  SLUICE_INLINE static void put(auto& into, index_t row, const auto& x, bool, pool* from) { into.put(row, x, from); }
  static auto take(column& from) { return static_cast<column_for<Leaf>&>(from).take(); }
};

/// The plan for a tensor. `Row` is the shape of a padded row.
template <class Leaf, class Row, size_report Report>
struct padded {
  using T = value_of<Leaf>;

  pad_rule rule;
  std::size_t ordinal = 0;

  void name_field(const char* operation, const std::string& field) {
    rule.operation = operation;
    rule.field = field;
  }
  void describe(std::string& out) const {
    const T& value = *static_cast<const T*>(rule.value.get());
    out += join("pad to ", shape_text(rule.lengths), rule.truncates ? " truncating" : "");
    if constexpr (arithmetic<T>) out += join(" with ", +value);
    if constexpr (text<T>) out += join(" with \"", value, '"');
    out += "; ";
  }
  void check(const auto& x, index_t boundary) const { rule.check(measure(x).extents().data(), boundary); }
  void prepare(dense_column& into) const {
    into.padding = &rule;
    into.calls = &padded_calls<std::void_t<T>>;
  }
  SLUICE_INLINE static void open(dense_column& into, const auto&, index_t rows, index_t boundary, pool* from) {
    into.boundary = boundary;
    open_padded(into, rows, from);
  }
  SLUICE_INLINE static void put(auto& into, index_t row, const auto& x, bool is_settled, pool*) {
    into.put_padded(row, x, is_settled);
  }
  static auto take(column& closed) {
    auto& from = static_cast<column_for<Leaf>&>(closed);
    auto values = from.template take_as<tensor_of<T, stacked_shape<dyn, Row>>>();
    constexpr index_t rank = Row::rank;
    if constexpr (Report == size_report::lengths) {
      auto lengths = tensor_access::allocate<index_t>(shape<dyn>(from.rows), from.lengths_from);
      for (index_t i = 0; i < from.rows; ++i) lengths.data()[i] = from.lengths[to_size(i * rank)];
      return record{"values"_f = std::move(values), "lengths"_f = std::move(lengths)};
    } else if constexpr (Report == size_report::shapes) {
      auto shapes = tensor_access::allocate<index_t>(shape<dyn, rank>(from.rows), from.lengths_from);
      std::copy(from.lengths.begin(), from.lengths.end(), shapes.data());
      return record{"values"_f = std::move(values), "shapes"_f = std::move(shapes)};
    } else {
      return values;
    }
  }
};

/// `Leaves` has the element's structure, with a plan for each leaf.
template <class Leaves>
struct padding_plan {
  Leaves leaves;
  /// The input's items are its tokens, which nothing changes while a job has them.
  bool is_settled;

  void prepare(auto& columns) const {
    for_each_leaf([](const auto& leaf, auto& into) { leaf.prepare(into); }, leaves, columns.leaves);
  }
  SLUICE_INLINE void open(auto& columns, const auto& first, index_t rows, index_t boundary, pool* from) const {
    for_each_leaf([&](const auto& leaf, auto& into, const auto& x) { leaf.open(into, x, rows, boundary, from); },
                  leaves, columns.leaves, first);
  }
  SLUICE_INLINE void put(auto& columns, index_t row, const auto& item, pool* from) const {
    for_each_leaf([&](const auto& leaf, auto& into, const auto& x)
                      SLUICE_INLINE_LAMBDA { leaf.put(into, row, x, is_settled, from); },
                  leaves, columns.leaves, item);
  }
  [[nodiscard]] auto take(const column_set& columns) const {
    return transform_leaves([&](const auto& leaf) { return leaf.take(*columns.all[leaf.ordinal]); }, leaves);
  }
  /// Throws if an item is too long.
  void check(const auto& item, index_t boundary) const {
    for_each_leaf([&](const auto& leaf, const auto& x) { leaf.check(x, boundary); }, leaves, item);
  }
  /// As a checkpoint knows it.
  [[nodiscard]] std::string text() const {
    std::string pads;
    for_each_leaf([&](const auto& leaf) { leaf.describe(pads); }, leaves);
    return pads + type_name<decltype(take(std::declval<column_set&>()))>();
  }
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

template <class Leaf, class Value, class Target, bool Given, size_report Report>
auto plan_leaf(const padding<Value, Target, Given, Report>& rule) {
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
    const auto value = std::make_shared<T>();
    if constexpr (!std::same_as<Value, default_pad>) *value = scalar_as<T>("padded_batch", rule.value);
    const auto lengths = per_axis<shape_of<Leaf>, Target>(rule.lengths);
    const auto& fixed = shape_of<Leaf>::static_extents;
    const auto fill = [](const void* with, void* to, index_t count) {
      std::fill_n(static_cast<T*>(to), count, *static_cast<const T*>(with));
    };
    return padded<Leaf, shape_with<padded_extents<shape_of<Leaf>, Target, Given>()>, Report>{
        {"",
         {lengths.begin(), lengths.end()},
         {fixed.begin(), fixed.end()},
         std::min(rule.axes, Leaf::rank),
         rule.truncate,
         value,
         fill}};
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

template <class Element, class Rules>
auto make_padding_plan(const char* operation, const Rules& rules, bool is_settled) {
  padding_plan<decltype(plan_padding<Element>(rules))> plan{plan_padding<Element>(rules), is_settled};
  std::size_t ordinal = 0;
  for_each_leaf([&](auto& leaf) { leaf.name_field(operation, in_field<Element>(leaf.ordinal = ordinal++)); },
                plan.leaves);
  return plan;
}

}  // namespace sluice::inline SLUICE_ABI::detail
