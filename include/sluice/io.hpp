#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// File formats.
#include <sluice/data.hpp>
#include <sluice/io/idx.hpp>
