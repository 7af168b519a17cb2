#pragma once
#include <sluice/io/stream/records.hpp>

// Files of lines.
namespace sluice::inline SLUICE_ABI {

struct text_line_options {
  text_encoding encoding = text_encoding::unicode;
  detail::integer max_record_bytes = detail::default_record_limit;
  /// If given, bad records are counted there instead of thrown.
  std::optional<skipped_records> skip_bad{};
  /// Whether a CR by itself ends a line. By default it does in LIBSVM, and in a text file that has no other line ends.
  std::optional<bool> cr_ends_line{};
};

namespace detail {

struct line_format {
  static constexpr bool may_hold_cr = true;
  static no_layout open(record_input&) { return {}; }
  static const char* describe() { return "lines"; }
  SLUICE_ON_DEMAND
  static std::optional<framed_record> frame(record_input& in, no_layout) { return in.next_line(); }
  static std::string_view parse(std::string_view line, no_layout, const record_place&, storage&) { return line; }
};

/// `Format`, in a file whose lone CRs may be text.
template <class Format>
struct with_line_ends : Format {
  std::optional<bool> cr_ends_line;

  auto open(record_input& in) const {
    if (cr_ends_line ? !*cr_ends_line : Format::may_hold_cr && !in.starts_without_lf()) in.treat_cr_as_text();
    return Format::open(in);
  }
};

template <class Format>
auto text_dataset(const char* operation, file_list files, const text_line_options& options, Format format) {
  return records_dataset(std::move(files), {operation, "line", options.max_record_bytes, options.encoding},
                         options.skip_bad, with_line_ends<Format>{std::move(format), options.cr_ends_line});
}

}  // namespace detail

/// Each line of each file, empty ones too, without its LF or CRLF. Files may be compressed.
template <
    std::same_as<detail::line_format> Format = detail::line_format>  // A template, so that only its users compile it.
[[nodiscard]] auto text_line_dataset(detail::file_list files, const text_line_options& options = {}) {
  return detail::text_dataset("text_line_dataset", std::move(files), options, Format{});
}

}  // namespace sluice::inline SLUICE_ABI
