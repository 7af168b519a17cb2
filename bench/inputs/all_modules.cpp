#include <sluice/sluice.hpp>

#include "first_pipeline.cpp"
