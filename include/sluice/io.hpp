#pragma once
// File formats.
#include <sluice/data.hpp>
#include <sluice/io/idx.hpp>
