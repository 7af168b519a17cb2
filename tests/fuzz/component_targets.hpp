#pragma once
#include "fuzz/targets.hpp"

#include <sluice/archive.hpp>
#include <sluice/image.hpp>
#include <sluice/json.hpp>
#include <sluice/tokenizer.hpp>

// The targets that need a component's library.
namespace fuzz {

inline void image(std::string_view bytes) {
  const auto decoded = sl::decode_image<3>(bytes, {.apply_exif_orientation = true, .max_pixels = 20'000});
  sl::philox random(std::ssize(bytes));
  (void)sl::eval(sl::random_resized_crop<9, 13>(decoded, random));
}

inline void jsonl(const std::string& path) {
  drain(sl::jsonl_dataset(path, sl::column<"text", std::optional<std::string>>("/a/0"),
                          sl::columns<"x", int, sl::dyn, sl::dyn>().or_default(0))
            .pass());
}

/// Any text comes back from its ids.
inline void text(std::string_view bytes) {
  static const sl::bpe_tokenizer exact(SLUICE_TESTS "/tokenizer/cases/llama3.json", {.special_tokens_as_text = true});
  static const sl::bpe_tokenizer normalizing(SLUICE_TESTS "/tokenizer/cases/qwen.json");
  if (exact.decode(exact(bytes)) != bytes) throw std::logic_error("a text does not come back");
  (void)normalizing(bytes);
}

/// As `run`, for every target.
inline void run_any(std::string_view target, const std::string& path, std::string_view bytes) try {
  if (target == "image") return image(bytes);
  if (target == "jsonl") return jsonl(path);
  if (target == "tar") return drain(sl::tar_dataset(path, sl::column<"cls", int>()).pass());
  if (target == "text") return text(bytes);
  if (target == "tokenizer") return (void)sl::bpe_tokenizer(path)("ab  ba <a> é 12");
  run(target, path, bytes);
} catch (const sl::error&) {  // NOLINT(bugprone-empty-catch)
}

}  // namespace fuzz
