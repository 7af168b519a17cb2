#pragma once
#include <filesystem>
#include <string>
#include <string_view>

namespace test {

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);
std::string gzip(std::string_view bytes);

/// The folder that an environment variable names, or else `fallback` under tests/.
std::filesystem::path folder_from(const char* variable, const char* fallback);

/// An empty folder that is the current one while this lives.
class working_folder {
public:
  working_folder();
  working_folder(const working_folder&) = delete;
  working_folder& operator=(const working_folder&) = delete;
  ~working_folder();

private:
  std::filesystem::path before_ = std::filesystem::current_path();
  std::filesystem::path path_;
};

}  // namespace test
