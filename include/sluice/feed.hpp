#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// Data feeders.
#include <sluice/data.hpp>
#include <sluice/feed/check_array.hpp>
#include <sluice/feed/setup.hpp>
#include <sluice/feed/standardizer.hpp>
