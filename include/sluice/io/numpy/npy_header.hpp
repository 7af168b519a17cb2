#pragma once
#include <sluice/io/numpy/array_body.hpp>
#include <sluice/io/text/number.hpp>

// The header of an npy file, which gives its element type and shape.
namespace sluice::inline SLUICE_ABI::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// NumPy's letter for a type, which the width in bytes follows.
constexpr char npy_kind(dtype type) { return "biiiiuuuufffU"[static_cast<std::size_t>(type)]; }

/// The header of an npy file: a Python dictionary, which is parsed and never run.
SLUICE_ON_DEMAND
class npy_header : public array_header {
public:
  SLUICE_COLD explicit npy_header(byte_reader& in) : array_header{}, in_(in) {
    const std::string start = take(npy_magic.size() + 2);
    const int version = start[npy_magic.size()];  // NOLINT(bugprone-signed-char-misuse)
    if (version < 1 || version > 3) in.refuse({"expected npy version 1, 2 or 3, got ", version});
    const auto length = load_little<std::uint32_t>((take(version == 1 ? 2 : 4) + std::string(2, '\0')).data());
    if (length > 1U << 20U) in.refuse({"its header claims ", length, " bytes, and at most 1 MiB is read"});
    text_ = take(length);
    parse_descr();
    fortran_order = value_of_key("fortran_order").starts_with("True");
    if (!fortran_order && !value_of_key("fortran_order").starts_with("False")) malformed();
    parse_shape();
  }
  npy_header(const npy_header&) = delete;
  npy_header& operator=(const npy_header&) = delete;
  ~npy_header() = default;

  /// The bytes before the values.
  std::size_t size = 0;
  /// Of what a value is made: a number, or a string's character.
  std::size_t unit = 1;
  bool big_endian = false;
  bool fortran_order = false;

private:
  std::string take(std::size_t count) {
    std::string bytes(count, '\0');
    bytes.resize(in_.read(bytes.data(), count));
    if (size == 0 && !npy_magic.starts_with(std::string_view(bytes).substr(0, npy_magic.size()))) {
      if (!bytes.starts_with("PK")) in_.refuse_foreign_format();
      in_.refuse({"not an npy file", bytes.starts_with("PK") ? ": it is a zip archive, for read_npz" : "",
                  bytes.starts_with('\x80') ? ": it is a pickle, which is never run" : ""});
    }
    if (bytes.size() < count) in_.refuse({"the file is cut: it ends inside its header"});
    size += count;
    return bytes;
  }

  [[noreturn]] void malformed() const { in_.refuse({"its header is malformed: ", excerpt(trimmed(text_))}); }

  /// The text from the key's value on.
  [[nodiscard]] std::string_view value_of_key(std::string_view key) const {
    const std::size_t found = std::min(text_.find(join('\'', key, '\'')), text_.find(join('"', key, '"')));
    if (found == std::string::npos) malformed();
    const std::string_view rest = trimmed(std::string_view(text_).substr(found + key.size() + 2));
    if (!rest.starts_with(':')) malformed();
    return trimmed(rest.substr(1));
  }

  void parse_descr() {
    const std::string_view value = value_of_key("descr");
    if (value.starts_with('[')) in_.refuse({"it holds a structured array: save each field as an array of its own"});
    if (value.size() < 4 || value.find(value[0], 3) == std::string_view::npos) malformed();
    const std::string_view descr = value.substr(1, value.find(value[0], 3) - 1);
    const char kind = descr[1];
    if (kind == 'O') in_.refuse({"it holds pickled Python objects, which are never run"});
    big_endian = descr[0] == '>';
    std::int32_t count = -1;
    const bool sound = std::string_view("<>|=").find(descr[0]) != std::string_view::npos &&
                       parse_number(descr.substr(2), count) == std::errc{} && count >= 0;
    for (int code = 0; sound && code <= static_cast<int>(dtype::string); ++code) {
      type = static_cast<dtype>(code);
      unit =
          type == dtype::string ? (kind == 'U' ? 4 : 1) : facts_of(type).size;  // NOLINT(*-nested-conditional-operator)
      width = type == dtype::string ? count * static_cast<index_t>(unit) : count;
      if (type == dtype::string ? kind == 'U' || kind == 'S' : kind == npy_kind(type) && to_size(count) == unit) return;
    }
    in_.refuse({"its type ", excerpt(descr), " is not a bool, integer, float or string"});
  }

  void parse_shape() {
    std::string_view rest = value_of_key("shape");
    if (!rest.starts_with('(') || rest.find(')') == std::string_view::npos) malformed();
    rest = trimmed(rest.substr(1, rest.find(')') - 1));
    std::size_t rank = 0;
    for (; !rest.empty(); ++rank) {
      if (rank == extents_.size()) in_.refuse({"it has more than ", rank, " axes"});
      std::string_view extent = rest.substr(0, rest.find(','));
      rest = trimmed(rest.substr(std::min(extent.size() + 1, rest.size())));
      if (extent.ends_with('L')) extent.remove_suffix(1);  // Python 2.
      if (parse_number(extent, extents_[rank]) != std::errc{} || extents_[rank] < 0) malformed();
    }
    shape = std::span(extents_).first(rank);
  }

  byte_reader& in_;
  std::string text_;
  extents<any_tensor::max_rank> extents_{};
};

}  // namespace sluice::inline SLUICE_ABI::detail
