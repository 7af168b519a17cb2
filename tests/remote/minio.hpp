#pragma once
#include "loopback.hpp"

#include <sluice/core/files/replacement_file.hpp>
#include <sluice/remote.hpp>

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

// MinIO on loopback, with made-up keys and one bucket, `data`. Anyone may read what is under `data/public/`.
namespace test {

class minio {
public:
  static constexpr const char* key = "made-up-key";
  static constexpr const char* secret = "made-up-secret";

  minio() {
    keep_requests_local();
    const std::string program = sluice::detail::remote::environment("SLUICE_MINIO");
    if (program.empty()) throw std::runtime_error("SLUICE_MINIO is not set: use tests/run or bench/run");
    std::filesystem::create_directories(folder_);
    const auto [probe, free_port] = listen_on_free_port();
    ::close(probe);
    port = free_port;
    start(program);
    sluice::detail::remote::client owner(options("http://127.0.0.1:" + std::to_string(port)));
    owner.require("s3://data/", {.method = "PUT"});
    owner.require("s3://data/",
                  {.method = "PUT", .query = "policy=", .body = R"({"Version": "2012-10-17", "Statement": [
        {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::data/public/*"}]})"});
  }
  minio(const minio&) = delete;
  minio& operator=(const minio&) = delete;
  ~minio() {
    ::kill(process_, SIGKILL);
    ::waitpid(process_, nullptr, 0);
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  static sluice::remote_options options(const std::string& endpoint) {
    return {.endpoint = endpoint, .region = "us-east-1", .credentials = {key, secret}};
  }

  /// Whatever this machine's settings are, no request goes through a proxy or to a default address.
  static void keep_requests_local() {
    // NOLINTBEGIN(concurrency-mt-unsafe): before any request
    for (const char* const name :
         {"AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3", "AWS_CA_BUNDLE"})
      ::unsetenv(name);
    ::setenv("no_proxy", "*", 1);
    ::setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1", 1);
    ::setenv("AWS_CONFIG_FILE", "/dev/null", 1);
    ::setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", 1);
    // NOLINTEND(concurrency-mt-unsafe)
  }

  int port = 0;

private:
  void start(const std::string& program) {
    const std::string address = "127.0.0.1:" + std::to_string(port);
    const std::string home = "HOME=" + folder_;
    const std::string data = folder_ + "/objects";
    const std::string user = std::string("MINIO_ROOT_USER=") + key;
    const std::string password = std::string("MINIO_ROOT_PASSWORD=") + secret;
    const std::array<const char*, 7> settings{home.c_str(),       user.c_str(),        password.c_str(),
                                              "MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off"};
    process_ = ::fork();
    if (process_ != 0) return;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::execle(program.c_str(), "minio", "server", "--quiet", "--address", address.c_str(), data.c_str(), nullptr,
             settings.data());
    ::_exit(127);
  }

  std::string folder_ = std::filesystem::temp_directory_path() / ("sluice-minio-" + std::to_string(::getpid()));
  pid_t process_ = 0;
};

inline void put(const std::string& url, std::string_view bytes) {
  sluice::detail::replacement_file out("put", url);
  out.write(bytes);
  out.commit();
}

}  // namespace test
