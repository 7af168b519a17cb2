#pragma once
#include <sluice/core/seed.hpp>
#include <sluice/remote/credentials.hpp>
#include <sluice/remote/disk_cache.hpp>
#include <sluice/remote/network.hpp>
#include <sluice/remote/s3.hpp>

// Addresses and signs a request under one set of settings, and tries it until it succeeds or cannot.
namespace sluice::inline SLUICE_ABI::detail::remote {

/// What is asked of a URL.
struct action {
  const char* method = "GET";
  /// Encoded, and sorted by name, as a signature needs.
  std::string query{};
  std::string_view body{};
  std::vector<std::string> headers{};
  bool is_tried_once = false;
};

class client {
public:
  explicit client(remote_options given) : options(completed(std::move(given))), credentials_(options) {
    if (!options.cache_folder.empty()) cache.emplace(options.cache_folder, options.cache_bytes);
  }

  /// The reply is a success, or says that there is no such file (404) or no such part of it (416).
  reply send(const std::string& url, const action& wanted, receiver* to = nullptr) try {
    for (index_t tried = 1;; ++tried) {
      const request sent = make_request(url, wanted, to);
      const std::uint64_t gained = to != nullptr ? to->bytes_gained() : 0;
      reply got = network::of_this_process().perform(sent, options, to);
      const std::string code = is_s3(url) ? error_code(got) : "";
      const bool is_whole = got.is_success() && got.fault.empty() && code.empty();
      if (to != nullptr && is_whole && got.length == "0") to->begin(got);
      if (to != nullptr ? got.is_success() && to->is_complete(is_whole) : is_whole) return got;
      if ((got.status == 404 && code != "NoSuchBucket") || got.status == 416) return got;
      if (to != nullptr && to->bytes_gained() > gained) {
        tried = 0;
      } else if (!is_s3(url) || tried > options.attempts || !adapt(url, sent, got, code)) {
        const bool may_pass = is_passing(got, code);
        if (!may_pass || wanted.is_tried_once || tried >= options.attempts)
          fail<io_error>(reason(sent, got, code), may_pass ? join(", after ", tried, " attempts") : "");
        back_off(tried, got, to);
      }
    }
  } catch (const io_error& fault) {
    fail<io_error>(shown_name(url), ": ", fault.what());
  }

  /// The same, where the file must be there.
  reply require(const std::string& url, const action& wanted) {
    reply got = send(url, wanted);
    if (!got.is_success()) fail<io_error>(shown_name(url), ": ", reason({}, got, error_code(got)));
    return got;
  }

  const remote_options options;
  std::optional<disk_cache> cache;

private:
  static remote_options completed(remote_options all) {
    const char* const operation = "configure_remote";
    const profile chosen;
    all.endpoint = first_given(
        {all.endpoint, environment("AWS_ENDPOINT_URL_S3"), environment("AWS_ENDPOINT_URL"), chosen["endpoint_url"]});
    all.region = first_given(
        {all.region, environment("AWS_REGION"), environment("AWS_DEFAULT_REGION"), chosen["region"], "us-east-1"});
    all.ca_file = first_given({all.ca_file, environment("AWS_CA_BUNDLE"), chosen["ca_bundle"]});
    const auto check_web = [&](const char* what, const std::string& url) {
      if (!url.starts_with("http://") && !url.starts_with("https://"))
        fail(operation, ": expected ", what, " to start with https:// or http://");
    };
    if (!all.endpoint.empty()) check_web("the endpoint", all.endpoint);
    for (const bearer_token& each : all.bearer_tokens) check_web("a bearer token's origin", each.origin);
    if (!is_plain(all.region, "-_")) fail(operation, ": expected a region such as eu-west-1, got ", all.region);
    if (!(all.stall_seconds > 0)) fail(operation, ": expected stall_seconds above 0, got ", all.stall_seconds);
    (void)positive(operation, "connections", all.connections);
    (void)positive(operation, "attempts", all.attempts);
    (void)positive(operation, "cache_bytes", all.cache_bytes);
    return all;
  }

  request make_request(const std::string& url, const action& wanted, const receiver* to) {
    request made{wanted.method, url, wanted.headers, wanted.body};
    if (to != nullptr) made.headers.push_back(to->range_header());
    std::erase(made.headers, "");
    if (!is_s3(url)) {
      made.url = percent_encoded(url, "-_.~:/?#[]@!$&'()*+,;=%");
      for (const bearer_token& each : options.bearer_tokens) {
        if (lower_case(origin_of(each.origin)) == lower_case(origin_of(url))) made.bearer = trimmed(each.token);
      }
      return made;
    }
    const s3_name name(url);
    made.region = region_of(name.bucket);
    made.url = name.address(options.endpoint, made.region) + (wanted.query.empty() ? "" : '?' + wanted.query);
    made.keys = credentials_.get();
    // Amazon needs this header, which libcurl does not add. The long value is the SHA-256 of nothing.
    made.headers.push_back(join(
        "x-amz-content-sha256: ",
        wanted.body.empty() ? "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855" : "UNSIGNED-PAYLOAD"));
    if (std::string_view(wanted.method) != "GET") made.headers.emplace_back("Content-Type: application/octet-stream");
    if (!made.keys.session_token.empty()) made.headers.push_back("x-amz-security-token: " + made.keys.session_token);
    return made;
  }

  std::string region_of(const std::string& bucket) {
    const std::lock_guard lock(mutex_);
    return regions_.try_emplace(bucket, options.region).first->second;
  }

  /// Whether the reply says what to change for the next try: the bucket's region, or the keys.
  bool adapt(const std::string& url, const request& sent, const reply& got, const std::string& code) {
    const std::string region = first_given({got.region, text_of(got.body, "Region")});
    if ((got.status / 100 == 3 || got.status == 400) && !region.empty() && region != sent.region &&
        is_plain(region, "-_")) {
      const std::lock_guard lock(mutex_);
      regions_[s3_name(url).bucket] = region;
      return true;
    }
    const bool has_expired = code == "ExpiredToken" || code == "TokenRefreshRequired" || code == "InvalidToken" ||
                             code == "InvalidAccessKeyId";
    return has_expired && credentials_.replace(sent.keys);
  }

  /// Only the code is ever shown, since the rest of an error may quote the request. A 200 can hold one too.
  static std::string error_code(const reply& got) {
    const std::vector<std::string_view> errors = elements(got.body, "Error");
    const std::string code = errors.empty() ? "" : text_of(errors[0], "Code");
    return is_plain(code, ".") ? code.substr(0, 64) : "";
  }

  static bool is_passing(const reply& got, const std::string& code) {
    if (got.is_final) return false;
    if (got.is_success()) return code.empty() || code == "InternalError" || code == "SlowDown";
    const bool is_busy = got.status == 408 || got.status == 429 || (got.status >= 500 && got.status != 501);
    return !got.fault.empty() || is_busy || code == "RequestTimeout" || code == "IncompleteBody";
  }

  static std::string reason(const request& sent, const reply& got, const std::string& code) {
    if (!got.fault.empty()) return got.fault;
    if (got.is_success() && code.empty()) return "the reply ends early";
    const bool is_refusal = got.status == 401 || got.status == 403;
    const bool is_anonymous = sent.keys.access_key_id.empty() && sent.bearer.empty();
    return join(is_refusal ? "access is refused" : "the server answers", " with ", got.status, code.empty() ? "" : " ",
                code, is_refusal && is_anonymous ? ", and no credentials are set" : "");
  }

  /// For a random share of a time that doubles, so that ranks do not come back together.
  static void back_off(index_t tried, const reply& got, const receiver* to) {
    const double longest = std::min(0.05 * static_cast<double>(index_t{1} << std::min<index_t>(tried - 1, 10)), 10.0);
    const double share = 0.5 + (static_cast<double>(to_size(fresh_seed()) % 1024) / 2048);
    int asked = 0;
    if (parse_number(got.retry_after, asked) != std::errc{}) asked = 0;  // It may be a date.
    const std::chrono::duration<double> wait(std::max(longest * share, std::clamp(asked, 0, 60) * 1.0));
    for (const auto start = std::chrono::steady_clock::now(); std::chrono::steady_clock::now() - start < wait;) {
      check_wanted(to);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  credential_store credentials_;
  fork_safe_mutex mutex_;
  std::map<std::string, std::string> regions_;
};

}  // namespace sluice::inline SLUICE_ABI::detail::remote
