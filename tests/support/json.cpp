#include "support/json.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace test {
namespace {

template <class T>
T number_in(std::string_view text, auto... base) {
  T value{};
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), value, base...);
  if (fault != std::errc{} || end != text.end()) throw std::runtime_error("json: not a number: " + std::string(text));
  return value;
}

class parser {
public:
  explicit parser(std::string_view text) : rest_(text) {}

  json value() {
    json made;
    if (accept('"')) {
      made.type = json::kind::string;
      made.text = string();
    } else if (accept('[')) {
      made.type = json::kind::array;
      for (; !accept(']'); accept(',')) made.items.push_back(value());
    } else if (accept('{')) {
      made.type = json::kind::object;
      for (; !accept('}'); accept(',')) {
        made.keys.push_back(value().text);
        accept(':');
        made.items.push_back(value());
      }
    } else {
      made.text = take(std::max<std::size_t>(std::min(rest_.find_first_of(",]} \r\n"), rest_.size()), 1));
      if (made.text != "null")
        made.type = made.text == "true" || made.text == "false" ? json::kind::boolean : json::kind::number;
    }
    return made;
  }

private:
  bool accept(char wanted) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.starts_with(wanted) && !take(1).empty();
  }

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw std::runtime_error("json: the text ends early");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string string() {
    std::string out;
    for (char c = take(1)[0]; c != '"'; c = take(1)[0]) {
      const char escaped = c == '\\' ? take(1)[0] : '\0';
      const std::size_t known = std::string_view("bfnrt").find(escaped);
      if (escaped == 'u') {
        append_code_point(out);
      } else if (known != std::string_view::npos) {
        out += "\b\f\n\r\t"[known];
      } else {
        out += c == '\\' ? escaped : c;
      }
    }
    return out;
  }

  void append_code_point(std::string& out) {
    auto code = number_in<unsigned>(take(4), 16);
    if (code >> 10U == 0x36)
      code = 0x10000 + ((code & 0x3FFU) << 10U) + (number_in<unsigned>(take(6).substr(2), 16) & 0x3FFU);
    const unsigned more = unsigned{code >= 0x80} + unsigned{code >= 0x800} + unsigned{code >= 0x10000};
    out += static_cast<char>(more == 0 ? code : (0xFF80U >> more) | (code >> (6 * more)));
    for (unsigned left = more; left > 0; --left) out += static_cast<char>(0x80U | ((code >> (6 * (left - 1))) & 0x3FU));
  }

  std::string_view rest_;
};

}  // namespace

json json::parse(std::string_view text) { return parser(text).value(); }

bool json::has(std::string_view key) const { return std::ranges::find(keys, key) != keys.end(); }

const json& json::operator[](std::string_view key) const {
  if (!has(key)) throw std::runtime_error("json: no key " + std::string(key));
  return *(items.begin() + (std::ranges::find(keys, key) - keys.begin()));
}

std::int64_t json::integer() const {
  return text.starts_with('-') ? number_in<std::int64_t>(text)
                               : static_cast<std::int64_t>(number_in<std::uint64_t>(text));
}

double json::real() const {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);  // libc++ has no `from_chars` for floats.
  if (text.empty() || *end != '\0') throw std::runtime_error("json: not a number: " + text);
  return value;
}

}  // namespace test
