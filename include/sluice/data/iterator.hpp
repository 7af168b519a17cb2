#pragma once
#include <sluice/core/state/checkpoint.hpp>
#include <sluice/data/node/erased.hpp>
#include <sluice/data/runtime/named_cursors.hpp>

// The iterator that can be saved.
namespace sluice {

/// A cursor over a dataset that can be started again, shared by name, saved and restored.
/// Copies are the same cursor, and any thread may use one.
template <class Element, bool Resumable = true>
class SLUICE_ABI_TAG dataset_iterator {
public:
  /// Made by `dataset.create_initializable_iterator()`. Reads no data.
  dataset_iterator(detail::iterator_source source, const std::string& shared_name, std::string label = "")
      : source_(std::move(source)),
        cursor_(detail::find_cursor(shared_name, &detail::type<Element>, &detail::type_name<Element>)),
        label_(std::move(label)) {}

  /// A label, without effect on the elements or on saved state. By default the dataset's.
  [[nodiscard]] const std::string& name() const { return label_; }

  /// Starts a new pass, at any point.
  void initialize() { detail::initialize_iterator(*cursor_, source_); }

  /// The next element, or nothing at the end. Throws `failed_precondition` before `initialize`.
  [[nodiscard]] std::optional<Element> next() {
    std::optional<Element> element;
    detail::read_iterator(*cursor_, &element, [](detail::any_cursor& cursor, void* out) {
      return static_cast<detail::element_cursor<Element>&>(cursor).next(*static_cast<std::optional<Element>*>(out));
    });
    return element;
  }

  /// As `next`, but throws `out_of_range` at the end.
  Element get_next() {
    std::optional<Element> element = next();
    if (!element) detail::fail<out_of_range>("get_next: the pass has ended");
    return *std::move(element);
  }

  void save(state_writer& out) const
    requires Resumable
  {
    detail::save_iterator(*cursor_, source_, out);
  }
  void restore(state_reader& in)
    requires Resumable
  {
    detail::restore_iterator(cursor_, source_, in);
  }

private:
  /// Takes the epochs now, and not at the first read.
  friend void start_reading(dataset_iterator& it) {
    const std::lock_guard lock(it.cursor_->mutex);
    (void)it.cursor_->position.reading->cursor();
  }
  friend const detail::iterator_source& source_of(const dataset_iterator& it) { return it.source_; }

  detail::iterator_source source_;
  std::shared_ptr<detail::iterator_cursor> cursor_;
  std::string label_;
};

template <class Element>
inline constexpr bool detail::defers_restore<dataset_iterator<Element>> = true;

}  // namespace sluice
