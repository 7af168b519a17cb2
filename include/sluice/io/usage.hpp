#pragma once
#include <sluice/core/usage.hpp>
#include <sluice/io/columns.hpp>

// How the readers are written, for the error of a call that is written otherwise.
namespace sluice::inline SLUICE_ABI {

SLUICE_USAGE(csv_dataset, "csv_dataset(files, {options},", "column<\"name\", float>(), ...)");
SLUICE_OPTIONS(csv_dataset, "delimiter = ';', header, decimal", "quote, missing, skip_lines, ...");
template <detail::text Name>
auto csv_dataset(detail::anything, std::initializer_list<Name>)
    -> mistake<diagnostic::write_it_as<"csv_dataset(files, {options},", "column<\"name\", float>(), ...)">>;
template <detail::any_column Column>
auto tfrecord_dataset(detail::anything, const Column&, detail::anything = 0, detail::anything = 0, detail::anything = 0)
    -> mistake<diagnostic::write_it_as<"tfrecord_dataset(files, {options},", "feature<\"name\", float>(), ...)">>;
SLUICE_USAGE(write_npy, "write_npy(path, x)");

}  // namespace sluice::inline SLUICE_ABI
