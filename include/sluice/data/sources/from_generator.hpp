#pragma once
#include <sluice/data/sources/from_range.hpp>
#include <sluice/data/sources/from_source.hpp>

namespace sluice {
namespace detail {

template <class F>
concept generator = std::invocable<F&> && instance_of<std::invoke_result_t<F&>, std::optional>;

template <class F>
concept generator_factory = std::invocable<const F&> && (generator<std::invoke_result_t<const F&>> ||
                                                         std::ranges::input_range<std::invoke_result_t<const F&>>);

template <class Generator>
struct generator_pass {
  Generator generate;
  auto next() { return generate(); }
};

template <class Range>
struct range_pass {
  Range items;
  std::optional<std::ranges::iterator_t<Range>> it{};
  bool broken = false;

  std::optional<owned_t<range_item<Range>>> next() {
    if (std::exchange(broken, true)) return std::nullopt;  // A range that throws while stepping cannot go on.
    if (it) ++*it;
    auto& at = it ? *it : it.emplace(std::ranges::begin(items));
    if (at == std::ranges::end(items)) return std::nullopt;
    broken = false;
    return own(static_cast<range_item<Range>>(*at), scratch());
  }
};

template <class F>
struct generator_source {
  F f;

  [[nodiscard]] auto start() const {
    if constexpr (generator<F>) {
      return generator_pass<F>{f};
    } else if constexpr (generator<std::invoke_result_t<const F&>>) {
      return generator_pass<std::invoke_result_t<const F&>>{f()};
    } else {
      return range_pass<std::invoke_result_t<const F&>>{f()};
    }
  }
};

}  // namespace detail

/// Elements from a function that returns `std::optional`, nothing being the end; each pass calls its own
/// copy. Or `f` makes such a function, or a range, for each pass. A generator cannot be saved.
template <class F>
  requires(detail::generator<F> && std::copy_constructible<F>) || detail::generator_factory<F>
[[nodiscard]] auto from_generator(F f) {
  using source = detail::generator_source<F>;
  return detail::make_dataset(
      detail::streaming_source_node<source>{{}, detail::box<source>({std::move(f)}), "from_generator"});
}

}  // namespace sluice
