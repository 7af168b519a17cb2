#pragma once
#include <sluice/core/state/checkpoint_format.hpp>
#include <sluice/core/state/codec.hpp>

#include <functional>
#include <span>
#include <vector>

// A checkpoint's payload is a list of objects. This writes it, and restores all of its objects or none.
namespace sluice::inline SLUICE_ABI::detail {

/// True of the library's stateful objects, whose `restore` defers every change.
template <class T>
inline constexpr bool defers_restore = false;

template <class T>
std::string state_of(const T& object, state_writer out = {}) {
  out.write(object);
  return std::move(state_access::bytes(out));
}

struct saved_object {
  std::string_view type;
  int version = 1;
  /// Of its state. `restore_lanes` puts an iterator that it has upgraded beside objects as they were saved.
  std::uint32_t format = checkpoint_version;
  std::string_view state;

  void write(state_writer& out) const {
    codec<std::string>::write(out, type);
    write_count(out, version);
    write_count(out, format);
    codec<std::string>::write(out, state);
  }
  static saved_object read(state_reader& in) {
    saved_object found{read_raw(in, read_length(in)), 1, state_access::format(in), {}};
    if (found.format > 1) found.version = static_cast<int>(read_at_most(in, max_state_version));
    if (found.format > 2) found.format = static_cast<std::uint32_t>(read_at_most(in, checkpoint_version));
    found.state = read_raw(in, read_length(in));
    return found;
  }
};

/// With one copy of the states, which may be large.
SLUICE_ON_DEMAND
std::string encode_objects(std::span<const saved_object> objects) {
  state_writer out;
  std::size_t room = checkpoint_overhead + 16;
  for (const saved_object& each : objects) room += each.type.size() + each.state.size() + 32;
  state_access::bytes(out).reserve(room);
  state_access::bytes(out).resize(checkpoint_header_size);
  write_count(out, objects.size());
  for (const saved_object& each : objects) each.write(out);
  return seal_in_place(std::move(state_access::bytes(out)));
}
SLUICE_PRECOMPILE(encode_objects);

template <class... Objects>
[[nodiscard]] std::string encode_checkpoint(const Objects&... objects) {
  return encode_objects(std::array<saved_object, sizeof...(objects)>{
      saved_object{type_name<Objects>(), state_version_of<Objects>, checkpoint_version, state_of(objects)}...});
}

/// A reader at the first of a checkpoint's objects, of which there must be so many.
SLUICE_ON_DEMAND
state_reader open_objects(std::string_view checkpoint, std::size_t objects) {
  const unsealed_checkpoint found = unseal_checkpoint(checkpoint);
  state_reader in = state_access::reader(found.payload, found.format);
  const std::size_t saved = read_length(in);
  if (saved != objects) fail("expected ", objects, " objects, but ", saved, " were saved");
  return in;
}

/// One `restore` call. Unless it is committed, every object is left, or put back, as it was.
SLUICE_ON_DEMAND
class restoration {
public:
  restoration(std::string_view checkpoint, std::size_t objects) : in_(open_objects(checkpoint, objects)) {}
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
    const saved_object saved = saved_object::read(in_);
    if (saved.type != type_name<T>())
      fail("expected object ", parts_.size(), " to be ", type_name<T>(), ", but ", saved.type, " was saved");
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

  state_reader in_;
  std::vector<state_reader> parts_;
  std::vector<std::function<void()>> undo_;
};

template <class... Objects>
void decode_checkpoint(std::string_view bytes, Objects&... objects) {
  restoration<> all(bytes, sizeof...(objects));
  (all.add(objects), ...);
  all.commit();
}

}  // namespace sluice::inline SLUICE_ABI::detail
