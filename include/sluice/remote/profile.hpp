#pragma once
#include <sluice/io/read_file.hpp>
#include <sluice/io/text/number.hpp>

#include <cstdlib>
#include <map>
#include <sstream>

// The settings that Amazon's tools keep in the environment and under ~/.aws.
namespace sluice::inline SLUICE_ABI::detail::remote {

inline std::string environment(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we never set one
  return value != nullptr ? value : "";
}

inline std::string first_given(std::initializer_list<std::string> choices) {
  for (const std::string& each : choices) {
    if (!each.empty()) return each;
  }
  return {};
}

/// The profile that `AWS_PROFILE` names, or the default one.
class profile {
public:
  profile() {
    const std::string folder = environment("HOME") + "/.aws/";
    const std::string section = name == "default" ? name : "profile " + name;
    read(first_given({environment("AWS_CONFIG_FILE"), folder + "config"}), section);
    read(first_given({environment("AWS_SHARED_CREDENTIALS_FILE"), folder + "credentials"}), name);
  }

  [[nodiscard]] bool exists() const { return exists_; }
  [[nodiscard]] std::string operator[](const std::string& key) const {
    const auto found = values_.find(key);
    return found != values_.end() ? found->second : "";
  }

  std::string name = first_given({environment("AWS_PROFILE"), "default"});

private:
  void read(const std::string& location, std::string_view section) {
    if (!file_exists(location)) return;
    std::istringstream lines(read_whole("configure_remote", location, index_t{16} << 20U));
    bool is_inside = false;
    for (std::string stored; std::getline(lines, stored);) {
      const std::string_view line = trimmed(stored);
      const std::size_t equals = line.find('=');
      if (line.starts_with('[')) {
        is_inside = trimmed(line.substr(1, line.find(']') - 1)) == section;
        exists_ = exists_ || is_inside;
      } else if (is_inside && equals != std::string_view::npos) {
        values_[lower_case(trimmed(line.substr(0, equals)))] = trimmed(line.substr(equals + 1));
      }
    }
  }

  bool exists_ = false;
  std::map<std::string, std::string> values_;
};

}  // namespace sluice::inline SLUICE_ABI::detail::remote
