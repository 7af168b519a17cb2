#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// Sources, stages and iterators.
#include <sluice/data/batching/batch.hpp>
#include <sluice/data/batching/padded_batch.hpp>
#include <sluice/data/batching/unbatch.hpp>
#include <sluice/data/batching/window.hpp>
#include <sluice/data/inspect/explain.hpp>
#include <sluice/data/inspect/profile.hpp>
#include <sluice/data/inspect/progress.hpp>
#include <sluice/data/sources/from_generator.hpp>
#include <sluice/data/sources/from_range.hpp>
#include <sluice/data/sources/from_source.hpp>
#include <sluice/data/sources/from_tensor_slices.hpp>
#include <sluice/data/sources/from_tensors.hpp>
#include <sluice/data/sources/range.hpp>
#include <sluice/data/sources/sample_from_datasets.hpp>
#include <sluice/data/sources/zip.hpp>
#include <sluice/data/stages/cache.hpp>
#include <sluice/data/stages/concatenate.hpp>
#include <sluice/data/stages/custom_stage.hpp>
#include <sluice/data/stages/enumerate.hpp>
#include <sluice/data/stages/filter.hpp>
#include <sluice/data/stages/interleave.hpp>
#include <sluice/data/stages/map.hpp>
#include <sluice/data/stages/prefetch.hpp>
#include <sluice/data/stages/random_map.hpp>
#include <sluice/data/stages/repeat.hpp>
#include <sluice/data/stages/scan.hpp>
#include <sluice/data/stages/shard.hpp>
#include <sluice/data/stages/shuffle.hpp>
#include <sluice/data/stages/split.hpp>
#include <sluice/data/stages/take.hpp>
#include <sluice/data/stages/unique.hpp>
#include <sluice/tensor.hpp>
