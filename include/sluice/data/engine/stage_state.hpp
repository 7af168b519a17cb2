#pragma once
#include <sluice/core/fingerprint.hpp>
#include <sluice/core/state/codec.hpp>

// The frame around each stage's saved state: any marks, and then the state's version. Stages that leave no state of
// their own, such as `prefetch`, speak through the marks, so a pipeline without them reads the same bytes.
namespace sluice::detail {

enum class state_mark : std::uint8_t {
  /// The reader has had so many more places than the state that follows says.
  places_owed,
  /// A `progress` had counted so many places.
  places_counted,
};

inline void write_mark(state_writer& out, state_mark mark, index_t count) {
  write_varint(out, static_cast<std::uint64_t>(mark));
  write_count(out, count);
}

struct stage_header {
  int version = 1;
  index_t owed = 0;
  /// At the reader's position.
  std::optional<index_t> counted{};

  static void write_version(state_writer& out, int version) { write_count(out, version + 1); }

  /// Format 1 has no frames.
  SLUICE_NOINLINE static stage_header read(state_reader& in) {
    stage_header found;
    while (state_access::format(in) > 1) {
      const index_t tag = read_at_most(in, max_state_version + 1);
      if (tag > static_cast<index_t>(state_mark::places_counted)) {
        found.version = static_cast<int>(tag - 1);
        break;
      }
      const index_t count = read_at_most(in, max_index - found.owed);
      if (tag == static_cast<index_t>(state_mark::places_owed)) {
        found.owed += count;
      } else {
        found.counted = found.owed + count;
      }
    }
    return found;
  }
  static stage_header peek(state_reader& in) {
    const std::string_view start = state_access::bytes(in);
    const stage_header found = read(in);
    state_access::bytes(in) = start;
    return found;
  }
};

/// A `prefetch` or `any_dataset` turns positions into elements, so a stage that saves tokens says which they are.
template <class Token>
std::uint16_t token_form() {
  static const auto form = static_cast<std::uint16_t>(fingerprint64(type_name<Token>()));
  return form;
}
template <class Token>
void write_form(state_writer& out) {
  out.write(token_form<Token>());
}
template <class Token>
[[nodiscard]] bool has_form(state_reader& in) {
  return state_access::format(in) == 1 || in.read<std::uint16_t>() == token_form<Token>();
}
[[noreturn]] inline void refuse_form(const char* stage) {
  fail(stage,
       " holds positions in one pipeline and elements in the other: keep any prefetch or any_dataset that comes ",
       "before it as it was when saving");
}

/// `count` tokens, each `token_at(i)`.
template <class Token>
void write_tokens(state_writer& out, std::size_t count, const auto& token_at) {
  write_count(out, count);
  if (count == 0) return;
  write_form<Token>(out);
  write_section(out, [&] {
    for (std::size_t i = 0; i < count; ++i) out.write(token_at(i));
  });
}
template <class Token>
void write_tokens(state_writer& out, const std::vector<Token>& tokens, std::size_t count) {
  write_tokens<Token>(out, count, [&](std::size_t i) -> const Token& { return tokens[i]; });
}

/// Returns how many were saved. If they are of another form, none is read.
template <class Token>
std::size_t try_read_tokens(state_reader& in, std::vector<Token>& tokens) {
  const std::size_t count = read_length(in);
  const auto read = [&] {
    for (std::size_t i = 0; i < count; ++i) tokens.push_back(in.read<Token>());
  };
  if (count == 0 || state_access::format(in) == 1) {
    read();
  } else if (has_form<Token>(in)) {
    read_section(in, read);
  } else {
    skip_section(in);
  }
  return count;
}
template <class Token>
std::vector<Token> read_tokens(state_reader& in, const char* stage) {
  std::vector<Token> tokens;
  if (const std::size_t saved = try_read_tokens(in, tokens); saved != tokens.size()) refuse_form(stage);
  return tokens;
}

}  // namespace sluice::detail
