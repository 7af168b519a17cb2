#pragma once
#include <sluice/io/stream/record_input.hpp>
#include <sluice/io/text/number.hpp>

// Finds the rows of a file that is one JSON array, without holding all of it.
namespace sluice::inline SLUICE_ABI::detail {

/// The place of the next comma or closing bracket that is in no string, object or array. `byte_at` gives nothing past
/// the end.
std::size_t end_of_row(const auto& byte_at) {
  bool is_in_string = false;
  for (std::size_t at = 0, depth = 0;; ++at) {
    const std::optional<char> c = byte_at(at);
    if (!c) return at;
    if (c == '"') is_in_string = !is_in_string;
    if (is_in_string) {
      if (c == '\\') ++at;
    } else if (depth == 0 && (c == ',' || c == ']')) {
      return at;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (depth > 0 && (c == '}' || c == ']')) {
      --depth;
    }
  }
}

class array_rows {
public:
  explicit array_rows(record_input& in) : in_(in) {}

  /// Whether the file begins with an array of objects, or an empty one.
  bool begins() {
    const std::size_t first = past_spaces(0);
    if (!has(first) || in_.rest()[first] != '[') return false;
    const std::size_t second = past_spaces(first + 1);
    return has(second) && (in_.rest()[second] == '{' || in_.rest()[second] == ']');
  }

  /// Between calls the input is at the end of a row, so a checkpoint needs only its offset.
  std::optional<framed_record> next() {
    char mark = take_mark();
    if (mark == '[' && has(past_spaces(0)) && in_.rest()[past_spaces(0)] == ']') mark = take_mark();
    while (mark == ']') {  // Files that were joined with `cat` go on with another array.
      if (!has(past_spaces(0))) return std::nullopt;
      if (take_mark() != '[') in_.place().refuse({"text follows the array that holds the rows"});
      mark = has(past_spaces(0)) && in_.rest()[past_spaces(0)] == ']' ? take_mark() : '[';
    }
    take(past_spaces(0));
    const index_t line = in_.number;
    return framed_record{take(row_end()), line};
  }

private:
  bool has(std::size_t at) {
    while (at >= in_.rest().size()) {
      in_.check_record_size(at);
      if (!in_.read_more()) return false;
    }
    return true;
  }
  void require(std::size_t at) {
    if (!has(at)) in_.place().refuse({"the file is cut: its array does not end"});
  }
  std::size_t past_spaces(std::size_t at) {
    while (has(at) && is_space(in_.rest()[at])) ++at;
    return at;
  }
  std::string_view take(std::size_t count) {
    in_.check_record_size(count);
    const std::string_view taken = in_.take(count);
    in_.number += std::count(taken.begin(), taken.end(), '\n');
    return taken;
  }
  char take_mark() {
    const std::size_t at = past_spaces(0);
    require(at);
    return take(at + 1).back();
  }

  std::size_t row_end() {
    return end_of_row([&](std::size_t at) { return require(at), in_.rest()[at]; });
  }

  record_input& in_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
