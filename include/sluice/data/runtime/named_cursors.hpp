#pragma once
#include <sluice/data/runtime/resumable_pass.hpp>

// The cursors that iterators share by name.
namespace sluice::inline SLUICE_ABI::detail {

/// The cursor of that name, which is free again when its last iterator goes, or with no name a new one. `element`
/// stands for the element type.
SLUICE_ON_DEMAND
std::shared_ptr<iterator_cursor> find_cursor(const std::string& name, const void* element,
                                             std::string (*element_name)()) {
  struct entry {
    std::weak_ptr<iterator_cursor> cursor;
    const void* element;
    std::string (*element_name)();
  };
  if (name.empty()) return std::make_shared<iterator_cursor>();
  // Never destroyed, since an iterator may be static.
  static auto& [mutex, entries] = *new std::pair<fork_safe_mutex, std::map<std::string, entry>>;
  const std::lock_guard lock(mutex);
  std::erase_if(entries, [](const auto& each) { return each.second.cursor.expired(); });
  entry& found = entries[name];
  std::shared_ptr<iterator_cursor> cursor = found.cursor.lock();
  if (!cursor) found = {cursor = std::make_shared<iterator_cursor>(), element, element_name};
  if (found.element != element) {
    fail("create_initializable_iterator: the iterator named \"", name, "\" yields ", found.element_name(), ", not ",
         element_name());
  }
  return cursor;
}
SLUICE_PRECOMPILE(find_cursor);

}  // namespace sluice::inline SLUICE_ABI::detail
