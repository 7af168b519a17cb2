#pragma once
#include <sluice/core/message.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

// Tells from a file's first bytes that it is of a format which would be misread, so that an error can name it.
namespace sluice::inline SLUICE_ABI::detail {

/// The most bytes that a signature reaches over.
inline constexpr std::size_t signature_reach = 512;

inline bool starts_like_gzip(std::string_view start) { return start.starts_with("\x1f\x8b\x08"); }

SLUICE_COLD inline bool has_mark(std::string_view start, std::string_view mark, std::size_t at = 0) {
  return at <= start.size() && start.substr(at).starts_with(mark);
}

inline bool starts_like_tar(std::string_view start) {
  using namespace std::string_view_literals;
  return has_mark(start, "ustar\0"sv, 257) || has_mark(start, "ustar  \0"sv, 257);
}

/// The name of a compression that the archive component reads, or null.
SLUICE_COLD inline const char* archive_compression(std::string_view start) {
  const auto has = [&](std::string_view mark, std::size_t at = 0) { return has_mark(start, mark, at); };
  if (has("\x28\xB5\x2F\xFD") || (has("\x2A\x4D\x18", 1) && (start[0] & 0xF0) == 0x50)) return "zstd";
  if (has("\xFD\x37zXZ")) return "xz";
  if (has("BZh") && (has("1AY&SY", 4) || has("\x17\x72\x45\x38\x50\x90", 4))) return "bzip2";
  if (has("\x04\x22\x4D\x18") || has("\x02\x21\x4C\x18")) return "lz4";
  return nullptr;
}

/// What a file that starts so is, if that has a name, and what to do about it.
SLUICE_COLD inline const char* foreign_kind(std::string_view start) {
  using namespace std::string_view_literals;
  struct signature {
    std::string_view mark;
    const char* kind;
  };
  constexpr const char* zip = "a ZIP archive or a workbook: unzip it, save it as CSV, or use read_npz";
  static constexpr std::array<signature, 13> known{{
      {"\x5D\0\0"sv, "compressed with lzma, which is not read: decompress it, or use gzip"},
      {"\x1F\x9D", "compressed with compress (.Z), which is not read: decompress it, or use gzip"},
      {"\xFF\6\0\0sNaPpY"sv, "compressed with Snappy, which is not read: decompress it, or use gzip"},
      {"PK\3\4", zip},
      {"PK\5\6", zip},
      {"PK\7\b", zip},
      {"7z\xBC\xAF\x27\x1C", "a 7z archive: unpack it"},
      {"\x93NUMPY", "an npy file, for read_npy"},
      {"ARROW1\0"sv, "an Arrow file, which is not read"},
      {"Obj\1", "an Avro file, which is not read"},
      {"\x89HDF\r", "an HDF5 file, which is not read"},
      {"SQLite format 3\0"sv, "an SQLite file, which is not read"},
      {"\xD0\xCF\x11\xE0\xA1\xB1", "an Excel 97 or other Office file, which is not read"},
  }};
  for (const auto& [mark, kind] : known) {
    if (start.starts_with(mark)) return kind;
  }
  if (starts_like_gzip(start)) return "compressed with gzip, which is not read here: decompress it once";
  if (starts_like_tar(start)) return "a tar archive: unpack it, or use tar_dataset";
  // A line of text may begin with these four letters too.
  const auto is_binary = [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); };
  if ((has_mark(start, "PAR1") || has_mark(start, "PARE")) && std::any_of(start.begin(), start.end(), is_binary))
    return "a Parquet file, for parquet_dataset";
  return nullptr;
}

/// Why a file that starts so cannot be read, or nothing if its format is not known.
SLUICE_COLD inline std::string foreign_format(std::string_view start) {
  if (const char* name = archive_compression(start))
    return join("it is compressed with ", name,
                ": decompress it, or include <sluice/archive.hpp> and link that component");
  const char* const kind = foreign_kind(start);
  return kind != nullptr ? join("it is ", kind) : std::string();
}

}  // namespace sluice::inline SLUICE_ABI::detail
