#pragma once
#include "support/test.hpp"

namespace formats {

using texts = std::vector<std::string>;

/// An iterator of any element type, read as text. A `map` to text would do as much, but then no other stage could be
/// the last.
class text_iterator {
public:
  text_iterator() = default;
  text_iterator(const text_iterator&) = delete;
  text_iterator& operator=(const text_iterator&) = delete;
  virtual ~text_iterator() = default;

  virtual void initialize() = 0;
  virtual void save(const std::string& path) const = 0;
  virtual void restore(const std::string& path) = 0;

  /// An error shows as `<kind number>`. Its wording may change, but not the line or element that it names first.
  std::optional<std::string> next() {
    try {
      return next_element();
    } catch (...) {
      const std::string error = test::current_error();
      const std::size_t first = std::min(error.find_first_of("0123456789"), error.size());
      const std::string number = error.substr(first, error.find_first_not_of("0123456789", first) - first);
      return '<' + error.substr(0, error.find(':')) + (number.empty() ? "" : " ") + number + '>';
    }
  }

  /// With a limit, so that a pass that never ends fails its test.
  texts rest() {
    texts all;
    for (std::optional<std::string> place; all.size() < 1000 && (place = next());) all.push_back(*place);
    return all;
  }

private:
  virtual std::optional<std::string> next_element() = 0;
};

template <class Iterator>
class typed_iterator final : public text_iterator {
public:
  explicit typed_iterator(Iterator held) : held_(std::move(held)) {}

  void initialize() override { held_.initialize(); }
  void save(const std::string& path) const override { sl::save(path, held_); }
  void restore(const std::string& path) override { sl::restore(path, held_); }

private:
  std::optional<std::string> next_element() override {
    const auto element = held_.next();
    if (!element) return std::nullopt;
    return to_string(*element);
  }

  Iterator held_;
};

template <class Iterator>
std::unique_ptr<text_iterator> erase_type(Iterator it) {
  return std::unique_ptr<text_iterator>(new typed_iterator(std::move(it)));  // make_unique is slower to compile.
}

std::unique_ptr<text_iterator> iterate(const auto& dataset) {
  return erase_type(dataset.create_initializable_iterator());
}

}  // namespace formats
