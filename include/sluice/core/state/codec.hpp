#pragma once
#include <sluice/core/state/state.hpp>
#include <sluice/core/structure.hpp>
#include <sluice/core/time.hpp>

#include <optional>
#include <string>
#include <vector>

// How the standard value types are named and saved.
namespace sluice::inline SLUICE_ABI::detail {

template <class T, bool WithAxisNames = false>
std::string type_name();

template <arithmetic T>
  requires(sizeof(T) <= 8)
struct codec<T> {
  static std::string name() {
    if constexpr (std::same_as<T, bool>) return "bool";
    if constexpr (std::floating_point<T>) return join("float", 8 * sizeof(T));
    return join(std::is_signed_v<T> ? "int" : "uint", 8 * sizeof(T));
  }
  static void write(state_writer& out, T value) {
    if constexpr (std::floating_point<T>) {
      write_raw(out, bytes_of(&value, 1));
    } else if constexpr (std::is_signed_v<T>) {
      const auto bits = static_cast<std::uint64_t>(std::int64_t{value});
      write_varint(out, value < 0 ? ~(bits << 1U) : bits << 1U);
    } else {
      write_varint(out, value);
    }
  }
  static T read(state_reader& in) {
    if constexpr (std::floating_point<T>) {
      return load_little<T>(read_raw(in, sizeof(T)).data());
    } else if constexpr (std::is_signed_v<T>) {
      const std::uint64_t bits = read_varint(in);
      return narrow(static_cast<std::int64_t>((bits & 1U) != 0 ? ~(bits >> 1U) : bits >> 1U));
    } else {
      return narrow(read_varint(in));
    }
  }

private:
  static T narrow(std::integral auto value) {
    expect_state(fits<T>(value));
    return static_cast<T>(value);
  }
};

template <class T>
  requires std::is_enum_v<T>
struct codec<T> {
  using underlying = std::underlying_type_t<T>;
  static std::string name() { return codec<underlying>::name(); }
  static void write(state_writer& out, T value) { out.write(static_cast<underlying>(value)); }
  static T read(state_reader& in) { return static_cast<T>(in.read<underlying>()); }
};

template <time_value T>
struct codec<T> {
  static std::string name() {
    return join(is_instant<T> ? "time<" : "duration<", unit_name(T::period::num, T::period::den), '>');
  }
  static void write(state_writer& out, T value) { out.write(count_of(value)); }
  static T read(state_reader& in) {
    return T(std::chrono::duration<typename T::rep, typename T::period>(in.read<typename T::rep>()));
  }
};

template <>
struct codec<std::string> {
  static std::string name() { return "string"; }
  static void write(state_writer& out, std::string_view value) {
    write_count(out, value.size());
    write_raw(out, value);
  }
  static std::string read(state_reader& in) { return std::string(read_raw(in, read_length(in))); }
};

template <encodable T>
struct codec<std::optional<T>> {
  static std::string name() { return join("optional<", type_name<T>(), '>'); }
  static void write(state_writer& out, const std::optional<T>& value) {
    out.write(value.has_value());
    if (value) out.write(*value);
  }
  static std::optional<T> read(state_reader& in) {
    if (!in.read<bool>()) return std::nullopt;
    return in.read<T>();
  }
};

template <encodable T>
struct codec<std::vector<T>> {
  static std::string name() { return join("vector<", type_name<T>(), '>'); }
  static void write(state_writer& out, const std::vector<T>& values) {
    write_count(out, values.size());
    for (const T& value : values) out.write(value);
  }
  static std::vector<T> read(state_reader& in) {
    std::vector<T> values;
    for (std::size_t left = read_length(in); left > 0; --left) values.push_back(in.read<T>());
    return values;
  }
};

template <class T>
struct has_codec : std::bool_constant<encodable<T>> {};

template <structure T>
  requires(all_leaves<T, has_codec>() && std::default_initializable<T>)
struct codec<T> {
  static void write(state_writer& out, const T& value) {
    for_each_leaf([&](const auto& leaf) { out.write(leaf); }, value);
  }
  static T read(state_reader& in) {
    T value{};
    for_each_leaf([&](auto& leaf) { in.read(leaf); }, value);
    return value;
  }
};

/// Reads what an object wrote to say what kind it is, and refuses another.
inline void expect_label(state_reader& in, std::string_view label) {
  const std::string_view saved = read_raw(in, read_length(in));
  if (saved != label) fail("expected a ", label, ", but a ", saved, " was saved");
}

/// A type in words that do not depend on the compiler, such as `{x: float32[?, 3], y: int64}`. Saved state holds
/// it without the names of axes.
template <class T, bool WithAxisNames>
std::string type_name() {
  if constexpr (structure<T>) {
    std::string out = tuple_like<T> ? "(" : "{";
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      ((out += join(I == 0 ? "" : ", ", tuple_like<T> ? "" : join(member_label<I, T>(), ": "),
                    type_name<member_t<I, T>, WithAxisNames>())),
       ...);
    }(members_of<T>{});
    return out + (tuple_like<T> ? ")" : "}");
  } else if constexpr (WithAxisNames && requires { codec<T>::name_with_axes(); }) {
    return codec<T>::name_with_axes();
  } else if constexpr (requires { shown_type(type<T>, true); }) {
    return shown_type(type<T>, WithAxisNames);
  } else if constexpr (encodable<T>) {
    return codec<T>::name();
  } else {
    return "object";
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail
