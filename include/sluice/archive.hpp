#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// Tar files, and zstd, xz, bzip2 and lz4 for every reader. Link with libarchive and those four libraries.
#include <sluice/archive/compressions.hpp>
#include <sluice/archive/tar.hpp>
#include <sluice/data.hpp>
#include <sluice/io/shard_files.hpp>
