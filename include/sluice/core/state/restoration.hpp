#pragma once
#include <sluice/core/state/saved_objects.hpp>

#include <functional>
#include <memory>
#include <vector>

// Restores all of a checkpoint's objects, or none.
namespace sluice::inline SLUICE_ABI::detail {

/// True of the library's stateful objects, whose `restore` defers every change.
template <class T>
inline constexpr bool defers_restore = false;

/// One `restore` call. Unless it is committed, every object is left, or put back, as it was.
template <class Later = void>
class restoration {
public:
  restoration(std::string_view checkpoint, object_names names) : saved_(read_objects(checkpoint, names)) {}
  restoration(const restoration&) = delete;
  restoration& operator=(const restoration&) = delete;
  ~restoration() {
    for (; !undo_.empty(); undo_.pop_back()) {
      try {
        undo_.back()();
      } catch (...) {  // NOLINT(bugprone-empty-catch): the error in flight is the one to report
      }
    }
  }

  template <class T>
  void add(T& object) {
    const saved_object& saved = saved_[parts_.size()];
    if (saved.type != type_name<T>())
      fail("expected object ", saved.name.empty() ? join(parts_.size()) : join(saved.name), " to be ", type_name<T>(),
           ", but ", saved.type, " was saved");
    state_reader& part = parts_.emplace_back(state_access::reader(saved.state, saved.format));
    state_access::begin_version(part, saved.version, state_version_of<T>);
    if constexpr (defers_restore<T>) {
      object.restore(part);
    } else if constexpr (stateful<T> || holds_stateful<T>) {
      back_up(object);
      read_at_once(part, object);
    } else {
      state_access::defer(part, [&object, value = std::make_shared<T>(part.read<T>())] { object = std::move(*value); });
    }
    expect_state(state_access::bytes(part).empty());
  }

  void commit() {
    undo_.clear();
    for (state_reader& part : parts_) state_access::commit(part);
  }

private:
  /// A user's object changes as it is read, so it is saved first. One that refuses is blank, and has nothing to lose.
  template <class T>
  void back_up(T& object) {
    try {
      undo_.emplace_back([&object, before = state_of(object, state_access::backup_writer())] {
        state_reader in = state_access::backup_reader(before, state_version_of<T>);
        read_at_once(in, object);
      });
    } catch (const std::bad_alloc&) {
      throw;
    } catch (...) {  // NOLINT(bugprone-empty-catch)
    }
  }

  std::vector<deferred<saved_object, Later>> saved_;
  std::vector<state_reader> parts_;
  std::vector<std::function<void()>> undo_;
};

template <class... Objects>
void decode_checkpoint(std::string_view bytes, Objects&... objects) {
  restoration<> all(bytes, {object_name<Objects>()...});
  (all.add(object_in(objects)), ...);
  all.commit();
}

}  // namespace sluice::inline SLUICE_ABI::detail
