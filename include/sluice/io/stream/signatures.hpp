#pragma once
#include <algorithm>
#include <array>
#include <string>
#include <string_view>

// Tells from a file's first bytes that it is of a format which would be misread, so that an error can name it.
namespace sluice::detail {

/// The most bytes that a signature reaches over.
inline constexpr std::size_t signature_reach = 512;

inline bool starts_like_gzip(std::string_view start) { return start.starts_with("\x1f\x8b\x08"); }

/// Why a file that starts so cannot be read, or nothing if its format is not known.
inline std::string foreign_format(std::string_view start) {
  using namespace std::string_view_literals;
  const auto has = [&](std::string_view mark, std::size_t at = 0) {
    return at <= start.size() && start.substr(at).starts_with(mark);
  };
  const auto packed = [](const char* name) {
    return std::string("it is compressed with ") + name + ", which is not read: decompress it, or use gzip";
  };
  if (has("\x28\xB5\x2F\xFD") || (has("\x2A\x4D\x18", 1) && (start[0] & 0xF0) == 0x50)) return packed("zstd");
  if (has("\xFD\x37zXZ")) return packed("xz");
  if (has("BZh") && (has("1AY&SY", 4) || has("\x17\x72\x45\x38\x50\x90", 4))) return packed("bzip2");
  if (has("\x04\x22\x4D\x18") || has("\x02\x21\x4C\x18")) return packed("lz4");
  if (has("\x5D\0\0"sv)) return packed("lzma");
  if (has("\x1F\x9D")) return packed("compress (.Z)");
  if (has("\xFF\6\0\0sNaPpY"sv)) return packed("Snappy");
  if (starts_like_gzip(start)) return "it is compressed with gzip, which is not read here: decompress it once";
  if (has("PK\3\4") || has("PK\5\6") || has("PK\7\b"))
    return "it is a ZIP archive or a workbook: unzip it, save it as CSV, or use read_npz";
  if (has("ustar\0"sv, 257) || has("ustar  \0"sv, 257)) return "it is a tar archive: unpack it";
  if (has("7z\xBC\xAF\x27\x1C")) return "it is a 7z archive: unpack it";
  if (has("\x93NUMPY")) return "it is an npy file, for read_npy";

  // A line of text may begin with these four letters too.
  const auto is_binary = [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); };
  const auto other = [](const char* name) { return std::string("it is ") + name + " file, which is not read"; };
  if ((has("PAR1") || has("PARE")) && std::any_of(start.begin(), start.end(), is_binary)) return other("a Parquet");
  if (has("ARROW1\0"sv)) return other("an Arrow");
  if (has("Obj\1")) return other("an Avro");
  if (has("\x89HDF\r")) return other("an HDF5");
  if (has("SQLite format 3\0"sv)) return other("an SQLite");
  if (has("\xD0\xCF\x11\xE0\xA1\xB1")) return other("an Excel 97 or other Office");
  return {};
}

}  // namespace sluice::detail
