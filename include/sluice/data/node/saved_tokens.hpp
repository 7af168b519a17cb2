#pragma once
#include <sluice/data/runtime/stage_state.hpp>

#include <span>

// How a stage saves the tokens that it holds.
namespace sluice::inline SLUICE_ABI::detail {

/// A `prefetch` or `any_dataset` turns positions into elements, so saved tokens say which they are.
template <class Token>
std::uint16_t token_form() {
  static const auto form = static_cast<std::uint16_t>(fingerprint64(type_name<Token>()));
  return form;
}

/// `count` tokens, each `token_at(i)`.
template <class Token>
void write_tokens(state_writer& out, std::size_t count, const auto& token_at) {
  write_count(out, count);
  if (count == 0) return;
  out.write(token_form<Token>());
  write_section(out, [&] {
    for (std::size_t i = 0; i < count; ++i) out.write(token_at(i));
  });
}
template <class Token>
void write_tokens(state_writer& out, std::span<const Token> tokens) {
  write_tokens<Token>(out, tokens.size(), [&](std::size_t i) -> const Token& { return tokens[i]; });
}

/// Returns how many were saved. If they are of another form, none is read.
template <class Token>
std::size_t try_read_tokens(state_reader& in, std::vector<Token>& tokens) {
  const std::size_t count = read_length(in);
  if (count == 0) return 0;
  if (in.read<std::uint16_t>() != token_form<Token>()) return skip_section(in), count;
  read_section(in, [&] {
    for (std::size_t i = 0; i < count; ++i) tokens.push_back(in.read<Token>());
  });
  return count;
}

template <class Token>
std::vector<Token> read_tokens(state_reader& in, const char* stage) {
  std::vector<Token> tokens;
  if (const std::size_t saved = try_read_tokens(in, tokens); saved != tokens.size()) refuse_form(stage);
  return tokens;
}

}  // namespace sluice::inline SLUICE_ABI::detail
