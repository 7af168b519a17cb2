#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// Tables from and to any library that speaks Arrow's C interfaces. It needs no library itself.
#include <sluice/data.hpp>
#include <sluice/interop/arrow/from_arrow.hpp>
#include <sluice/interop/arrow/to_arrow.hpp>
