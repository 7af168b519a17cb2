#pragma once
#include <sluice/core/record.hpp>
#include <sluice/tokenizer/bpe_tokenizer.hpp>
#include <sluice/tokenizer/chat_style.hpp>

#include <set>

// `chat_format`, which turns a conversation into tokens and labels.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// A conversation as one text. It is encoded whole, since a token may span a message's edge.
struct chat_text {
  struct stretch {
    std::size_t first;
    std::size_t end;
  };

  void add_markup(std::string_view more) {
    markup.push_back({text.size(), text.size() + more.size()});
    text += more;
  }
  [[nodiscard]] bool is_markup(std::string_view part) const {
    const char* const start = text.data();
    const auto after = std::partition_point(markup.begin(), markup.end(), [&](stretch each) {
      return std::less_equal<>()(start + each.first, part.data());
    });
    return after != markup.begin() && std::less_equal<>()(part.data() + part.size(), start + after[-1].end);
  }

  std::string text;
  /// What the style has added, and what the labels are to hold.
  std::vector<stretch> markup;
  std::vector<stretch> learnt;
};

template <class Texts>
concept text_range = std::ranges::sized_range<const Texts> && text<std::ranges::range_value_t<const Texts>>;

}  // namespace detail

/// It is a shared handle, which any number of threads may call.
class chat_format {
public:
  using ids = tensor<std::int32_t, dyn>;
  using result = record<field<"tokens", ids>, field<"labels", ids>>;

  /// Throws if the style spells a token, such as `<|im_start|>`, that the tokenizer lacks.
  chat_format(const bpe_tokenizer& tokenizer, const chat_style& style) {
    const auto made = std::make_shared<state>(state{tokenizer, style});
    made->find_markers(style.start);
    for (const chat_role& role : style.roles) {
      made->find_markers(role.before);
      made->learnt_ends.push_back(made->find_markers(role.after));
    }
    state_ = made;
  }

  /// "tokens", and as "labels" those of the assistant's turns, with -100 elsewhere. They are not shifted.
  template <detail::text_range Roles = std::vector<std::string>, detail::text_range Contents = std::vector<std::string>>
  [[nodiscard]] result operator()(const Roles& roles, const Contents& contents) const {
    return state_->encode(state_->render({std::ranges::begin(roles), std::ranges::end(roles)},
                                         {std::ranges::begin(contents), std::ranges::end(contents)}));
  }

private:
  using texts = std::vector<std::string_view>;

  struct state {
    bpe_tokenizer tokenizer;
    chat_style style;
    /// The added tokens of the style, which no message may become even if the file does not call them special.
    std::set<std::int32_t> markers{};
    /// For each role, how much of `after` is learnt.
    std::vector<std::size_t> learnt_ends{};

    /// Returns the end of the first, or else of the text.
    std::size_t find_markers(std::string_view markup) {
      if (!detail::is_utf8(markup)) detail::fail("chat_format: the style's ", detail::excerpt(markup), " is not UTF-8");
      std::size_t first_end = markup.size();
      const auto on_token = [&](const detail::added_token& token, std::string_view spelling) {
        if (stripped(spelling).empty()) return;
        markers.insert(token.id);
        first_end = std::min(first_end, static_cast<std::size_t>(spelling.data() - markup.data()) + spelling.size());
      };
      const auto on_text = [](std::string_view rest) {
        const std::size_t open = rest.find('<');
        const std::string_view tag = open < rest.size() ? rest.substr(open, rest.find('>', open) - open + 1) : "";
        if (tag.starts_with("<|") || tag.ends_with("_of_turn>"))
          detail::fail("chat_format: the style has ", tag, ", which is no added token of this tokenizer");
      };
      detail::tokenizer_access::model(tokenizer).raw_tokens.split(
          markup, [](auto&&...) { return true; }, on_text, on_token);
      return first_end;
    }

    /// As Python's `strip`, which templates use.
    static std::string_view stripped(std::string_view text) {
      const auto length_of = [](std::string_view rest) {
        return !rest.empty() && rest[0] >= '\x1C' && rest[0] <= '\x1F' ? 1 : detail::space_length(rest);
      };
      while (const std::size_t length = length_of(text)) text.remove_prefix(length);
      return detail::without_last(text, length_of);
    }

    [[nodiscard]] std::size_t place_of(std::string_view role) const {
      std::string known;
      for (std::size_t i = 0; i < style.roles.size(); ++i) {
        if (style.roles[i].name == role) return i;
        known += detail::join(i > 0 ? ", " : "", style.roles[i].name);
      }
      detail::fail("chat_format: no role is called ", detail::excerpt(role), ". There are: ", known);
    }

    [[nodiscard]] detail::chat_text render(texts roles, texts contents) const {
      if (roles.size() != contents.size() || roles.empty())
        detail::fail("chat_format: expected as many roles as contents, and at least one, got ", roles.size(), " and ",
                     contents.size());
      if (roles[0] != "system" && !style.default_system.empty()) {
        roles.insert(roles.begin(), "system");
        contents.insert(contents.begin(), style.default_system);
      }
      const std::size_t first = style.joins_system_to_user && roles[0] == "system" ? 1 : 0;
      if (first == roles.size()) detail::fail("chat_format: in this style a system message needs a user's after it");
      detail::chat_text out;
      out.add_markup(style.start);
      for (std::size_t i = first; i < roles.size(); ++i) {
        const std::size_t place = place_of(roles[i]);
        const chat_role& role = style.roles[place];
        if (style.joins_system_to_user && (role.name == "system" || (role.name == "user") != ((i - first) % 2 == 0)))
          detail::fail("chat_format: in this style the user and the assistant take turns, but message ", i, " is the ",
                       role.name, "'s");
        out.add_markup(role.before);
        if (i == 1 && first == 1) {
          out.text += contents[0];
          out.add_markup(style.roles[place_of("system")].after);
        }
        const std::size_t start = out.text.size();
        out.text += style.trims ? stripped(contents[i]) : contents[i];
        if (role.is_learnt) out.learnt.push_back({start, out.text.size() + learnt_ends[place]});
        out.add_markup(role.after);
      }
      return out;
    }

    [[nodiscard]] result encode(const detail::chat_text& chat) const {
      const detail::token_test is_token = [&](const detail::added_token& token, std::string_view spelling) {
        return (!token.is_special && !markers.contains(token.id)) || chat.is_markup(spelling);
      };
      return detail::tokenizer_access::with_encoder(tokenizer, chat.text, [&](detail::text_encoder& encoder) {
        std::vector<detail::token_mark> marks{{chat.text.data(), 0}};
        const ids tokens = detail::tokenizer_access::to_tensor(encoder.encode(chat.text, is_token, false, &marks));
        // The tokens that lie wholly before a byte: the text is encoded again from the last added token up to there.
        const auto tokens_before = [&](std::size_t byte) {
          const char* const end = chat.text.data() + byte;
          const detail::token_mark from =
              std::partition_point(marks.begin(), marks.end(), [&](const auto& each) { return each.text <= end; })[-1];
          const std::span<const std::int32_t> again = encoder.encode({from.text, end}, is_token, false);
          return std::mismatch(tokens.begin() + from.ids_before, tokens.end(), again.begin(), again.end()).first;
        };
        ids labels = detail::tensor_access::allocate<std::int32_t>(tokens.shape(), detail::scratch());
        std::fill(labels.begin(), labels.end(), -100);
        for (const auto& [start, end] : chat.learnt) {
          const auto* const first = tokens_before(start);
          std::copy(first, std::max<const std::int32_t*>(first, tokens_before(end)),
                    labels.begin() + (first - tokens.begin()));
        }
        return result{field<"tokens", ids>{tokens}, field<"labels", ids>{labels}};
      });
    }
  };

  std::shared_ptr<const state> state_;
};

}  // namespace sluice::inline SLUICE_ABI
