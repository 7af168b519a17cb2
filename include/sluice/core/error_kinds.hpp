#pragma once
#include <sluice/core/error.hpp>

#include <exception>

// An exception as a kind and a message, so that it can be saved, sent to another rank or reworded.
namespace sluice::inline SLUICE_ABI::detail {

/// A kind is a place in this list, and the size of the list stands for any other. Part of the checkpoint format.
template <class... Errors>
struct error_list {
  static constexpr std::size_t other = sizeof...(Errors);

  template <class Error>
  static constexpr std::size_t kind_of = [] {
    std::size_t kind = 0;
    (void)((!std::same_as<Error, Errors> && ++kind > 0) && ...);
    return kind;
  }();

  /// Of the exception in flight.
  template <class First = void, class... Rest>
  static std::size_t find_kind() {
    if constexpr (std::is_void_v<First>) {
      return other;
    } else {
      try {
        throw;
      } catch (const First&) {
        return kind_of<First>;
      } catch (...) {
        return find_kind<Rest...>();
      }
    }
  }
  static std::size_t current_kind() { return find_kind<Errors...>(); }

  [[noreturn]] static void raise(std::size_t kind, const std::string& message) {
    ((kind == kind_of<Errors> ? throw Errors(message) : void()), ...);
    throw error(message);
  }
};
using error_kinds = error_list<invalid_argument, failed_precondition, out_of_range, data_loss, io_error>;

struct error_report {
  std::size_t kind = error_kinds::other;
  std::string message;

  template <class Error>
  [[nodiscard]] bool is() const {
    return kind == error_kinds::kind_of<Error>;
  }
  SLUICE_ON_DEMAND
  [[noreturn]] void raise() const { error_kinds::raise(kind, message); }
  SLUICE_ON_DEMAND
  [[nodiscard]] std::exception_ptr pointer() const {
    try {
      raise();
    } catch (...) {
      return std::current_exception();
    }
  }
};

SLUICE_ON_DEMAND
SLUICE_COLD error_report report_of(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& e) {
    return {error_kinds::current_kind(), e.what()};
  } catch (...) {
    return {error_kinds::other, "an exception that is no std::exception"};
  }
}
SLUICE_PRECOMPILE(report_of);

/// Throws the exception in flight again, with `prefix` before its message if it is ours and names no file yet.
SLUICE_ON_DEMAND
[[noreturn]] SLUICE_COLD void rethrow_with(const std::string& prefix) {
  const error_report found = report_of(std::current_exception());
  if (!found.is<data_loss>() && !found.is<invalid_argument>() && !found.is<failed_precondition>()) throw;
  error_kinds::raise(found.kind, prefix + found.message);
}
SLUICE_PRECOMPILE(rethrow_with);

}  // namespace sluice::inline SLUICE_ABI::detail
