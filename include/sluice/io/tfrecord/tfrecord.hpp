#pragma once
#include <sluice/io/stream/records.hpp>
#include <sluice/io/tfrecord/crc32c.hpp>

// A record is its length (8 bytes), that length's checksum (4), the payload and the payload's checksum (4).
namespace sluice::inline SLUICE_ABI {

struct tfrecord_options {
  detail::integer max_record_bytes = detail::default_record_limit;
  /// If given, bad records are counted there instead of thrown.
  std::optional<skipped_records> skip_bad{};
};

namespace detail {

/// `Parser` has `describe()` and `parse(payload, place)`.
template <class Parser>
struct tfrecord_format {
  static constexpr std::size_t head = 12;
  static constexpr std::size_t tail = 4;

  Parser parser;

  static bool has_checksum(std::string_view bytes) {
    return masked_crc32c(bytes) == load_little<std::uint32_t>(bytes.data() + bytes.size());
  }

  /// A plain file's first length may happen to look like either magic number.
  static bool is_compressed(std::string_view start) {
    if (start.size() >= head && has_checksum(start.substr(0, 8))) return false;
    return has_zlib_header(start) || starts_like_gzip(start);
  }

  static no_layout open(record_input&) { return {}; }
  [[nodiscard]] std::string describe() const { return parser.describe(); }

  static std::optional<framed_record> frame(record_input& in, no_layout) {
    if (!has_bytes(in, head)) {
      if (in.rest().empty()) return std::nullopt;
      refuse_foreign_format(in);
      in.place().refuse({"the file is cut: it ends inside the length, at byte ", in.offset()});
    }
    if (!has_checksum(in.rest().substr(0, 8))) {
      refuse_foreign_format(in);
      in.place().refuse({"the length at byte ", in.offset(), " fails its checksum",
                         in.number == 0 ? ": is this a TFRecord file?" : ""});
    }
    const auto length = load_little<std::uint64_t>(in.rest().data());
    in.check_record_size(length);
    if (!has_bytes(in, head + length + tail)) {
      in.place().refuse({"the file is cut: it ends inside the ", length, " bytes that begin at byte ", in.offset()});
    }
    return framed_record{in.take(head + length + tail).substr(head, length), in.number++};
  }

  [[nodiscard]] auto parse(std::string_view payload, no_layout, const record_place& place, storage&) const {
    if (!has_checksum(payload)) place.refuse({"the payload fails its checksum"});
    return parser.parse(payload, place);
  }

private:
  /// Asked only once the first length has failed, since a sound one may look like any signature.
  SLUICE_COLD static void refuse_foreign_format(const record_input& in) {
    const std::string reason = in.offset() == 0 ? foreign_format(in.rest().substr(0, signature_reach)) : "";
    if (!reason.empty()) in.place().refuse({reason});
  }

  static bool has_bytes(record_input& in, std::size_t count) {
    while (in.rest().size() < count) {
      if (!in.read_more()) return false;
    }
    return true;
  }
};

template <class Parser>
auto make_tfrecord_dataset(file_list files, const tfrecord_options& options, Parser parser) {
  using format = tfrecord_format<Parser>;
  return records_dataset(
      std::move(files),
      {"tfrecord_dataset", "record", options.max_record_bytes, text_encoding::bytes, format::is_compressed},
      options.skip_bad, format{std::move(parser)});
}

struct payload_parser {
  static const char* describe() { return "payloads"; }
  static std::string_view parse(std::string_view payload, const record_place&) { return payload; }
};

}  // namespace detail

/// Each record's bytes, with both checksums verified. Files may be plain, gzip or zlib.
template <std::same_as<detail::payload_parser> Parser = detail::payload_parser>
[[nodiscard]] auto tfrecord_dataset(detail::file_list files, const tfrecord_options& options = {}) {
  return detail::make_tfrecord_dataset(std::move(files), options, Parser{});
}

}  // namespace sluice::inline SLUICE_ABI
