#pragma once
#include <sluice/core/bytes.hpp>
#include <sluice/io/stream/byte_reader.hpp>

#include <vector>

// The directory of a ZIP archive, which is what an npz file is.
namespace sluice::inline SLUICE_ABI::detail {

/// The directory of a ZIP archive, with ZIP64.
SLUICE_ON_DEMAND
class zip_directory {
public:
  SLUICE_COLD zip_directory(const char* operation, const path& location)
      : file_(operation, location), size_(file_.size().value_or(0)) {
    const auto [offset, length, count] = find_directory();
    const std::string entries = bytes_at(offset, length, "");
    for (std::string_view rest = entries; !rest.empty();) members.push_back(next_member(rest));
    if (members.size() != count) damaged();
  }

  std::vector<file_section> members;

private:
  static constexpr std::uint64_t in_zip64 = 0xFFFFFFFF;

  struct extent {
    std::uint64_t offset, length, count;
  };

  [[noreturn]] void damaged() const { fail<data_loss>(file_.where(), "the archive's directory is cut or damaged"); }

  static std::string name_of_method(std::uint64_t method) {
    switch (method) {
      case 12: return "bzip2";
      case 14: return "lzma";
      case 93: return "zstd";
      case 95: return "xz";
      default: return join("method ", method);
    }
  }

  template <class T>
  [[nodiscard]] std::uint64_t field(std::string_view bytes, std::size_t offset) const {
    if (offset + sizeof(T) > bytes.size()) damaged();
    return load_little<T>(&bytes[offset]);
  }

  [[nodiscard]] std::string bytes_at(std::uint64_t offset, std::uint64_t length, std::string_view signature) const {
    if (offset > size_ || length > size_ - offset) damaged();
    std::string bytes = file_.read_at(offset, length);
    if (!bytes.starts_with(signature)) damaged();
    return bytes;
  }

  [[nodiscard]] extent find_directory() const {
    const std::uint64_t reach =
        std::min<std::uint64_t>(size_, 0xFFFF + 22 + 20);  // The longest comment, and two records.
    const std::string tail = bytes_at(size_ - reach, reach, "");
    const std::size_t end = tail.rfind("PK\5\6");
    if (end == std::string::npos || end + 22 > tail.size()) {
      const bool began = std::string_view("PK").starts_with(file_.read_at(0, 2));
      if (began) fail<data_loss>(file_.where(), "the file is cut: it has no directory");
      const std::string reason = foreign_format(file_.read_at(0, signature_reach));
      fail<data_loss>(file_.where(), "not an npz file", reason.empty() ? "" : ": ", reason);
    }
    if (end < 20 || tail.compare(end - 20, 4, "PK\6\7") != 0) {
      return {field<std::uint32_t>(tail, end + 16), field<std::uint32_t>(tail, end + 12),
              field<std::uint16_t>(tail, end + 10)};
    }
    const std::string large = bytes_at(field<std::uint64_t>(tail, end - 12), 56, "PK\6\6");
    return {field<std::uint64_t>(large, 48), field<std::uint64_t>(large, 40), field<std::uint64_t>(large, 32)};
  }

  file_section next_member(std::string_view& rest) const {
    const std::size_t name_end = 46 + field<std::uint16_t>(rest, 28);
    const std::size_t extra_end = name_end + field<std::uint16_t>(rest, 30);
    const std::string_view entry = rest.substr(0, extra_end + field<std::uint16_t>(rest, 32));
    if (!entry.starts_with("PK\1\2") || entry.size() < extra_end) damaged();
    rest.remove_prefix(entry.size());

    const std::string name(entry.substr(46, name_end - 46));
    const std::uint64_t method = field<std::uint16_t>(entry, 10);
    if ((field<std::uint16_t>(entry, 8) & 1U) != 0) fail<data_loss>(file_.where(), name, ": it is encrypted");
    if (method != 0 && method != Z_DEFLATED)
      fail<data_loss>(file_.where(), name, ": it is neither stored nor deflated, but compressed with ",
                      name_of_method(method));

    // The inflated size, stored size and offset. Those too large for their fields follow in an extra block.
    std::array places{field<std::uint32_t>(entry, 24), field<std::uint32_t>(entry, 20),
                      field<std::uint32_t>(entry, 42)};
    for (std::size_t block = name_end; block + 4 <= extra_end; block += 4 + field<std::uint16_t>(entry, block + 2)) {
      std::size_t at = block + 4;
      for (std::uint64_t& value : places) {
        if (field<std::uint16_t>(entry, block) == 1 && value == in_zip64)
          value = field<std::uint64_t>(entry, std::exchange(at, at + 8));
      }
    }
    const std::string local = bytes_at(places[2], 30, "PK\3\4");
    const std::uint64_t start = places[2] + 30 + field<std::uint16_t>(local, 26) + field<std::uint16_t>(local, 28);
    if (start > size_ || places[1] > size_ - start) damaged();
    return {name, start, places[1], method != 0, static_cast<std::uint32_t>(field<std::uint32_t>(entry, 16))};
  }

  file file_;
  std::uint64_t size_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
