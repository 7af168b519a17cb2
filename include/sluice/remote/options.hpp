#pragma once
#include <sluice/core/integer.hpp>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

// The settings of remote files.
namespace sluice::inline SLUICE_ABI {

struct remote_credentials {
  std::string access_key_id{};
  std::string secret_access_key{};
  std::string session_token{};
  std::optional<std::chrono::sys_seconds> expires{};
};

struct bearer_token {
  /// Such as `https://example.org`. The token is sent nowhere else.
  std::string origin{};
  std::string token{};
};

/// What is left empty comes from the environment, or else from the profile.
struct remote_options {
  /// Of a store other than Amazon's, such as `https://storage.example.org:9000`.
  std::string endpoint{};
  std::string region{};
  /// With none anywhere, requests are not signed.
  remote_credentials credentials{};
  /// How many requests for data may be under way at once.
  detail::integer connections = 16;
  /// How often a request is tried without gaining a byte.
  detail::integer attempts = 10;
  /// If given, what is fetched is kept there, up to `cache_bytes`.
  std::string cache_folder{};
  detail::integer cache_bytes = index_t{10} << 30U;
  /// Called for new credentials before the old ones expire, and when they are refused.
  std::function<remote_credentials()> renew_credentials{};
  std::vector<bearer_token> bearer_tokens{};
  /// A request that moves no byte for so long is tried again.
  double stall_seconds = 20;
  /// The certificates to trust in place of the system's.
  std::string ca_file{};
};

}  // namespace sluice::inline SLUICE_ABI
