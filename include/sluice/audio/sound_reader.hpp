#pragma once
#include <sluice/core/integer.hpp>

#include <sndfile.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

// libsndfile on bytes in memory. Errors are `data_loss`, without the file's name.
namespace sluice::inline SLUICE_ABI::detail {

/// What libsndfile is given of a file.
struct sound_stream {
  std::string_view bytes;
  /// Holds the bytes, if they are not the file's own.
  std::shared_ptr<const void> owner{};
  /// The samples of a channel, if libsndfile cannot tell.
  std::optional<index_t> length{};
  /// A later sample is reached by decoding from here.
  index_t last_seek = max_index;
  /// The length that it states may be a little too long.
  bool must_be_counted = false;
  /// libsndfile stops at the length that it estimates from the size. A larger size, made up by zeros, keeps it going.
  std::size_t claimed_size = 0;
};

class sound_reader {
public:
  explicit sound_reader(const sound_stream& stream)
      : bytes_(stream.bytes),
        last_seek_(stream.last_seek),
        size_(static_cast<sf_count_t>(std::max(stream.bytes.size(), stream.claimed_size))) {
    SF_VIRTUAL_IO calls{[](void* self) { return static_cast<sound_reader*>(self)->size_; }, seek_bytes, read_bytes,
                        nullptr, [](void* self) { return static_cast<sound_reader*>(self)->place_; }};
    handle_.reset(sf_open_virtual(&calls, SFM_READ, &info_, this));
    // libsndfile keeps the reason in a global, which another thread may have changed.
    if (!handle_) fail<data_loss>("its header is cut or damaged, or names an encoding that is not read");
  }
  sound_reader(const sound_reader&) = delete;
  sound_reader& operator=(const sound_reader&) = delete;
  ~sound_reader() = default;

  [[nodiscard]] index_t rate() const { return info_.samplerate; }
  [[nodiscard]] index_t channels() const { return info_.channels; }
  [[nodiscard]] bool is_flac() const { return (info_.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC; }
  /// A FLAC file that was written to a pipe states none.
  [[nodiscard]] std::optional<index_t> stated_length() const {
    return info_.frames != SF_COUNT_MAX ? std::optional<index_t>(info_.frames) : std::nullopt;
  }

  /// Goes forward to a sample.
  void skip_to(index_t sample) {
    const bool is_opus = (info_.format & SF_FORMAT_SUBMASK) == SF_FORMAT_OPUS;  // Its decoder must settle.
    const index_t early = std::min(is_opus ? sample - (2 * rate()) : sample, last_seek_);
    if (early > next_ && info_.seekable != 0) {
      if (sf_seek(handle_.get(), early, SEEK_SET) != early) fail<data_loss>("it is cut or damaged near sample ", early);
      next_ = early;
    }
    decode_to(sample);
  }
  void decode_to(index_t sample) {
    if (next_ < sample && skip(sample - next_) < sample) refuse_end();
  }
  /// Decodes up to `count` samples and drops them. Returns the place reached.
  index_t skip(index_t count) {
    std::vector<float> dropped(to_size(chunk() * channels()));
    for (index_t got = 1; count > 0 && got > 0; count -= got) got = read_some(dropped.data(), std::min(count, chunk()));
    return next_;
  }

  /// So many samples of each channel, interleaved.
  void read(float* out, index_t count) {
    if (read_some(out, count) != count) refuse_end();
  }
  /// The mean of the channels.
  void read_mixed(std::span<float> out) {
    if (channels() == 1) return read(out.data(), std::ssize(out));
    std::vector<float> all(to_size(chunk() * channels()));
    for (index_t count = 0; (count = std::min(std::ssize(out), chunk())) > 0; out = out.subspan(to_size(count))) {
      read(all.data(), count);
      for (auto sample = all.begin(); float& mixed : out.first(to_size(count))) {
        mixed = std::accumulate(sample, sample + channels(), 0.f) / static_cast<float>(channels());
        sample += channels();
      }
    }
  }

private:
  [[nodiscard]] index_t chunk() const { return ceil_div(8192, channels()); }

  index_t read_some(float* out, index_t count) {
    const index_t got = sf_readf_float(handle_.get(), out, count);
    if (sf_error(handle_.get()) != SF_ERR_NO_ERROR) fail<data_loss>("it is cut or damaged near sample ", next_ + got);
    next_ += got;
    return got;
  }
  [[noreturn]] void refuse_end() const { fail<data_loss>("it is cut or damaged: it ends after ", next_, " samples"); }

  static sf_count_t seek_bytes(sf_count_t offset, int whence, void* reader) {
    sound_reader& self = *static_cast<sound_reader*>(reader);
    sf_count_t origin = whence == SEEK_END ? self.size_ : 0;
    if (whence == SEEK_CUR) origin = self.place_;
    if (offset < -origin || offset > max_index - origin) return -1;
    return self.place_ = origin + offset;
  }
  static sf_count_t read_bytes(void* out, sf_count_t wanted, void* reader) {
    sound_reader& self = *static_cast<sound_reader*>(reader);
    const sf_count_t count = std::max<sf_count_t>(std::min(wanted, self.size_ - self.place_), 0);
    const std::span room(static_cast<char*>(out), to_size(count));
    const std::size_t real =
        self.bytes_.copy(room.data(), room.size(), std::min(to_size(self.place_), self.bytes_.size()));
    std::ranges::fill(room.subspan(real), 0);
    self.place_ += count;
    return count;
  }

  std::string_view bytes_;
  index_t last_seek_;
  sf_count_t size_;
  sf_count_t place_ = 0;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> handle_{nullptr, sf_close};
  /// The sample that a read gives next.
  index_t next_ = 0;
};

}  // namespace sluice::inline SLUICE_ABI::detail
