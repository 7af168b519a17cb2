#pragma once
#include <sluice/interop/python/convert.hpp>
// It brings Python's header, which must come before any other.
#include <sluice/data/dataset.hpp>
#include <sluice/data/restore_lanes.hpp>

// A pipeline and a pass over it with their types erased, so that one Python class serves all.
namespace sluice::inline SLUICE_ABI::detail::python {

/// Reads its input on another thread, so that Python's thread only waits, and can look for signals meanwhile.
template <class Input>
struct background_node : evaluated_node<Input, element_of<Input>, true> {
  /// Enough that small elements share the cost of a hand-over, and only two of large ones.
  static constexpr queue_limits limits{
      .depth = 256, .bytes = std::size_t{8} << 20U, .is_interrupted = is_time_for_signals};

  struct cursor : element_reader<Input, element_of<Input>, Input::deferred, true> {
    cursor(const background_node& node, const context& where)
        : element_reader<Input, element_of<Input>, Input::deferred, true>(node.input, where,
                                                                          {.stays_ahead = true, .limits = limits}) {}
  };
};

/// None of these touches a Python object, but `next`.
struct any_pass {
  any_pass() = default;
  any_pass(const any_pass&) = delete;
  any_pass& operator=(const any_pass&) = delete;
  virtual ~any_pass() = default;

  virtual void initialize() = 0;
  /// Takes the epochs, and reads nothing.
  virtual void start() = 0;
  /// Null at the end. It gives up the GIL while it waits.
  virtual nb::object next() = 0;
  [[nodiscard]] virtual std::string save() const = 0;
  virtual void restore(std::string_view checkpoint) = 0;
  /// This rank's checkpoint, from those of all the ranks of a job.
  [[nodiscard]] virtual std::string deal(const std::vector<named_checkpoint>& saved) const = 0;
};

template <class Iterator>
class typed_pass final : public any_pass {
public:
  explicit typed_pass(Iterator iterator) : iterator_(std::move(iterator)) {}

  void initialize() override { iterator_.initialize(); }
  void start() override { start_reading(iterator_); }
  nb::object next() override {
    decltype(iterator_.next()) element;
    bool is_read = false;
    while (!is_read) {
      without_gil([&] {
        try {
          element = iterator_.next();
          is_read = true;
        } catch (const interrupted&) {  // NOLINT(bugprone-empty-catch): the loop waits again
        }
      });
      if (!is_read && PyErr_CheckSignals() != 0) throw nb::python_error();
    }
    return element ? to_python(*element) : nb::object();
  }
  [[nodiscard]] std::string save() const override {
    if constexpr (saveable<Iterator>) return encode_checkpoint(iterator_);
    refuse_to_save();
  }
  void restore([[maybe_unused]] std::string_view checkpoint) override {
    if constexpr (saveable<Iterator>) return decode_checkpoint(checkpoint, iterator_);
    refuse_to_save();
  }

  [[nodiscard]] std::string deal(const std::vector<named_checkpoint>& saved) const override {
    return checkpoint_for(saved, iterator_);
  }

private:
  Iterator iterator_;
};

struct any_pipeline {
  template <dataset D>
  static any_pipeline of(const D& given) {
    using node = node_t<D>;
    const auto ahead = make_dataset(background_node<node>{{{}, node_of(given), 1}});
    const auto make_pass = [ahead]() -> std::unique_ptr<any_pass> {
      return std::make_unique<typed_pass<decltype(ahead.create_initializable_iterator())>>(
          ahead.create_initializable_iterator());
    };
    const auto name_loop = [ahead](index_t epoch, bool follows_early_stop) {
      ahead.set_epoch(epoch);
      if (follows_early_stop) note_early_stop(outline_of(node_of(ahead)));
    };
    return {make_pass,
            name_loop,
            [ahead] { return ahead.epoch(); },
            given.size(),
            type_name<element_t<D>, true>(),
            !any_stage(outline_of(node_of(given)), [](const stage_info& each) { return !each.is_resumable; })};
  }

  /// One that has not begun.
  std::function<std::unique_ptr<any_pass>()> make_pass;
  std::function<void(index_t epoch, bool follows_early_stop)> name_loop;
  std::function<index_t()> epoch;
  std::optional<index_t> size;
  std::string element;
  bool is_resumable = false;
};

}  // namespace sluice::inline SLUICE_ABI::detail::python
