#pragma once
#include <sluice/core/bytes.hpp>
#include <sluice/core/error.hpp>
#include <sluice/core/integer.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace sluice {
namespace detail {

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

/// A value or a stateful object.
template <class T>
concept saveable = detail::encodable<T> || stateful<detail::plain<T>>;

/// Receives an object's state: numbers, strings, elements, optionals and vectors of them, and stateful objects.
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
    } else {
      detail::codec<T>::write(*this, value);
    }
  }

  std::string bytes_;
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

private:
  friend detail::state_access;

  explicit state_reader(std::string_view bytes) : bytes_(bytes) {}

  template <class T>
  void read_one(T& value) {
    if constexpr (stateful<T>) {
      value.restore(*this);
    } else {
      value = read<T>();
    }
  }

  std::string_view bytes_;
  std::vector<std::function<void()>> commits_;
  std::vector<std::shared_ptr<const void>> lent_;
};

namespace detail {

struct state_access {
  static std::string& bytes(state_writer& out) { return out.bytes_; }
  static const std::string& bytes(const state_writer& out) { return out.bytes_; }
  static std::string_view& bytes(state_reader& in) { return in.bytes_; }
  static state_reader reader(std::string_view bytes) { return state_reader(bytes); }

  /// What was read into memory that a pass's tokens point to. The pass takes it over.
  static auto& lent(state_reader& in) { return in.lent_; }

  /// Puts off a change, which must not throw, until every object has been read without error.
  static void defer(state_reader& in, std::function<void()> change) { in.commits_.push_back(std::move(change)); }
  static void commit(state_reader& in) {
    for (const auto& change : in.commits_) change();
  }
};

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

SLUICE_NOINLINE inline void write_varint(state_writer& out, std::uint64_t value) {
  std::string& bytes = state_access::bytes(out);
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  bytes += static_cast<char>(value);
}

[[nodiscard]] SLUICE_NOINLINE inline std::uint64_t read_varint(state_reader& in) {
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
[[nodiscard]] inline std::size_t read_length(state_reader& in) {
  return to_size(read_at_most(in, std::ssize(state_access::bytes(in))));
}

}  // namespace detail
}  // namespace sluice
