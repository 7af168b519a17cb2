#pragma once
#include <sluice/core/error_kinds.hpp>
#include <sluice/core/state/codec.hpp>

#include <optional>
#include <utility>
#include <vector>

// What a stage had already read when an error came, kept so that only the bad element is lost.
namespace sluice::detail {

/// A value, or the error that stands in its place.
template <class T>
struct outcome {
  std::optional<T> value;
  std::exception_ptr error;

  void save(state_writer& out) const {
    out.write(value);
    if (value) return;
    const error_report report = report_of(error);
    out.write(report.kind, report.message);
  }
  void restore(state_reader& in) {
    in.read(value);
    if (!value) error = error_report{in.read<std::size_t>(), in.read<std::string>()}.pointer();
  }
};

/// A queue of outcomes.
template <class T>
class pending_list {
public:
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::size_t size() const { return entries_.size() - first_; }
  [[nodiscard]] auto begin() const { return entries_.begin() + static_cast<std::ptrdiff_t>(first_); }
  [[nodiscard]] auto end() const { return entries_.end(); }
  [[nodiscard]] outcome<T>& front() { return entries_[first_]; }

  void add(T value) { entries_.push_back({std::move(value), nullptr}); }
  void add_error(std::exception_ptr error) {
    if (error) entries_.push_back({std::nullopt, std::move(error)});
  }
  outcome<T> take() {
    // libc++ would copy an exception_ptr that is moved, and so keep the error alive here.
    outcome<T> taken{std::move(front().value), std::exchange(front().error, nullptr)};
    if (++first_ == entries_.size()) {
      entries_.clear();
      first_ = 0;
    }
    return taken;
  }

  void save(state_writer& out) const {
    write_count(out, size());
    for (const outcome<T>& entry : *this) entry.save(out);
  }
  void restore(state_reader& in) {
    for (std::size_t left = read_length(in); left > 0; --left) entries_.emplace_back().restore(in);
  }

private:
  std::vector<outcome<T>> entries_;
  std::size_t first_ = 0;
};

}  // namespace sluice::detail
