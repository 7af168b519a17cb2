#pragma once
#include <sluice/tokenizer/model.hpp>
#include <sluice/tokenizer/nfc.hpp>
#include <sluice/tokenizer/word_cache.hpp>

#include <atomic>
#include <span>

// Turns text into ids, with the memory and the cache that one thread needs for it.
namespace sluice::inline SLUICE_ABI::detail {

class text_encoder {
public:
  explicit text_encoder(const tokenizer_model& model) : model_(model) {}

  /// The text is valid UTF-8. The ids last until the next call.
  SLUICE_NOINLINE std::span<const std::int32_t> encode(std::string_view text) {
    count_ = 0;
    const auto add_token = [&](std::int32_t id) { *room_for(1) = id, ++count_; };
    const auto add_normalized = [&](std::string_view part) { split(part, 0); };
    const auto add_raw = [&](std::string_view part) {
      model_.normalized_tokens.split(model_.normalizes ? to_nfc(part, normalized_) : part, add_normalized, add_token);
    };
    model_.raw_tokens.split(text, add_raw, add_token);
    return {ids_.data(), count_};
  }

  /// Gives back what a long text needed.
  void trim() {
    constexpr std::size_t kept = std::size_t{1} << 20U;
    matching_.release_stack();
    if (ids_.size() > kept) std::vector<std::int32_t>().swap(ids_);
    for (std::string* room : {&normalized_, &spaced_}) {
      if (room->capacity() > kept) std::string().swap(*room);
    }
  }

  void clear_cache() {
    short_words_.clear();
    long_words_.clear();
  }

private:
  using short_cache = word_cache<16, 3, 17>;
  using long_cache = word_cache<64, 15, 13>;

  SLUICE_INLINE std::int32_t* room_for(std::size_t bytes) {
    if (count_ + bytes + long_cache::most_ids > ids_.size()) [[unlikely]]
      ids_.resize((2 * count_) + bytes + 1024);
    return ids_.data() + count_;
  }

  void split(std::string_view text, std::size_t step) {
    if (step < model_.splits.size())
      return model_.splits[step].split(text, matching_, [&](std::string_view part) { split(part, step + 1); });
    if (model_.adds_prefix_space && !text.starts_with(' ')) text = spaced_.assign(1, ' ').append(text);
    const char* const text_end = text.data() + text.size();
    const auto add = [this, text_end](std::string_view word) SLUICE_INLINE_LAMBDA { add_word(word, text_end); };
    model_.last_split ? model_.last_split->split(text, matching_, add) : add(text);
  }

  SLUICE_INLINE void add_word(std::string_view word, const char* text_end) {
    std::int32_t* const out = room_for(word.size());
    // Many words have a short spelling and many ids, such as those of other scripts.
    const auto look_further = [&](std::string_view missed, std::int32_t* to) {
      return add_long_word(missed, text_end, to);
    };
    const std::int32_t* const end = word.size() <= short_cache::longest_word
                                        ? short_words_.lookup(word, text_end, out, look_further)
                                        : look_further(word, out);
    count_ += static_cast<std::size_t>(end - out);
  }

  SLUICE_NOINLINE std::int32_t* add_long_word(std::string_view word, const char* text_end, std::int32_t* out) {
    const auto merge = [&](std::string_view missed, std::int32_t* to) {
      const auto whole = model_.ignores_merges ? model_.ids_of_bytes.find(missed) : model_.ids_of_bytes.end();
      if (whole == model_.ids_of_bytes.end()) return model_.merges.encode(missed, to);
      *to = whole->second;
      return to + 1;
    };
    return word.size() <= long_cache::longest_word ? long_words_.lookup(word, text_end, out, merge) : merge(word, out);
  }

  const tokenizer_model& model_;
  short_cache short_words_;
  long_cache long_words_;
  match_state matching_;
  std::string normalized_;
  std::string spaced_;
  std::vector<std::int32_t> ids_;
  std::size_t count_ = 0;
};

/// As many encoders as threads have ever used the tokenizer at once. It takes no lock, so a forked child can use it.
class encoder_pool {
  struct alignas(64) place {
    std::atomic<bool> is_taken = false;
    std::unique_ptr<text_encoder> encoder;
    /// The value of `clearings_` when it was last used.
    unsigned clearings = 0;
  };

public:
  /// `use(encoder)`.
  template <class Use>
  auto with_encoder(const tokenizer_model& model, const Use& use) {
    const auto give_back = [](place* done) {
      if (done->encoder) done->encoder->trim();
      done->is_taken.store(false, std::memory_order_release);
    };
    place spare;
    const std::unique_ptr<place, decltype(give_back)> held(take(spare), give_back);
    const unsigned clearings = clearings_;
    if (std::exchange(held->clearings, clearings) != clearings && held->encoder) held->encoder->clear_cache();
    if (!held->encoder) held->encoder = std::make_unique<text_encoder>(model);
    return use(*held->encoder);
  }

  void clear_caches() { ++clearings_; }

private:
  /// A thread tries its last place first, whose cache is still in its core.
  place* take(place& spare) {
    static thread_local constinit std::size_t last = 0;
    for (std::size_t next = 0; places_[last].is_taken.exchange(true, std::memory_order_acquire); last = next++) {
      if (next == places_.size()) return &spare;
    }
    return &places_[last];
  }

  std::array<place, 512> places_;
  std::atomic<unsigned> clearings_ = 0;
};

}  // namespace sluice::inline SLUICE_ABI::detail
