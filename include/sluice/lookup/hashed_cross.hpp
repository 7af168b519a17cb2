#pragma once
#include <sluice/core/fingerprint.hpp>
#include <sluice/tensor/ops/like.hpp>

// `hashed_cross`, one id for a combination of categories.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// TensorFlow's `FingerprintCat64`.
constexpr std::uint64_t join_fingerprints(std::uint64_t first, std::uint64_t second) {
  constexpr std::uint64_t factor = 0xc6a4'a793'5bd1'e995;
  const auto fold = [](std::uint64_t bits) { return bits ^ (bits >> 47U); };
  return fold(fold((first ^ factor ^ (fold(second * factor) * factor)) * factor) * factor);
}

template <class... Features>
index_t cross_of(index_t buckets, const Features&... features) {
  std::uint64_t hash = 0xDE'CAFC'AFFE;  // TensorFlow's default key.
  const auto add = [&]<class T>(const T& value) {
    if constexpr (text<T>) {
      hash = join_fingerprints(hash, fingerprint64(std::string_view(value)));
    } else {
      hash = join_fingerprints(hash, static_cast<std::uint64_t>(+value));
    }
  };
  (add(features), ...);
  return static_cast<index_t>(hash % to_size(buckets));
}

template <class... Features>
inline constexpr int tensors_among = (0 + ... + (scalar<Features> ? 0 : 1));

/// Two vectors could be a batch's rows, which pair up, or one row's tags, of which each meets each.
template <class... Features>
using cross_check =
    check_all<typed_check<Features...>,
              check<text<input_value<Features>> || std::integral<input_value<Features>>,
                    diagnostic::wrong_element_type<input_value<Features>, diagnostic::integer_or_string>>...,
              check<tensors_among<Features...> <= 1, diagnostic::cross_one_row_at_a_time_before_batch>>;

}  // namespace detail

/// The id below `buckets` that TensorFlow's `sparse_cross_hashed` gives these integers or strings. If one feature is a
/// tensor, there is an id for each of its values.
template <tensor_like First, tensor_like... Rest>
  requires detail::passes<detail::cross_check<First, Rest...>>
[[nodiscard]] auto hashed_cross(detail::integer buckets, const First& first, const Rest&... rest) {
  const index_t count = detail::positive("hashed_cross", "a number of buckets", buckets);
  if constexpr (detail::scalar<First> && (detail::scalar<Rest> && ...)) {
    return detail::cross_of(count, first, rest...);
  } else {
    constexpr std::array is_scalar{detail::scalar<First>, detail::scalar<Rest>...};
    constexpr auto place = detail::to_size(std::find(is_scalar.begin(), is_scalar.end(), false) - is_scalar.begin());
    const auto many = detail::readable(std::get<place>(std::tie(first, rest...)));
    auto ids = detail::tensor_access::allocate<index_t>(many.shape(), detail::scratch());
    for (index_t i = 0; i < ids.size(); ++i) {
      const auto value_of = [&]<class X>(const X& feature) -> const auto& {
        if constexpr (detail::scalar<X>) {
          return feature;
        } else {
          return many.data()[i];
        }
      };
      ids.data()[i] = detail::cross_of(count, value_of(first), value_of(rest)...);
    }
    return ids;
  }
}
template <tensor_like First, tensor_like... Rest>
  requires(!detail::passes<detail::cross_check<First, Rest...>>)
auto hashed_cross(detail::integer, const First&, const Rest&...) -> mistake<detail::cross_check<First, Rest...>>;

}  // namespace sluice::inline SLUICE_ABI
