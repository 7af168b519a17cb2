#pragma once
#include <sluice/tokenizer/model.hpp>
#include <sluice/tokenizer/word_cache.hpp>

#include <span>

// Turns words into ids, with the caches of one thread.
namespace sluice::inline SLUICE_ABI::detail {

class word_encoder {
  using short_cache = short_word_cache;
  using long_cache = word_cache<64, 16, 13>;
  /// For the rules and the indents of plain text.
  using line_cache = word_cache<128, 16, 10>;

  /// A word whose place in the cache is on its way from memory.
  struct pending_word {
    short_cache::key key;
    short_cache::entry* place;
    std::string_view text;
  };
  static constexpr std::size_t batch_size = 96;

public:
  explicit word_encoder(const tokenizer_model& model) : model_(model) {}

  [[nodiscard]] std::span<const std::int32_t> ids() const { return {ids_.data(), count_}; }
  void start() { count_ = 0; }
  void add_id(std::int32_t id) { *room_for(1) = id, ++count_; }

  /// `split(visit)` calls `visit` with each word of `text`.
  SLUICE_INLINE void add_words(std::string_view text, const auto& split) {
    std::int32_t* const end = write_words<false>(text, room_for(text.size()), split);
    count_ = static_cast<std::size_t>(end - ids_.data());
  }

  /// Gives back what a long text needed.
  void trim(std::size_t kept) {
    if (ids_.size() > kept) std::vector<std::int32_t>().swap(ids_);
  }
  void clear_cache() {
    short_words_ = model_.vocabulary_words;
    lines_.clear();
    long_words_.clear();
  }

private:
  /// There is at most one id for each byte.
  std::int32_t* room_for(std::size_t bytes) {
    if (count_ + bytes + long_cache::most_ids > ids_.size()) ids_.resize((2 * count_) + bytes + 1024);
    return ids_.data() + count_;
  }

  /// With `Parts`, they are the parts of one word, which are never taken for whole tokens.
  template <bool Parts>
  SLUICE_INLINE std::int32_t* write_words(std::string_view text, std::int32_t* out, const auto& split) {
    const char* const text_end = text.data() + text.size();
    const bool is_part = Parts && model_.ignores_merges;
    std::array<pending_word, batch_size> batch;
    pending_word* next = batch.data();
    split([&](std::string_view word) SLUICE_INLINE_LAMBDA {
      const short_cache::key key = short_cache::key_of(word, text_end, is_part);
      *next = {key, &short_words_.place_of(key), word};
      __builtin_prefetch(next->place);
      if (++next < batch.data() + batch_size) return;
      out = write_batch<Parts>(batch, text_end, out);
      next = batch.data();
    });
    return write_batch<Parts>({batch.data(), next}, text_end, out);
  }

  template <bool Parts>
  SLUICE_NOINLINE std::int32_t* write_batch(std::span<const pending_word> batch, const char* text_end,
                                            std::int32_t* out) {
    for (const pending_word& word : batch) {
      if (word.place->holds(word.key) && word.text.size() <= short_cache::longest_word) [[likely]] {
        out = word.place->copy_to(out);
        continue;
      }
      std::int32_t* const end = write_missed<Parts>(word.text, text_end, out);
      if (word.text.size() <= short_cache::longest_word) word.place->keep(word.key, out, end);
      out = end;
    }
    return out;
  }

  template <bool Parts>
  SLUICE_NOINLINE std::int32_t* write_missed(std::string_view word, const char* text_end, std::int32_t* out) {
    const auto encode = [&] {
      if constexpr (!Parts) {
        if (const std::optional<std::int32_t> whole = model_.whole_word(word)) return *out = *whole, out + 1;
        if (has_seams(word))
          return write_words<true>({word.data(), text_end}, out,
                                   [&](const auto& visit) SLUICE_INLINE_LAMBDA { model_.seams->split(word, visit); });
      }
      return model_.merges.encode(word, out);
    };
    // Few long words of other scripts come twice.
    if (word.size() <= 8 || word.size() > line_cache::longest_word || (!Parts && has_seams(word))) return encode();
    const bool is_part = Parts && model_.ignores_merges;
    return word.size() <= long_cache::longest_word
               ? long_words_.lookup(long_cache::key_of(word, text_end, is_part), out, encode)
               : lines_.lookup(line_cache::key_of(word, text_end, is_part), out, encode);
  }

  /// Nearly every two letters of ASCII can be joined.
  [[nodiscard]] static bool has_seams(std::string_view word) {
    return word.size() > line_cache::longest_word || (word.size() > 3 && (word.back() & 0x80) != 0);
  }

  const tokenizer_model& model_;
  short_cache short_words_ = model_.vocabulary_words;
  line_cache lines_;
  long_cache long_words_;
  std::vector<std::int32_t> ids_;
  std::size_t count_ = 0;
};

}  // namespace sluice::inline SLUICE_ABI::detail
