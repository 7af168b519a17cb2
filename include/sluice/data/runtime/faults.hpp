#pragma once
#include <sluice/core/error_kinds.hpp>
#include <sluice/core/state/codec.hpp>
#include <sluice/core/threads/stop_signal.hpp>

// The three kinds of error in a pass.
//
//   A *bad element's* error takes that element's place, and may be skipped.
//   A *system fault*, which is an `io_error`, takes no place: the next call tries the same element again.
//   A *pipeline fault* is no fault of the data, and is never skipped.
namespace sluice::inline SLUICE_ABI::detail {

struct pipeline_fault {};
template <class Error>
struct unskippable : Error, pipeline_fault {
  using Error::Error;
};

SLUICE_ON_DEMAND
SLUICE_COLD bool is_system_fault(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const io_error&) {
    return true;
  } catch (...) {
    return false;
  }
}
SLUICE_PRECOMPILE(is_system_fault);

/// If not, skipping it would lose good elements unnoticed.
SLUICE_ON_DEMAND
SLUICE_COLD bool is_fault_of_element(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const pipeline_fault&) {
    return false;
  } catch (const abandoned&) {
    return false;
  } catch (const std::bad_alloc&) {
    return false;
  } catch (...) {
    return !is_system_fault(error);
  }
}
SLUICE_PRECOMPILE(is_fault_of_element);

/// What a cursor's `fill` did: `count` tokens, then an error if there is one. Fewer than asked and no error is the end.
struct filled {
  index_t count = 0;
  std::exception_ptr error{};  // NOLINT(readability-redundant-member-init): lets `{count}` omit it without a warning

  [[nodiscard]] bool is_empty() const { return count == 0 && !error; }
};

/// The places that a fill used up.
inline index_t places(const filled& got) { return got.count + (got.error && !is_system_fault(got.error) ? 1 : 0); }

/// Throws an error and leaves no copy behind. If a worker destroyed that later, ThreadSanitizer would report a race
/// with the handler, since it cannot see the count of references that the C++ runtime keeps.
[[noreturn]] inline void hand_over(std::exception_ptr& error) { std::rethrow_exception(std::exchange(error, nullptr)); }

[[noreturn]] inline void refuse_to_save() {
  fail<failed_precondition>("save: this any_dataset holds a pipeline that cannot be resumed");
}
/// For a stage that holds a token which it could not use, and cannot save.
[[noreturn]] inline void refuse_to_save_in_fault() {
  fail<io_error>("save: the next element could not be read: save once next() has succeeded");
}

/// An error that a stage holds is saved as its kind and its message.
template <>
struct codec<std::exception_ptr> {
  static const char* name() { return "error"; }
  SLUICE_ON_DEMAND
  static void write(state_writer& out, const std::exception_ptr& error) {
    const error_report report = report_of(error);
    out.write(report.kind, report.message);
  }
  static std::exception_ptr read(state_reader& in) { return read_report(in).pointer(); }

private:
  SLUICE_ON_DEMAND
  static error_report read_report(state_reader& in) { return {in.read<std::size_t>(), in.read<std::string>()}; }
};

}  // namespace sluice::inline SLUICE_ABI::detail
