#pragma once
#include <sluice/io/stream/byte_reader.hpp>
#include <sluice/io/text/utf8_converter.hpp>

// Turns the bytes of a file into UTF-8.
namespace sluice::inline SLUICE_ABI {

enum class text_encoding : std::uint8_t {
  /// UTF-8, or UTF-16 if the file starts with its byte-order mark. A mark is dropped.
  unicode,
  /// What Excel calls CSV in western Europe and the Americas. It covers the printable part of Latin-1.
  windows_1252,
  /// Nothing is converted, dropped or checked.
  bytes,
};

namespace detail {

/// A file's text as UTF-8.
class text_decoder {
public:
  SLUICE_ON_DEMAND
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
  SLUICE_ON_DEMAND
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

  SLUICE_ON_DEMAND
  bool decode_more() {
    constexpr std::array charsets{"UTF-8", "UTF-16LE", "UTF-16BE", "WINDOWS-1252"};
    const char* const charset = charsets[static_cast<std::size_t>(from_)];
    if (!converter_) converter_.emplace(in_.where(), charset);
    const bool more = read_raw(std::size_t{1} << 16U) > 0;
    if (!converter_->convert(raw_, decoded_)) {
      fault_ = join("it holds bytes that are not ", charset, " (see .encoding)");
    } else if (!more && !raw_.empty()) {
      fault_ = join("the file is cut: it ends inside a ", charset, " character");
    }
    return more;
  }

  byte_reader& in_;
  form from_;
  std::size_t mark_ = 0;
  std::optional<utf8_converter> converter_;
  std::string raw_;
  std::string decoded_;
  std::string fault_;
};

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
