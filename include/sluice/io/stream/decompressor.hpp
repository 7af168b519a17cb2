#pragma once
#include <sluice/io/stream/signatures.hpp>

#include <memory>
#include <span>

// What every compression does alike, and the place where the archive component adds its own to every reader.
namespace sluice::inline SLUICE_ABI::detail {

/// Reads any number of frames, since files that were joined with `cat` are one file.
class decompressor {
public:
  decompressor() = default;
  decompressor(const decompressor&) = delete;
  decompressor& operator=(const decompressor&) = delete;
  virtual ~decompressor() = default;

  /// Takes from the front of `in`, and says how many bytes it wrote. If they do not fill `out`, it needs more input, or
  /// has described a fault.
  SLUICE_ON_DEMAND
  std::size_t read(std::string_view& in, std::span<char> out, std::string& fault) {
    const std::size_t count = out.size();
    for (std::size_t before = SIZE_MAX; !out.empty() && in.size() + out.size() < before;) {
      if (is_between_frames_) {
        while (!in.empty() && in.front() == '\0') in.remove_prefix(1);  // Tapes and some stores pad each with zeros.
        if (in.empty()) break;
        begin_frame();
      }
      before = in.size() + out.size();
      const outcome done = step(in, out);
      is_between_frames_ = done.ends_frame;
      if (done.fault == nullptr) continue;
      fault = join("its compressed data is damaged: ", done.fault);
      break;
    }
    return count - out.size();
  }

  /// Whether the input may end here.
  [[nodiscard]] virtual bool is_whole() const { return is_between_frames_; }

protected:
  struct outcome {
    bool ends_frame = false;
    const char* fault = nullptr;
  };

  /// Takes what it uses from the front of both.
  virtual outcome step(std::string_view& in, std::span<char>& out) = 0;
  /// Before each frame but the first.
  virtual void begin_frame() {}

  /// For the libraries whose streams have zlib's members. Returns the status of `call()`.
  template <class Stream>
  static auto run_stream(Stream& stream, std::string_view& in, std::span<char>& out, const auto& call) {
    using count = decltype(stream.avail_in);
    const std::size_t room = std::min<std::size_t>(out.size(), 1U << 30U);
    stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char*>(in.data()));
    stream.avail_in = static_cast<count>(in.size());
    stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
    stream.avail_out = static_cast<count>(room);
    const auto status = call();
    in.remove_prefix(in.size() - stream.avail_in);
    out = out.subspan(room - stream.avail_out);
    return status;
  }

private:
  bool is_between_frames_ = false;
};

/// Given a file's first bytes. It is null unless some part of the program includes `archive.hpp`.
inline std::unique_ptr<decompressor> (*make_decompressor)(std::string_view start) = nullptr;

}  // namespace sluice::inline SLUICE_ABI::detail
