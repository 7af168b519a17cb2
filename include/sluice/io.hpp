#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// File formats.
#include <sluice/data.hpp>
#include <sluice/io/csv/csv.hpp>
#include <sluice/io/csv/fields.hpp>
#include <sluice/io/idx.hpp>
#include <sluice/io/numpy/npy.hpp>
#include <sluice/io/numpy/npz.hpp>
#include <sluice/io/numpy/partitions.hpp>
#include <sluice/io/read_file.hpp>
#include <sluice/io/shard_files.hpp>
#include <sluice/io/text/libsvm.hpp>
#include <sluice/io/text/text_lines.hpp>
#include <sluice/io/tfrecord/example.hpp>
#include <sluice/io/tfrecord/example_writer.hpp>
#include <sluice/io/tfrecord/tfrecord.hpp>
#include <sluice/io/tfrecord/tfrecord_writer.hpp>
#include <sluice/io/tokens/token_file_writer.hpp>
#include <sluice/io/tokens/token_files.hpp>
#include <sluice/io/usage.hpp>
