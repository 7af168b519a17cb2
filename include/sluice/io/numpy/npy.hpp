#pragma once
#include <sluice/core/files/replacement_file.hpp>
#include <sluice/io/numpy/npy_header.hpp>
#include <sluice/io/text/unicode.hpp>
#include <sluice/tensor/input.hpp>

#include <sys/mman.h>

// Reads and writes NumPy's file of one array.
namespace sluice::inline SLUICE_ABI {
namespace detail {

SLUICE_ON_DEMAND
SLUICE_COLD any_tensor npy_strings(const npy_header<>& header, const byte_reader& in, const char* bytes) {
  const index_t count = checked_size("read_npy", header.shape);
  any_tensor strings = any_access::allocate(dtype::string, header.shape);
  auto* const kept = any_access::values<std::string>(strings);
  std::string out;
  for (index_t i = 0; i < count; ++i) {
    out.clear();
    for (const char* end = bytes + header.width; bytes != end; bytes += header.unit) {
      if (header.unit == 1) {
        out += *bytes;
      } else if (const auto code = load_little<char32_t>(bytes); is_code_point(code)) {
        append_utf8(out, code);
      } else {
        in.refuse({"a string holds ", std::uint32_t{code}, ", which is no character"});
      }
    }
    kept[i] = out.substr(0, out.find_last_not_of('\0') + 1);  // A copy has no room to spare.
  }
  return strings;
}

/// A string may take one byte in the file, or none, and still takes a whole object in memory.
SLUICE_ON_DEMAND
SLUICE_COLD void check_string_count(const array_header& header, const byte_reader& in, index_t limit) {
  const index_t inflated = in.compressed() ? static_cast<index_t>(header.bytes(in)) : 0;
  const index_t strings = checked_size("read_npy", header.shape);
  if (header.width == 0 && strings > 1 << 20)
    in.refuse({"its header promises ", strings, " strings that take no bytes"});
  if (strings > 0 && strings > (limit - inflated) / index_t{sizeof(std::string)}) {
    in.refuse({"its header promises ", strings, " strings, which take ", sizeof(std::string),
               " bytes each besides their text, but max_inflated_bytes is ", limit});
  }
}

/// Copies values of `width` bytes from column-major to row-major order.
SLUICE_ON_DEMAND
SLUICE_NOINLINE void to_row_major(const char* in, char* out, std::span<const index_t> shape, std::size_t width) {
  extents<any_tensor::max_rank> strides{static_cast<index_t>(width)};
  for (std::size_t axis = 1; axis < shape.size(); ++axis) strides[axis] = strides[axis - 1] * shape[axis - 1];
  extents<any_tensor::max_rank> index{};
  for (index_t left = checked_size("read_npy", shape), offset = 0; left > 0; --left, out += width) {
    std::copy_n(in + offset, width, out);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++index[axis] < shape[axis]) break;
      offset -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
}

/// What a typed call asks for.
struct wanted_array {
  dtype type;
  std::span<const index_t> shape;
};

/// Reads a file, or with a `member` that part of it. If nothing is `wanted`, any array will do.
SLUICE_ON_DEMAND
SLUICE_COLD any_tensor read_npy_values(const path& location, const file_section* member, const array_options& options,
                                       const wanted_array* wanted) {
  byte_reader in = member != nullptr ? byte_reader("read_npz", location, *member) : byte_reader("read_npy", location);
  const npy_header header(in);
  if (wanted != nullptr) header.expect(in, wanted->type, wanted->shape);
  if (header.type == dtype::string) {
    (void)header.bytes(in);  // Refuses a shape that overflows.
    header.check_limit(in, options);
    check_string_count(header, in, options.max_inflated_bytes);
  }
  auto values = header.read_values(in, options);
  const std::size_t size = header.bytes(in);
  if (header.fortran_order && size > 0) {
    auto ordered = allocate<char>(static_cast<index_t>(size), nullptr);
    to_row_major(values.second, ordered.second, header.shape, to_size(header.width));
    values.swap(ordered);
  }
  char* const bytes = values.second;
  for (std::size_t at = 0; header.big_endian && at < size; at += header.unit)
    std::reverse(bytes + at, bytes + at + header.unit);
  for (std::size_t at = 0; header.type == dtype::boolean && at < size; ++at) bytes[at] = bytes[at] != 0 ? 1 : 0;
  if (header.type == dtype::string) return npy_strings(header, in, bytes);
  return any_access::wrap(std::move(values.first), bytes, header.type, header.shape);
}
SLUICE_PRECOMPILE(read_npy_values);

template <class T, index_t... Extents>
tensor<T, Extents...> read_npy_as(const path& location, const file_section* member, const array_options& options) {
  const wanted_array wanted{dtype_of<T>, shape<Extents...>::static_extents};
  return any_access::typed<T, shape<Extents...>>("read_npy", read_npy_values(location, member, options, &wanted));
}

class mapping {
public:
  mapping(const file& source, std::size_t size)
      : start_(::mmap(nullptr, size, PROT_READ, MAP_SHARED, source.descriptor(), 0)), size_(size) {
    if (start_ == MAP_FAILED) source.refuse("map");
  }
  mapping(const mapping&) = delete;
  mapping& operator=(const mapping&) = delete;
  ~mapping() { ::munmap(start_, size_); }

  [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }

private:
  void* start_;
  std::size_t size_;
};

SLUICE_ON_DEMAND
SLUICE_COLD any_tensor map_npy_values(const path& location, const wanted_array& wanted) {
  if (is_url(location.name)) fail("map_npy: ", shown_name(location.name), ": a URL cannot be mapped: use read_npy");
  byte_reader in("map_npy", location);
  const npy_header header(in);
  header.expect(in, wanted.type, wanted.shape);
  if (!in.size() || header.fortran_order || (header.big_endian && header.unit > 1) || header.size % header.unit != 0) {
    fail(in.where(), "only an uncompressed, little-endian file in C order can be mapped: use read_npy");
  }
  header.check_length(in, *in.size() - header.size);
  const auto [owner, mapped] = make_owner<mapping>(in.source(), *in.size());
  const std::string_view values = mapped->bytes().substr(header.size);
  if (header.type == dtype::boolean &&
      values.find_first_not_of(std::string_view("\0\1", 2)) != std::string_view::npos) {
    in.refuse({"a bool is neither 0 nor 1: use read_npy"});
  }
  return any_access::wrap(owner, values.data(), header.type, header.shape, true);
}
SLUICE_PRECOMPILE(map_npy_values);

/// As UTF-32, padded to one length, which is returned.
SLUICE_ON_DEMAND
SLUICE_COLD std::size_t append_npy_strings(std::string& out, const any_tensor& x) {
  const auto* const strings = any_access::values<const std::string>(x);
  std::size_t longest = 1;
  for (index_t i = 0; i < x.size(); ++i) {
    const std::string& text = strings[i];
    if (!is_utf8(text) || text.ends_with('\0')) fail("write_npy: ", excerpt(text), " is not UTF-8, or ends in a NUL");
    const auto starts_character = [](unsigned char c) { return c >> 6U != 2; };
    longest = std::max(longest, to_size(std::count_if(text.begin(), text.end(), starts_character)));
  }
  for (index_t i = 0; i < x.size(); ++i) {
    std::string_view text = strings[i];
    const std::size_t end = out.size() + (4 * longest);
    for (; !text.empty(); text.remove_prefix(first_character(text).length))
      append_little(out, first_character(text).code);
    out.resize(end);
  }
  return longest;
}

SLUICE_ON_DEMAND
SLUICE_COLD void write_npy_values(const path& location, const any_tensor& x) {
  if (x.dtype() == dtype::bfloat16) fail("write_npy: NumPy has no bfloat16: cast the values to float first");
  std::string strings;
  const bool is_text = x.dtype() == dtype::string;
  const std::size_t width = is_text ? append_npy_strings(strings, x) : facts_of(x.dtype()).size;
  std::string header = join("{'descr': '", width == 1 && !is_text ? '|' : '<', npy_kind(x.dtype()), width,
                            "', 'fortran_order': False, 'shape': (");
  for (std::size_t axis = 0; axis < x.rank(); ++axis) header += join(axis == 0 ? "" : ", ", x.shape()[axis]);
  header += x.rank() == 1 ? ",), }" : "), }";
  header += std::string(63 - ((header.size() + 10) % 64), ' ') + '\n';  // The values start on a 64-byte boundary.

  std::string start = join(npy_magic, '\1', '\0');
  append_little(start, static_cast<std::uint16_t>(header.size()));
  replacement_file out("write_npy", location);
  out.write(start + header);
  out.write(is_text ? strings : any_access::bytes(x));
  out.commit();
}
SLUICE_PRECOMPILE(write_npy_values);

}  // namespace detail

/// Reads an npy file of either order and endianness: `read_npy<float, dyn, 3>(path)`. Nothing is converted:
/// another type or shape throws `invalid_argument`. Strings become UTF-8.
template <detail::has_dtype T, index_t... Extents>
[[nodiscard]] tensor<T, Extents...> read_npy(const detail::path& path, const array_options& options = {}) {
  return detail::read_npy_as<T, Extents...>(path, nullptr, options);
}

/// Whatever the file holds.
template <std::same_as<any_tensor> Array = any_tensor>
[[nodiscard]] Array read_npy(const detail::path& path, const array_options& options = {}) {
  return detail::read_npy_values(path, nullptr, options, nullptr);
}

/// Maps the file, which may be larger than memory. Replacing or deleting it is safe, but if another program
/// truncates it, reading the lost part raises SIGBUS.
template <detail::number T, index_t... Extents>
[[nodiscard]] tensor<const T, Extents...> map_npy(const detail::path& path) {
  return as<const T, Extents...>(detail::map_npy_values(path, {dtype_of<T>, shape<Extents...>::static_extents}));
}

/// Writes an npy file, which takes the place of an earlier one only once it is whole.
template <tensor_like X>
void write_npy(const detail::path& path, X&& x) {
  detail::write_npy_values(path, detail::readable(x));
}

}  // namespace sluice::inline SLUICE_ABI
