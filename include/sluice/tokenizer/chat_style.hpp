#pragma once
#include <sluice/core/attributes.hpp>

#include <string>
#include <vector>

// The strings that a model expects around the messages of a conversation.
namespace sluice::inline SLUICE_ABI {

struct chat_role {
  std::string name{};
  std::string before{};
  std::string after{};
  /// Whether the labels hold its messages, and `after` as far as its first special token.
  bool is_learnt = false;
};

struct chat_style {
  std::vector<chat_role> roles{};
  std::string start{};
  /// Whether a message loses the white space at its ends.
  bool trims = false;
  /// The system message of a conversation that begins with none.
  std::string default_system{};
  /// Whether a system message has no turn of its own, but opens the text of the user's first. The user and the
  /// assistant must then take turns.
  bool joins_system_to_user = false;

  static const chat_style chatml;
  static const chat_style llama3;
  static const chat_style gemma;
};

// NOLINTBEGIN(cert-err58-cpp): they only allocate
inline const chat_style chat_style::chatml{{{"system", "<|im_start|>system\n", "<|im_end|>\n"},
                                            {"user", "<|im_start|>user\n", "<|im_end|>\n"},
                                            {"assistant", "<|im_start|>assistant\n", "<|im_end|>\n", true}}};

inline const chat_style chat_style::llama3{
    .roles = {{"system", "<|start_header_id|>system<|end_header_id|>\n\n", "<|eot_id|>"},
              {"user", "<|start_header_id|>user<|end_header_id|>\n\n", "<|eot_id|>"},
              {"assistant", "<|start_header_id|>assistant<|end_header_id|>\n\n", "<|eot_id|>", true}},
    .start = "<|begin_of_text|>",
    .trims = true};

inline const chat_style chat_style::gemma{.roles = {{"system", "", "\n\n"},
                                                    {"user", "<start_of_turn>user\n", "<end_of_turn>\n"},
                                                    {"assistant", "<start_of_turn>model\n", "<end_of_turn>\n", true}},
                                          .start = "<bos>",
                                          .trims = true,
                                          .joins_system_to_user = true};
// NOLINTEND(cert-err58-cpp)

}  // namespace sluice::inline SLUICE_ABI
