#pragma once
// `def_dataset`, which makes a pipeline a Python iterable. Include it in a nanobind module, before any other header.
#include <sluice/interop/python/iterable.hpp>
// It brings Python's header, which must come before any other.
#include <sluice/data.hpp>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace sluice::inline SLUICE_ABI {
namespace detail::python {

template <class F>
using signature_of = decltype(std::function(std::declval<F>()));

template <dataset D, class... Parameters>
auto dataset_function(std::function<D(Parameters...)> make, std::string module, std::string name) {
  return [=](plain<Parameters>... arguments) {
    origin made_by{nb::str(module.c_str()), nb::str(name.c_str()), nb::make_tuple<nb::rv_policy::copy>(arguments...)};
    any_pipeline pipeline;
    const auto build = [&] { pipeline = any_pipeline::of(make(std::move(arguments)...)); };
    if constexpr ((std::derived_from<plain<Parameters>, nb::handle> || ...)) {
      try {
        build();
      } catch (const error&) {
        raise(std::current_exception());
      }
    } else {
      without_gil(build);
    }
    return iterable(std::move(pipeline), std::move(made_by));
  };
}

}  // namespace detail::python

/// A function whose parameters have types that are spelled out, and which returns a dataset.
template <class F>
concept dataset_factory = dataset<typename detail::python::signature_of<F>::result_type>;

/// Adds a function to the module that takes `make`'s arguments and returns its pipeline as an iterable. `extras` are
/// nanobind's, such as the arguments' names. `make` runs without the GIL, unless it takes a Python object.
template <dataset_factory F, class... Extras>
void def_dataset(nanobind::module_& module, const char* name, F make, const Extras&... extras) {
  detail::python::define_classes(module);
  const auto module_name = nanobind::cast<std::string>(module.attr("__name__"));
  module.def(name, detail::python::dataset_function(std::function(std::move(make)), module_name, name), extras...);
}

}  // namespace sluice::inline SLUICE_ABI
