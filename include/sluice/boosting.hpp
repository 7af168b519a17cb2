#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// Boosted trees, and their parts: the stats accumulator, buckets and splits.
#include <sluice/boosting/bucketizer.hpp>
#include <sluice/boosting/quantile_sketch.hpp>
#include <sluice/boosting/splits.hpp>
#include <sluice/boosting/stats_accumulator.hpp>
#include <sluice/boosting/trees/auc.hpp>
#include <sluice/boosting/trees/train.hpp>
#include <sluice/boosting/trees/write_xgboost.hpp>
#include <sluice/core/threads/parallel_for.hpp>
#include <sluice/tensor.hpp>
