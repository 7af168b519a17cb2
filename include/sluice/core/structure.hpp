#pragma once
#include <sluice/core/error.hpp>
#include <sluice/core/record.hpp>

#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/concept/struct.hpp>
#include <boost/hana/define_struct.hpp>

#include <string>
#include <tuple>

// Walks nested tuples, records and Hana-adapted structs. Anything else is a leaf.
namespace sluice::inline SLUICE_ABI::detail {

template <class T>
concept tuple_like = instance_of<T, std::tuple> || instance_of<T, std::pair>;

template <class T>
concept record_like = instance_of<T, record>;

template <class T>
concept user_struct = std::is_class_v<plain<T>> && !tuple_like<T> && !record_like<T> && hana::Struct<plain<T>>::value;

template <class T>
concept structure = tuple_like<T> || record_like<T> || user_struct<T>;

template <structure T>
consteval std::size_t arity() {
  if constexpr (user_struct<T>) {
    return decltype(hana::length(hana::accessors<plain<T>>()))::value;
  } else {
    return std::tuple_size_v<plain<T>>;
  }
}

template <class T>
using members_of = std::make_index_sequence<arity<T>()>;

template <std::size_t I, structure T>
SLUICE_INLINE constexpr decltype(auto) member(T&& whole) {
  if constexpr (tuple_like<T>) {
    return std::get<I>(std::forward<T>(whole));
  } else if constexpr (record_like<T>) {
    return std::forward<T>(whole).template get<I>();
  } else {
    return hana::second(hana::at_c<I>(hana::accessors<plain<T>>()))(std::forward<T>(whole));
  }
}

template <std::size_t I, class T>
using member_t = plain<decltype(member<I>(std::declval<T&>()))>;

template <std::size_t I, class... Fields>
consteval auto name_in(std::type_identity<record<Fields...>>) {
  return std::tuple_element_t<I, std::tuple<Fields...>>::name;
}
template <std::size_t I, user_struct T>
consteval auto name_in(std::type_identity<T>) {
  return []<char... Chars>(hana::string<Chars...>) {
    return fixed_string<sizeof...(Chars) + 1>({Chars..., '\0'});
  }(plain<decltype(hana::first(hana::at_c<I>(hana::accessors<T>())))>{});
}

template <std::size_t I, class T>
inline constexpr auto member_name = name_in<I>(type<plain<T>>);

template <class T, class Indices, class... Members>
struct rebuilder {
  using type = std::tuple<Members...>;
  SLUICE_INLINE static constexpr type make(Members&&... members) { return type(std::forward<Members>(members)...); }
};
template <class T, std::size_t... I, class... Members>
  requires(!tuple_like<T>)
struct rebuilder<T, std::index_sequence<I...>, Members...> {
  using type = record<field<member_name<I, T>, Members>...>;
  SLUICE_INLINE static constexpr type make(Members&&... members) {
    return type(field<member_name<I, T>, Members>{std::forward<Members>(members)}...);
  }
};

/// A structure like `T` that holds `Members`: a tuple for a tuple or pair, else a record.
template <class T, class Indices, class... Members>
using rebuilt = typename rebuilder<plain<T>, Indices, Members...>::type;

template <class F, class T, std::size_t... I>
SLUICE_INLINE constexpr auto transform_members(const F& f, T&& whole, std::index_sequence<I...>) {
  using builder = rebuilder<plain<T>, std::index_sequence<I...>, decltype(f(member<I>(std::forward<T>(whole))))...>;
  // NOLINTNEXTLINE(bugprone-use-after-move): each use takes another member
  return builder::make(f(member<I>(std::forward<T>(whole)))...);
}

/// The structure of `f(member)`, called in no set order. A reference that `f` returns stays one.
template <class F, structure T>
SLUICE_INLINE constexpr auto transform_members(const F& f, T&& whole) {
  return transform_members(f, std::forward<T>(whole), members_of<T>{});
}

template <class F>
struct on_leaves {
  const F& f;

  template <class T>
  SLUICE_INLINE constexpr decltype(auto) operator()(T&& part) const {
    if constexpr (structure<T>) {
      return transform_members(*this, std::forward<T>(part));
    } else {
      return f(std::forward<T>(part));
    }
  }
};

/// As `transform_members`, at every depth.
template <class F, class T>
SLUICE_INLINE constexpr decltype(auto) transform_leaves(const F& f, T&& whole) {
  return on_leaves<F>{f}(std::forward<T>(whole));
}

template <class F, class T, class... Others>
SLUICE_INLINE constexpr void for_each_leaf(const F& f, T&& whole, Others&&... others);

template <std::size_t I, class F, class... Ts>
SLUICE_INLINE constexpr void for_each_leaf_of_member(const F& f, Ts&... wholes) {
  for_each_leaf(f, member<I>(wholes)...);
}
template <std::size_t... I, class F, class... Ts>
SLUICE_INLINE constexpr void for_each_leaf_of_members(std::index_sequence<I...>, const F& f, Ts&... wholes) {
  (for_each_leaf_of_member<I>(f, wholes...), ...);
}

/// Calls `f` in order with each leaf of `whole` and what stands in the same place in the others.
template <class F, class T, class... Others>
SLUICE_INLINE constexpr void for_each_leaf(const F& f, T&& whole, Others&&... others) {
  if constexpr (structure<T>) {
    for_each_leaf_of_members(members_of<T>{}, f, whole, others...);
  } else {
    f(whole, others...);
  }
}

template <class T, template <class> class Leaf>
consteval auto find_leaf_types() {
  if constexpr (structure<T>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return type<
          rebuilt<T, std::index_sequence<I...>, typename decltype(find_leaf_types<member_t<I, T>, Leaf>())::type...>>;
    }(members_of<T>{});
  } else {
    return type<Leaf<T>>;
  }
}

/// The structure of `T` with `Leaf<L>` in the place of each leaf `L`.
template <class T, template <class> class Leaf>
using with_leaves = typename decltype(find_leaf_types<T, Leaf>())::type;

template <class T, template <class> class Trait>
consteval bool all_leaves() {
  if constexpr (structure<T>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (all_leaves<member_t<I, T>, Trait>() && ...);
    }(members_of<T>{});
  } else {
    return Trait<plain<T>>::value;
  }
}

/// A member's name, or its position in a tuple.
template <std::size_t I, structure T>
piece member_label() {
  if constexpr (tuple_like<T>) {
    return I;
  } else {
    return member_name<I, T>.view();
  }
}

/// Puts a member's label in front of a path such as `a.b`.
SLUICE_ON_DEMAND
SLUICE_COLD void prepend_label(piece label, std::string& path) {
  join_pieces({label, path.empty() ? "" : ".", path}).swap(path);
}
SLUICE_PRECOMPILE(prepend_label);

/// Counts down through the leaves, and builds the path of the one at 0 on the way back up.
struct leaf_finder {
  std::size_t ordinal;
  std::string path;

  template <class T>
  bool find() {
    if constexpr (structure<T>) {
      return find_among<T>(members_of<T>{});
    } else {
      return ordinal-- == 0;
    }
  }
  template <class T, std::size_t... I>
  bool find_among(std::index_sequence<I...>) {
    return ((find<member_t<I, T>>() && (prepend_label(member_label<I, T>(), path), true)) || ...);
  }
};

/// For messages: ` in field "a.b"` for the leaf with this ordinal, or nothing if `T` is a leaf itself.
template <class T>
SLUICE_COLD std::string in_field(std::size_t ordinal) {
  leaf_finder finder{ordinal, {}};
  if (!structure<T> || !finder.find<T>()) return {};
  return join_pieces({" in field \"", finder.path, "\""});
}

}  // namespace sluice::inline SLUICE_ABI::detail
