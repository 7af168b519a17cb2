#pragma once
#include <sluice/core/bytes.hpp>
#include <sluice/core/error.hpp>
#include <sluice/core/integer.hpp>
#include <sluice/core/storage.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The writer and the reader of an object's state.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// The format that is written. Every earlier one is read too.
inline constexpr std::uint32_t checkpoint_version = 3;
inline constexpr index_t max_state_version = 1'000'000;

/// 1, unless a type declares a `state_version`.
template <class T>
inline constexpr int state_version_of = 1;
template <class T>
  requires requires { int{T::state_version}; }
inline constexpr int state_version_of<T> = T::state_version;

/// How a value is saved. A specialisation has `name()`, `write(out, value)` and `read(in)`.
/// All three are part of the checkpoint format.
template <class T>
struct codec {};

template <class T>
concept encodable = requires { &codec<plain<T>>::read; };

struct state_access;

}  // namespace detail

class state_writer;
class state_reader;

/// An object that `save` and `restore` accept, beside plain values.
template <class T>
concept stateful = requires(T& object, const T& constant, state_writer& out, state_reader& in) {
  constant.save(out);
  object.restore(in);
};

namespace detail {

template <class T>
inline constexpr bool holds_stateful = false;
template <class T>
inline constexpr bool holds_stateful<std::vector<T>> = stateful<T> || holds_stateful<T>;
template <class T>
inline constexpr bool holds_stateful<std::optional<T>> = stateful<T> || holds_stateful<T>;

inline void write_varint(state_writer& out, std::uint64_t value);
[[nodiscard]] inline std::uint64_t read_varint(state_reader& in);
[[nodiscard]] inline std::size_t read_length(state_reader& in);

}  // namespace detail

/// A value, a stateful object, or a vector or optional of those.
template <class T>
concept saveable = detail::encodable<T> || stateful<detail::plain<T>> || detail::holds_stateful<detail::plain<T>>;

/// Receives an object's state: numbers, strings, elements, stateful objects, and optionals and vectors of them.
class state_writer {
public:
  template <saveable... Ts>
  void write(const Ts&... values) {
    (write_one(values), ...);
  }

private:
  friend detail::state_access;

  template <class T>
  void write_one(const T& value) {
    if constexpr (stateful<T>) {
      value.save(*this);
    } else if constexpr (detail::holds_stateful<T> && detail::instance_of<T, std::optional>) {
      detail::write_varint(*this, value ? 1 : 0);
      if (value) write_one(*value);
    } else if constexpr (detail::holds_stateful<T>) {
      detail::write_varint(*this, value.size());
      for (const auto& each : value) write_one(each);
    } else {
      detail::codec<T>::write(*this, value);
    }
  }

  std::string bytes_;
  bool is_backup_ = false;
};

/// Hands back what a `state_writer` received, in the same order and with the same types.
class state_reader {
public:
  template <detail::encodable T>
  [[nodiscard]] T read() {
    return detail::codec<T>::read(*this);
  }
  template <saveable... Ts>
  void read(Ts&... values) {
    (read_one(values), ...);
  }

  /// The `state_version` with which this object, source or stage was saved: 1 if it declared none.
  [[nodiscard]] int version() const { return version_; }

private:
  friend detail::state_access;

  state_reader(std::string_view bytes, std::uint32_t format) : bytes_(bytes), format_(format) {}

  template <class T>
  void read_one(T& value) {
    if constexpr (stateful<T>) {
      value.restore(*this);
    } else if constexpr (detail::holds_stateful<T>) {
      read_objects(value);
    } else {
      value = read<T>();
    }
  }

  /// Objects that are there are restored in place, since they may be handles, or need arguments to be made.
  template <class T>
  void read_objects(std::vector<T>& objects) {
    const std::size_t count = detail::read_length(*this);
    if constexpr (std::default_initializable<T> && std::move_constructible<T>) objects.resize(count);
    check_count(objects.size(), count);
    for (T& each : objects) read_one(each);
  }
  template <class T>
  void read_objects(std::optional<T>& object) {
    if (detail::read_varint(*this) == 0) return object.reset();
    if constexpr (std::default_initializable<T>) {
      if (!object) object.emplace();
    }
    check_count(object ? 1 : 0, 1);
    if (object) read_one(*object);
  }
  static void check_count(std::size_t present, std::size_t saved) {
    if (present != saved)
      detail::fail("expected ", saved, " objects to restore into, got ", present, ", and they have no default value");
  }

  std::string_view bytes_;
  std::uint32_t format_;
  int version_ = 1;
  bool is_backup_ = false;
  bool defers_ = true;
  std::vector<std::function<void()>> changes_;
  const std::function<index_t(std::string_view)>* find_window_ = nullptr;
};

namespace detail {

struct state_access {
  static std::string& bytes(state_writer& out) { return out.bytes_; }
  static const std::string& bytes(const state_writer& out) { return out.bytes_; }
  static std::string_view& bytes(state_reader& in) { return in.bytes_; }
  static state_reader reader(std::string_view bytes, std::uint32_t format = checkpoint_version) {
    return {bytes, format};
  }
  static std::uint32_t format(const state_reader& in) { return in.format_; }

  /// Returns the version that was being read.
  static int begin_version(state_reader& in, int saved, int newest) {
    if (saved > newest)
      fail<failed_precondition>("it holds version ", saved, " of a state, and this program reads up to ", newest);
    return std::exchange(in.version_, saved);
  }
  static void end_version(state_reader& in, int outer) { in.version_ = outer; }

  /// A backup is only for undoing a restore, so an object that is blank may be written as such.
  static state_writer backup_writer() {
    state_writer out;
    out.is_backup_ = true;
    return out;
  }
  static state_reader backup_reader(std::string_view bytes, int version) {
    state_reader in = reader(bytes);
    in.version_ = version;
    in.is_backup_ = true;
    return in;
  }
  static bool is_backup(const auto& stream) { return stream.is_backup_; }

  /// Set by the upgrader: where the window starts that has these values, which format 1 saved in place of that number.
  static auto& find_window(state_reader& in) { return in.find_window_; }

  /// Puts off a change, which must not throw, until every object has been read without error.
  static void defer(state_reader& in, std::function<void()> change) {
    in.defers_ ? in.changes_.push_back(std::move(change)) : change();
  }
  /// Calls `read` with changes put off, or not. Those that only this call put off are then made.
  static void read_with(state_reader& in, bool defers, const auto& read) {
    const std::size_t first = in.changes_.size();
    const bool outer = std::exchange(in.defers_, defers);
    read();
    in.defers_ = outer;
    if (!outer) commit(in, first);
  }
  static void commit(state_reader& in, std::size_t first = 0) {
    for (std::size_t i = first; i < in.changes_.size(); ++i) in.changes_[i]();
    in.changes_.resize(first);
  }
};

/// For a user's object, which may use each member as soon as it has read it.
void read_at_once(state_reader& in, auto& object) {
  state_access::read_with(in, false, [&] { in.read(object); });
}

inline void expect_state(bool holds) {
  if (!holds) fail<data_loss>("the saved state is not what this object writes");
}

inline void write_raw(state_writer& out, std::string_view bytes) { state_access::bytes(out) += bytes; }

[[nodiscard]] inline std::string_view read_raw(state_reader& in, std::size_t count) {
  std::string_view& rest = state_access::bytes(in);
  expect_state(count <= rest.size());
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

inline void write_varint(state_writer& out, std::uint64_t value) { append_varint(state_access::bytes(out), value); }

inline std::uint64_t read_varint(state_reader& in) {
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    expect_state(shift < 64);
    const std::uint64_t byte = static_cast<unsigned char>(read_raw(in, 1)[0]);
    value |= (byte & 0x7FU) << shift;
    if (byte < 0x80) return value;
  }
}

/// A number in [0, limit].
[[nodiscard]] inline index_t read_at_most(state_reader& in, index_t limit) {
  const std::uint64_t value = read_varint(in);
  expect_state(limit >= 0 && value <= static_cast<std::uint64_t>(limit));
  return static_cast<index_t>(value);
}
inline void write_count(state_writer& out, integer count) {
  write_varint(out, static_cast<std::uint64_t>(count.value));
}

/// The length of a list, which the remaining bytes bound, so that a false one allocates nothing.
inline std::size_t read_length(state_reader& in) {
  return to_size(read_at_most(in, std::ssize(state_access::bytes(in))));
}

/// Writes what `write()` does with its length in front, so that it can be passed over or moved whole.
void write_section(state_writer& out, const auto& write) {
  std::string& bytes = state_access::bytes(out);
  const std::size_t start = bytes.size();
  append_little(bytes, std::uint64_t{0});
  write();
  const std::uint64_t length = bytes.size() - start - sizeof length;
  bytes.replace(start, sizeof length, bytes_of(&length, 1));
}
inline std::string_view skip_section(state_reader& in) {
  return read_raw(in, load_little<std::uint64_t>(read_raw(in, sizeof(std::uint64_t)).data()));
}
void read_section(state_reader& in, const auto& read) {
  std::string_view& rest = state_access::bytes(in);
  const std::string_view section = skip_section(in);
  const std::string_view after = std::exchange(rest, section);
  read();
  expect_state(rest.empty());
  rest = after;
}

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
