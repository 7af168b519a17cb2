#pragma once
#include <sluice/data/runtime/pass.hpp>

// A pipeline with its types erased, as `any_dataset` and the iterators hold it.
namespace sluice::inline SLUICE_ABI::detail {

/// An outline has no element types and no `typed_calls`, and so is quicker to compile and to make.
enum class detail_level : std::uint8_t { outline, whole };

struct saveable_cursor : any_cursor {
  virtual void save(stage_state& out) const = 0;
  virtual void restore(stage_reader& in) = 0;
};

struct any_node {
  any_node() = default;
  any_node(const any_node&) = delete;
  any_node& operator=(const any_node&) = delete;
  virtual ~any_node() = default;

  [[nodiscard]] virtual std::unique_ptr<saveable_cursor> open(const context& where) const = 0;
  [[nodiscard]] virtual index_t size() const = 0;
  [[nodiscard]] virtual stage_info describe(detail_level depth, index_t lane) const = 0;
  virtual void find_carryovers(carryover_uses& uses, index_t lane) const = 0;

  /// It has a `distribute`.
  bool has_lanes = false;
  bool has_saveable_cursor = false;
};

/// Takes the node over. A `make_shared` would be compiled again for each type of node.
SLUICE_ON_DEMAND
std::shared_ptr<const any_node> share_node(const any_node* made) { return std::shared_ptr<const any_node>(made); }
SLUICE_PRECOMPILE(share_node);

}  // namespace sluice::inline SLUICE_ABI::detail
