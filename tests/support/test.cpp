#include "support/test.hpp"

std::string test::current_error() {
  try {
    throw;
  } catch (const sl::invalid_argument& e) {
    return std::string("invalid_argument: ") + e.what();
  } catch (const sl::failed_precondition& e) {
    return std::string("failed_precondition: ") + e.what();
  } catch (const sl::out_of_range& e) {
    return std::string("out_of_range: ") + e.what();
  } catch (const sl::data_loss& e) {
    return std::string("data_loss: ") + e.what();
  } catch (const sl::io_error& e) {
    return std::string("io_error: ") + e.what();
  } catch (const std::exception& e) {
    return std::string("other: ") + e.what();
  }
}

bool test::matches(std::string_view text, std::string_view pattern) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return text == pattern;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  for (std::size_t from = star; from <= text.size(); ++from) {
    if (matches(text.substr(from), pattern.substr(star + 1))) return true;
  }
  return false;
}

std::string test::spaced(const std::vector<std::string>& parts) {
  std::string line;
  for (const std::string& part : parts) line += (line.empty() ? "" : " ") + part;
  return line;
}
