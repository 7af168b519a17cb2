#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// Sources, stages and iterators.
#include <sluice/data/batch.hpp>
#include <sluice/data/cache.hpp>
#include <sluice/data/concatenate.hpp>
#include <sluice/data/custom_stage.hpp>
#include <sluice/data/enumerate.hpp>
#include <sluice/data/explain.hpp>
#include <sluice/data/filter.hpp>
#include <sluice/data/from_generator.hpp>
#include <sluice/data/from_range.hpp>
#include <sluice/data/from_source.hpp>
#include <sluice/data/from_tensor_slices.hpp>
#include <sluice/data/from_tensors.hpp>
#include <sluice/data/interleave.hpp>
#include <sluice/data/map.hpp>
#include <sluice/data/padded_batch.hpp>
#include <sluice/data/prefetch.hpp>
#include <sluice/data/profile.hpp>
#include <sluice/data/progress.hpp>
#include <sluice/data/random_map.hpp>
#include <sluice/data/range.hpp>
#include <sluice/data/repeat.hpp>
#include <sluice/data/sample_from_datasets.hpp>
#include <sluice/data/scan.hpp>
#include <sluice/data/shard.hpp>
#include <sluice/data/shuffle.hpp>
#include <sluice/data/split.hpp>
#include <sluice/data/take.hpp>
#include <sluice/data/unbatch.hpp>
#include <sluice/data/unique.hpp>
#include <sluice/data/window.hpp>
#include <sluice/data/zip.hpp>
#include <sluice/tensor.hpp>
