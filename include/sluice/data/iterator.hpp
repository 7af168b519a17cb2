#pragma once
#include <sluice/core/state/checkpoint.hpp>
#include <sluice/data/engine/erased.hpp>
#include <sluice/data/engine/named_cursors.hpp>
#include <sluice/data/engine/pass.hpp>

// The iterator that can be saved. Its state is the pipeline's identity, its `pass_counts`, the pass's own state in a
// section, and the pipeline's shared states.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// They show whether the files of several ranks are from one moment.
struct pass_counts {
  /// The passes begun.
  index_t passes = 0;
  /// The elements and the errors that the latest has given.
  index_t steps = 0;
  index_t errors = 0;

  void save(state_writer& out) const { out.write(passes, steps, errors); }
  void restore(state_reader& in) { in.read(passes, steps, errors); }
};

template <class Element>
struct iterator_source {
  explicit iterator_source(erased_node<Element> erased)
      : node(std::make_shared<const erased_node<Element>>(std::move(erased))), pipeline(node->inner_summary()) {}

  std::shared_ptr<const erased_node<Element>> node;
  summary pipeline;
};

template <class Element>
struct iterator_position {
  std::shared_ptr<const iterator_source<Element>> source;
  std::shared_ptr<running_pass<erased_node<Element>>> pass;
  pass_counts counts;
  /// With digests, which are taken when the pass is first saved.
  identity stages;
};

template <class Element>
struct iterator_cursor {
  fork_safe_mutex mutex;
  iterator_position<Element> position;
};

struct iterator_access;

}  // namespace detail

/// A cursor over a dataset that can be started again, shared by name, saved and restored.
/// Copies are the same cursor, and any thread may use one.
template <class Element, bool Resumable = true>
class dataset_iterator {
public:
  /// Made by `dataset.create_initializable_iterator()`. Reads no data.
  dataset_iterator(detail::erased_node<Element> node, const std::string& shared_name, std::string label = "")
      : source_(std::make_shared<const source>(std::move(node))),
        cursor_(std::make_shared<cursor>()),
        label_(std::move(label)) {
    if (shared_name.empty()) return;
    name_ = std::make_shared<const detail::cursor_name>(shared_name, cursor_, &detail::type<Element>,
                                                        detail::type_name<Element>());
    cursor_ = std::static_pointer_cast<cursor>(name_->cursor());
  }

  /// A label, without effect on the elements or on saved state. By default the dataset's.
  [[nodiscard]] const std::string& name() const { return label_; }

  /// Starts a new pass, at any point.
  void initialize() {
    position fresh{source_, start(false), {}, {}};
    const std::lock_guard lock(cursor_->mutex);
    fresh.counts.passes = cursor_->position.counts.passes + 1;
    std::swap(cursor_->position, fresh);
  }

  /// The next element, or nothing at the end. Throws `failed_precondition` before `initialize`.
  [[nodiscard]] std::optional<Element> next() {
    const std::lock_guard lock(cursor_->mutex);
    position& at = cursor_->position;
    if (!at.pass)
      detail::fail<failed_precondition>("next: the iterator is not initialized: call initialize() or restore it");
    try {
      std::optional<Element> element = at.pass->next();
      at.counts.steps += element ? 1 : 0;
      return element;
    } catch (const detail::interrupted&) {
      throw;
    } catch (...) {
      ++at.counts.errors;
      throw;
    }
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
    const std::lock_guard lock(cursor_->mutex);
    position& at = cursor_->position;
    const source& from = *(at.pass ? at.source : source_);
    if (!from.pipeline.resumable) detail::refuse_to_save();
    if (!at.pass || at.stages.empty()) at.stages = from.node->inner_summary(detail::digest_kind::full).stages;
    detail::write_identity(out, at.stages);
    out.write(at.counts);
    detail::write_section(out, [&] {
      if (at.pass) at.pass->save(out);
    });
    detail::write_states(out, from.pipeline.states);
  }
  void restore(state_reader& in)
    requires Resumable
  {
    detail::state_access::read_with(in, true, [&] {
      position saved = detail::state_access::format(in) == 1 ? read_format_1(in) : read_position(in);
      detail::read_states(in, source_->pipeline.states);
      detail::state_access::defer(in, [to = cursor_, saved]() mutable {
        const std::lock_guard lock(to->mutex);
        std::swap(to->position, saved);
      });
    });
  }

private:
  friend detail::iterator_access;
  using source = detail::iterator_source<Element>;
  using position = detail::iterator_position<Element>;
  using cursor = detail::iterator_cursor<Element>;
  using pass_type = detail::running_pass<detail::erased_node<Element>>;

  [[nodiscard]] std::shared_ptr<pass_type> start(bool restoring) const {
    return std::make_shared<pass_type>(
        source_->node, detail::pass_mode{.saveable = Resumable && source_->pipeline.resumable, .restoring = restoring});
  }

  [[nodiscard]] position read_position(state_reader& in) const {
    position saved{source_, {}, {}, detail::read_identity(in)};
    detail::check_identity(saved.stages, source_->node->inner_summary(detail::digest_kind::full).stages, "this one");
    in.read(saved.counts);
    detail::read_section(in, [&] {
      if (!detail::state_access::bytes(in).empty()) (saved.pass = start(true))->restore(in);
    });
    return saved;
  }
  [[nodiscard]] position read_format_1(state_reader& in) const {
    position saved{source_, {}, {}, {}};
    detail::check_format_1_identity(in, source_->node->inner_summary(detail::digest_kind::format_1));
    if (in.read<bool>()) (saved.pass = start(true))->restore(in);
    return saved;
  }

  std::shared_ptr<const source> source_;
  std::shared_ptr<cursor> cursor_;
  std::shared_ptr<const detail::cursor_name> name_;
  std::string label_;
};

namespace detail {

template <class Element>
inline constexpr bool defers_restore<dataset_iterator<Element>> = true;

struct iterator_access {
  template <class Element>
  static const summary& pipeline_of(const dataset_iterator<Element>& it) {
    return it.source_->pipeline;
  }
};

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
