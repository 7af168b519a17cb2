#pragma once
#include <sluice/data/sources/from_range.hpp>
#include <sluice/data/sources/from_source.hpp>

// `from_generator`, a stream from a user's function.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// It takes a stop token, and cannot do without. An Eigen matrix claims to take anything.
template <class F>
concept stoppable = !eigen_dense<F> && !std::invocable<F&> && std::invocable<F&, stop_token>;

template <class F>
decltype(auto) call_generator(F& f, [[maybe_unused]] const stop_token& stop) {
  if constexpr (stoppable<F>) {
    return f(stop);
  } else {
    return f();
  }
}
template <class F>
using generated_t =
    typename std::conditional_t<stoppable<F>, std::invoke_result<F&, stop_token>, std::invoke_result<F&>>::type;

template <class F>
concept generator = instance_of<generated_t<F>, std::optional>;

template <class F>
concept generator_factory = generator<generated_t<const F>> || std::ranges::input_range<generated_t<const F>>;

template <class Generator>
struct generator_pass {
  Generator generate;
  stop_token stop;
  auto next() { return call_generator(generate, stop); }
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

  [[nodiscard]] auto start(const stop_token& stop) const {
    if constexpr (generator<F>) {
      return generator_pass<F>{f, stop};
    } else if constexpr (generator<generated_t<const F>>) {
      return generator_pass<generated_t<const F>>{call_generator(f, stop), stop};
    } else {
      return range_pass<generated_t<const F>>{call_generator(f, stop)};
    }
  }
};

}  // namespace detail

/// Elements from a function that returns `std::optional`, nothing being the end; each pass calls its own
/// copy. Or `f` makes such a function, or a range, for each pass. A generator cannot be saved.
/// Either function may take a `std::stop_token`, which tells when the pass is abandoned.
template <class F>
  requires(detail::generator<F> && std::copy_constructible<F>) || detail::generator_factory<F>
[[nodiscard]] auto from_generator(F f) {
  using source = detail::generator_source<F>;
  return detail::make_dataset(
      detail::streaming_source_node<source>{{}, detail::box<source>({std::move(f)}), "from_generator"});
}

}  // namespace sluice::inline SLUICE_ABI
