#pragma once
#include <sluice/core/meta.hpp>

#include <cstddef>
#include <string_view>

// A value with a name that the compiler knows.
namespace sluice {

/// A string as a template argument. Compilers print it as text, which keeps errors readable.
template <std::size_t N>
struct SLUICE_ABI_TAG fixed_string {
  char chars[N]{};  // NOLINT(*-avoid-c-arrays): a std::array would print as numbers

  constexpr fixed_string(const char (&literal)[N]) {  // NOLINT(*-avoid-c-arrays)
    for (std::size_t i = 0; i < N; ++i) chars[i] = literal[i];
  }
  [[nodiscard]] constexpr std::string_view view() const { return {chars, N - 1}; }
};

/// One named member of a record.
template <fixed_string Name, class T>
struct SLUICE_ABI_TAG field {
  static constexpr auto name = Name;
  using type = T;
  T value;
};

/// A field that was copied from a variable, and knows which, so that `restore` can set that variable.
template <fixed_string Name, class Variable>
struct SLUICE_ABI_TAG field_from : field<Name, std::remove_const_t<Variable>> {
  Variable* variable;
};

/// A name for a variable that cannot be copied. Only `save` and `restore` take one.
template <fixed_string Name, class Variable>
struct SLUICE_ABI_TAG named_variable {
  static constexpr auto name = Name;
  Variable* variable;
};

template <fixed_string Name>
struct SLUICE_ABI_TAG field_name;  // clang-format misreads the definition with the tag on it.

/// What `"x"_f` is: `"x"_f = value` makes a field and `r["x"_f]` reads one.
template <fixed_string Name>
struct field_name {
  template <class T>
  [[nodiscard]] constexpr auto operator=(T&& value) const {  // NOLINT(misc-unconventional-assign-operator)
    using given = std::remove_reference_t<T>;
    if constexpr (!std::is_lvalue_reference_v<T> || !std::is_same_v<std::decay_t<T>, std::remove_const_t<given>>) {
      return field<Name, std::decay_t<T>>{std::forward<T>(value)};
    } else if constexpr (std::is_copy_constructible_v<given>) {
      return field_from<Name, given>{{value}, &value};
    } else {
      return named_variable<Name, given>{&value};
    }
  }
};

}  // namespace sluice

namespace sluice::inline SLUICE_ABI::inline literals {
template <fixed_string Name>
[[nodiscard]] constexpr field_name<Name> operator""_f() {
  return {};
}
}  // namespace sluice::inline SLUICE_ABI::inline literals

namespace sluice::diagnostic {
template <fixed_string... Names>
struct fields;
}
