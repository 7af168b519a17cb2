#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// File formats.
#include <sluice/data.hpp>
#include <sluice/io/csv.hpp>
#include <sluice/io/csv_fields.hpp>
#include <sluice/io/example.hpp>
#include <sluice/io/example_writer.hpp>
#include <sluice/io/idx.hpp>
#include <sluice/io/libsvm.hpp>
#include <sluice/io/npy.hpp>
#include <sluice/io/npz.hpp>
#include <sluice/io/partitions.hpp>
#include <sluice/io/text_lines.hpp>
#include <sluice/io/tfrecord.hpp>
#include <sluice/io/tfrecord_writer.hpp>
