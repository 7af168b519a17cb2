#pragma once
#include "support/files.hpp"
#include "support/json.hpp"
#include "support/test.hpp"

#include <iostream>

namespace test {

inline std::filesystem::path cases_folder() { return folder_from("SLUICE_CASES", "conformance/cases"); }

/// What a case's interpreter throws for anything that it does not know, so that no case is skipped.
[[noreturn]] inline void unknown(const std::string& what) { throw std::runtime_error("unknown: " + what); }

/// Runs `check` on each case of each file whose name starts with `stem`. There must be one.
inline void run_cases(std::string_view stem, void (*check)(const json&)) {
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(cases_folder())) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(stem) || !name.ends_with(".jsonl")) continue;
    std::istringstream lines(read_file(entry));
    int count = 0;
    for (std::string line; std::getline(lines, line);) {
      if (line.empty()) continue;
      const json recorded = json::parse(line);
      INFO(name << ": " << recorded["name"].text);
      CHECK_NOTHROW(check(recorded));
      ++count;
    }
    CHECK(count > 0);
    ++files;
    std::cout << name << ": " << count << " cases\n";
  }
  INFO(stem << ".jsonl is missing from " << cases_folder());
  CHECK(files > 0);
}

/// `{"dtype", "shape", "data"}`.
template <class T>
sl::any_tensor tensor_from(const std::vector<T>& values, const ints& shape) {
  const sl::any_tensor made = sl::detail::any_access::allocate(sl::dtype_of<T>, shape);
  if (made.size() != std::ssize(values)) unknown("a tensor whose data does not fill its shape");
  std::copy(values.begin(), values.end(), sl::detail::any_access::values<T>(made));
  return made;
}

inline sl::dtype dtype_named(const std::string& name) {
  for (int code = 0; code <= static_cast<int>(sl::dtype::string); ++code) {
    if (sl::name_of(static_cast<sl::dtype>(code)) == name) return static_cast<sl::dtype>(code);
  }
  unknown("dtype " + name);
}

inline sl::any_tensor tensor_from(const json& x) {
  return sl::detail::visit_dtype(dtype_named(x["dtype"].text), [&]<class T>(std::type_identity<T>) {
    return tensor_from(x["data"].flat<T>(), x["shape"].flat());
  });
}

/// For an interpreter that compares with `expect` where there is one, and otherwise lets the error out.
template <void (*Run)(const json&)>
void run_or_refuse(const json& recorded) {
  if (recorded.has("error")) {
    CHECK_FAILS(recorded["error"].text + ": *", Run(recorded));
  } else {
    Run(recorded);
  }
}

template <class T, index_t... Extents>
sl::tensor<T, Extents...> typed(const json& x) {
  return sl::as<T, Extents...>(tensor_from(x));
}

inline std::optional<index_t> maybe(const json& x) { return x.is_null() ? std::nullopt : std::optional(x.integer()); }

/// The same type and shape, and each value equal or within `tolerance * (1 + |expected|)`.
inline void check_near(const sl::any_tensor& found, const json& expected, double tolerance = 1e-4) {
  const sl::any_tensor wanted = tensor_from(expected);
  INFO("found " << found << ", expected " << wanted);
  REQUIRE(sl::detail::describe(found) == sl::detail::describe(wanted));
  const auto at = [](const sl::any_tensor& x, index_t i) {
    return sl::detail::visit_dtype(x.dtype(), [&]<class T>(std::type_identity<T>) -> long double {
      if constexpr (std::is_arithmetic_v<T>) return static_cast<const T*>(x.data())[i];
      unknown("a comparison of " + sl::detail::describe(x));
    });
  };
  bool near = true;
  for (index_t i = 0; i < found.size(); ++i) {
    const long double value = at(wanted, i);
    near = near && (at(found, i) == value || std::abs(at(found, i) - value) <= tolerance * (1 + std::abs(value)));
  }
  CHECK(near);
}

/// Type, shape and every value.
inline std::string in_full(const sl::any_tensor& x) {
  std::string text = sl::detail::describe(x);
  sl::detail::visit_dtype(x.dtype(), [&]<class T>(std::type_identity<T>) {
    for (index_t i = 0; i < x.size(); ++i) text += ' ' + to_string(static_cast<const T*>(x.data())[i]);
  });
  return text;
}

}  // namespace test
