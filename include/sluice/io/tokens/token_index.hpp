#pragma once
#include <sluice/core/bytes.hpp>
#include <sluice/core/deferred.hpp>
#include <sluice/core/files/file.hpp>
#include <sluice/tensor/dtype.hpp>

// Megatron's `.idx` file, which says what type the ids of a `.bin` file have and where its documents start. After the
// header come an int32 length and an int64 byte offset for each sequence, and then for each document, and once more for
// the end, the number of its first sequence.
namespace sluice::inline SLUICE_ABI::detail {

/// The magic, and version 1. Then come the type's code and the counts of sequences and of document boundaries.
inline constexpr std::string_view token_index_start{"MMIDIDX\0\0\1\0\0\0\0\0\0\0", 17};
inline constexpr std::size_t token_index_header = 34;

/// By their codes, from 1.
inline constexpr std::array token_index_types{dtype::uint8, dtype::int8,    dtype::int16,   dtype::int32,
                                              dtype::int64, dtype::float64, dtype::float32, dtype::uint16};

template <class Later = void>
struct token_index {
  token_index(const char* operation, const std::string& name) {
    const file in(operation, name);
    const std::string header = in.read_at(0, token_index_header);
    if (header.size() < token_index_header || !header.starts_with(token_index_start))
      fail<data_loss>(in.where(), "it is cut, or is no index of Megatron's");
    const auto code = static_cast<unsigned char>(header[17]);
    if (code == 0 || code > token_index_types.size() || code == 6 || code == 7)
      fail<data_loss>(in.where(), "its type has the code ", +code, ", which is no integer's");
    type = token_index_types[code - 1U];
    const auto sequences = load_little<std::uint64_t>(&header[18]);
    const auto boundaries = load_little<std::uint64_t>(&header[26]);
    const std::uint64_t size = in.size().value_or(0);
    if (sequences > size || boundaries > size || token_index_header + (12 * sequences) + (8 * boundaries) > size)
      fail<data_loss>(in.where(), "the file is cut");
    read_starts(in, sequences, boundaries);
  }

  dtype type{};
  /// In tokens, for each document and for the end.
  std::vector<deferred<index_t, Later>> starts;

private:
  void read_starts(const file& in, std::size_t sequences, std::size_t boundaries) {
    const auto expect = [&](bool holds) { holds ? void() : fail<data_loss>(in.where(), "the index is damaged"); };
    const std::string body = in.read_at(token_index_header, (12 * sequences) + (8 * boundaries));
    expect(body.size() == (12 * sequences) + (8 * boundaries) && boundaries > 0);
    const auto width = static_cast<index_t>(facts_of(type).size);
    starts.reserve(boundaries);
    index_t tokens = 0;
    std::size_t sequence = 0;
    for (std::size_t i = 0; i < boundaries; ++i) {
      const auto first = load_little<std::uint64_t>(&body[(12 * sequences) + (8 * i)]);
      expect(first >= sequence && first <= (i == 0 ? 0 : sequences));
      for (; sequence < first; ++sequence) {
        const auto length = load_little<std::int32_t>(&body[4 * sequence]);
        expect(length >= 0 && load_little<std::int64_t>(&body[(4 * sequences) + (8 * sequence)]) == tokens * width);
        tokens += length;
      }
      starts.push_back(tokens);
    }
    expect(sequence == sequences);
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
