#pragma once
#include <sluice/interop/python/waiting.hpp>

// Learning the epoch from Lightning. It names epochs only to a loader's sampler, which a DataLoader does not take from
// its dataset, and only once the first loop has begun. But it asks for the length before that, so we look who asks.
namespace sluice::inline SLUICE_ABI::detail::python {

struct lightning_setup {
  index_t epoch = 0;
  /// The dataset itself, or a loader around it.
  nb::object loader;
};

/// The trainer's own `current_epoch` is brought up to date only later.
inline index_t next_epoch_of(nb::handle fit_loop) {
  const nb::object epochs = fit_loop.attr("epoch_progress").attr("current");
  const bool has_read_last_batch =
      nb::cast<bool>(fit_loop.attr("epoch_loop").attr("batch_progress").attr("is_last_batch"));
  return nb::cast<index_t>(epochs.attr(has_read_last_batch ? "started" : "processed"));
}

/// Empty unless the call under way comes from Lightning, while it prepares a loader for training.
inline std::optional<lightning_setup> find_lightning_setup() {
  constexpr int max_depth = 8;
  nb::object frame = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  for (int depth = 0; depth < max_depth && frame.is_valid() && !frame.is_none(); ++depth) {
    if (frame.attr("f_code").attr("co_name").equal(nb::str("setup_data"))) {
      const nb::object local = frame.attr("f_locals").attr("get");
      const nb::object loaders = local("combined_loader");
      const bool is_before_loop = nb::hasattr(loaders, "limits") && loaders.attr("limits").is_none();
      if (!is_before_loop || !nb::hasattr(local("self"), "epoch_progress")) break;
      return lightning_setup{next_epoch_of(local("self")), local("dl")};
    }
    frame = frame.attr("f_back");
  }
  return std::nullopt;
}

}  // namespace sluice::inline SLUICE_ABI::detail::python
