#pragma once
#include <sluice/core/diagnostic.hpp>
#include <sluice/core/field.hpp>

// Overloads of last resort. A call that fits no other gets one short error that shows how it is written, in place of a
// list of candidates.
namespace sluice::diagnostic {

/// Clang cuts a piece of more than 35 characters.
template <fixed_string... Pieces>
struct write_it_as;
template <fixed_string... Names>
struct the_options_are;
template <fixed_string Header>
struct include_the_header;

}  // namespace sluice::diagnostic

namespace sluice::inline SLUICE_ABI::detail {

/// A parameter that takes any argument, but less readily than one whose type is deduced.
struct anything {
  constexpr anything(const auto&) {}
};

#ifdef __clang__
/// Clang matches braces only by their names, so these are ours and those of other libraries.
struct wrong_options {
  anything batch_size = 0, shuffle = 0, num_workers = 0, workers = 0, num_threads = 0, num_parallel_calls = 0,
           thread = 0, drop_last = 0, pin_memory = 0, drop_remainder = 0, delimiter = 0, sep = 0, header = 0,
           skiprows = 0, na_values = 0, threads = 0;
};
#define SLUICE_WRONG_OPTIONS const detail::wrong_options&
#define SLUICE_COUNT_OF_OPTIONS int = 0
#else
// GCC matches any braces to an array, and then names each field.
#define SLUICE_WRONG_OPTIONS const detail::anything(&)[Count]
#define SLUICE_COUNT_OF_OPTIONS std::size_t Count
#endif

}  // namespace sluice::inline SLUICE_ABI::detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SLUICE_ANY_ARGUMENTS                                                                                \
  detail::anything, detail::anything = 0, detail::anything = 0, detail::anything = 0, detail::anything = 0, \
                    detail::anything = 0

/// Each true overload of `name` must be no template, or deduce an argument's type. Else a right call is ambiguous.
#define SLUICE_USAGE(name, ...) \
  template <auto...>            \
  auto name(SLUICE_ANY_ARGUMENTS) -> mistake<diagnostic::write_it_as<__VA_ARGS__>>

/// The same for braces, as the second argument, that are not its options.
#define SLUICE_OPTIONS(name, ...)                                                                                     \
  template <class = void, SLUICE_COUNT_OF_OPTIONS>                                                                    \
  auto name(detail::anything, SLUICE_WRONG_OPTIONS, detail::anything = 0, detail::anything = 0, detail::anything = 0, \
            detail::anything = 0) -> mistake<diagnostic::the_options_are<__VA_ARGS__>>
// NOLINTEND(bugprone-macro-parentheses)
