#pragma once
#include <sluice/core/threads/fork.hpp>
#include <sluice/io/text/time.hpp>
#include <sluice/remote/options.hpp>
#include <sluice/remote/profile.hpp>

#include <cstdio>

// Finds the keys that sign requests to S3, and renews those that expire.
namespace sluice::inline SLUICE_ABI::detail::remote {

/// From a flat JSON object whose strings need no escapes, though a slash may have one.
inline std::string json_string(std::string_view json, std::string_view key) {
  const std::size_t found = json.find(join('"', key, '"'));
  const std::size_t start =
      found == std::string_view::npos ? found : json.find_first_not_of(": \t\r\n", found + key.size() + 2);
  if (start == std::string_view::npos || json[start] != '"') return {};
  std::string value(json.substr(start + 1, json.find('"', start + 1) - start - 1));
  std::erase(value, '\\');
  return value;
}

/// No message shows the command or what it printed, since either may hold a secret.
inline remote_credentials run_credential_process(const profile& from) {
  // NOLINTNEXTLINE(cert-env33-c): the profile holds a command line
  std::FILE* const output = ::popen(from["credential_process"].c_str(), "r");
  std::string json(std::size_t{1} << 16U, '\0');
  json.resize(output != nullptr ? std::fread(json.data(), 1, json.size(), output) : 0);
  const bool has_worked = output != nullptr && ::pclose(output) == 0;
  remote_credentials found{json_string(json, "AccessKeyId"), json_string(json, "SecretAccessKey"),
                           json_string(json, "SessionToken")};
  const std::string expiry = json_string(json, "Expiration");
  std::chrono::sys_time<std::chrono::nanoseconds> exact;
  const bool has_sound_expiry = expiry.empty() || parse_time(expiry, exact).empty();
  if (!expiry.empty()) found.expires = std::chrono::floor<std::chrono::seconds>(exact);
  if (!has_worked || found.access_key_id.empty() || found.secret_access_key.empty() || !has_sound_expiry)
    fail<io_error>("the credential_process of profile ", from.name, has_worked ? " printed no credentials" : " failed");
  return found;
}

inline remote_credentials find_credentials() {
  if (std::string id = environment("AWS_ACCESS_KEY_ID"); !id.empty())
    return {std::move(id), environment("AWS_SECRET_ACCESS_KEY"), environment("AWS_SESSION_TOKEN")};
  const profile chosen;
  if (!chosen.exists() && chosen.name != "default")
    fail<io_error>("AWS_PROFILE is ", chosen.name, ", which is no profile");
  if (!first_given({chosen["role_arn"], chosen["sso_session"], chosen["sso_start_url"]}).empty()) {
    fail<io_error>("profile ", chosen.name, " takes a role or signs on. Use another whose credential_process is ",
                   "`aws configure export-credentials --profile ", chosen.name, '`');
  }
  if (chosen["aws_access_key_id"].empty() && !chosen["credential_process"].empty())
    return run_credential_process(chosen);
  return {chosen["aws_access_key_id"], chosen["aws_secret_access_key"], chosen["aws_session_token"]};
}

class credential_store {
public:
  explicit credential_store(const remote_options& options) : renew_(options.renew_credentials) {
    if (!options.credentials.access_key_id.empty()) held_ = options.credentials;
    if (!renew_ && !held_) renew_ = find_credentials;
  }

  remote_credentials get() {
    const std::lock_guard lock(mutex_);
    const auto now = std::chrono::system_clock::now();
    const bool expires_soon = held_ && held_->expires && *held_->expires < now + std::chrono::minutes(5);
    if (!held_ || (expires_soon && renew_ && now > renewed_ + std::chrono::seconds(10))) renew();
    return held_.value();
  }

  /// After `refused` were. False if there are no others to try.
  bool replace(const remote_credentials& refused) {
    const std::lock_guard lock(mutex_);
    const auto is_same = [&] {
      return held_ && held_->access_key_id == refused.access_key_id && held_->session_token == refused.session_token;
    };
    if (renew_ && is_same()) renew();
    return !is_same();
  }

private:
  void renew() {
    held_ = renew_();
    renewed_ = std::chrono::system_clock::now();
  }

  fork_safe_mutex mutex_;
  std::function<remote_credentials()> renew_;
  std::optional<remote_credentials> held_;
  std::chrono::system_clock::time_point renewed_;
};

}  // namespace sluice::inline SLUICE_ABI::detail::remote
