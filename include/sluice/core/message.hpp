#pragma once
#include <sluice/core/meta.hpp>

#include <array>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <string>

// Builds the text of errors.
namespace sluice::inline SLUICE_ABI::detail {

/// Part of a message: text, a number or a list of integers, written without consulting the locale.
/// It is not a template, so each user's build compiles the formatting once.
class piece {
public:
  piece(const char* chars) { set(kind::chars, std::string_view(chars)); }
  template <class Part>
  piece(const Part& part) {
    if constexpr (text<Part>) {
      set(kind::chars, std::string_view(part));
    } else if constexpr (std::same_as<Part, char>) {
      set(kind::chars, std::string_view(&part, 1));
    } else if constexpr (std::same_as<Part, bool>) {
      set(kind::chars, std::string_view(part ? "true" : "false"));
    } else if constexpr (std::integral<Part>) {
      kind_ = std::is_signed_v<Part> ? kind::with_sign : kind::without_sign;
      size_ = static_cast<std::uint64_t>(part);  // NOLINT(bugprone-signed-char-misuse): int8 is a number here
    } else if constexpr (std::floating_point<Part>) {
      kind_ = std::same_as<Part, float> ? kind::single : kind::real;
      real_ = static_cast<double>(part);
    } else {
      static_assert(std::same_as<plain<decltype(*part.data())>, std::int64_t>);
      set(kind::list, part);
    }
  }

  SLUICE_ON_DEMAND
  SLUICE_COLD void append_to(std::string& out) const {
    std::array<char, 32> digits{};
    std::string_view shown(digits.data(), 0);
    if (kind_ == kind::chars) {
      shown = {static_cast<const char*>(data_), size_};
    } else if (kind_ == kind::list) {
      for (std::size_t i = 0; i < size_; ++i) {
        piece(i == 0 ? "[" : ", ").append_to(out);
        const std::int64_t item = static_cast<const std::int64_t*>(data_)[i];
        (item == -1 && marks_unknown_ ? piece("?") : piece(item)).append_to(out);
      }
      shown = size_ == 0 ? "[]" : "]";
    } else if (kind_ == kind::single) {
      shown = {digits.data(), std::to_chars(digits.data(), &digits.back(), static_cast<float>(real_)).ptr};
    } else if (kind_ == kind::real) {
      shown = {digits.data(), std::to_chars(digits.data(), &digits.back(), real_).ptr};
    } else {
      const bool negative = kind_ == kind::with_sign && static_cast<std::int64_t>(size_) < 0;
      (void)std::snprintf(digits.data(), digits.size(), "%s%ju", negative ? "-" : "",
                          std::uintmax_t{negative ? -size_ : size_});
      shown = digits.data();
    }
    out.append(shown.data(), shown.size());
  }

  /// In a list, -1 is written `?`.
  [[nodiscard]] piece marking_unknown() const {
    piece marked = *this;
    marked.marks_unknown_ = true;
    return marked;
  }

private:
  enum class kind : std::uint8_t { chars, with_sign, without_sign, single, real, list };

  void set(kind which, const auto& items) {
    kind_ = which;
    data_ = items.data();
    size_ = static_cast<std::uint64_t>(items.size());
  }

  const void* data_ = nullptr;
  std::uint64_t size_ = 0;
  double real_ = 0;
  kind kind_ = kind::chars;
  bool marks_unknown_ = false;
};

SLUICE_ON_DEMAND
SLUICE_COLD std::string join_pieces(std::initializer_list<piece> pieces) {
  std::string out;
  for (const piece& part : pieces) part.append_to(out);
  return out;
}
SLUICE_PRECOMPILE(join_pieces);

inline piece printable(const char* chars) { return chars; }

/// A shape stands for its extents, unless it has names to show.
template <class Part>
decltype(auto) printable(const Part& part) {
  if constexpr (requires { message_text(part); }) {
    return message_text(part);
  } else if constexpr (requires { part.extents(); }) {
    return part.extents();
  } else {
    return part;
  }
}

template <class... Parts>
[[nodiscard]] std::string join(const Parts&... parts) {
  return join_pieces({printable(parts)...});
}

}  // namespace sluice::inline SLUICE_ABI::detail
