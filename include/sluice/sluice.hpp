#pragma once
// Every module but interop.
#include <sluice/core.hpp>
#include <sluice/data.hpp>
#include <sluice/io.hpp>
#include <sluice/tensor.hpp>
