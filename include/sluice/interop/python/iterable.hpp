#pragma once
#include <sluice/interop/python/lightning.hpp>
#include <sluice/interop/python/loops.hpp>

// The objects that Python gets.
namespace sluice::inline SLUICE_ABI::detail::python {

/// The call that made a pipeline, by which a pickle makes it again.
struct origin {
  nb::str module;
  nb::str function;
  nb::tuple arguments;
};

/// An element with a torch tensor in place of each array.
inline nb::object with_torch_tensors(nb::handle element, nb::handle from_dlpack) {
  if (nb::isinstance<nb::dict>(element)) {
    nb::dict fields;
    for (const auto& [name, value] : nb::borrow<nb::dict>(element))
      fields[name] = with_torch_tensors(value, from_dlpack);
    return fields;
  }
  if (nb::isinstance<nb::tuple>(element)) {
    nb::list members;
    for (const nb::handle value : element) members.append(with_torch_tensors(value, from_dlpack));
    return nb::tuple(members);
  }
  return nb::hasattr(element, "__dlpack__") ? from_dlpack(element) : nb::borrow(element);
}

/// Its loop begins at the first read, since frameworks make iterators that they never use.
class iterator {
public:
  /// With no `loops`, it has no elements.
  iterator(std::shared_ptr<loop_keeper> loops, bool gives_torch)
      : loops_(std::move(loops)),
        from_dlpack_(gives_torch ? nb::module_::import_("torch").attr("from_dlpack") : nb::object()) {}

  nb::object next() {
    if (!loops_) throw nb::stop_iteration();
    if (!loop_) loop_ = loops_->begin();
    const std::shared_ptr<loop> reading = loop_;
    const nb::object element = reading->pass->next();
    loops_->note_step(*reading, !element.is_valid());
    if (!element.is_valid()) throw nb::stop_iteration();
    return from_dlpack_.is_valid() ? with_torch_tensors(element, from_dlpack_) : element;
  }

private:
  std::shared_ptr<loop_keeper> loops_;
  std::shared_ptr<loop> loop_;
  nb::object from_dlpack_;
};

/// The pipeline has threads of its own. So a DataLoader's first worker reads it all, which keeps the order and repeats
/// no work, and the others do nothing.
class iterable {
public:
  iterable(any_pipeline pipeline, origin made_by)
      : loops_(std::make_shared<loop_keeper>(std::move(pipeline))), origin_(std::move(made_by)) {}

  [[nodiscard]] iterator begin() const { return {worker_number() > 0 ? nullptr : loops_, gives_torch_}; }
  [[nodiscard]] iterable as_torch() const {
    iterable same = *this;
    same.gives_torch_ = true;
    return same;
  }

  [[nodiscard]] index_t epoch() const { return loops_->counts.get().next; }
  void set_epoch(index_t epoch) const {
    if (worker_number() <= 0) loops_->set_epoch(epoch);
  }

  [[nodiscard]] nb::dict state() const { return worker_number() > 0 ? nb::dict() : loops_->position().to_dict(); }
  void load(nb::handle state) const {
    if (worker_number() > 0) return;
    if (nb::isinstance<nb::list>(state) || nb::isinstance<nb::tuple>(state)) {
      std::vector<saved_loop> all;
      for (const nb::handle each : state) all.push_back(saved_loop::from(each));
      loops_->counts.set(loops_->take_in(loops_->deal(all)));
    } else {
      loops_->counts.set(loops_->take_in(saved_loop::from(state)));
    }
    if (worker_number() == 0) loops_->begin_loaded_loop();
  }

  /// The copy's next loop is the one that this object's would be. The last member was a count of loops in version 0.1.
  [[nodiscard]] nb::tuple pickled() const {
    const nb::object state = loops_->pipeline.is_resumable ? nb::object(loops_->next_loop().to_dict()) : nb::none();
    const bool is_for_process = !nb::module_::import_("multiprocessing.context").attr("get_spawning_popen")().is_none();
    return nb::make_tuple(origin_.module, origin_.function, origin_.arguments, state, epoch(),
                          is_for_process ? loops_->counts.memory() : nb::none(), gives_torch_);
  }
  static iterable unpickled(const nb::tuple& saved) {
    auto made = nb::cast<iterable>(nb::module_::import_(saved[0]).attr(saved[1])(*saved[2]));
    loop_count count{.next = nb::cast<index_t>(saved[4])};
    if (!saved[3].is_none()) count = made.loops_->take_in(saved_loop::from(saved[3]));
    made.loops_->counts = rank_loops(count, saved[5]);
    made.gives_torch_ = saved[6].is(Py_True);
    return made;
  }

  /// What Lightning calls at the start of each epoch.
  [[nodiscard]] nb::object epoch_hook() const {
    return nb::cpp_function([loops = loops_](index_t epoch) { loops->follow_epoch(epoch); });
  }

  [[nodiscard]] index_t size() const {
    if (const std::optional<lightning_setup> setup = find_lightning_setup()) {
      set_epoch(setup->epoch);
      const nb::object sampler = nb::getattr(setup->loader, "sampler", nb::none());
      if (nb::hasattr(sampler, "__dict__") && !nb::hasattr(sampler, "set_epoch"))
        sampler.attr("set_epoch") = epoch_hook();
    }
    if (!loops_->pipeline.size) raise(PyExc_TypeError, "the size of this pipeline is not known without reading it");
    return *loops_->pipeline.size;
  }
  [[nodiscard]] nb::object shown() const {
    return text_to_python(join('<', origin_.function.c_str(), ": ",
                               loops_->pipeline.size ? join(*loops_->pipeline.size, " of ") : "",
                               loops_->pipeline.element, '>'));
  }

private:
  std::shared_ptr<loop_keeper> loops_;
  origin origin_;
  bool gives_torch_ = false;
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
  nb::set_leak_warnings(false);  // A DataLoader's worker still holds its dataset when it ends.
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
      .def("load_state_dict", &iterable::load, nb::arg("state"),
           "Makes the next loop go on from that position, or from those of all ranks of a job.")
      .def("set_epoch", &iterable::set_epoch, nb::arg("epoch"), "Names the next loop.")
      .def_prop_ro("epoch", &iterable::epoch, "The number of the next loop.")
      .def_prop_ro(
          "sampler",
          [](const iterable& self) {
            return nb::module_::import_("types").attr("SimpleNamespace")(nb::arg("set_epoch") = self.epoch_hook());
          },
          "Where Lightning looks for set_epoch.")
      .def("as_torch", &iterable::as_torch, "The same loops, with torch tensors in place of arrays.")
      .def("__getstate__", &iterable::pickled)
      .def("__setstate__",
           [](iterable* self, const nb::tuple& saved) { new (self) iterable(iterable::unpickled(saved)); });
}

}  // namespace sluice::inline SLUICE_ABI::detail::python
