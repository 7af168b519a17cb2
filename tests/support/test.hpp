#pragma once
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif
#include <sluice/sluice.hpp>

#include <cmath>
#include <filesystem>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace sl = sluice;
using namespace sl::literals;
using sl::dyn;
using sl::index_t;

// Results are compared as text, which shows values, shapes and order in a failure.
namespace test {

using sl::to_string;
using ints = std::vector<std::int64_t>;

/// The exception in flight, as `kind: message`.
std::string current_error();

template <class F>
std::string error_of(const F& f) {
  try {
    f();
  } catch (...) {
    return current_error();
  }
  return "no error";
}

/// Whether `text` is `pattern`, in which `*` stands for anything.
bool matches(std::string_view text, std::string_view pattern);

/// Up to `limit` places of a pass. An error shows in its place, as `!` or with `in_full` as `<kind: message>`.
template <class Pass>
std::vector<std::string> places(Pass&& pass, std::size_t limit = 100'000, bool in_full = false) {
  std::vector<std::string> all;
  while (all.size() < limit) {
    try {
      const auto element = pass.next();
      if (!element) break;
      all.push_back(to_string(*element));
    } catch (...) {
      all.push_back(in_full ? '<' + current_error() + '>' : "!");
    }
  }
  return all;
}

/// `restored` yields what `fresh` does after its first `given` places.
void check_resumes(auto& restored, auto& fresh, std::size_t given) {
  fresh.initialize();
  (void)places(fresh, given);
  const auto rest = places(fresh);
  CHECK(!rest.empty());
  CHECK(places(restored) == rest);
}

std::string spaced(const std::vector<std::string>& parts);

/// One pass, on one line.
template <sl::dataset D>
std::string read(const D& dataset) {
  return spaced(places(dataset.pass()));
}

template <sl::dataset D>
std::string read_with_errors(const D& dataset) {
  return spaced(places(dataset.pass(), 100'000, true));
}

template <class Expected, class Found>
constexpr bool is(const Found&) {
  return std::same_as<Expected, Found>;
}

/// 0, 1, 2, ... in a shape.
template <class T, index_t... Extents>
auto counting(auto... sizes) {
  auto x = sl::zeros<T, Extents...>(sizes...);
  for (index_t i = 0; i < x.size(); ++i) x.data()[i] = static_cast<T>(i);
  return x;
}

}  // namespace test

using test::counting;
using test::ints;
using test::is;
using test::read_with_errors;
using test::to_string;

#define CHECK_MATCHES(text, pattern)                      \
  do {                                                    \
    const std::string found_text{std::string_view(text)}; \
    INFO("found: " << found_text);                        \
    CHECK(test::matches(found_text, pattern));            \
  } while (false)

/// The expression throws, and `kind: message` matches the pattern.
#define CHECK_FAILS(pattern, ...) CHECK_MATCHES(test::error_of([&] { (void)(__VA_ARGS__); }), pattern)
#define CHECK_SHOWS(text, ...) CHECK(test::to_string(__VA_ARGS__) == (text))
#define CHECK_READS(text, ...) CHECK(test::read(__VA_ARGS__) == (text))
