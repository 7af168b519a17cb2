#pragma once
// These come first, since errors print the chain of includes that led to them.
#include <sluice/core/diagnostic.hpp>
#include <sluice/tensor/axis.hpp>
#include <sluice/tensor/tensor.hpp>
// After those, for the same reason.
#include <sluice/tensor/ops/names.hpp>

// Every module but interop.
#include <sluice/boosting.hpp>
#include <sluice/core.hpp>
#include <sluice/core/components.hpp>
#include <sluice/data.hpp>
#include <sluice/feed.hpp>
#include <sluice/io.hpp>
#include <sluice/lookup.hpp>
#include <sluice/seq2seq.hpp>
#include <sluice/tensor.hpp>
