#pragma once
#include <sluice/core/files/file_bytes.hpp>
#include <sluice/core/files/url.hpp>
#include <sluice/io/text/number.hpp>
#include <sluice/tensor/input.hpp>

// The bytes of an image or a sound, as their decoders take them.
namespace sluice::inline SLUICE_ABI::detail {

template <class Bytes>
concept byte_vector = typed_input<Bytes> && input_shape<Bytes>::rank == 1 && whole_number<input_value<Bytes>> &&
                      sizeof(input_value<Bytes>) == 1;

template <class Bytes>
using bytes_check =
    check<text<Bytes> || byte_vector<Bytes>, diagnostic::wrong_element_type<plain<Bytes>, diagnostic::bytes>>;

template <class Bytes>
file_bytes keep_bytes(Bytes&& bytes) {
  if constexpr (std::same_as<plain<Bytes>, file_bytes>) {
    return std::forward<Bytes>(bytes);
  } else if constexpr (text<Bytes>) {
    return {std::string(std::forward<Bytes>(bytes)), {}};
  } else {
    const auto values = readable(bytes);
    return {std::string(bytes_of(values.data(), to_size(values.size()))), {}};
  }
}

/// For bytes of no known format: the usual ways in which they are no file's contents at all.
SLUICE_COLD inline std::optional<std::string> why_no_media(std::string_view bytes) {
  if (bytes.empty()) return "the file is empty";
  if (bytes.starts_with("version https://git-lfs")) return "it is a Git LFS pointer file, which is not read";
  const auto is_visible = [](unsigned char c) { return c >= ' '; };
  if (bytes.size() >= 4096 || bytes.find('.') == std::string_view::npos ||
      !std::all_of(bytes.begin(), bytes.end(), is_visible))
    return std::nullopt;
  return join("expected a file's bytes, got what looks like its name, ", excerpt(shown_name(bytes)),
              ": call read_file first");
}

}  // namespace sluice::inline SLUICE_ABI::detail
