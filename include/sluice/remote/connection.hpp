#pragma once
#include <sluice/core/error.hpp>
#include <sluice/core/threads/stop_signal.hpp>
#include <sluice/io/text/number.hpp>
#include <sluice/remote/options.hpp>

#include <curl/curl.h>

#include <memory>

// One try at one HTTP request, through libcurl, on a connection that is kept for the next.
namespace sluice::inline SLUICE_ABI::detail::remote {

struct request {
  const char* method = "GET";
  std::string url{};
  std::vector<std::string> headers{};
  std::string_view body{};
  /// If it is for S3, which is never followed to another address.
  std::string region{};
  remote_credentials keys{};
  std::string bearer{};
};

struct reply {
  long status = 0;
  /// Unless a `receiver` took it.
  std::string body;
  /// Why it did not arrive whole, if it did not.
  std::string fault;
  /// Another try would meet the same fault.
  bool is_final = false;

  /// Those of the headers that we use.
  std::string etag;
  std::string modified;
  std::string range;
  std::string length;
  std::string region;
  std::string retry_after;
  std::string writer;

  [[nodiscard]] bool is_success() const { return status / 100 == 2; }
};

/// Takes the body of a successful reply as it comes.
struct receiver {
  receiver() = default;
  receiver(const receiver&) = delete;
  receiver& operator=(const receiver&) = delete;
  virtual ~receiver() = default;

  /// The header that asks for what it still lacks.
  [[nodiscard]] virtual std::string range_header() const = 0;
  virtual void begin(const reply& head) = 0;
  /// False if that was more than it wants.
  virtual bool take(std::string_view bytes) = 0;
  /// It has all that it wants. `is_whole` says whether the last reply was.
  [[nodiscard]] virtual bool is_complete(bool is_whole) const = 0;
  [[nodiscard]] virtual std::uint64_t bytes_gained() const = 0;
  [[nodiscard]] virtual bool is_cancelled() const = 0;
};

inline void check_wanted(const receiver* to) {
  if (to != nullptr ? to->is_cancelled() : stop_signal::scope::is_requested()) throw abandoned{};
}

class connection {
public:
  connection() {
    if (!easy_ || !multi_) throw std::bad_alloc();
  }

  reply perform(const request& wanted, const remote_options& options, receiver* to) {
    exchange current{easy_.get(), to};
    const header_list headers = prepare(wanted, options);
    set(CURLOPT_WRITEFUNCTION, &exchange::on_body);
    set(CURLOPT_WRITEDATA, &current);
    curl_multi_add_handle(multi_.get(), easy_.get());
    const auto leave = [&](CURL* easy) { curl_multi_remove_handle(multi_.get(), easy); };
    const std::unique_ptr<CURL, decltype(leave)> added(easy_.get(), leave);
    const CURLcode code = run(options.stall_seconds, to);
    if (current.thrown) std::rethrow_exception(current.thrown);
    if (!current.has_begun) current.begin();
    if (code != CURLE_OK) current.got.fault = curl_easy_strerror(code);
    current.got.is_final = is_final(code);
    return std::move(current.got);
  }

private:
  using header_list = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

  struct exchange {
    CURL* easy;
    receiver* to;
    reply got{};
    bool has_begun = false;
    std::exception_ptr thrown{};

    [[nodiscard]] std::string header(const char* name) const {
      curl_header* found = nullptr;
      return curl_easy_header(easy, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
    }
    void begin() {
      has_begun = true;
      curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &got.status);
      got.etag = header("ETag");
      got.modified = header("Last-Modified");
      got.range = header("Content-Range");
      got.length = header("Content-Length");
      got.region = header("x-amz-bucket-region");
      got.retry_after = header("Retry-After");
      got.writer = header("x-amz-meta-sluice-upload");
    }
    /// Any other count than it was given ends the transfer.
    static std::size_t on_body(char* bytes, std::size_t, std::size_t count, void* data) noexcept {
      constexpr std::size_t longest_body = std::size_t{16} << 20U;
      auto& self = *static_cast<exchange*>(data);
      try {
        const bool is_first = !self.has_begun;
        if (is_first) self.begin();
        if (self.to == nullptr || !self.got.is_success())
          return self.got.body.append(bytes, count).size() <= longest_body ? count : 0;
        if (is_first) self.to->begin(self.got);
        return self.to->take({bytes, count}) ? count : 0;
      } catch (...) {
        self.thrown = std::current_exception();
        return 0;
      }
    }
  };

  static bool is_final(CURLcode code) {
    return code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE || code == CURLE_URL_MALFORMAT ||
           code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_TOO_MANY_REDIRECTS ||
           code == CURLE_BAD_FUNCTION_ARGUMENT;
  }

  template <class Value>
  void set(CURLoption option, Value value) const {
    const CURLcode code = curl_easy_setopt(easy_.get(), option, value);
    if (code != CURLE_OK) fail<io_error>("libcurl refuses an option: ", curl_easy_strerror(code));
  }

  [[nodiscard]] header_list prepare(const request& wanted, const remote_options& options) const {
    curl_easy_reset(easy_.get());
    set(CURLOPT_URL, wanted.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_BUFFERSIZE, 256L << 10U);
    set(CURLOPT_USERAGENT, "sluice");
    if (!options.ca_file.empty()) set(CURLOPT_CAINFO, options.ca_file.c_str());
    if (std::string_view(wanted.method) != "GET") {
      set(CURLOPT_CUSTOMREQUEST, wanted.method);
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(wanted.body.size()));
      set(CURLOPT_POSTFIELDS, wanted.body.empty() ? "" : wanted.body.data());
    }
    wanted.region.empty() ? prepare_for_web(wanted) : prepare_for_s3(wanted);
    header_list headers(nullptr, curl_slist_free_all);
    for (const std::string& each : wanted.headers) headers.reset(curl_slist_append(headers.release(), each.c_str()));
    set(CURLOPT_HTTPHEADER, headers.get());
    return headers;
  }

  /// libcurl sends a token or a password to no other host, port or scheme than the first.
  void prepare_for_web(const request& wanted) const {
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, 10L);
    set(CURLOPT_REDIR_PROTOCOLS_STR, wanted.url.starts_with("https") ? "https" : "http,https");
    if (wanted.bearer.empty()) return;
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, wanted.bearer.c_str());
  }

  void prepare_for_s3(const request& wanted) const {
    // `..` is an ordinary part of a key. Newer versions of libcurl refuse to sign with this option, so only those get
    // it.
    const std::string path = wanted.url.substr(0, wanted.url.find('?')) + '/';
    if (path.find("/../") != std::string::npos || path.find("/./") != std::string::npos) set(CURLOPT_PATH_AS_IS, 1L);
    if (wanted.keys.access_key_id.empty()) return;
    set(CURLOPT_AWS_SIGV4, join("aws:amz:", wanted.region, ":s3").c_str());
    set(CURLOPT_USERNAME, wanted.keys.access_key_id.c_str());
    set(CURLOPT_PASSWORD, wanted.keys.secret_access_key.c_str());
  }

  /// A loop of our own, since libcurl's would notice only after a second that the request is no longer wanted.
  [[nodiscard]] CURLcode run(double stall_seconds, const receiver* to) const {
    using clock = std::chrono::steady_clock;
    clock::time_point last_moved = clock::now();
    curl_off_t moved = 0;
    for (int running = 1;; curl_multi_poll(multi_.get(), nullptr, 0, 20, nullptr)) {
      check_wanted(to);
      if (curl_multi_perform(multi_.get(), &running) != CURLM_OK) return CURLE_FAILED_INIT;
      if (running == 0) break;
      curl_off_t down = 0;
      curl_off_t up = 0;
      curl_easy_getinfo(easy_.get(), CURLINFO_SIZE_DOWNLOAD_T, &down);
      curl_easy_getinfo(easy_.get(), CURLINFO_SIZE_UPLOAD_T, &up);
      if (std::exchange(moved, down + up) != down + up) last_moved = clock::now();
      if (clock::now() - last_moved > std::chrono::duration<double>(stall_seconds)) return CURLE_OPERATION_TIMEDOUT;
    }
    int left = 0;
    const CURLMsg* const done = curl_multi_info_read(multi_.get(), &left);
    return done != nullptr ? done->data.result : CURLE_FAILED_INIT;
  }

  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(), curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace sluice::inline SLUICE_ABI::detail::remote
