#pragma once
#include <cstdint>
#include <sluice/core/attributes.hpp>
#include <utility>

// The structs of Arrow's C data and stream interfaces. Their names, layout and guards are fixed by the specification,
// so that any library's definitions can stand in for these.
// NOLINTBEGIN(modernize-*): C
extern "C" {

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};
#endif
}
// NOLINTEND(modernize-*)

namespace sluice::inline SLUICE_ABI::detail {

/// One of those structs, which is released when this goes.
template <class Struct>
struct arrow_owned {
  arrow_owned() = default;
  arrow_owned(arrow_owned&& other) noexcept : value(std::exchange(other.value, {})) {}
  arrow_owned& operator=(arrow_owned&& other) noexcept {
    std::swap(value, other.value);
    return *this;
  }
  ~arrow_owned() {
    if (value.release != nullptr) value.release(&value);
  }

  Struct value{};
};

}  // namespace sluice::inline SLUICE_ABI::detail
