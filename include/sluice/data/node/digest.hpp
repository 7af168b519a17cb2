#pragma once
#include <sluice/core/state/restoration.hpp>
#include <sluice/data/node/element.hpp>
#include <sluice/data/runtime/digester.hpp>

// Tells a `digester` of typed values. Part of the checkpoint format.
namespace sluice::inline SLUICE_ABI::detail {

template <class X>
void digest_value(digester& out, const X& x);

template <class T>
void digest_values(digester& out, const T* values, index_t count) {
  if constexpr (number<T> && sizeof(T) <= 8) {
    out.add_memory(bytes_of(values, to_size(count)));
  } else {
    sample_evenly(to_size(count), out.item_limit(), [&](std::size_t first, std::size_t length) {
      for (std::size_t i = first; i < first + length; ++i) digest_value(out, values[i]);
    });
  }
}

/// A leaf of a type that the library does not know adds nothing.
template <class X>
void digest_value(digester& out, const X& x) {
  if constexpr (structure<X>) {
    for_each_leaf([&](const auto& leaf) { digest_value(out, leaf); }, x);
  } else if constexpr (text<X>) {
    out.add_text(x);
  } else if constexpr (requires { std::string(x.native()); }) {
    out.add_path(x.native());
  } else if constexpr (untyped<X>) {
    out.add(fingerprint64(describe(x)));
    if (x.dtype() == dtype::string) return digest_values(out, any_access::values<const std::string>(x), x.size());
    out.add_memory(any_access::bytes(x));
  } else if constexpr (named_tensors<X>) {
    for (const auto& entry : x) digest_value(out, entry);
  } else if constexpr (sparse<X>) {
    digest_value(out, std::tuple(x.indices(), x.values(), x.dense_shape()));
  } else if constexpr (number<X>) {
    out.add(std::bit_cast<std::uint64_t>(static_cast<std::conditional_t<std::integral<X>, std::uint64_t, double>>(
        x)));  // NOLINT(bugprone-signed-char-misuse)
  } else if constexpr (typed_input<X>) {
    const auto values = readable(x);
    for (const index_t extent : values.shape().extents()) out.add(to_size(extent));
    digest_values(out, values.data(), values.size());
  } else if constexpr (tensor_like<X>) {
    digest_value(out, readable(x));
  } else if constexpr (encodable<X>) {
    out.add(fingerprint64(state_of(x)));
  }
}

/// Notes where the data that a source holds is, for equality and for `zip`.
template <class X>
void add_addresses(stage_info& out, const X& x) {
  if constexpr (sparse<X>) {
    out.add_source(x.indices().data());
    out.add_source(x.values().data());
  } else if constexpr (named_tensors<X>) {
    for (const auto& entry : x) out.add_source(entry.second.data());
  } else {
    out.add_source(x.data());
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail
