#pragma once
#include <sluice/core/intrinsics.hpp>
#include <sluice/core/state/codec.hpp>

#include <sluice/tensor/eigen_core.hpp>

#include <cstdint>
#include <string>
#include <tuple>

static_assert(EIGEN_VERSION_AT_LEAST(3, 4, 0), "sluice needs Eigen 3.4 or later");

// The element types, and their names at run time.
namespace sluice::inline SLUICE_ABI {

/// An element type as a run-time value. Checkpoints hold these numbers, so they never change.
enum class dtype : std::uint8_t {
  boolean = 0,
  int8 = 1,
  int16 = 2,
  int32 = 3,
  int64 = 4,
  uint8 = 5,
  uint16 = 6,
  uint32 = 7,
  uint64 = 8,
  float16 = 9,
  float32 = 10,
  float64 = 11,
  string = 12,
  bfloat16 = 13,
};

/// IEEE half precision, for storage. `cast` it to `float` to compute.
using float16 = Eigen::half;
/// The upper half of a `float`, for storage likewise.
using bfloat16 = Eigen::bfloat16;

namespace detail {

template <class T>
concept short_float = std::same_as<plain<T>, float16> || std::same_as<plain<T>, bfloat16>;

template <class T>
concept number = arithmetic<T> || short_float<T>;

template <class T>
concept has_dtype = (number<T> && sizeof(T) <= 8) || std::same_as<plain<T>, std::string>;

enum class dtype_kind : std::uint8_t { boolean, signed_integer, unsigned_integer, ieee_float, brain_float, string };

struct dtype_facts {
  std::string_view name;
  dtype_kind kind;
  std::size_t size;
};

inline constexpr int dtype_count = 14;

[[nodiscard]] constexpr dtype_facts facts_of(dtype which) {
  using enum dtype_kind;
  constexpr std::array<dtype_facts, dtype_count> all{{{"bool", boolean, 1},
                                                      {"int8", signed_integer, 1},
                                                      {"int16", signed_integer, 2},
                                                      {"int32", signed_integer, 4},
                                                      {"int64", signed_integer, 8},
                                                      {"uint8", unsigned_integer, 1},
                                                      {"uint16", unsigned_integer, 2},
                                                      {"uint32", unsigned_integer, 4},
                                                      {"uint64", unsigned_integer, 8},
                                                      {"float16", ieee_float, 2},
                                                      {"float32", ieee_float, 4},
                                                      {"float64", ieee_float, 8},
                                                      {"string", string, sizeof(std::string)},
                                                      {"bfloat16", brain_float, 2}}};
  return all.at(static_cast<std::size_t>(which));
}

template <has_dtype T>
consteval dtype_kind kind_of() {
  if (std::same_as<T, bool>) return dtype_kind::boolean;
  if (std::integral<T>) return std::is_signed_v<T> ? dtype_kind::signed_integer : dtype_kind::unsigned_integer;
  if (std::same_as<T, bfloat16>) return dtype_kind::brain_float;
  return number<T> ? dtype_kind::ieee_float : dtype_kind::string;
}

template <has_dtype T>
consteval dtype find_dtype() {
  for (int code = 0;; ++code) {
    const dtype_facts facts = facts_of(static_cast<dtype>(code));
    if (facts.kind == kind_of<T>() && facts.size == sizeof(T)) return static_cast<dtype>(code);
  }
}

/// Calls `f(type<T>)` for the C++ type of `which`.
template <class F>
decltype(auto) visit_dtype(dtype which, const F& f) {
  switch (which) {
    case dtype::boolean: return f(type<bool>);
    case dtype::int8: return f(type<std::int8_t>);
    case dtype::int16: return f(type<std::int16_t>);
    case dtype::int32: return f(type<std::int32_t>);
    case dtype::int64: return f(type<std::int64_t>);
    case dtype::uint8: return f(type<std::uint8_t>);
    case dtype::uint16: return f(type<std::uint16_t>);
    case dtype::uint32: return f(type<std::uint32_t>);
    case dtype::uint64: return f(type<std::uint64_t>);
    case dtype::float16: return f(type<float16>);
    case dtype::float32: return f(type<float>);
    case dtype::float64: return f(type<double>);
    case dtype::bfloat16: return f(type<bfloat16>);
    case dtype::string: break;
  }
  return f(type<std::string>);
}

template <short_float T>
struct codec<T> {
  static std::string name() { return std::string(facts_of(find_dtype<T>()).name); }
  static void write(state_writer& out, T value) { write_raw(out, bytes_of(&value, 1)); }
  static T read(state_reader& in) { return load_little<T>(read_raw(in, sizeof(T)).data()); }
};

}  // namespace detail

template <detail::has_dtype T>
inline constexpr dtype dtype_of = detail::find_dtype<std::remove_cv_t<T>>();

/// NumPy's name for the type, such as `float32`.
[[nodiscard]] constexpr std::string_view name_of(dtype which) { return detail::facts_of(which).name; }

}  // namespace sluice::inline SLUICE_ABI
