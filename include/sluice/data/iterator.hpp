#pragma once
#include <sluice/core/state/checkpoint.hpp>
#include <sluice/data/engine/erased.hpp>
#include <sluice/data/engine/pass.hpp>

#include <map>

namespace sluice {
namespace detail {

/// The base of the cursors that iterators share by name.
struct shared_cursor {
  shared_cursor(std::string element_name, const void* element_identity)
      : element(std::move(element_name)), identity(element_identity) {}

  std::string element;
  const void* identity;
  std::mutex mutex;
};

/// The live cursor with this name, or else `fresh`, which takes the name.
template <std::same_as<shared_cursor> Cursor>
std::shared_ptr<Cursor> share_cursor(const std::string& name, std::shared_ptr<Cursor> fresh) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<Cursor>> named;
  if (name.empty()) return fresh;
  const std::lock_guard lock(mutex);
  std::erase_if(named, [](const auto& entry) { return entry.second.expired(); });
  auto found = named[name].lock();
  if (!found) named[name] = found = fresh;
  if (found->identity != fresh->identity) {
    fail("create_initializable_iterator: the iterator named \"", name, "\" yields ", found->element, ", not ",
         fresh->element);
  }
  return found;
}

template <class Element>
struct iterator_source {
  iterator_source(erased_node<Element> erased, bool with_digest)
      : node(shared<const erased_node<Element>>::make(std::move(erased))), pipeline(node->inner_outline(with_digest)) {}

  shared<const erased_node<Element>> node;
  outline pipeline;
};

template <class Element>
struct iterator_cursor : shared_cursor {
  using pass_type = running_pass<erased_node<Element>>;

  iterator_cursor() : shared_cursor(type_name<Element>(), &type<Element>) {}

  void replace(std::shared_ptr<const iterator_source<Element>> from, std::shared_ptr<pass_type> with) {
    const std::lock_guard lock(mutex);
    started_by = std::move(from);
    pass = std::move(with);
  }

  std::shared_ptr<const iterator_source<Element>> started_by;
  std::shared_ptr<pass_type> pass;
};

inline void write_fingerprint(state_writer& out, const outline& pipeline) {
  if (!pipeline.resumable) refuse_to_save();
  out.write(pipeline.text, pipeline.digest);
}

inline void check_fingerprint(state_reader& in, const outline& pipeline) {
  const auto saved = in.read<std::string>();
  if (saved != pipeline.text)
    fail("it was saved from another pipeline: this one is `", pipeline.text, "`, and the file's `", saved, '`');
  if (in.read<std::uint64_t>() != pipeline.digest)
    fail("it was saved from other data: the source of `", saved, "` has another digest");
}

}  // namespace detail

/// A cursor over a dataset that can be started again, shared by name, saved and restored.
/// Copies are the same cursor, and any thread may use one.
template <class Element, bool Resumable = true>
class dataset_iterator {
public:
  /// Made by `dataset.create_initializable_iterator()`. Reads the source once, for its digest.
  dataset_iterator(detail::erased_node<Element> node, const std::string& shared_name)
      : source_(std::make_shared<const source>(std::move(node), Resumable)),
        cursor_(std::static_pointer_cast<cursor>(
            detail::share_cursor<detail::shared_cursor>(shared_name, std::make_shared<cursor>()))) {}

  /// Starts a new pass, at any point.
  void initialize() { cursor_->replace(source_, start(false)); }

  /// The next element, or nothing at the end. Throws `failed_precondition` before `initialize`.
  [[nodiscard]] std::optional<Element> next() {
    const std::lock_guard lock(cursor_->mutex);
    if (!cursor_->pass)
      detail::fail<failed_precondition>("next: the iterator is not initialized: call initialize() or restore it");
    return cursor_->pass->next();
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
    const detail::outline& pipeline = (cursor_->pass ? cursor_->started_by : source_)->pipeline;
    detail::write_fingerprint(out, pipeline);
    out.write(cursor_->pass != nullptr);
    if (cursor_->pass) cursor_->pass->save(out);
    pipeline.save_shared(out);
  }
  void restore(state_reader& in)
    requires Resumable
  {
    detail::check_fingerprint(in, source_->pipeline);
    const auto pass = in.read<bool>() ? start(true) : nullptr;
    if (pass) pass->restore(in);
    source_->pipeline.restore_shared(in);
    detail::state_access::defer(in, [to = cursor_, from = source_, pass] { to->replace(from, pass); });
  }

private:
  using source = detail::iterator_source<Element>;
  using cursor = detail::iterator_cursor<Element>;
  using pass_type = typename cursor::pass_type;

  [[nodiscard]] std::shared_ptr<pass_type> start(bool restoring) const {
    return std::make_shared<pass_type>(
        source_->node, detail::pass_mode{.saveable = Resumable && source_->pipeline.resumable, .restoring = restoring});
  }

  std::shared_ptr<const source> source_;
  std::shared_ptr<cursor> cursor_;
};

template <class Element>
inline constexpr bool detail::defers_restore<dataset_iterator<Element>> = true;

}  // namespace sluice
