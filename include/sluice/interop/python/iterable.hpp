#pragma once
#include <sluice/interop/python/pass.hpp>

// The object that Python gets: which pass comes next, in this process and in the workers of a DataLoader.
namespace sluice::inline SLUICE_ABI::detail::python {

/// The call that made a pipeline, by which a pickle makes it again.
struct origin {
  nb::str module;
  nb::str function;
  nb::tuple arguments;
};

/// Null if the program has not imported it.
inline nb::object torch_data() {
  nb::object found = nb::steal(PyImport_GetModule(nb::str("torch.utils.data").ptr()));
  return found.is_valid() && nb::hasattr(found, "get_worker_info") ? found : nb::object();
}

class iterable {
public:
  iterable(any_pipeline pipeline, origin made_by)
      : pipeline_(std::move(pipeline)),
        origin_(std::move(made_by)),
        all_begun_(nb::module_::import_("multiprocessing.sharedctypes").attr("RawValue")("q")) {}

  /// Goes on from a state that was loaded, or else starts the next epoch.
  nb::object begin() {
    // The pipeline has threads of its own. So one worker reads it all, which keeps the order and repeats no work.
    if (is_further_worker()) return nb::cast(new iterator(nullptr), nb::rv_policy::take_ownership);
    // A worker's copy is gone after its epoch, and the next copy must not repeat that.
    const index_t elsewhere = begun_elsewhere();
    const std::optional<std::string> loaded = std::exchange(loaded_, std::nullopt);
    all_begun_.attr("value") = begun_ += elsewhere + 1;
    std::unique_ptr<any_pass> pass;
    without_gil([&] {
      pass = pipeline_.make_pass();
      if (loaded) pass->restore(*loaded);
      for (index_t left = elsewhere + (loaded ? 0 : 1); left > 0; --left) pass->initialize();
    });
    return latest_ = nb::cast(new iterator(std::move(pass)), nb::rv_policy::take_ownership);
  }

  /// The position of the latest iterator.
  [[nodiscard]] nb::dict state() const {
    if (loaded_) return make_state(*loaded_, true);
    const nb::object held = latest_;  // Another thread may begin a pass meanwhile.
    const iterator* const latest = held.is_valid() ? nb::inst_ptr<iterator>(held) : nullptr;
    const bool is_running = latest != nullptr && !latest->has_ended();
    std::string checkpoint;
    without_gil([&] { checkpoint = is_running ? latest->pass()->save() : pipeline_.make_pass()->save(); });
    return make_state(checkpoint, is_running);
  }

  void load(const nb::dict& state) {
    nb::bytes bytes;
    bool is_running = false;
    if (!nb::try_cast(state.get("checkpoint", nb::none()), bytes) ||
        !nb::try_cast(state.get("running", nb::none()), is_running))
      raise(PyExc_ValueError, "load_state_dict: expected what state_dict gave");
    std::string checkpoint(bytes.c_str(), bytes.size());
    without_gil([&] { pipeline_.make_pass()->restore(checkpoint); });
    loaded_ = is_running ? std::optional(std::move(checkpoint)) : std::nullopt;
    begun_ += begun_elsewhere();
    latest_.reset();
  }

  /// The copy's next pass is the one that this object's would be.
  [[nodiscard]] nb::tuple pickled() const {
    nb::object state = nb::none();
    if (pipeline_.is_resumable) {
      std::string checkpoint;
      without_gil([&] { checkpoint = loaded_ ? *loaded_ : pipeline_.make_pass()->save(); });
      state = make_state(checkpoint, loaded_.has_value());
    }
    const bool is_for_worker = !nb::module_::import_("multiprocessing.context").attr("get_spawning_popen")().is_none();
    return nb::make_tuple(origin_.module, origin_.function, origin_.arguments, state, begun_,
                          is_for_worker ? all_begun_ : nb::none(), begun_elsewhere());
  }
  static iterable unpickled(const nb::tuple& saved) {
    auto made = nb::cast<iterable>(nb::module_::import_(saved[0]).attr(saved[1])(*saved[2]));
    if (!saved[3].is_none()) made.load(nb::cast<nb::dict>(saved[3]));
    made.begun_ = nb::cast<index_t>(saved[4]);
    made.all_begun_.attr("value") = saved[4] + saved[6];
    if (!saved[5].is_none()) made.all_begun_ = saved[5];
    return made;
  }

  [[nodiscard]] index_t size() const {
    if (!pipeline_.size) raise(PyExc_TypeError, "the size of this pipeline is not known without reading it");
    return *pipeline_.size;
  }
  [[nodiscard]] nb::object shown() const {
    return text_to_python(join('<', origin_.function.c_str(), ": ", pipeline_.size ? join(*pipeline_.size, " of ") : "",
                               pipeline_.element, '>'));
  }

private:
  static bool is_further_worker() {
    const nb::object torch = torch_data();
    const nb::object worker = torch.is_valid() ? torch.attr("get_worker_info")() : nb::none();
    return !worker.is_none() && nb::cast<int>(worker.attr("id")) > 0;
  }

  static nb::dict make_state(const std::string& checkpoint, bool is_running) {
    nb::dict state;
    state["checkpoint"] = nb::bytes(checkpoint.data(), checkpoint.size());
    state["running"] = is_running;
    return state;
  }

  [[nodiscard]] index_t begun_elsewhere() const { return nb::cast<index_t>(all_begun_.attr("value")) - begun_; }

  any_pipeline pipeline_;
  origin origin_;
  /// The passes that this copy knows of, and in shared memory those of all its workers.
  index_t begun_ = 0;
  nb::object all_begun_;
  /// A checkpoint from the middle of a pass, for the next `begin`.
  std::optional<std::string> loaded_;
  nb::object latest_;
};

/// A DataLoader asks `isinstance`, which looks at `__class__`. So torch hears of the class then, and is never imported.
inline PyObject* class_of(PyObject* self, void*) noexcept try {
  const nb::handle type = nb::handle(self).type();
  if (const nb::object torch = torch_data(); torch.is_valid()) torch.attr("IterableDataset").attr("register")(type);
  return type.inc_ref().ptr();
} catch (nb::python_error& fault) {
  fault.restore();
  return nullptr;
}

/// Once in a process, however many modules there are.
inline void define_classes(nb::module_& module) {
  if (nb::type<iterable>().is_valid()) return;
  nb::class_<dlpack_array>(module, "DLPackTensor", "Values that torch.from_dlpack and the like take without a copy.")
      .def("__dlpack__", &dlpack_array::export_capsule)
      .def("__dlpack_device__", &dlpack_array::where)
      .def_prop_ro("shape", &dlpack_array::shape);
  nb::class_<iterator>(module, "DatasetIterator")
      .def("__iter__", [](nb::object self) { return self; })
      .def("__next__", &iterator::next);
  static std::array<PyGetSetDef, 2> attributes{{{"__class__", class_of, nullptr, nullptr, nullptr}}};
  static const std::array<PyType_Slot, 2> slots{{{Py_tp_getset, attributes.data()}}};
  nb::class_<iterable>(module, "Dataset", "A pipeline. Each loop over it is an epoch.", nb::type_slots(slots.data()))
      .def("__iter__", &iterable::begin)
      .def("__len__", &iterable::size)
      .def("__bool__", [](const iterable&) { return true; })
      .def("__repr__", &iterable::shown)
      .def("state_dict", &iterable::state, "The position of the latest loop.")
      .def("load_state_dict", &iterable::load, "Makes the next loop go on from that position.")
      .def("__getstate__", &iterable::pickled)
      .def("__setstate__",
           [](iterable* self, const nb::tuple& saved) { new (self) iterable(iterable::unpickled(saved)); });
}

}  // namespace sluice::inline SLUICE_ABI::detail::python
