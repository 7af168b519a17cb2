#pragma once
#include "support/test.hpp"

#include <iostream>

namespace test {

/// Takes what a page of the manual prints, to hold it to the page's comments.
class printed_text {
public:
  printed_text() = default;
  printed_text(const printed_text&) = delete;
  printed_text& operator=(const printed_text&) = delete;
  ~printed_text() { std::cout.rdbuf(before_); }

  void clear() { out_.str(""); }
  /// All since `clear`, or with `is_part` some of it. A line's end counts as a space, and `...` stands for the rest.
  void expect(std::string pattern, bool is_part = false) const {
    std::string found = out_.str();
    std::replace(found.begin(), found.end(), '\n', ' ');
    found.erase(found.find_last_not_of(' ') + 1);
    if (pattern.ends_with("...")) pattern.replace(pattern.size() - 3, 3, "*");
    CHECK_MATCHES(found, is_part ? '*' + pattern + '*' : pattern);
  }

private:
  std::ostringstream out_;
  std::streambuf* before_ = std::cout.rdbuf(out_.rdbuf());
};

}  // namespace test
