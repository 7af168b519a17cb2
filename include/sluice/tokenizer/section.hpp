#pragma once
#include <sluice/json/value.hpp>

// An object of tokenizer.json, of which no key may go unnoticed.
namespace sluice::inline SLUICE_ABI::detail {

class json_section {
public:
  json_section(std::string name, json_value value) : name_(std::move(name)) {
    if (value.get(members_) != simdjson::SUCCESS)
      fail<data_loss>("expected an object for ", name_, ", got ", shown_json(value));
  }

  /// Throws if it has any other key.
  void allow(std::initializer_list<std::string_view> keys) const {
    for (const auto [key, value] : members_) {
      if (std::find(keys.begin(), keys.end(), key) == keys.end()) refuse(key);
    }
  }

  /// Nothing if it is absent or null.
  [[nodiscard]] std::optional<json_value> find(std::string_view key) const {
    json_value value;
    if (members_.at_key(key).get(value) != simdjson::SUCCESS || value.is_null()) return std::nullopt;
    return value;
  }

  /// Without a fallback, it must be there.
  template <class T>
  [[nodiscard]] T get(std::string_view key, std::optional<T> fallback = std::nullopt) const {
    const std::optional<json_value> value = find(key);
    if (!value && !fallback) fail<data_loss>(name_, " has no ", key);
    if (value && value->get(fallback.emplace()) != simdjson::SUCCESS) refuse(key);
    return fallback.value();
  }

  /// Throws unless it is absent, null or this.
  template <class T>
  void expect(std::string_view key, T only) const {
    if (get<T>(key, only) != only) refuse(key);
  }

  [[nodiscard]] std::string_view type() const { return get<std::string_view>("type"); }

  /// The object at `key`, or the objects in it if that is a Sequence, whose own key for them is `list`.
  [[nodiscard]] std::vector<json_section> steps(std::string_view key, std::string_view list) const {
    std::vector<json_section> all;
    if (const std::optional<json_value> value = find(key)) json_section(std::string(key), *value).add_steps(list, all);
    return all;
  }

  [[noreturn]] SLUICE_COLD void refuse(std::string_view key) const {
    const std::optional<json_value> value = find(key);
    fail<data_loss>(name_, " has ", value ? shown_json(*value) : "null", " as its ", key, ", which is not supported");
  }

private:
  void add_steps(std::string_view list, std::vector<json_section>& all) const {
    if (type() != "Sequence") return all.push_back(*this);
    allow({"type", list});
    for (const json_value step : get<simdjson::dom::array>(list)) json_section(name_, step).add_steps(list, all);
  }

  std::string name_;
  simdjson::dom::object members_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
