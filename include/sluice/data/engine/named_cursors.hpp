#pragma once
#include <sluice/core/error.hpp>
#include <sluice/core/storage.hpp>
#include <sluice/core/threads/fork.hpp>

#include <map>

// The cursors that iterators share by name.
namespace sluice::detail {

/// An iterator's hold on a name, which is free again when the last one goes.
class cursor_name {
public:
  /// `fresh` becomes the name's cursor if it has none. `element` stands for the element type.
  cursor_name(std::string name, const std::shared_ptr<void>& fresh, const void* element,
              const std::string& element_name)
      : name_(std::move(name)) {
    const std::lock_guard lock(all().mutex);
    entry& found = all().entries.try_emplace(name_, entry{fresh, element, element_name}).first->second;
    if (found.element != element) {
      fail("create_initializable_iterator: the iterator named \"", name_, "\" yields ", found.element_name, ", not ",
           element_name);
    }
    ++found.holds;
    cursor_ = found.cursor;
  }
  cursor_name(const cursor_name&) = delete;
  cursor_name& operator=(const cursor_name&) = delete;
  ~cursor_name() {
    const std::lock_guard lock(all().mutex);
    const auto found = all().entries.find(name_);
    if (--found->second.holds == 0) all().entries.erase(found);
  }

  [[nodiscard]] const std::shared_ptr<void>& cursor() const { return cursor_; }

private:
  struct entry {
    std::shared_ptr<void> cursor;
    const void* element;
    std::string element_name;
    std::size_t holds = 0;
  };
  struct registry {
    fork_safe_mutex mutex;
    std::map<std::string, entry> entries;
  };

  /// Never destroyed, since an iterator may be static.
  static registry& all() {
    static auto* const made = new registry;
    return *made;
  }

  std::string name_;
  std::shared_ptr<void> cursor_;
};

}  // namespace sluice::detail
