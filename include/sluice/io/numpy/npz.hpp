#pragma once
#include <sluice/io/numpy/npy.hpp>
#include <sluice/io/numpy/zip.hpp>
#include <sluice/tensor/codec.hpp>
#include <sluice/tensor/ops/operators.hpp>
#include <sluice/tensor/sparse/sparse_tensor.hpp>

#include <map>
#include <numeric>

// NumPy's archives of arrays, and SciPy's sparse matrices.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// An archive's arrays.
struct npz_members {
  std::vector<file_section> all;
  std::map<std::string, std::size_t> places;
};

/// Of two members with one name the last counts, as in NumPy.
SLUICE_ON_DEMAND
SLUICE_COLD npz_members list_npz(const path& location) {
  npz_members found;
  for (file_section& member : zip_directory("read_npz", location).members) {
    if (member.name.ends_with(".npy")) member.name.resize(member.name.size() - 4);
    const auto [place, is_new] = found.places.try_emplace(member.name, found.all.size());
    (is_new ? found.all.emplace_back() : found.all[place->second]) = std::move(member);
  }
  return found;
}
SLUICE_PRECOMPILE(list_npz);

/// What an array that has been read takes of `max_inflated_bytes`.
SLUICE_ON_DEMAND
index_t inflated_bytes(const any_tensor& x, bool deflated) {
  if (x.dtype() != dtype::string) return deflated ? x.size() * static_cast<index_t>(facts_of(x.dtype()).size) : 0;
  index_t bytes = 0;
  for (index_t i = 0; i < x.size(); ++i)
    bytes += index_t{sizeof(std::string)} + (deflated ? std::ssize(any_access::values<const std::string>(x)[i]) : 0);
  return bytes;
}

}  // namespace detail

/// An archive from `numpy.savez` or `savez_compressed`. Only the arrays that are asked for are read.
class npz_file {
public:
  SLUICE_ON_DEMAND
  explicit npz_file(const detail::path& path, const array_options& options = {})
      : path_(path), options_(options), members_(detail::list_npz(path)) {}

  /// In the order in which they were saved.
  SLUICE_ON_DEMAND
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all;
    all.reserve(members_.all.size());
    for (const detail::file_section& member : members_.all) all.push_back(member.name);
    return all;
  }

  /// As `read_npy`.
  template <detail::has_dtype T, index_t... Extents>
  [[nodiscard]] tensor<T, Extents...> read(std::string_view name) const {
    return detail::read_npy_as<T, Extents...>(path_, &find(name), options_);
  }
  template <std::same_as<any_tensor> Array = any_tensor>
  [[nodiscard]] Array read(std::string_view name) const {
    return detail::read_npy_values(path_, &find(name), options_, nullptr);
  }

private:
  SLUICE_ON_DEMAND
  [[nodiscard]] const detail::file_section& find(std::string_view name) const {
    if (const auto found = members_.places.find(std::string(name)); found != members_.places.end())
      return members_.all[found->second];
    const std::size_t shown = std::min<std::size_t>(members_.all.size(), 50);
    std::string others;
    for (std::size_t i = 0; i < shown; ++i) others += detail::join(i == 0 ? "" : ", ", members_.all[i].name);
    if (shown < members_.all.size()) others += detail::join(" and ", members_.all.size() - shown, " more");
    detail::fail("read_npz: ", path_.name, ": no array is called \"", name, "\"; there are: ", others);
  }

  detail::path path_;
  array_options options_;
  detail::npz_members members_;
};

/// Every array of an archive. Together they may inflate to `max_inflated_bytes`.
SLUICE_ON_DEMAND
[[nodiscard]] tensor_map read_npz(const detail::path& path, array_options options = {}) {
  tensor_map all;
  for (const detail::file_section& member : detail::list_npz(path).all) {
    const any_tensor& array = all[member.name] = detail::read_npy_values(path, &member, options, nullptr);
    options.max_inflated_bytes =
        std::max<index_t>(options.max_inflated_bytes - detail::inflated_bytes(array, member.deflated), 0);
  }
  return all;
}
SLUICE_PRECOMPILE(read_npz);

namespace detail {

/// The row and column of each entry of a SciPy matrix, in the file's order.
template <std::same_as<npz_file> Archive>
class scipy_entries {
public:
  scipy_entries(const Archive& archive, std::string where, index_t count)
      : archive_(archive), where_(std::move(where)) {
    const std::string format = archive.template read<std::string>("format")();
    const std::vector<index_t> extents = integers("shape", 2);
    shape = {extents[0], extents[1]};
    if (format == "coo") {
      along = {integers("row", count), integers("col", count)};
    } else if (format == "csr" || format == "csc") {
      const std::size_t major = format == "csr" ? 0 : 1;
      along[1 - major] = integers("indices", count);
      along[major] = expand(integers("indptr", std::clamp<index_t>(shape[major], 0, max_index - 1) + 1), count);
    } else {
      fail<data_loss>(where_, "expected the format csr, csc or coo, got ", excerpt(format), ": save it after tocsr()");
    }
  }

  extents<2> shape{};
  std::array<std::vector<index_t>, 2> along;

private:
  [[nodiscard]] std::vector<index_t> integers(const char* name, index_t count) const {
    const any_tensor x = archive_.read(name);
    if (x.size() == count && x.dtype() == dtype::int32)
      return {any_access::values<const std::int32_t>(x), any_access::values<const std::int32_t>(x) + count};
    if (x.size() == count && x.dtype() == dtype::int64)
      return {any_access::values<const index_t>(x), any_access::values<const index_t>(x) + count};
    fail<data_loss>(where_, name, ": expected ", count, " integers, got ", describe(x));
  }

  [[nodiscard]] std::vector<index_t> expand(const std::vector<index_t>& offsets, index_t count) const {
    if (offsets.front() != 0 || offsets.back() != count || !std::is_sorted(offsets.begin(), offsets.end())) {
      fail<data_loss>(where_, "indptr: expected offsets that rise from 0 to ", count);
    }
    std::vector<index_t> lines;
    for (std::size_t line = 1; line < offsets.size(); ++line)
      lines.resize(to_size(offsets[line]), static_cast<index_t>(line) - 1);
    return lines;
  }

  const Archive& archive_;
  std::string where_;
};

}  // namespace detail

/// A matrix from `scipy.sparse.save_npz`, in CSR, CSC or COO form. Stored zeros are kept, and repeated
/// entries add up, as they do in SciPy.
template <detail::arithmetic T, std::same_as<npz_file> Archive = npz_file>
[[nodiscard]] sparse_tensor<T, 2> read_sparse_npz(const detail::path& path, const array_options& options = {}) {
  const Archive archive(path, options);
  const std::string where = detail::join("read_sparse_npz: ", detail::shown_name(path.name));
  const auto values = archive.template read<T, dyn>("data");
  const detail::scipy_entries<Archive> entries(archive, where + ": ", values.size());
  const auto index = [&](std::size_t entry) { return std::pair(entries.along[0][entry], entries.along[1][entry]); };
  const auto before = [&](std::size_t a, std::size_t b) { return index(a) < index(b); };
  std::vector<std::size_t> order(detail::to_size(values.size()));
  std::iota(order.begin(), order.end(), 0);
  if (!std::is_sorted(order.begin(), order.end(), before)) std::stable_sort(order.begin(), order.end(), before);

  const auto repeats = [&](std::size_t i) { return i > 0 && !before(order[i - 1], order[i]); };
  index_t distinct = 0;
  for (std::size_t i = 0; i < order.size(); ++i) distinct += repeats(i) ? 0 : 1;
  detail::sparse_draft<T, 2> sorted(distinct);
  index_t last = -1;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const T value = values(order[i]);
    if (repeats(i)) {
      sorted.values(last) = detail::add_op{}(sorted.values(last), value);
    } else {
      sorted.values(++last) = value;
      std::tie(sorted.indices(last, 0), sorted.indices(last, 1)) = index(order[i]);
    }
  }
  try {
    return std::move(sorted).validate(where.c_str(), entries.shape);
  } catch (const invalid_argument& e) {
    throw data_loss(e.what());
  }
}

}  // namespace sluice::inline SLUICE_ABI
