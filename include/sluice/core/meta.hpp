#pragma once
#include <sluice/core/attributes.hpp>

#include <concepts>
#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

// Small tools for computing with types.
namespace sluice::inline SLUICE_ABI::detail {

template <class T>
using plain = std::remove_cvref_t<T>;

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template<Arguments...>, Template> = true;

template <class T, template <class...> class Template>
concept instance_of = is_instance<plain<T>, Template>;

template <class T>
concept arithmetic = std::is_arithmetic_v<plain<T>>;

template <class T>
concept whole_number = std::integral<plain<T>> && !std::same_as<plain<T>, bool>;

template <class T>
concept text = std::convertible_to<const plain<T>&, std::string_view> && !std::is_null_pointer_v<plain<T>>;

template <class T>
struct without_optional : std::type_identity<T> {};
template <class T>
struct without_optional<std::optional<T>> : std::type_identity<T> {};

/// A type as a value, so that `if constexpr` chains can compute types.
template <class T>
inline constexpr std::type_identity<T> type{};

}  // namespace sluice::inline SLUICE_ABI::detail
