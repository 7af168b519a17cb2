#include "support/files.hpp"

#include <zlib.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace fs = std::filesystem;

std::string test::read_file(const fs::path& path) {
  const std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << in.rdbuf();
  return bytes.str();
}

void test::write_file(const fs::path& path, std::string_view bytes) {
  if (path.has_parent_path()) fs::create_directories(path.parent_path());
  fs::remove(path);  // Some file systems flush a file that is truncated and rewritten.
  if (!(std::ofstream(path, std::ios::binary) << bytes)) throw std::runtime_error("cannot write " + path.string());
}

std::string test::gzip(std::string_view bytes) {
  z_stream z{};
  deflateInit2_(&z, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY, ZLIB_VERSION, sizeof z);
  std::string in(bytes);
  std::string out(deflateBound(&z, in.size()), '\0');
  z.next_in = reinterpret_cast<Bytef*>(in.data());
  z.avail_in = static_cast<uInt>(in.size());
  z.next_out = reinterpret_cast<Bytef*>(out.data());
  z.avail_out = static_cast<uInt>(out.size());
  deflate(&z, Z_FINISH);
  out.resize(z.total_out);
  deflateEnd(&z);
  return out;
}

fs::path test::folder_from(const char* variable, const char* fallback) {
  const char* given = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets one
  return given != nullptr && *given != '\0' ? fs::path(given) : fs::path(SLUICE_TESTS) / fallback;
}

test::working_folder::working_folder() {
  std::string name = fs::temp_directory_path() / "sluice-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
  fs::current_path(path_);
}

test::working_folder::~working_folder() {
  std::error_code ignored;
  fs::current_path(before_, ignored);
  fs::remove_all(path_, ignored);
}
