#pragma once
#include <sluice/data/batching/rows.hpp>
#include <sluice/data/dataset.hpp>
#include <sluice/io/files.hpp>
#include <sluice/io/numpy/npy.hpp>

// Folders of parts, such as Dask writes, as lists of datasets.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// The axis along which Dask cut a stack. `info` is a pickle, so it is only searched, never loaded.
SLUICE_ON_DEMAND
SLUICE_COLD std::size_t stack_axis(const std::string& folder) {
  const std::string name = folder + "info";
  if (!file_exists(name)) return 0;
  const file info("open_npy_stack", name);
  const std::string bytes = info.read_at(0, std::min<std::uint64_t>(info.size().value_or(0), 1U << 26U));
  const std::size_t key = bytes.rfind("axis");
  std::string_view rest = key == std::string::npos ? "" : std::string_view(bytes).substr(key + 4);
  for (const auto& [memo, length] : {std::pair('\x94', 1U), std::pair('q', 2U), std::pair('r', 5U)}) {
    if (rest.starts_with(memo) && rest.size() > length) rest.remove_prefix(length);
  }
  if (rest.size() < 2 || rest[0] != 'K')
    fail<data_loss>(info.where(), "it does not say along which axis the array was cut");
  return static_cast<unsigned char>(rest[1]);
}
SLUICE_PRECOMPILE(stack_axis);

/// The arrays in some files, joined along an axis.
template <class Later = void>
SLUICE_COLD any_tensor read_joined(const std::vector<std::string>& names, std::size_t axis) {
  if (names.size() == 1) return read_npy(names[0]);
  std::vector<deferred<any_tensor, Later>> parts;
  std::vector<deferred<index_t, Later>> shape;
  for (const std::string& name : names) {
    const auto& part = parts.emplace_back(read_npy(name));
    decltype(shape) found(part.shape().begin(), part.shape().end());
    const index_t length = axis < found.size() ? std::exchange(found[axis], shape.empty() ? 0 : shape[axis]) : -1;
    if (shape.empty()) shape = found;
    if (length < 0 || found != shape || part.dtype() != parts[0].dtype()) {
      fail<data_loss>("open_npy_stack: ", shown_name(name), ": ", describe(part), " does not join ", describe(parts[0]),
                      " on axis ", axis);
    }
    shape[axis] += length;
  }
  any_tensor whole = any_access::allocate(parts[0].dtype(), shape);
  const index_t outer = checked_size("open_npy_stack", std::span(shape).first(axis));
  for (index_t i = 0, at = 0; i < outer && whole.size() > 0; ++i) {
    for (const auto& part : parts) {
      const any_tensor rows = any_access::wrap({}, part.data(), part.dtype(), std::array{outer, part.size() / outer});
      any_access::copy(rows[i], whole, std::exchange(at, at + rows.extent(1)));
    }
  }
  return whole;
}
SLUICE_PRECOMPILE(read_joined);

/// The rows of npy files, which a pass reads whole when it needs the first.
template <class Whole>
struct npy_part_node : producer_node<owned_t<slice_t<Whole>>> {
  static constexpr bool resumable = true;

  file_list files;
  std::size_t axis;
  index_t rows;
  /// How many such parts the stack has.
  std::size_t parts;

  [[nodiscard]] index_t size() const { return rows; }
  void describe(stage_info& out) const {
    out.set("npy_part", {rows, type_name<Whole>()});
    out.reads_files = true;
    out.addresses.push_back(files.names().data());
  }
  void digest(digester& out) const { out.add_files(files.names(), parts); }

  [[nodiscard]] Whole load() const {
    any_tensor whole = read_joined(files.names(), axis);
    const std::string where = "open_npy_stack: " + shown_name(files.names()[0]);
    if (row_count(where.c_str(), whole) != rows)
      fail<data_loss>(where, ": it had ", rows, " rows when opened, but now has ", whole.extent(0));
    if constexpr (untyped<Whole>) {
      return whole;
    } else {
      return any_access::typed<value_of<Whole>, shape_of<Whole>>(where.c_str(), whole);
    }
  }

  class cursor {
  public:
    cursor(const npy_part_node& node, const context& where) : node_(node), buffers_(where.buffers()) {}

    bool next(token_t<npy_part_node>& out) {
      if (row_ == node_.rows) return false;
      const index_t row = std::exchange(row_, node_.rows);  // A damaged file is over.
      try {
        if (!whole_) whole_ = node_.load();
      } catch (const io_error&) {
        row_ = row;
        throw;
      }
      row_ = row + 1;
      out = own(slice_element(*whole_, row), buffers_);
      return true;
    }
    void save(stage_state& out) const { write_count(out, row_); }
    void restore(stage_reader& in) { row_ = read_at_most(in, node_.rows); }

  private:
    const npy_part_node& node_;
    pool* buffers_;
    std::optional<Whole> whole_;
    index_t row_ = 0;
  };
};

template <class Whole>
auto open_stack(const path& folder) {
  const std::string stack = with_final_slash(folder.name);
  const std::vector<std::string> names = list_files(escape_glob(stack) + "*.npy");
  const std::size_t axis = stack_axis(stack);
  const bool numbered = file_exists(stack + "info");
  std::vector<pipeline<npy_part_node<Whole>>> parts;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (numbered && !names[i].ends_with(join('/', i, ".npy")))
      fail<data_loss>("open_npy_stack: ", folder.name, ": part ", i, ".npy is missing");
    byte_reader in("open_npy_stack", names[i]);
    const npy_header header(in);
    if constexpr (!untyped<Whole>) {
      if (axis == 0) header.expect(in, dtype_of<value_of<Whole>>, shape_of<Whole>::static_extents);
    }
    if (header.shape.empty()) fail(in.where(), "expected at least one axis, got none");
    if (axis == 0 || i == 0) {
      parts.push_back(make_dataset(npy_part_node<Whole>{
          {}, axis == 0 ? std::vector{names[i]} : names, axis, header.shape[0], axis == 0 ? names.size() : 1}));
    }
  }
  return parts;
}

}  // namespace detail

/// A folder of npy files, as `dask.array.to_npy_stack` writes, as one dataset of rows for each file. The template
/// arguments are a whole file's, as for `read_npy`. A stack that was cut along another axis than 0 is one partition.
template <detail::has_dtype T, index_t Rows, index_t... Extents>
  requires(Rows == dyn)
[[nodiscard]] auto open_npy_stack(const detail::path& folder) {
  return detail::open_stack<tensor<T, dyn, Extents...>>(folder);
}

/// With rows that are `any_tensor`s.
template <std::same_as<any_tensor> Whole = any_tensor>
[[nodiscard]] auto open_npy_stack(const detail::path& folder) {
  return detail::open_stack<Whole>(folder);
}

/// `open(path)` for each file, such as each part of a CSV table.
template <std::invocable<const std::string&> Open>
[[nodiscard]] auto open_parts(const detail::file_list& files, const Open& open) {
  std::vector<std::invoke_result_t<const Open&, const std::string&>> parts;
  parts.reserve(files.names().size());
  for (const std::string& name : files.names()) {
    if (!detail::is_marker(name)) parts.push_back(open(name));
  }
  return parts;
}

}  // namespace sluice::inline SLUICE_ABI
