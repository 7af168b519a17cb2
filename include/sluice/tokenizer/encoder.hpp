#pragma once
#include <sluice/tokenizer/word_encoder.hpp>
#include <sluice/tokenizer/word_masks.hpp>

#include <atomic>
#include <functional>

// Takes a text through a tokenizer's steps, with the memory that one thread needs for it.
namespace sluice::inline SLUICE_ABI::detail {

/// Whether an added token's spelling in a text stands for that token.
using token_test = std::function<bool(const added_token&, std::string_view spelling)>;

/// Where an added token starts in a text, and among its ids.
struct token_mark {
  const char* text;
  index_t ids_before;
};

class text_encoder {
public:
  explicit text_encoder(const tokenizer_model& model) : model_(model), words_(model) {}

  /// The text is valid UTF-8. The ids last until the next call.
  SLUICE_NOINLINE std::span<const std::int32_t> encode(std::string_view text, const token_test& is_token,
                                                       bool adds_template, std::vector<token_mark>* marks = nullptr) {
    const auto add_all = [&](const std::vector<std::int32_t>& ids) {
      for (std::size_t i = 0; adds_template && i < ids.size(); ++i) words_.add_id(ids[i]);
    };
    const auto add_token = [&](const added_token& token, std::string_view) { words_.add_id(token.id); };
    const auto add_raw_token = [&](const added_token& token, std::string_view spelling) {
      if (marks != nullptr) marks->push_back({spelling.data(), std::ssize(words_.ids())});
      words_.add_id(token.id);
    };
    const auto add_raw = [&](std::string_view part) {
      const std::string_view normalized = model_.normalizing.apply(part, normalized_);
      start_ = part.data() == text.data() ? normalized.data() : nullptr;
      model_.normalized_tokens.split(normalized, is_token, [&](std::string_view rest) { split(rest, 0); }, add_token);
    };
    words_.start();
    add_all(model_.ids_before);
    model_.raw_tokens.split(text, is_token, add_raw, add_raw_token);
    add_all(model_.ids_after);
    return words_.ids();
  }

  /// Gives back what a long text needed.
  void trim() {
    constexpr std::size_t kept = std::size_t{1} << 20U;
    matching_.release_stack();
    words_.trim(kept);
    for (std::string* room : {&normalized_.front(), &normalized_.back(), &led_}) {
      if (room->capacity() > kept) std::string().swap(*room);
    }
  }

  void clear_cache() { words_.clear_cache(); }

private:
  void split(std::string_view text, std::size_t step) {
    if (step < model_.splits.size())
      return model_.splits[step].split(text, matching_, [&](std::string_view part) { split(part, step + 1); });
    if (!model_.lead.empty()) text = with_lead(text);
    const std::optional<split_step>& last = model_.last_split;
    if (const word_rules* const rules = last ? last->known() : nullptr) {
      if (rules->family == word_rules::gpt2) return add_known_words<word_rules::gpt2>(text, *rules);
      if (rules->family == word_rules::llama3) return add_known_words<word_rules::llama3>(text, *rules);
      return add_known_words<word_rules::gpt4o>(text, *rules);
    }
    words_.add_words(text, [&](const auto& visit) { last ? last->split(text, matching_, visit) : visit(text); });
  }

  template <word_rules::family_name Family>
  SLUICE_NOINLINE void add_known_words(std::string_view text, const word_rules& rules) {
    words_.add_words(text, [&](const auto& visit) SLUICE_INLINE_LAMBDA { for_each_word<Family>(text, rules, visit); });
  }

  std::string_view with_lead(std::string_view text) {
    const bool is_due =
        model_.leads == lead_rule::always || (model_.leads == lead_rule::first && text.data() == start_);
    led_ = is_due && !text.starts_with(' ') && !text.starts_with(model_.lead) ? model_.lead : "";
    append_replaced(text, " ", model_.lead, led_);
    return led_;
  }

  const tokenizer_model& model_;
  word_encoder words_;
  match_state matching_;
  normalizer::rooms normalized_;
  /// Where the whole text starts once it is normalized, while that part is being split.
  const char* start_ = nullptr;
  std::string led_;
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
