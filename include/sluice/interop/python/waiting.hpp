#pragma once
#include <nanobind/nanobind.h>  // First, as Python asks.

#include <sluice/core/error_kinds.hpp>
#include <sluice/core/threads/stop_signal.hpp>
#include <sluice/core/threads/task_sizer.hpp>

#include <unistd.h>

// Runs C++ while other Python threads go on, and turns what it throws into Python's exceptions.
namespace sluice::inline SLUICE_ABI::detail::python {

namespace nb = nanobind;

/// This thread's state, while it has given up the GIL.
inline thread_local constinit PyThreadState* released_state = nullptr;

inline void take_gil() {
  try {
    PyEval_RestoreThread(released_state);
  } catch (...) {
    // Python ends a daemon thread here when the interpreter exits, by an unwinding that C++ cannot let through.
    for (;;) ::pause();
  }
}

/// Whether a reader has waited long enough to let go of its pass and run Python's signal handlers. They may want that
/// pass, to save it.
inline bool is_time_for_signals() {
  static thread_local double due = 0;
  const double now = clock_now();
  if (now < due) return false;
  due = now + 2e7;
  return true;
}

[[noreturn]] inline void raise(PyObject* type, std::string_view message) {
  PyErr_SetObject(type, nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace")).ptr());
  throw nb::python_error();
}

[[noreturn]] SLUICE_COLD inline void raise(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);

  } catch (const invalid_argument& fault) {
    raise(PyExc_ValueError, fault.what());
  } catch (const out_of_range& fault) {
    raise(PyExc_IndexError, fault.what());
  } catch (const data_loss& fault) {
    raise(PyExc_OSError, fault.what());
  } catch (const io_error& fault) {
    raise(PyExc_OSError, fault.what());
  } catch (const error& fault) {
    raise(PyExc_RuntimeError, fault.what());
  }
}

/// `work` must not touch any Python object.
template <class Work>
void without_gil(const Work& work) {
  std::exception_ptr thrown;
  released_state = PyEval_SaveThread();
  try {
    work();
  } catch (...) {
    thrown = std::current_exception();
  }
  take_gil();
  if (thrown) raise(thrown);
}

}  // namespace sluice::inline SLUICE_ABI::detail::python
