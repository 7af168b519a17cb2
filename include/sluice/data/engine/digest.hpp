#pragma once
#include <sluice/core/files/file_digest.hpp>
#include <sluice/core/state/checkpoint.hpp>
#include <sluice/data/engine/element.hpp>
#include <sluice/data/engine/summary.hpp>

// Digests of a source's data, by which a checkpoint knows it again. Part of the checkpoint format.
namespace sluice::detail {

/// At most this many items of a source are digested one by one.
inline std::size_t digest_item_limit(const summary& out) {
  return out.digests == digest_kind::brief ? 1024 : std::size_t{1} << 22U;
}

SLUICE_COLD inline void digest_memory(summary& out, std::string_view bytes) {
  const auto compute = [&] { return digest_bytes(bytes, out.digests == digest_kind::brief ? 4096 : digest_limit); };
  const bool is_large = bytes.size() > (std::size_t{1} << 20U);
  out.mix(is_large
              ? out.digest_once(join('\0', std::bit_cast<std::uintptr_t>(bytes.data()), ' ', bytes.size()), compute)
              : compute());
}

/// Of a file's contents, not its name, so that data may move.
SLUICE_COLD inline std::uint64_t digest_file(summary& out, const std::string& name) {
  return out.digest_once(name, [&] { return digest_file(name).value_or(0); });
}

SLUICE_NOINLINE inline void digest_text(summary& out, std::string_view value) {
  if (out.file_guesses > 0 && value.find('\0') == std::string_view::npos) {
    const std::string name(value);
    const std::uint64_t contents = ::access(name.c_str(), R_OK) == 0 ? digest_file(out, name) : 0;
    if (contents != 0) return ++out.file_guesses, out.mix(contents);
    --out.file_guesses;
  }
  out.mix(fingerprint64(value));
}

template <class X>
void digest(summary& out, const X& x);

template <class T>
void digest_values(summary& out, const T* values, index_t count) {
  if constexpr (number<T> && sizeof(T) <= 8) {
    digest_memory(out, bytes_of(values, to_size(count)));
  } else {
    sample_evenly(to_size(count), digest_item_limit(out), [&](std::size_t first, std::size_t length) {
      for (std::size_t i = first; i < first + length; ++i) digest(out, values[i]);
    });
  }
}

/// A leaf of a type that the library does not know adds nothing.
template <class X>
void digest(summary& out, const X& x) {
  if constexpr (structure<X>) {
    for_each_leaf([&](const auto& leaf) { digest(out, leaf); }, x);
  } else if constexpr (text<X>) {
    digest_text(out, x);
  } else if constexpr (requires { std::string(x.native()); }) {
    if (out.digests != digest_kind::format_1) digest_text(out, x.native());
  } else if constexpr (untyped<X>) {
    out.mix(fingerprint64(describe(x)));
    if (x.dtype() == dtype::string) return digest_values(out, any_access::values<const std::string>(x), x.size());
    digest_memory(out, any_access::bytes(x));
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
void describe_data(summary& out, const X& x) {
  if constexpr (sparse<X>) {
    out.add_source(x.indices().data());
    out.add_source(x.values().data());
  } else if constexpr (named_tensors<X>) {
    for (const auto& entry : x) out.add_source(entry.second.data());
  } else {
    out.add_source(x.data());
  }
  if (out.digests != digest_kind::none) digest(out, x);
}

}  // namespace sluice::detail
