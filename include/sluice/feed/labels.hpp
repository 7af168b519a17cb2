#pragma once
#include <sluice/core/deferred.hpp>
#include <sluice/data/batching/padding.hpp>
#include <sluice/data/batching/padding_plan.hpp>
#include <sluice/data/batching/rows.hpp>
#include <sluice/tensor.hpp>

// What a feeder does to each field of one example. A *rule* is `as_inputs`, `raw_labels` or a number of classes.
namespace sluice::inline SLUICE_ABI {
namespace detail {

struct as_inputs {};
struct raw_labels_t {};
struct no_labels_t {};

template <index_t Count, class T>
struct class_count {
  using value_type = T;
  static constexpr index_t static_count = Count;
  index_t count;
};

}  // namespace detail

/// Labels keep their values and type.
inline constexpr detail::raw_labels_t raw_labels;
/// Stands for `y` when there is none.
inline constexpr detail::no_labels_t no_labels;

/// Integer labels become one-hot rows of `T`.
template <index_t Count, detail::number T = float>
  requires(Count >= 2)
[[nodiscard]] constexpr detail::class_count<Count, T> classes() {
  return {Count};
}

template <detail::number T = float>
[[nodiscard]] detail::class_count<dyn, T> classes(detail::integer count) {
  if (count < 2) detail::fail("classes: expected 2 or more, got ", count.value, ": for no encoding, use raw_labels");
  return {count};
}

namespace detail {

template <class Rule>
concept counted_classes = requires { Rule::static_count; };

template <class Rule>
concept named_counts = instance_of<Rule, std::map> && whole_number<typename Rule::mapped_type>;

/// The number of classes, or 0 for none.
template <class Rule>
index_t class_count_of([[maybe_unused]] const Rule& rule) {
  if constexpr (counted_classes<Rule>) {
    return rule.count;
  } else if constexpr (whole_number<Rule>) {
    if (integer(rule) < 0) fail("n_classes: expected 0 or more, got ", rule);
    return integer(rule) < 2 ? 0 : integer(rule).value;
  } else {
    return 0;
  }
}

template <std::size_t I, class Part, class Rule>
const auto& rule_of_member(const Rule& rule) {
  if constexpr (!structure<Rule>) {
    return rule;
  } else if constexpr (tuple_like<Rule>) {
    return std::get<I>(rule);
  } else if constexpr (Rule::template contains<member_name<I, Part>>) {
    return rule[field_name<member_name<I, Part>>{}];
  } else {
    return raw_labels;
  }
}

/// `void` if `Rule` suits examples of type `Part`.
template <class Part, class Rule>
consteval auto find_labels_fault() {
  if constexpr (structure<Part> && (!structure<Rule> || tuple_like<Part> == tuple_like<Rule>)) {
    using names = std::conditional_t<
        structure<Rule>,
        typename decltype(find_rules_fault<Part, std::conditional_t<structure<Rule>, Rule, default_padding>>())::type,
        void>;
    if constexpr (passes<names>) {
      return []<std::size_t... I>(std::index_sequence<I...>) {
        return type<
            check_all<typename decltype(find_labels_fault<member_t<I, Part>, plain<decltype(rule_of_member<I, Part>(
                                                                                 std::declval<Rule>()))>>())::type...>>;
      }(members_of<Part>{});
    } else {
      return type<names>;
    }
  } else if constexpr (counted_classes<Rule> && typed_input<Part>) {
    return type<integer_domain<input_value<Part>>>;
  } else {
    constexpr bool at_run_time =
        (untyped<Part> && whole_number<Rule>) || (named_tensors<Part> && (whole_number<Rule> || named_counts<Rule>));
    return type<
        check<std::same_as<Rule, raw_labels_t> || (counted_classes<Rule> && !sparse<Part>) || at_run_time,
              std::conditional_t<whole_number<Rule>, diagnostic::n_classes_is_an_integer_use_classes_or_raw_labels,
                                 diagnostic::elements_differ<Part, Rule>>>>;
  }
}

template <class Part, class Rule>
using labels_check = typename decltype(find_labels_fault<Part, Rule>())::type;

/// The structure of `f(leaf, its rule, its name)`, called in order. A `tensor_map` gives a map.
template <class Part, class Rule, class F>
SLUICE_INLINE auto transform_fields(const Part& part, const Rule& rule, const F& f, piece name = "") {
  if constexpr (structure<Part>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      using result = rebuilder<Part, std::index_sequence<I...>,
                               decltype(transform_fields(member<I>(part), rule_of_member<I, Part>(rule), f))...>;
      return std::apply(
          result::make,
          std::tuple<decltype(transform_fields(member<I>(part), rule_of_member<I, Part>(rule), f))...>{
              transform_fields(member<I>(part), rule_of_member<I, Part>(rule), f, member_label<I, Part>())...});
    }(members_of<Part>{});
  } else if constexpr (named_tensors<Part> && named_counts<Rule>) {
    for (const auto& entry : rule) {
      if (!part.contains(entry.first)) fail("n_classes: the labels have no field \"", entry.first, '"');
    }
    std::map<std::string, decltype(f(part.begin()->second, 0, name))> all;
    for (const auto& [key, x] : part) all.emplace(key, f(x, rule.contains(key) ? rule.at(key) : 0, key));
    return all;
  } else if constexpr (named_tensors<Part>) {
    std::map<std::string, decltype(f(part.begin()->second, rule, name))> all;
    for (const auto& [key, x] : part) all.emplace(key, f(x, rule, key));
    return all;
  } else {
    return f(part, rule, name);
  }
}

/// Labels lose a leading axis of extent 1. For a typed tensor, the compiler must know that extent.
template <class Example>
concept squeezes =
    typed_input<Example> && input_shape<Example>::rank > 0 && input_shape<Example>::static_extents[0] == 1;

/// The extents of a field after its rule, from those of one example of type `Example`.
template <class Example, class Rule>
std::vector<index_t> fed_extents(std::span<const index_t> example, const Rule& rule) {
  if constexpr (std::same_as<Rule, as_inputs>) {
    return example.empty() && !sparse<Example> ? std::vector<index_t>{1} : std::vector(example.begin(), example.end());
  } else {
    const bool squeezed = squeezes<Example> || (untyped<Example> && !example.empty() && example[0] == 1);
    std::vector<index_t> all(example.begin() + (squeezed ? 1 : 0), example.end());
    if (class_count_of(rule) > 0) all.push_back(class_count_of(rule));
    return all;
  }
}

template <class X>
auto example_extents(const X& x) {
  if constexpr (sparse<X>) {
    return x.dense_shape();
  } else if constexpr (untyped<X>) {
    return x.shape();
  } else if constexpr (typed_input<X>) {
    return measure(x).extents();
  } else {
    return extents<0>{};
  }
}

/// Calls `use(values)` with an `any_tensor`'s class ids.
void with_class_ids(const any_tensor& x, const auto& use) {
  visit_dtype(x.dtype(), [&]<class T>(std::type_identity<T>) {
    if constexpr (whole_number<T>) {
      use(std::span(any_access::values<const T>(x), to_size(x.size())));
    } else {
      fail("n_classes: expected integer labels, got ", describe(x));
    }
  });
}

/// Throws if one of an example's class ids is out of range. `where()` names the example.
template <class Labels, class Rule>
void check_labels(const Labels& labels, const Rule& rule, const auto& where) {
  (void)transform_fields(labels, rule, [&]<class X, class Each>(const X& x, const Each& each, piece name) {
    const index_t count = class_count_of(each);
    const auto check_all_of = [&](const auto& ids) {
      for (const auto id : ids) {
        if (std::cmp_less(+id, 0) || std::cmp_greater_equal(+id, count)) {
          fail(where(), join(name).empty() ? "" : join(", field \"", name, '"'), ": expected a label in [0, ", count,
               "), got ", +id);
        }
      }
    };
    if constexpr (untyped<X>) {
      if (count > 0) with_class_ids(x, check_all_of);
    } else if constexpr (counted_classes<Each>) {
      check_all_of(readable(x));
    }
    return 0;
  });
}

/// Applies a rule to one field of one example.
struct field_feeder {
  template <class X, class Rule>
  SLUICE_INLINE auto operator()(const X& x, const Rule& rule, piece) const {
    if constexpr (untyped<X>) {
      return feed_untyped(x, rule);
    } else if constexpr (std::same_as<Rule, as_inputs> && scalar<X>) {
      return std::array{x};
    } else if constexpr (std::same_as<Rule, as_inputs>) {
      return x;
    } else if constexpr (squeezes<X> && input_shape<X>::rank == 1) {
      return encode(value_of<X>(x[0]), rule);
    } else if constexpr (squeezes<X>) {
      return encode(x[0], rule);
    } else {
      return encode(x, rule);
    }
  }

private:
  template <class X, class Rule>
  SLUICE_INLINE static auto encode(const X& x, [[maybe_unused]] const Rule& rule) {
    if constexpr (counted_classes<Rule>) {
      return make_one_hot<Rule::static_count, typename Rule::value_type>(operand(x), rule.count);
    } else {
      return x;
    }
  }

  template <class Rule>
  static any_tensor feed_untyped(const any_tensor& x, const Rule& rule) {
    const deferred<std::vector<index_t>, Rule> shape = fed_extents<any_tensor>(x.shape(), rule);
    const index_t count = class_count_of(rule);
    if (count == 0) return any_access::wrap(any_access::owner(x), x.data(), x.dtype(), shape, true);
    using T = typename std::conditional_t<counted_classes<Rule>, Rule, class_count<dyn, float>>::value_type;
    any_tensor encoded = any_access::allocate(dtype_of<T>, shape, scratch());
    with_class_ids(x, [&](auto ids) {
      write_values(one_hot<T>(borrow<dyn>(ids.data(), ids.size()), count), any_access::values<T>(encoded));
    });
    return encoded;
  }
};

/// The function that a feeder maps over its examples: `x`, or with labels `(x, y)`.
template <class Rule>
struct example_feeder {
  static constexpr bool labelled = !std::same_as<Rule, no_labels_t>;
  Rule rule;

  template <class Example>
  SLUICE_INLINE auto operator()(const Example& example) const {
    if constexpr (labelled) {
      return std::tuple(transform_fields(member<0>(example), as_inputs{}, field_feeder{}),
                        transform_fields(member<1>(example), rule, field_feeder{}));
    } else {
      return transform_fields(example, as_inputs{}, field_feeder{});
    }
  }

  void check([[maybe_unused]] const auto& example, [[maybe_unused]] const auto& where) const {
    if constexpr (labelled) check_labels(member<1>(example), rule, where);
  }

  /// The shapes of a batch's inputs (`Side` 0) or labels (1), from an example or with `Whole` from all of them.
  template <std::size_t Side, bool Whole = false, class Example>
  [[nodiscard]] auto shapes(const Example& example, index_t batch_size) const {
    const auto of_field = [&]<class X>(const X& x, const auto& each, piece) {
      const auto found = example_extents(x);
      using one = typename decltype([] {
        if constexpr (Whole && (typed_input<X> || sparse<X>)) {
          return type<slice_t<X>>;
        } else {
          return type<X>;
        }
      }())::type;
      std::vector<index_t> all = fed_extents<one>(std::span<const index_t>(found).subspan(Whole ? 1 : 0), each);
      all.insert(all.begin(), batch_size);
      return all;
    };
    if constexpr (!labelled) {
      return transform_fields(example, as_inputs{}, of_field);
    } else if constexpr (Side == 0) {
      return transform_fields(member<0>(example), as_inputs{}, of_field);
    } else {
      return transform_fields(member<1>(example), rule, of_field);
    }
  }
};

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
