#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// Files of JSON lines. Link with simdjson.
#include <sluice/data.hpp>
#include <sluice/io/shard_files.hpp>
#include <sluice/json/coco.hpp>
#include <sluice/json/jsonl.hpp>
