#pragma once
#include <sluice/tensor.hpp>

// The categories that a column has in training.
namespace sluice::inline SLUICE_ABI::detail {

/// Gives each known category a code from 1 on. Code 0 is for a missing value and for any other category.
class category_codes {
public:
  /// With up to so many codes, a node has a flag for each. With more, it lists those that go left.
  static constexpr std::size_t most_flags = 8160;
  /// The most that go left at one node.
  static constexpr std::size_t most_left = 32;
  /// Floats hold every whole number below this.
  static constexpr float id_limit = 1 << 24;

  category_codes() = default;
  /// The ids rise.
  SLUICE_ON_DEMAND
  explicit category_codes(std::vector<float> ids) : ids_(std::move(ids)) {
    const float largest = ids_.empty() ? 0 : ids_.back();
    direct_.resize(static_cast<std::size_t>(std::min(largest, 65'535.f)) + 1);
    for (std::size_t i = 0; i < ids_.size() && ids_[i] < 65'536; ++i)
      direct_[static_cast<std::size_t>(ids_[i])] = static_cast<std::uint32_t>(i + 1);
  }

  static bool is_id(float value) { return value >= 0 && value < id_limit && value == std::trunc(value); }

  /// The number of codes.
  [[nodiscard]] std::size_t size() const { return ids_.size() + 1; }
  [[nodiscard]] bool has_flags() const { return size() <= most_flags; }
  /// What a node takes to say which codes go left.
  [[nodiscard]] std::size_t set_bytes() const { return has_flags() ? size() : most_left * sizeof(std::uint32_t); }
  [[nodiscard]] const std::vector<float>& ids() const { return ids_; }

  SLUICE_ON_DEMAND
  [[nodiscard]] SLUICE_INLINE std::uint32_t operator()(float value) const {
    if (value >= 0 && value < static_cast<float>(direct_.size())) {
      const auto id = static_cast<std::int32_t>(value);
      return static_cast<float>(id) == value ? direct_[to_size(id)] : 0;
    }
    const auto found = std::lower_bound(ids_.begin(), ids_.end(), value);
    return found != ids_.end() && *found == value ? static_cast<std::uint32_t>(found - ids_.begin() + 1) : 0;
  }

private:
  std::vector<float> ids_;
  /// The codes of the small ids.
  std::vector<std::uint32_t> direct_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
