#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// Tables and their initializers.
#include <sluice/io.hpp>
#include <sluice/lookup/build_vocabulary.hpp>
#include <sluice/lookup/hash_table.hpp>
#include <sluice/lookup/hashed_cross.hpp>
#include <sluice/lookup/index_tables.hpp>
#include <sluice/lookup/mutable_table.hpp>
#include <sluice/lookup/tensor_initializer.hpp>
#include <sluice/lookup/text.hpp>
#include <sluice/lookup/text_file_initializer.hpp>
#include <sluice/lookup/vocabulary_table.hpp>
