#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// Errors, records, random numbers, hashes, saved state and threads.
#include <sluice/core/error.hpp>
#include <sluice/core/fingerprint.hpp>
#include <sluice/core/philox.hpp>
#include <sluice/core/record.hpp>
#include <sluice/core/state/checkpoint.hpp>
#include <sluice/core/structure.hpp>
#include <sluice/core/threads/parallel_for.hpp>
