#pragma once
#include <sluice/core/state/codec.hpp>

#include <exception>
#include <optional>
#include <vector>

namespace sluice::detail {

/// The library's exception types, most derived first. A saved error is its place here and its message.
template <class... Errors>
struct error_kinds {
  static void write(state_writer& out, const std::exception_ptr& thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::exception& e) {
      std::size_t kind = 0;
      (void)((dynamic_cast<const Errors*>(&e) == nullptr && ++kind > 0) && ...);
      out.write(kind, std::string(e.what()));
    } catch (...) {
      out.write(sizeof...(Errors), std::string("unknown exception"));
    }
  }
  static std::exception_ptr read(state_reader& in) {
    auto kind = in.read<std::size_t>();
    const auto message = in.read<std::string>();
    std::exception_ptr thrown = std::make_exception_ptr(error(message));
    ((thrown = kind-- == 0 ? std::make_exception_ptr(Errors(message)) : thrown), ...);
    return thrown;
  }
};
using saved_errors = error_kinds<invalid_argument, failed_precondition, out_of_range, data_loss, io_error>;

/// A value, or the error that stands in its place.
template <class T>
struct outcome {
  std::optional<T> value;
  std::exception_ptr error;
};

/// What a stage had already read when an error came, kept so that only the bad element is lost.
template <class T>
class backlog : public std::vector<outcome<T>> {
public:
  void add(T value) { this->push_back({std::move(value), nullptr}); }
  void add_error(std::exception_ptr error) {
    if (error) this->push_back({std::nullopt, std::move(error)});
  }
  outcome<T> remove(std::size_t place) {
    outcome<T> removed = std::move((*this)[place]);
    this->erase(this->begin() + static_cast<std::ptrdiff_t>(place));
    return removed;
  }

  void save(state_writer& out) const {
    write_count(out, this->size());
    for (const outcome<T>& entry : *this) {
      out.write(entry.value);
      if (!entry.value) saved_errors::write(out, entry.error);
    }
  }
  void restore(state_reader& in) {
    for (std::size_t left = read_length(in); left > 0; --left) {
      outcome<T>& entry = this->emplace_back();
      in.read(entry.value);
      if (!entry.value) entry.error = saved_errors::read(in);
    }
  }
};

}  // namespace sluice::detail
