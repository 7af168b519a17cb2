#pragma once
#include <sluice/core/state/checkpoint.hpp>
#include <sluice/data/engine/element.hpp>
#include <sluice/data/engine/identity.hpp>

// Digests of a source's data, by which a checkpoint knows it again. Part of the checkpoint format.
namespace sluice::detail {

/// At most this many items of a source are digested one by one.
inline constexpr std::size_t digest_item_limit = std::size_t{1} << 22U;

template <class X>
void digest(outline& out, const X& x);

template <class T>
void digest_values(outline& out, const T* values, index_t count) {
  if constexpr (number<T> && sizeof(T) <= 8) {
    out.mix(digest_bytes(bytes_of(values, to_size(count))));
  } else {
    sample_evenly(to_size(count), digest_item_limit, [&](std::size_t first, std::size_t length) {
      for (std::size_t i = first; i < first + length; ++i) digest(out, values[i]);
    });
  }
}

/// A leaf of a type that the library does not know adds nothing.
template <class X>
void digest(outline& out, const X& x) {
  if constexpr (structure<X>) {
    for_each_leaf([&](const auto& leaf) { digest(out, leaf); }, x);
  } else if constexpr (text<X>) {
    out.mix(fingerprint64(x));
  } else if constexpr (untyped<X>) {
    out.mix(fingerprint64(describe(x)));
    if (x.dtype() == dtype::string) return digest_values(out, any_access::values<const std::string>(x), x.size());
    out.mix(digest_bytes(any_access::bytes(x)));
  } else if constexpr (named_tensors<X>) {
    for (const auto& entry : x) digest(out, entry);
  } else if constexpr (sparse<X>) {
    digest(out, std::tuple(x.indices(), x.values(), x.dense_shape()));
  } else if constexpr (number<X>) {
    out.mix(std::bit_cast<std::uint64_t>(static_cast<std::conditional_t<std::integral<X>, std::uint64_t, double>>(
        x)));  // NOLINT(bugprone-signed-char-misuse)
  } else if constexpr (typed_input<X>) {
    const auto values = readable(x);
    for (const index_t extent : values.shape().extents()) out.mix(to_size(extent));
    digest_values(out, values.data(), values.size());
  } else if constexpr (tensor_like<X>) {
    digest(out, readable(x));
  } else if constexpr (encodable<X>) {
    out.mix(fingerprint64(state_of(x)));
  }
}

/// Adds data that a source holds: its address for equality, and its digest if that is wanted.
template <class X>
void describe_data(outline& out, const X& x) {
  if constexpr (sparse<X>) {
    out.identities.insert(out.identities.end(), {x.indices().data(), x.values().data()});
  } else if constexpr (named_tensors<X>) {
    for (const auto& entry : x) out.identities.push_back(entry.second.data());
  } else {
    out.identities.push_back(x.data());
  }
  if (out.wants_digest) digest(out, x);
}

}  // namespace sluice::detail
