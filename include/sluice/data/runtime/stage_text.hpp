#pragma once
#include <sluice/data/runtime/stage_info.hpp>

// Printing and comparing trees of stages.
namespace sluice::inline SLUICE_ABI::detail {

/// Such as `4, false`.
SLUICE_ON_DEMAND
std::string arguments_text(const std::vector<argument>& arguments) {
  std::string text;
  for (const argument& each : arguments) text += join(&each == arguments.data() ? "" : ", ", each.text());
  return text;
}
SLUICE_PRECOMPILE(arguments_text);

/// Such as `batch(4, false)`.
SLUICE_ON_DEMAND
std::string stage_text(std::string_view kind, const std::vector<argument>& arguments) {
  return join(kind, '(', arguments_text(arguments), ')');
}

/// Such as `range(0, 10, 1) | batch(4, false)`.
SLUICE_ON_DEMAND
std::string pipeline_text(const stage_info& last) {
  if (last.inputs.empty()) return stage_text(last.kind, last.arguments);
  std::string text = pipeline_text(last.inputs.front());
  if (last.kind.empty()) return text;
  if (last.kind == "any_dataset") return text + " | any_dataset";
  if (last.kind == "concatenate") return join(text, " | concatenate(", pipeline_text(last.inputs.back()), ')');
  const bool is_mixture = last.kind == "sample_from_datasets";
  if (!is_mixture && last.kind != "zip" && last.kind != "distribute")
    return join(text, " | ", stage_text(last.kind, last.arguments));
  for (std::size_t i = 1; i < last.inputs.size(); ++i) text += ", " + pipeline_text(last.inputs[i]);
  return join(last.kind, '(', text, is_mixture ? ", " + arguments_text(last.arguments) : "", ')');
}
SLUICE_PRECOMPILE(pipeline_text);

/// The kind of the last stage that the user added.
inline std::string_view last_kind(const stage_info& last) {
  return last.kind.empty() || last.kind == "any_dataset" ? last_kind(last.inputs.front()) : last.kind;
}

/// The same stages over the very same data, functions, epochs and caches.
SLUICE_ON_DEMAND
bool are_same_stages(const stage_info& a, const stage_info& b) {
  // Each application of a `flat_map` counts its own passes, which is no reason for two to differ.
  const bool share_epochs = a.carries == b.carries || a.draws == random_use::inner_datasets;
  return a.kind == b.kind && arguments_text(a.arguments) == arguments_text(b.arguments) && a.addresses == b.addresses &&
         (!a.inputs.empty() || a.size == b.size) && share_epochs &&
         std::equal(a.inputs.begin(), a.inputs.end(), b.inputs.begin(), b.inputs.end(),
                    [](const stage_info& x, const stage_info& y) { return are_same_stages(x, y); });
}
SLUICE_PRECOMPILE(are_same_stages);

}  // namespace sluice::inline SLUICE_ABI::detail
