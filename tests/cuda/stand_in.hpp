#pragma once
#include <array>
#include <atomic>

// What the stand-in for CUDA's runtime has seen.
namespace stand_in {

inline std::array<std::atomic<int>, 2> calls_on_device;
inline std::atomic<int> pinnings;
/// Set it to act as a thread that captures a graph.
inline std::atomic<bool> is_capturing;
inline std::atomic<int> broken_captures;

}  // namespace stand_in
