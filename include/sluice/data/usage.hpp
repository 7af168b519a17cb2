#pragma once
#include <sluice/core/usage.hpp>

// How sources and stages are written, for the error of a call that is written otherwise.
namespace sluice::inline SLUICE_ABI {

template <class = void>  // So that it never competes with `batch<B>(size)`.
auto batch(SLUICE_ANY_ARGUMENTS)
    -> mistake<diagnostic::write_it_as<"batch(size, {.threads = 2})", "batch(size, drop_remainder)">>;
SLUICE_OPTIONS(batch, "drop_remainder, threads", "memory, read_ahead_bytes");
SLUICE_USAGE(map, "map(function, {.threads = 2})");
SLUICE_OPTIONS(map, "threads");
SLUICE_USAGE(random_map, "random_map(function, {.seed = 1})");
SLUICE_OPTIONS(random_map, "seed, stream, threads, redraw");
SLUICE_USAGE(filter, "filter(predicate)");
SLUICE_USAGE(from_tensor_slices, "from_tensor_slices(x, y)");
SLUICE_USAGE(zip, "zip(dataset, dataset)");

}  // namespace sluice::inline SLUICE_ABI
