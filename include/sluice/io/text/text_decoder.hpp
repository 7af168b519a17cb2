#pragma once
#include <sluice/core/bytes.hpp>
#include <sluice/io/stream/byte_reader.hpp>
#include <sluice/io/text/unicode.hpp>

// A file's bytes as UTF-8 text.
namespace sluice {

enum class text_encoding : std::uint8_t {
  /// UTF-8, or UTF-16 if the file starts with its byte-order mark. A mark is dropped.
  unicode,
  /// What Excel calls CSV in western Europe and the Americas. It covers Latin-1.
  windows_1252,
  /// Nothing is converted, dropped or checked.
  bytes,
};

namespace detail {

/// A file's text as UTF-8.
class text_decoder {
public:
  text_decoder(byte_reader& in, text_encoding encoding)
      : in_(in), from_(encoding == text_encoding::windows_1252 ? form::windows : form::same) {
    if (encoding != text_encoding::unicode) return;
    if (in.start().starts_with("\xFF\xFE") || in.start().starts_with("\xFE\xFF"))
      from_ = in.start()[0] == '\xFF' ? form::little : form::big;
    if (in.start().starts_with("\xEF\xBB\xBF")) mark_ = 3;
    read_raw(from_ == form::same ? mark_ : 2);
    raw_.clear();
  }

  /// As `byte_reader::read_some`.
  std::size_t read(char* out, std::size_t count) {
    while (from_ != form::same && decoded_.size() < (in_.is_pipe() ? 1 : count) && fault_.empty() && decode_more()) {
    }
    const std::size_t ready = decoded_.copy(out, count);
    decoded_.erase(0, ready);
    return ready + (from_ == form::same ? in_.read_some(out + ready, count - ready) : 0);
  }
  [[nodiscard]] const std::string& fault() const { return in_.fault().empty() ? fault_ : in_.fault(); }

  /// To an offset in the text, if that needs no reading.
  bool seek(std::uint64_t offset) {
    if (from_ != form::same || !in_.seek(offset + mark_)) return false;
    decoded_.clear();
    return true;
  }

private:
  enum class form : std::uint8_t { same, little, big, windows };

  std::size_t read_raw(std::size_t count) {
    const std::size_t kept = raw_.size();
    raw_.resize(kept + count);
    raw_.resize(kept + in_.read_some(&raw_[kept], count));
    return raw_.size() - kept;
  }

  bool decode_more() {
    const bool more = read_raw(std::size_t{1} << 16U) > 0;
    raw_.erase(0, from_ == form::windows ? decode_windows() : decode_utf16());
    if (!more && !raw_.empty()) fault_ = "the file is cut: it ends inside a UTF-16 character";
    return more;
  }

  std::size_t decode_windows() {
    constexpr std::u16string_view from_0x80 = u"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ";
    static_assert(from_0x80.size() == 32);
    for (const char c : raw_) {
      const auto byte = static_cast<unsigned char>(c);
      append_utf8(decoded_, byte >> 5U == 4 ? char32_t{from_0x80[byte - 0x80U]} : char32_t{byte});
    }
    return raw_.size();
  }

  std::size_t decode_utf16() {
    const auto unit = [&](std::size_t at) -> char32_t {
      const auto value = load_little<char16_t>(&raw_[at]);
      return from_ == form::big ? swap_bytes(value) : value;
    };
    std::size_t at = 0;
    for (; at + 2 <= raw_.size(); at += 2) {
      char32_t code = unit(at);
      if (code >> 10U == 0x36) {
        if (at + 4 > raw_.size()) break;
        if (unit(at + 2) >> 10U == 0x37) code = 0x10000 + ((code & 0x3FFU) << 10U) + (unit(at += 2) & 0x3FFU);
      }
      if (!is_code_point(code)) {
        fault_ = "its UTF-16 holds half of a surrogate pair";
        break;
      }
      append_utf8(decoded_, code);
    }
    return at;
  }

  byte_reader& in_;
  form from_;
  std::size_t mark_ = 0;
  std::string raw_;
  std::string decoded_;
  std::string fault_;
};

}  // namespace detail
}  // namespace sluice
