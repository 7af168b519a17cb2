#pragma once
#include <sluice/io/text/text_lines.hpp>

// LIBSVM's sparse rows.
namespace sluice::inline SLUICE_ABI {

/// The number of a file's first column. LIBSVM writes `one`, and scikit-learn by default `zero`.
enum class index_base : std::uint8_t { zero, one };

namespace detail {

template <class T>
struct libsvm_format {
  static constexpr bool may_hold_cr = false;
  index_t width;
  index_t base;

  static no_layout open(record_input&) { return {}; }
  [[nodiscard]] std::string describe() const { return join("width ", width, ", base ", base); }

  static std::optional<framed_record> frame(record_input& in, no_layout) {
    while (std::optional<framed_record> line = in.next_line()) {
      line->bytes = trimmed(line->bytes.substr(0, line->bytes.find('#')));
      if (!line->bytes.empty()) return line;
    }
    return std::nullopt;
  }

  [[nodiscard]] auto parse(std::string_view line, no_layout, const record_place& place, storage&) const {
    const auto label = read_label(next_word(line), place);
    std::optional<std::int64_t> qid;
    if (line.starts_with("qid:")) qid = number<std::int64_t>(next_word(line).substr(4), place, "qid");

    sparse_draft<T, 1> row(std::count(line.begin(), line.end(), ':'), scratch());
    for (index_t entry = 0, previous = -1; !line.empty(); ++entry) {
      const std::string_view word = next_word(line);
      const std::size_t colon = word.find(':');
      if (colon == std::string_view::npos) place.refuse({"expected index:value, got ", excerpt(word)});
      const auto index = number<index_t>(word.substr(0, colon), place, "an index");
      if (index < base || index - base >= width) {
        place.refuse({"index ", index, " is outside the declared width of ", width, ", counted from ", base});
      }
      if (index <= previous) place.refuse({"index ", index, " follows ", previous, ", but indices must rise"});
      previous = index;
      row.indices.data()[entry] = index - base;
      const std::string_view value = word.substr(colon + 1);
      if (const std::errc fault = parse_number(value, row.values.data()[entry]); fault != std::errc{}) {
        place.refuse({"index ", index, ": ", number_fault<T>(fault, value)});
      }
    }
    return record{"features"_f = std::move(row).finish({width}), "label"_f = label, "qid"_f = qid};
  }

private:
  static std::string_view next_word(std::string_view& line) {
    const auto length = to_size(std::find_if(line.begin(), line.end(), is_space) - line.begin());
    return std::exchange(line, trimmed(line.substr(length))).substr(0, length);
  }

  /// A multi-label row starts with `1,3`, or if it has no label with its first feature.
  static T read_label(std::string_view word, const record_place& place) {
    if (word.find_first_of(",:") != std::string_view::npos)
      place.refuse({"expected one label, got ", excerpt(word), ": multi-label files are not read"});
    return number<T>(word, place, "the label");
  }

  template <class Number>
  static Number number(std::string_view text, const record_place& place, const char* what) {
    Number value{};
    if (const std::errc fault = parse_number(text, value); fault != std::errc{})
      place.refuse({what, ": ", number_fault<Number>(fault, text)});
    return value;
  }
};

}  // namespace detail

/// Records of `"features"`, a sparse vector of `width` values counted from 0; `"label"`; and `"qid"`, an optional.
/// Neither the width nor the base can be told from a file, so both are declared.
template <std::floating_point T = float>
[[nodiscard]] auto libsvm_dataset(detail::file_list files, detail::integer width, index_base base,
                                  const text_line_options& options = {}) {
  const detail::libsvm_format<T> format{detail::positive("libsvm_dataset", "a width", width),
                                        base == index_base::one ? 1 : 0};
  return detail::text_dataset("libsvm_dataset", std::move(files), options, format);
}

}  // namespace sluice::inline SLUICE_ABI
