#pragma once
#include <sluice/core/message.hpp>

#include <stdexcept>
#include <string>

// The exceptions that the library throws.
namespace sluice {

/// The base of every exception that the library throws.
struct error : std::runtime_error {
  using std::runtime_error::runtime_error;
};
/// An argument or an element is not acceptable.
struct invalid_argument : error {
  using error::error;
};
/// The object is in no state for this call.
struct failed_precondition : error {
  using error::error;
};
/// An index or a read lies past the end.
struct out_of_range : error {
  using error::error;
};
/// A file is cut, damaged or not of its format.
struct data_loss : error {
  using error::error;
};
/// The operating system refused.
struct io_error : error {
  using error::error;
};

}  // namespace sluice

namespace sluice::inline SLUICE_ABI::detail {

template <class Error>
[[noreturn]] SLUICE_COLD void throw_message(std::initializer_list<piece> pieces) {
  throw Error(join_pieces(pieces));
}

/// Parts come by value: a reference would force a hot loop's variables out of their registers.
template <class Error = invalid_argument, class... Parts>
[[noreturn]] SLUICE_COLD void fail(Parts... parts) {  // NOLINT(performance-unnecessary-value-param)
  throw_message<Error>({printable(parts)...});
}

}  // namespace sluice::inline SLUICE_ABI::detail
