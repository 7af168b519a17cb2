#pragma once
#include <sluice/core/files/file.hpp>
#include <sluice/core/integer.hpp>
#include <sluice/io/stream/decompressor.hpp>
#include <sluice/io/stream/idle_files.hpp>
#include <sluice/io/stream/inflater.hpp>
#include <sluice/io/stream/pipes.hpp>

#include <algorithm>
#include <memory>

// Opens a file, a pipe or an archive's member, and gives its bytes inflated.
namespace sluice::inline SLUICE_ABI::detail {

/// A member of an archive.
struct file_section {
  std::string name;
  std::uint64_t offset;
  std::uint64_t stored_size;
  bool deflated;
  std::uint32_t crc;
};

/// The bytes of a file, inflated if it is compressed, whatever its name. A request to `stop` ends a wait for a pipe.
class byte_reader {
public:
  SLUICE_ON_DEMAND
  SLUICE_COLD byte_reader(const char* operation, const path& location,
                          bool (*is_compressed)(std::string_view start) = starts_compressed,
                          const stop_signal* stop = nullptr)
      : file_(operation, location, O_RDONLY | O_NONBLOCK),  // Or opening a pipe would wait for its writer.
        where_(file_.where()),
        size_(file_.size()),
        stop_(stop),
        input_(buffer_size, '\0') {
    pending_ = {input_.data(), read_start(input_, &byte_reader::read_stored)};
    if (is_compressed(pending_)) {
      decompressor_ = std::make_unique<inflater>(inflater::gzip_or_zlib);
    } else if (make_decompressor != nullptr && archive_compression(pending_) != nullptr) {
      decompressor_ = make_decompressor(pending_);
    }
    start_.resize(signature_reach);
    start_.resize(read_start(start_, &byte_reader::read_some));
    ahead_ = start_;
  }

  SLUICE_ON_DEMAND
  SLUICE_COLD byte_reader(const char* operation, const path& location, const file_section& section)
      : file_(operation, location),
        where_(join(file_.where(), section.name, ": ")),
        size_(section.stored_size),
        unread_(section.stored_size),
        expected_crc_(section.crc),
        input_(section.deflated ? std::min<std::uint64_t>(buffer_size, section.stored_size) : 0, '\0') {
    file_.seek(section.offset);
    if (section.deflated) decompressor_ = std::make_unique<inflater>(inflater::bare);
  }

  byte_reader(const byte_reader&) = delete;
  byte_reader& operator=(const byte_reader&) = delete;
  SLUICE_COLD ~byte_reader() = default;

  /// How a message about these bytes begins.
  [[nodiscard]] const std::string& where() const { return where_; }
  [[noreturn]] SLUICE_COLD void refuse(std::initializer_list<piece> reason) const {
    throw_message<data_loss>({where_, join_pieces(reason)});
  }

  /// A whole file's first bytes, which are still to be read. Of a pipe, perhaps only the first line.
  [[nodiscard]] std::string_view start() const { return start_; }
  /// Throws if they are those of a format that has a name.
  SLUICE_COLD void refuse_foreign_format() const {
    if (const std::string reason = foreign_format(start_); !reason.empty()) refuse({reason});
  }

  /// Or a device: something whose bytes may have to be waited for.
  [[nodiscard]] bool is_pipe() const { return !size_; }
  [[nodiscard]] bool compressed() const { return decompressor_ != nullptr; }
  /// The number of bytes in all, if that is known without reading them.
  [[nodiscard]] std::optional<std::uint64_t> size() const { return compressed() ? std::nullopt : size_; }
  [[nodiscard]] const file& source() {
    share_.wake(file_);
    return file_;
  }
  /// For a reader that may now be idle for long.
  void rest() {
    if (!is_pipe()) share_.rest(file_);
  }

  /// As `read_sound`, but waits for a pipe only while it has nothing to give.
  SLUICE_NOINLINE std::size_t read_some(char* out, std::size_t count) {
    std::size_t done = ahead_.copy(out, count);
    ahead_.remove_prefix(done);
    if (decompressor_) {
      done = inflate_into(out, done, count);
    } else {
      const std::size_t held = pending_.copy(out + done, count - done);
      pending_.remove_prefix(held);
      done += held;
      if (done < count && (done == 0 || !would_wait())) done += read_stored(out + done, count - done);
    }
    if (expected_crc_ && fault_.empty()) {
      if (done > 0) crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(out), done);
      if (done < count && crc_ != *expected_crc_) set_fault("its checksum does not match");
    }
    return done;
  }

  /// Reads until `count` bytes have come, the data ends or it has a `fault()`.
  std::size_t read_sound(char* out, std::size_t count) {
    std::size_t done = read_some(out, count);
    for (std::size_t got = done; is_pipe() && got > 0 && done < count; done += got)
      got = read_some(out + done, count - done);
    return done;
  }
  /// Why the data stopped before its end, if it did.
  [[nodiscard]] const std::string& fault() const { return fault_; }

  /// Reads until `count` bytes have come or the data ends. A fault throws `data_loss`.
  std::size_t read(char* out, std::size_t count) {
    const std::size_t done = read_sound(out, count);
    if (done < count && !fault_.empty()) refuse({fault_});
    return done;
  }

  /// Moves to a place in a whole file, if that needs no reading.
  bool seek(std::uint64_t offset) {
    if (!size()) return false;
    source().seek(offset);
    ahead_ = pending_ = {};
    return true;
  }

private:
  static constexpr std::size_t buffer_size = std::size_t{1} << 16U;

  SLUICE_COLD void set_fault(const char* reason) { fault_ = join(reason); }

  [[nodiscard]] bool would_wait() const { return is_pipe() && unread_ > 0 && !has_input(file_); }

  std::size_t read_stored(char* out, std::size_t count) {
    count = std::min<std::uint64_t>(count, unread_);
    if (count == 0) return 0;
    const std::size_t got = is_pipe() ? read_arrived(file_, out, count, stop_) : source().read(out, count);
    unread_ = got == 0 && is_pipe() ? 0 : unread_ - got;  // A terminal says only once that it has ended.
    return got;
  }

  std::string_view read_input() { return {input_.data(), read_stored(input_.data(), input_.size())}; }

  /// Enough to tell a format by. A pipe is waited for only until a line or a TFRecord's length could be whole.
  SLUICE_COLD std::size_t read_start(std::string& room, std::size_t (byte_reader::*from)(char*, std::size_t)) {
    std::size_t done = 0;
    const auto has_line = [&] { return std::string_view(room.data(), done).find_first_of("\r\n") < done; };
    for (std::size_t got = 1; got > 0 && done < 12 && !has_line(); done += got)
      got = (this->*from)(&room[done], room.size() - done);
    return done;
  }

  /// Writes from `done` on, and returns how far it came.
  std::size_t inflate_into(char* out, std::size_t done, std::size_t count) {
    while (done < count && fault_.empty()) {
      done += decompressor_->read(pending_, {out + done, count - done}, fault_);
      if (done == count || !fault_.empty() || (done > 0 && would_wait())) break;
      pending_ = read_input();
      if (!pending_.empty()) continue;
      if (!decompressor_->is_whole()) set_fault("the file is cut: its compressed data ends early");
      break;
    }
    return done;
  }

  file file_;
  descriptor_share share_;
  std::string where_;
  std::optional<std::uint64_t> size_;
  const stop_signal* stop_ = nullptr;
  std::uint64_t unread_ = UINT64_MAX;
  std::optional<uLong> expected_crc_;
  uLong crc_ = 0;
  std::string input_;
  /// What has not been used of `input_`.
  std::string_view pending_;
  std::string start_;
  /// What has not been given of `start_`.
  std::string_view ahead_;
  std::unique_ptr<decompressor> decompressor_;
  std::string fault_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
