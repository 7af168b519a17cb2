#pragma once
#include <sluice/core/diagnostic.hpp>
#include <sluice/core/field.hpp>

#include <boost/hana/accessors.hpp>
#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/pair.hpp>
#include <boost/hana/string.hpp>
#include <boost/hana/tuple.hpp>

#include <array>
#include <tuple>

// A tuple whose fields are found by name.
namespace sluice::inline SLUICE_ABI::detail {

namespace hana = boost::hana;

/// The position of the field called `name`, or the number of fields if there is none.
template <class... Fields>
consteval std::size_t position_of(std::string_view name) {
  const std::array<std::string_view, sizeof...(Fields)> names{Fields::name.view()...};
  std::size_t position = 0;
  while (position < names.size() && names[position] != name) ++position;
  return position;
}

template <class... Fields>
consteval bool names_are_distinct() {
  [[maybe_unused]] std::size_t position = 0;
  return ((position_of<Fields...>(Fields::name.view()) == position++) && ...);
}

}  // namespace sluice::inline SLUICE_ABI::detail

namespace sluice {

/// Named values in a fixed order: `record{"x"_f = t, "y"_f = 3}`. Read one with `r["x"_f]` or all with
/// a structured binding. A record is a Hana `Struct`.
template <class... Fields>
class SLUICE_ABI_TAG record {
  static_assert(detail::names_are_distinct<Fields...>(), "a record's field names must differ");

  template <fixed_string Name>
  static constexpr std::size_t position = detail::position_of<Fields...>(Name.view());

public:
  template <fixed_string Name>
  static constexpr bool contains = position<Name> < sizeof...(Fields);

  constexpr record()
    requires(std::is_default_constructible_v<typename Fields::type> && ...)
  = default;
  constexpr record(Fields... fields)
    requires(sizeof...(Fields) > 0)
      : fields_(std::move(fields)...) {}

  /// From a record with the same names whose values convert, such as views to tensors.
  template <class... Others>
    requires(sizeof...(Others) == sizeof...(Fields) &&
             ((Others::name.view() == Fields::name.view() &&
               std::is_convertible_v<const typename Others::type&, typename Fields::type>) &&
              ...))
  constexpr record(const record<Others...>& other) : fields_(Fields{other[field_name<Others::name>{}]}...) {}

  template <std::size_t I>
  [[nodiscard]] constexpr auto& get() & {
    return detail::hana::at_c<I>(fields_).value;
  }
  template <std::size_t I>
  [[nodiscard]] constexpr const auto& get() const& {
    return detail::hana::at_c<I>(fields_).value;
  }
  template <std::size_t I>
  [[nodiscard]] constexpr auto&& get() && {
    return std::move(detail::hana::at_c<I>(fields_)).value;
  }

  template <fixed_string Name>
    requires contains<Name>
  [[nodiscard]] constexpr auto& operator[](field_name<Name>) & {
    return get<position<Name>>();
  }
  template <fixed_string Name>
    requires contains<Name>
  [[nodiscard]] constexpr const auto& operator[](field_name<Name>) const& {
    return get<position<Name>>();
  }
  /// By value, so that `for (auto v : next_batch()["x"_f])` does not dangle.
  template <fixed_string Name>
    requires contains<Name>
  [[nodiscard]] constexpr auto operator[](field_name<Name>) && {
    return std::move(*this).template get<position<Name>>();
  }
  template <fixed_string Name>
    requires(!contains<Name>)
  auto operator[](field_name<Name>)
      const& -> mistake<diagnostic::no_such_field<field_name<Name>, diagnostic::fields<Fields::name...>>>;
  auto operator[](
      const char*) const& -> mistake<diagnostic::field_name_needs_the_suffix_f<diagnostic::fields<Fields::name...>>>;

  friend constexpr bool operator==(const record& a, const record& b)
    requires(std::equality_comparable<typename Fields::type> && ...)
  {
    return ((a[field_name<Fields::name>{}] == b[field_name<Fields::name>{}]) && ...);
  }

private:
  detail::hana::basic_tuple<Fields...> fields_{};
};

template <fixed_string... Names, class... Ts>
record(field<Names, Ts>...) -> record<field<Names, Ts>...>;

}  // namespace sluice

template <class... Fields>
struct std::tuple_size<sluice::record<Fields...>> : std::integral_constant<std::size_t, sizeof...(Fields)> {};

template <std::size_t I, class... Fields>
struct std::tuple_element<I, sluice::record<Fields...>> : std::tuple_element<I, std::tuple<typename Fields::type...>> {
};

template <class... Fields>
struct boost::hana::accessors_impl<sluice::record<Fields...>> {
  static constexpr auto apply() { return list(std::index_sequence_for<Fields...>{}); }

private:
  template <sluice::fixed_string Name, std::size_t... I>
  static constexpr auto key(std::index_sequence<I...>) {
    return hana::string_c<Name.chars[I]...>;
  }
  template <std::size_t I>
  struct getter {
    template <class Record>
    constexpr decltype(auto) operator()(Record&& record) const {
      return std::forward<Record>(record).template get<I>();
    }
  };
  template <std::size_t... I>
  static constexpr auto list(std::index_sequence<I...>) {
    return hana::make_tuple(
        hana::make_pair(key<Fields::name>(std::make_index_sequence<Fields::name.view().size()>{}), getter<I>{})...);
  }
};
