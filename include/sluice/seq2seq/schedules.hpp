#pragma once
#include <sluice/core/integer.hpp>

#include <algorithm>
#include <cmath>

// The schedules of Bengio et al. (2015), as the probability of sampling: it rises from 0 as training goes on.
namespace sluice::inline SLUICE_ABI {
namespace detail {

inline double training_step(const char* operation, integer step) {
  if (step < 0) fail(operation, ": expected a step of 0 or more, got ", step.value);
  return static_cast<double>(step.value);
}

}  // namespace detail

/// Reaches `limit` after `steps`, and stays there.
[[nodiscard]] inline float linear_schedule(detail::integer step, detail::integer steps, double limit = 1) {
  if (!(limit >= 0 && limit <= 1)) detail::fail("linear_schedule: expected a limit in [0, 1], got ", limit);
  const auto span = static_cast<double>(detail::positive("linear_schedule", "a number of steps", steps));
  return static_cast<float>(limit * std::min(detail::training_step("linear_schedule", step) / span, 1.0));
}

/// `1 - k^step`, for `k` in (0, 1).
[[nodiscard]] inline float exponential_schedule(detail::integer step, double k) {
  if (!(k > 0 && k < 1)) detail::fail("exponential_schedule: expected k in (0, 1), got ", k);
  return static_cast<float>(1 - std::pow(k, detail::training_step("exponential_schedule", step)));
}

/// `1 - k / (k + exp(step / k))`, for `k` of 1 or more.
[[nodiscard]] inline float inverse_sigmoid_schedule(detail::integer step, double k) {
  if (!(k >= 1 && std::isfinite(k))) detail::fail("inverse_sigmoid_schedule: expected k of 1 or more, got ", k);
  return static_cast<float>(1 - (k / (k + std::exp(detail::training_step("inverse_sigmoid_schedule", step) / k))));
}

}  // namespace sluice::inline SLUICE_ABI
