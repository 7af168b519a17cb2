#pragma once
#include <sluice/core/usage.hpp>
#include <sluice/io/columns.hpp>

// How the readers are written, for the error of a call that is written otherwise.
namespace sluice::inline SLUICE_ABI {

// These leave alone a list of `csv_field`s, from which nothing is deduced.
template <detail::text Name>
auto csv_dataset(detail::anything, const Name&, const auto&...)
    -> mistake<diagnostic::write_it_as<"csv_dataset(files, {options},", "column<\"name\", float>(), ...)">>;
template <detail::text Name>
auto csv_dataset(detail::anything, std::initializer_list<Name>)
    -> mistake<diagnostic::write_it_as<"csv_dataset(files, {options},", "column<\"name\", float>(), ...)">>;
template <class = void, SLUICE_COUNT_OF_OPTIONS>
auto csv_dataset(detail::anything, SLUICE_WRONG_OPTIONS, SLUICE_ANY_ARGUMENTS)
    -> mistake<diagnostic::the_options_are<"delimiter = ';', header, decimal", "quote, missing, skip_lines, ...">>;
template <detail::any_column Column>
auto tfrecord_dataset(detail::anything, const Column&, detail::anything = 0, detail::anything = 0, detail::anything = 0)
    -> mistake<diagnostic::write_it_as<"tfrecord_dataset(files, {options},", "feature<\"name\", float>(), ...)">>;
SLUICE_USAGE(write_npy, "write_npy(path, x)");

}  // namespace sluice::inline SLUICE_ABI
