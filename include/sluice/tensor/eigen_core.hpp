#pragma once
// Includes Eigen as a system header, so that its warnings stay out of a build that finds it with -I.
#include <sluice/core/intrinsics.hpp>

#pragma GCC system_header
#include <Eigen/Core>
