#pragma once
#include <sluice/core/error.hpp>

#include <cerrno>
#include <cstdint>
#include <string>

// Text in another encoding to UTF-8, by the C library's iconv.
namespace sluice::inline SLUICE_ABI::detail {

// Not from <iconv.h>: where GNU libiconv's comes first, as in a conda environment, programs would need -liconv.
void* libc_iconv_open(const char* to, const char* from) asm("iconv_open");
std::size_t libc_iconv(void* state, char** in, std::size_t* in_left, char** out, std::size_t* out_left) asm("iconv");
int libc_iconv_close(void* state) asm("iconv_close");

class utf8_converter {
public:
  utf8_converter(std::string_view where, const char* charset) : state_(libc_iconv_open("UTF-8", charset)) {
    if (reinterpret_cast<std::intptr_t>(state_) == -1) fail<io_error>(where, "this system's iconv lacks ", charset);
  }
  utf8_converter(const utf8_converter&) = delete;
  utf8_converter& operator=(const utf8_converter&) = delete;
  ~utf8_converter() { libc_iconv_close(state_); }

  /// Moves the whole characters at the start of `raw` to the end of `text`. False if it stops at bytes that are none.
  bool convert(std::string& raw, std::string& text) {
    char* in = raw.data();
    std::size_t in_left = raw.size();
    std::size_t out_left = 3 * raw.size();  // One byte can be a euro sign.
    text.resize(text.size() + out_left);
    char* out = text.data() + text.size() - out_left;
    const bool sound = libc_iconv(state_, &in, &in_left, &out, &out_left) != SIZE_MAX || errno == EINVAL;
    text.resize(text.size() - out_left);
    raw.erase(0, raw.size() - in_left);
    return sound;
  }

private:
  void* state_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
