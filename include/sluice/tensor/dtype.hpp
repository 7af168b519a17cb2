#pragma once
#include <sluice/core/intrinsics.hpp>
#include <sluice/core/state/codec.hpp>

#include <Eigen/Core>

#include <cstdint>
#include <string>
#include <tuple>

static_assert(EIGEN_VERSION_AT_LEAST(3, 4, 0), "sluice needs Eigen 3.4 or later");

// The element types, and their names at run time.
namespace sluice {

/// An element type as a run-time value.
enum class dtype : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  float32,
  float64,
  string,
};

/// IEEE half precision, for storage. `cast` it to `float` to compute.
using float16 = Eigen::half;

namespace detail {

template <class T>
concept number = arithmetic<T> || std::same_as<plain<T>, float16>;

template <class T>
concept has_dtype = (number<T> && sizeof(T) <= 8) || std::same_as<plain<T>, std::string>;

template <has_dtype T>
consteval dtype find_dtype() {
  if constexpr (std::same_as<T, bool>) {
    return dtype::boolean;
  } else if constexpr (std::integral<T>) {
    const dtype smallest = std::is_signed_v<T> ? dtype::int8 : dtype::uint8;
    return static_cast<dtype>(static_cast<int>(smallest) + std::countr_zero(sizeof(T)));
  } else if constexpr (number<T>) {
    return static_cast<dtype>(static_cast<int>(dtype::float16) + std::countr_zero(sizeof(T) / 2));
  } else {
    return dtype::string;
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
    case dtype::string: break;
  }
  return f(type<std::string>);
}

struct dtype_facts {
  std::string_view name;
  std::size_t size;
};

[[nodiscard]] constexpr dtype_facts facts_of(dtype which) {
  constexpr std::array<dtype_facts, 13> all{{{"bool", 1},
                                             {"int8", 1},
                                             {"int16", 2},
                                             {"int32", 4},
                                             {"int64", 8},
                                             {"uint8", 1},
                                             {"uint16", 2},
                                             {"uint32", 4},
                                             {"uint64", 8},
                                             {"float16", 2},
                                             {"float32", 4},
                                             {"float64", 8},
                                             {"string", sizeof(std::string)}}};
  return all.at(static_cast<std::size_t>(which));
}

template <>
struct codec<float16> {
  static std::string name() { return "float16"; }
  static void write(state_writer& out, float16 value) { write_raw(out, bytes_of(&value, 1)); }
  static float16 read(state_reader& in) { return load_little<float16>(read_raw(in, sizeof(float16)).data()); }
};

}  // namespace detail

template <detail::has_dtype T>
inline constexpr dtype dtype_of = detail::find_dtype<std::remove_cv_t<T>>();

/// NumPy's name for the type, such as `float32`.
[[nodiscard]] constexpr std::string_view name_of(dtype which) { return detail::facts_of(which).name; }

}  // namespace sluice
