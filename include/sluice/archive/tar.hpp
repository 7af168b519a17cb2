#pragma once
#include <sluice/archive/compressions.hpp>
#include <sluice/archive/tar_member.hpp>
#include <sluice/core/files/file_bytes.hpp>
#include <sluice/core/usage.hpp>
#include <sluice/io/columns.hpp>
#include <sluice/io/stream/records.hpp>
#include <sluice/io/text/time.hpp>

#include <boost/unordered/unordered_flat_set.hpp>

// WebDataset shards: tar files in which neighbouring members with one key make a sample.
namespace sluice::inline SLUICE_ABI {

struct tar_options {
  /// Of one sample, with all of its members.
  detail::integer max_record_bytes = index_t{1} << 30U;
  /// If given, bad samples are counted there instead of thrown.
  std::optional<skipped_records> skip_bad{};
};

namespace detail {

/// The members of one sample, which convert on request.
class tar_sample {
public:
  tar_sample(std::string_view bytes, const record_place& place) : place_(place) {
    while (!bytes.empty()) {
      const tar_member header(bytes);
      if (!header.key().empty()) {
        key_ = header.key();
        member next{header.name, header.extension(), bytes.substr(header.start, header.size), header.is_link};
        if (!members_.emplace(next.extension, next).second) place.refuse({"it holds ", next.name, " twice"});
      }
      bytes.remove_prefix(header.stored_size());
    }
  }

  template <class Column>
  [[nodiscard]] auto read(const Column& column) const {
    using value = std::conditional_t<text<typename Column::value>, file_bytes, typename Column::value>;
    const std::string& wanted = *column.source().header;
    std::optional<value> found;
    if (wanted == "__key__") {
      convert({key_, {}, key_, false}, found.emplace());
    } else if (const member* stored = find(wanted)) {
      convert(*stored, found.emplace());
    }
    if constexpr (Column::is_optional) {
      return found;
    } else {
      if (found) return *std::move(found);
      if (!column.fallback())
        place_.refuse({key_, " has no member that ends in .", wanted,
                       ": ask for a std::optional, or give or_default. If it lies elsewhere in the file, sort the "
                       "members, as tar --sort=name does"});
      if constexpr (text<value>) {
        return file_bytes{*column.fallback(), {}};
      } else {
        return *column.fallback();
      }
    }
  }

private:
  struct member {
    std::string name;
    std::string extension;
    std::string_view bytes;
    bool is_link;
  };

  /// The first that it has of extensions such as `jpg;png`.
  [[nodiscard]] const member* find(std::string_view choices) const {
    while (!choices.empty()) {
      const std::string_view choice = choices.substr(0, choices.find(';'));
      choices.remove_prefix(std::min(choice.size() + 1, choices.size()));
      const auto found = members_.find(lower_case(choice.substr(choice.starts_with('.') ? 1 : 0)));
      if (found == members_.end()) continue;
      if (!found->second.is_link) return &found->second;
      place_.refuse({found->second.name, " is a link: make the tar file with --dereference --hard-dereference"});
    }
    return nullptr;
  }

  void convert(const member& from, file_bytes& out) const {
    out = {std::string(from.bytes), join(place_.where.substr(place_.where.find(' ') + 1), from.name)};
  }
  template <arithmetic T>
  void convert(const member& from, T& out) const {
    const std::errc fault = parse_any_number(from.bytes, out);
    if (fault != std::errc{}) place_.refuse({from.name, ": ", number_fault<T>(fault, from.bytes)});
  }

  template <time_value T>
  void convert(const member& from, T& out) const {
    if (const std::string fault = parse_time(from.bytes, out); !fault.empty()) place_.refuse({from.name, ": ", fault});
  }

  const record_place& place_;
  std::string key_;
  std::map<std::string, member> members_;
};

/// Notices a sample whose members lie apart. A key may come twice, as in joined files, if its members do too.
class tar_keys {
public:
  void add(const tar_member& member) {
    has_old_member_ = !seen_.insert(fingerprint64(member.name)).second || has_old_member_;
  }

  void end_sample(const std::string& key, const record_place& place) {
    const bool is_old = !seen_.insert(fingerprint64(key)).second;
    if (std::exchange(has_old_member_, false) || !is_old) return;
    fail<unskippable<data_loss>>(
        place.where, "the members of ", key,
        " lie apart, so its samples would be halves: sort the members, as tar --sort=name does");
  }

private:
  boost::unordered_flat_set<std::uint64_t> seen_;
  bool has_old_member_ = false;
};
using tar_layout = std::shared_ptr<tar_keys>;

/// Finds where each sample lies.
struct tar_framing {
  static tar_layout open(record_input& in) {
    const std::string_view start = in.peek(tar_block);
    const std::string reason = foreign_format(start);
    if (!reason.empty() && !starts_like_tar(start)) in.place().refuse({reason});
    return std::make_shared<tar_keys>();
  }

  static std::optional<framed_record> frame(record_input& in, const tar_layout& keys) {
    std::string key;
    const auto take_sample = [&](std::size_t size) {
      keys->end_sample(key, in.place());
      return framed_record{in.take(size), in.number++};
    };
    for (std::size_t size = 0;;) {
      if (key.empty()) {
        in.take(std::exchange(size, 0));
        if (!pass_over_end_blocks(in)) return std::nullopt;
      }
      // Without the blocks that end it, a file that was cut between two members would seem whole.
      require(in, size + tar_block);
      if (is_end_block(in.rest().substr(size))) return take_sample(size);
      const tar_member next = header_at(in, size);
      if (!key.empty() && !next.key().empty() && next.key() != key) return take_sample(size);
      if (key.empty()) key = next.key();
      if (!next.key().empty()) keys->add(next);
      in.check_record_size(next.size);
      in.check_record_size(size += next.stored_size());
      require(in, size);
    }
  }

private:
  static bool is_end_block(std::string_view rest) {
    return !rest.empty() && rest.substr(0, tar_block).find_first_not_of('\0') == std::string_view::npos;
  }

  /// False at the end of the file. Tar files that were joined with `cat` go on after these blocks.
  static bool pass_over_end_blocks(record_input& in) {
    bool may_end = in.offset() == 0;
    for (; is_end_block(in.peek(tar_block)); may_end = true) in.take(std::min(tar_block, in.rest().size()));
    return !may_end || !in.rest().empty() || in.read_more();
  }

  static void require(record_input& in, std::size_t count) {
    while (in.rest().size() < count) {
      if (!in.read_more()) in.place().refuse({"the file is cut, or is no tar file"});
    }
  }

  static tar_member header_at(record_input& in, std::size_t offset) {
    constexpr std::size_t longest_header = std::size_t{2} << 20U;
    for (;;) {  // Long names and attributes make a header of several blocks.
      tar_member next(in.rest().substr(offset));
      if (next.fault.empty()) return next;
      if (in.rest().size() - offset > longest_header || !in.read_more())
        in.place().refuse({"the file is cut, damaged or no tar file: ", next.fault});
    }
  }
};

template <class... Columns>
struct tar_format : tar_framing {
  std::tuple<Columns...> columns;

  [[nodiscard]] std::string describe() const { return describe_columns(columns); }
  [[nodiscard]] auto parse(std::string_view bytes, const tar_layout&, const record_place& place, storage&) const {
    const tar_sample sample(bytes, place);
    return std::apply(
        [&](const Columns&... each) {
          return record{field<Columns::name, decltype(sample.read(each))>{sample.read(each)}...};
        },
        columns);
  }
};

template <class T>
concept scalar_column = any_column<T> && T::shape_type::rank == 0;

}  // namespace detail

/// A record for each sample of WebDataset shards, plain or compressed. A column names its member's extension, or
/// several as `"jpg;png"`, or `"__key__"`. A string is the member's bytes, and a number is read from its text.
template <detail::scalar_column First, detail::scalar_column... Rest>
[[nodiscard]] auto tar_dataset(detail::file_list files, const tar_options& options, const First& first,
                               const Rest&... rest) {
  detail::require_named_columns("tar_dataset", first, rest...);
  // The first member's name may start like any compressed file.
  const auto is_compressed = [](std::string_view start) {
    return !detail::starts_like_tar(start) && detail::starts_compressed(start);
  };
  return detail::records_dataset(
      std::move(files), {"tar_dataset", "sample", options.max_record_bytes, text_encoding::bytes, is_compressed},
      options.skip_bad, detail::tar_format<First, Rest...>{{}, {first, rest...}});
}
template <detail::scalar_column First, detail::scalar_column... Rest>
[[nodiscard]] auto tar_dataset(detail::file_list files, const First& first, const Rest&... rest) {
  return tar_dataset(std::move(files), {}, first, rest...);
}

SLUICE_USAGE(tar_dataset, "tar_dataset(files, {options},", "column<\"name\", T>(), ...)");
SLUICE_OPTIONS(tar_dataset, "max_record_bytes, skip_bad");

}  // namespace sluice::inline SLUICE_ABI
