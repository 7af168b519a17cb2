#pragma once
#include <sluice/io/numpy/array_body.hpp>

// Reads IDX files, the format of MNIST.
namespace sluice::inline SLUICE_ABI {
namespace detail {

SLUICE_COLD inline std::uint32_t read_idx_word(byte_reader& in) {
  std::array<char, 4> word{};
  if (in.read(word.data(), word.size()) < word.size()) in.refuse({"the file is cut: it ends inside its header"});
  return swap_bytes(load_little<std::uint32_t>(word.data()));
}

/// The values, still big-endian, if they have this type and shape; `found` gets the extents.
SLUICE_ON_DEMAND
SLUICE_COLD std::pair<storage, char*> read_idx_values(const path& location, const array_options& options, dtype type,
                                                      std::span<const index_t> wanted, index_t* found) {
  byte_reader in("read_idx", location);
  const std::uint32_t magic = read_idx_word(in);
  constexpr std::array types{dtype::uint8, dtype::int8,    dtype::string, dtype::int16,
                             dtype::int32, dtype::float32, dtype::float64};
  const std::uint32_t code = (magic >> 8U) - 8;
  if (code >= types.size() || types[code] == dtype::string) {
    in.refuse_foreign_format();
    const extents<3> start{magic >> 24U, (magic >> 16U) & 0xFFU, (magic >> 8U) & 0xFFU};
    in.refuse({"not an IDX file: expected two zero bytes and a type code, got the bytes ", start});
  }
  extents<255> room{};
  const std::span shape(room.data(), magic & 0xFFU);
  for (index_t& extent : shape) extent = read_idx_word(in);
  const array_header header{types[code], shape, static_cast<index_t>(facts_of(types[code]).size)};
  header.expect(in, type, wanted);
  std::copy(shape.begin(), shape.end(), found);
  return header.read_values(in, options);
}
SLUICE_PRECOMPILE(read_idx_values);

}  // namespace detail

/// Reads an IDX file, the format of MNIST, plain or gzip: `read_idx<std::uint8_t, dyn, 28, 28>(path)`.
/// Another type or shape throws `invalid_argument`, and a cut or damaged file `data_loss`.
template <detail::arithmetic T, index_t... Extents>
[[nodiscard]] tensor<T, Extents...> read_idx(const detail::path& path, const array_options& options = {}) {
  using wanted = shape<Extents...>;
  detail::extents<wanted::rank> found{};
  auto [owner, bytes] = detail::read_idx_values(path, options, dtype_of<T>, wanted::static_extents, found.data());
  auto result = detail::tensor_access::wrap(std::move(owner), reinterpret_cast<std::remove_const_t<T>*>(bytes),
                                            wanted(detail::unchecked{}, found));
  if constexpr (sizeof(T) > 1) {
    for (auto& value : result) value = detail::swap_bytes(value);
  }
  return result;
}

}  // namespace sluice::inline SLUICE_ABI
