#pragma once
#include <sluice/core/storage.hpp>
#include <sluice/data/runtime/faults.hpp>
#include <sluice/io/text/line_ends.hpp>
#include <sluice/io/text/text_decoder.hpp>
#include <sluice/tensor/memory/pool.hpp>

#include <cstring>
#include <span>

// Cuts a file into records without copying them.
namespace sluice::inline SLUICE_ABI::detail {

inline constexpr index_t default_record_limit = index_t{64} << 20U;

/// A record's bytes. At least `record_input::slack` more may be read past them.
struct framed_record {
  std::string_view bytes;
  /// Its first line, from 1, or in a binary file its ordinal, from 0.
  index_t number = 0;
};

/// Where a record is, for messages.
struct record_place {
  std::string_view where;
  const char* unit;
  index_t number;

  template <class Error = data_loss>
  [[noreturn]] SLUICE_COLD void refuse(std::initializer_list<piece> reason) const {
    throw_message<Error>({where, unit == nullptr ? std::string() : join(unit, ' ', number, ": "), join_pieces(reason)});
  }
};

struct input_settings {
  const char* operation;
  /// "line" or "record".
  const char* unit;
  index_t max_record_bytes;
  text_encoding encoding;
  bool (*is_compressed)(std::string_view start) = starts_compressed;
  std::shared_ptr<pipe_log> pipes = std::make_shared<pipe_log>();
};

struct text_source {
  SLUICE_ON_DEMAND
  text_source(const input_settings& settings, std::string given, const stop_signal* stop)
      : name(std::move(given)),
        bytes(settings.operation, settings.pipes->first_pass(settings.operation, name), settings.is_compressed, stop),
        text(bytes, settings.encoding) {}

  std::string name;
  byte_reader bytes;
  text_decoder text;
};

SLUICE_ON_DEMAND
SLUICE_COLD std::shared_ptr<text_source> open_text(const input_settings& settings, const std::string& name,
                                                   const stop_signal* stop) {
  auto source = std::make_shared<text_source>(settings, name, stop);
  if (settings.unit[0] == 'l') source->bytes.refuse_foreign_format();  // Anything can be cut into lines.
  return source;
}
SLUICE_PRECOMPILE(open_text);

SLUICE_ON_DEMAND
std::size_t read_text(text_source& source, std::span<char> room) {
  const std::size_t count = source.text.read(room.data(), room.size());
  source.bytes.rest();
  return count;
}
SLUICE_PRECOMPILE(read_text);

/// For a URL. A place in the file means nothing in another version than the one that was listed.
template <class Later = void>
SLUICE_COLD void prepare_to_stream(text_source& text, index_t budget, bool resumes) {
  url_reader* const reader = text.bytes.source().url();
  reader->budget = budget;
  const std::optional<std::uint64_t> listed = resumes ? listed_files<Later>::digest(text.name) : std::nullopt;
  if (listed && *listed != digest_of_version(reader->source->size(), reader->source->version()))
    fail<unskippable<failed_precondition>>(text.bytes.where(), "it was changed while it was being read");
}
SLUICE_PRECOMPILE(prepare_to_stream);

/// A file as a window that moves over its bytes. A record that has been cut from one chunk of memory stays
/// valid while that chunk is held, so it can be parsed later, and on another thread.
class record_input {
public:
  static constexpr std::size_t slack = 64;

  /// `stop` is as for `byte_reader`.
  SLUICE_ON_DEMAND
  record_input(const input_settings& settings, const std::string& name, pool* buffers,
               const stop_signal* stop = nullptr)
      : number(settings.unit[0] == 'l' ? 1 : 0),
        settings_(settings),
        source_(open_text(settings, name, stop)),
        buffers_(buffers) {}
  record_input(const record_input&) = delete;
  record_input& operator=(const record_input&) = delete;

  [[nodiscard]] const std::string& name() const { return source_->name; }
  ~record_input() = default;

  /// The bytes that have been read and not yet taken.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] const storage& chunk() const { return chunk_; }
  /// Of `rest()` in the file's text.
  [[nodiscard]] std::uint64_t offset() const { return read_ - rest_.size(); }
  [[nodiscard]] record_place place() const { return {source_->bytes.where(), settings_.unit, number}; }

  SLUICE_INLINE std::string_view take(std::size_t count) {
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  void check_record_size(std::uint64_t size, const char* hint = "") const {
    if (std::cmp_less_equal(size, settings_.max_record_bytes)) return;
    place().refuse({"it is longer than max_record_bytes, which is ", settings_.max_record_bytes, hint});
  }

  /// Makes `rest()` longer, for a pipe by no more than has arrived. False at the end. A fault in the data throws once
  /// all that precedes it has been given.
  SLUICE_ON_DEMAND
  SLUICE_NOINLINE bool read_more() {
    std::size_t got = 0;
    if (!ended_) {
      make_room();
      got = read_text(*source_, room_);
      ended_ = got == 0 || (got < room_.size() && !source_->bytes.is_pipe());
      rest_ = {rest_.data(), rest_.size() + got};
      std::memset(room_.data() + got, 0, slack);
      room_ = room_.subspan(got);
      read_ += got;
    }
    if (got == 0 && !source_->text.fault().empty()) place().refuse({source_->text.fault()});
    return got > 0;
  }

  SLUICE_ON_DEMAND
  void will_stream(index_t budget, bool resumes) const {
    if (is_url(source_->name)) prepare_to_stream(*source_, budget, resumes);
  }

  /// Forward only.
  SLUICE_ON_DEMAND
  SLUICE_COLD void skip_to(std::uint64_t target) {
    if (target > read_ && source_->text.seek(target)) {
      rest_ = {};
      read_ = target;
    }
    while (target > read_) {
      rest_ = {};
      if (!read_more()) place().refuse({"the file is shorter than when it was saved"});
    }
    if (target > offset()) take(target - offset());
  }

  /// The first `count` bytes of `rest()`, reading as needed. Fewer at the end, or at a fault, which is left for later.
  SLUICE_ON_DEMAND
  std::string_view peek(std::size_t count) {
    try {
      while (rest_.size() < count && read_more()) {
      }
    } catch (const data_loss&) {
      if (is_sound()) throw;
    }
    return rest_.substr(0, count);
  }
  [[nodiscard]] bool is_sound() const { return source_->text.fault().empty(); }

  [[nodiscard]] bool is_same_file(const std::string& name) const {
    if (source_->bytes.source().url() != nullptr) return source_->name == name;
    struct stat ours{};
    struct stat named{};
    return ::fstat(source_->bytes.source().descriptor(), &ours) == 0 && ::stat(name.c_str(), &named) == 0 &&
           ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
  }

  /// Whether the first 64 KiB have a CR, and no LF before their last byte. A pipe is not waited for.
  SLUICE_ON_DEMAND
  [[nodiscard]] bool starts_without_lf() {
    const std::string_view start = source_->bytes.is_pipe() ? "" : peek(64U << 10U);
    return start.find('\r') != std::string_view::npos && start.find('\n') >= start.size() - 1;
  }
  /// From here on only LF and CRLF end a line.
  void treat_cr_as_text() { other_end_ = '\n'; }

  /// The next line, without its end, or nothing at the end of the file.
  SLUICE_ON_DEMAND
  SLUICE_INLINE std::optional<framed_record> next_line() {
    std::size_t end = find_lf_or(rest_, 0, other_end_);
    if (!is_line_end(rest_, end)) [[unlikely]] {
      end = find_line_end(0);
      if (rest_.empty()) return std::nullopt;
    }
    return take_lines(end, 1);
  }

  /// The place of the first line end from `from` on, reading as needed; the size of `rest()` if the file ends first.
  SLUICE_ON_DEMAND
  SLUICE_NOINLINE std::size_t find_line_end(std::size_t from, const char* hint = "") {
    for (;;) {
      from = find_lf_or(rest_, from, other_end_);
      if (is_line_end(rest_, from)) return from;
      check_record_size(rest_.size() - (rest_.ends_with('\r') ? 1 : 0), hint);
      if (!read_more()) return from;
    }
  }

  SLUICE_ON_DEMAND
  SLUICE_INLINE framed_record take_lines(std::size_t end, index_t lines) {
    std::string_view bytes(rest_.data(), end);
    if (bytes.ends_with('\r')) bytes.remove_suffix(1);
    check_record_size(bytes.size());
    rest_.remove_prefix(next_line_start(rest_, end));
    return {bytes, std::exchange(number, number + lines)};
  }

  /// Of the record that comes next.
  index_t number;

private:
  /// Puts `rest()` just before some `room_`. A pipe gives little at a time, so its chunk is filled bit by bit.
  SLUICE_ON_DEMAND
  void make_room() {
    char* start = nullptr;
    storage owner = chunk_;
    if (room_.size() <= 2 * slack) {
      // Small files take little memory, and a long record is copied only a few times.
      std::size_t wanted = std::max(std::clamp<std::size_t>(read_, 64U << 10U, 256U << 10U), rest_.size());
      // One that nears the limit is copied for the last time while that costs little, and its earlier room is not kept.
      const bool is_long = rest_.size() > (std::size_t{1} << 20U);
      const std::size_t limit = to_size(settings_.max_record_bytes);
      if (is_long && rest_.size() > limit / 8 && rest_.size() < limit) wanted = limit - rest_.size() + (4 * slack);
      auto made = allocate<char>(static_cast<index_t>(rest_.size() + wanted + slack), is_long ? nullptr : buffers_);
      owner = std::move(made.first);
      start = made.second;
      room_ = {start + rest_.size(), wanted};
    } else if (rest_.size() < slack) {
      start = room_.data() + slack;  // Another thread may be reading that far past the last record.
      room_ = room_.subspan(slack + rest_.size());
    } else {
      return;
    }
    rest_ = {start, rest_.copy(start, rest_.size())};
    chunk_ = std::move(owner);
  }

  input_settings settings_;
  std::shared_ptr<text_source> source_;
  pool* buffers_;
  storage chunk_;
  std::string_view rest_;
  /// What is still free of the chunk, before its last `slack` bytes.
  std::span<char> room_;
  std::uint64_t read_ = 0;
  bool ended_ = false;
  char other_end_ = '\r';
};

}  // namespace sluice::inline SLUICE_ABI::detail
