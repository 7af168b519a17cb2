#include "minio.hpp"
#include "support/files.hpp"
#include "support/test.hpp"

namespace {

using test::exchange;

/// Answers as a server with ranges does, with at most `longest` bytes at a time.
void answer_range(exchange& each, const std::string& text, std::size_t longest = SIZE_MAX) {
  const std::string range = each.header("Range");
  const std::size_t first = std::stoul(range.substr(6));
  const std::string part =
      text.substr(first, std::min(longest, std::stoul(range.substr(range.find('-') + 1)) - first + 1));
  each.answer(206, part,
              sl::detail::join("ETag: \"1\"\r\nContent-Range: bytes ", first, '-', first + part.size() - 1, '/',
                               text.size(), "\r\n"));
}

struct web {
  explicit web(test::server::handler handler, sl::remote_options options = {}) : server(std::move(handler)) {
    test::minio::keep_requests_local();
    options.endpoint = server.url();
    sl::configure_remote(options);
  }

  test::working_folder folder;
  test::server server;
};

std::string counted_text(int lines) {
  std::string text;
  for (int i = 0; i < lines; ++i) text += std::to_string(i) + '\n';
  return text;
}

}  // namespace

TEST_CASE("files on a web server are named with braces") {
  const web site(
      [](exchange& each) { each.has("part-3") ? each.answer(404) : answer_range(each, each.head.substr(5, 8)); });
  const std::string url = site.server.url();
  CHECK_READS("\"part-1%2\" \"part-2%2\"", sl::text_line_dataset(url + "/part-{1..2} a?key=secret"));
  CHECK_FAILS("io_error: no file matches http://127.0.0.1:*/part-3", sl::list_files(url + "/part-{1..3}?key=secret"));
  CHECK_FAILS("io_error: *cannot be listed: name the files*", sl::list_files(url + "/part-3*"));
  CHECK_FAILS("io_error: save: http*/state: this file system can only be read", sl::save(url + "/state", 1));
}

TEST_CASE("servers that give everything, or less than was asked for") {
  const std::string text = counted_text(500'000);
  std::atomic<int> requests = 0;
  const web site([&](exchange& each) {
    if (each.has("/short")) return answer_range(each, text, 100'000);
    if (each.has("/empty")) return each.answer(200);
    if (each.has("/whole")) return each.answer(200, text, "", ++requests % 2 == 1 ? 700'000 : SIZE_MAX);
    test::send_all(each.client, "HTTP/1.1 200 \r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n0\r\n\r\n");
  });
  const std::string url = site.server.url();
  for (const char* const cache : {"", "cache"}) {
    sl::configure_remote({.cache_folder = cache});
    CHECK(bool(sl::read_file(url + "/short") == text));
    CHECK(bool(sl::read_file(url + "/whole") == text));
    CHECK(sl::count(sl::text_line_dataset(url + "/whole")) == 500'000);
    CHECK(sl::read_file(url + "/empty").empty());
    CHECK_READS("\"abc\"", sl::text_line_dataset(url + "/chunked"));
  }
  CHECK(requests <= 16);
}

TEST_CASE("a token goes only to its origin, and a URL's secrets appear nowhere") {
  test::server other([](exchange& each) { answer_range(each, "a\nb\n"); });
  web site([&](exchange& each) {
    each.has("/private") ? each.answer(403, each.head) : each.answer(302, "", "Location: " + other.url() + "/x\r\n");
  });
  sl::configure_remote({.bearer_tokens = {{site.server.url(), "t0ken"}}});
  const std::string url = site.server.url() + "/file?Signature=s3cret";
  const auto files = sl::from_range(std::vector{url, url}) |
                     sl::map([](const std::string& name) { return sl::read_file(name); }) | sl::shuffle(2, {.seed = 1});
  auto lines = (sl::text_line_dataset(url) | sl::shuffle(2, {.seed = 1})).create_initializable_iterator();
  auto contents = files.create_initializable_iterator();
  lines.initialize();
  contents.initialize();
  CHECK((lines.next() && contents.next()));
  sl::save("state", lines, contents);
  CHECK((test::read_file("state") + to_string(sl::explain(sl::text_line_dataset(url)))).find("s3cret") ==
        std::string::npos);
  CHECK(site.server.log().back().find("Authorization: Bearer t0ken") != std::string::npos);
  CHECK(sl::read_file(other.url() + "/direct") == "a\nb\n");
  for (const std::string& head : other.log()) CHECK(head.find("t0ken") == std::string::npos);
  CHECK_FAILS("io_error: read_file: " + site.server.url() + "/private: access is refused with 403*",
              sl::read_file("http://me:pass@" + site.server.url().substr(7) + "/private?Signature=s3cret"));
}

TEST_CASE("leaving a loop cancels its requests") {
  web site([](exchange& each) { each.has("/stalls") ? each.stall() : answer_range(each, "a\n"); },
           {.stall_seconds = 1e6});
  const auto wait_until_busy = [&](int wanted) {
    while (site.server.busy != wanted) std::this_thread::yield();
  };
  {
    const std::vector names{site.server.url() + "/quick", site.server.url() + "/stalls"};
    auto pass =
        (sl::from_range(names) | sl::map([](const std::string& name) { return sl::read_file(name); }) | sl::prefetch(2))
            .pass();
    CHECK(pass.next() == "a\n");
    while (site.server.log().size() < 2) std::this_thread::yield();
    wait_until_busy(1);
  }
  wait_until_busy(0);
  CHECK(site.server.log().size() == 2);
}

TEST_CASE("Amazon's addresses") {
  const auto address = [](const char* url, const char* region) {
    return sl::detail::remote::s3_name(url).address("", region);
  };
  CHECK(address("s3://web/a b/é+=.txt", "eu-west-1") ==
        "https://web.s3.eu-west-1.amazonaws.com/a%20b/%C3%A9%2B%3D.txt");
  CHECK(address("s3://my.web/a", "us-east-1") == "https://s3.us-east-1.amazonaws.com/my.web/a");
  CHECK(address("s3://web/a", "cn-north-1") == "https://web.s3.cn-north-1.amazonaws.com.cn/a");
}

TEST_CASE("a bucket's region is learnt, and S3 is never followed to another address") {
  test::server other([](exchange& each) { each.answer(200); });
  web site(
      [&](exchange& each) {
        if (each.has("/moved/")) return each.answer(307, "", "Location: " + other.url() + "\r\n");
        if (each.has("/eu-west-1/s3/")) return answer_range(each, each.head.substr(4, 12));
        each.answer(301, "<Error><Code>PermanentRedirect</Code></Error>", "x-amz-bucket-region: eu-west-1\r\n");
      },
      {.credentials = {"key", "secret", "session"}});
  CHECK(sl::read_file("s3://web/../../a") == "/web/../../a");
  CHECK(sl::read_file("s3://web/../../b") == "/web/../../b");
  CHECK(site.server.log().size() == 3);
  CHECK_FAILS("io_error: *s3://moved/a: the server answers with 307", sl::read_file("s3://moved/a"));
  CHECK(other.log().empty());
  sl::configure_remote({.endpoint = site.server.url(), .credentials = {"key", "secret"}, .cache_folder = "in/here"});
  CHECK(sl::read_file("s3://web/../../a") == "/web/../../a");
  CHECK(sl::list_files("in/here").size() == 2);
  CHECK(sl::list_files("**") == sl::list_files("in/here"));
}

TEST_CASE("credentials come from the environment or a profile, and are renewed") {
  const web site([](exchange& each) {
    const std::string token = each.header("x-amz-security-token");
    if (token == "old") return each.answer(400, "<Error><Code>ExpiredToken</Code></Error>");
    const std::string signature = each.header("Authorization");
    answer_range(each, signature.substr(28, signature.find('/') - 28) + ' ' + token + ' ' +
                           signature.substr(signature.find('/') + 10, 9));
  });
  const auto signer = [&](std::initializer_list<std::pair<const char*, const char*>> variables) {
    // NOLINTBEGIN(concurrency-mt-unsafe): no request is under way
    for (const auto& [name, value] : variables) ::setenv(name, value, 1);
    ::unsetenv("AWS_REGION");
    ::unsetenv("AWS_DEFAULT_REGION");
    ::setenv("AWS_ENDPOINT_URL", site.server.url().c_str(), 1);
    // NOLINTEND(concurrency-mt-unsafe)
    sl::configure_remote({});
    return std::string(sl::read_file("s3://web/a"));
  };
  test::write_file("keys", "[default]\r\naws_access_key_id = FIRST\r\naws_secret_access_key=s\r\n");
  test::write_file("config",
                   "[profile job]\nregion = eu-west-1\ncredential_process = cat next.json && cp new.json next.json\n"
                   "[profile broken]\ncredential_process = echo s3cret; false\n[profile role]\nrole_arn = x\n");
  const auto printed = [](const std::string& token) {
    return R"({"Version": 1, "AccessKeyId": "JOB", "SecretAccessKey": "s", "SessionToken": ")" + token +
           R"(", "Expiration": "2099-01-01T00:00:00.5+00:00"})";
  };
  test::write_file("next.json", printed("old"));
  test::write_file("new.json", printed("a\\/b"));
  CHECK(signer({{"AWS_SHARED_CREDENTIALS_FILE", "keys"}, {"AWS_CONFIG_FILE", "config"}}) == "FIRST  us-east-1");
  CHECK(signer({{"AWS_PROFILE", "job"}}) == "JOB a/b eu-west-1");
  CHECK_FAILS("io_error: *s3://web/a: the credential_process of profile broken failed",
              signer({{"AWS_PROFILE", "broken"}}));
  CHECK_FAILS("io_error: *export-credentials*", signer({{"AWS_PROFILE", "role"}}));
  CHECK_FAILS("io_error: *AWS_PROFILE is typo, which is no profile", signer({{"AWS_PROFILE", "typo"}}));
  CHECK(signer({{"AWS_ACCESS_KEY_ID", "ENV"}, {"AWS_SECRET_ACCESS_KEY", "s"}, {"AWS_SESSION_TOKEN", "t"}}) ==
        "ENV t us-east-1");
  CHECK_FAILS("io_error: *400 ExpiredToken", signer({{"AWS_SESSION_TOKEN", "old"}}));

  const auto soon =
      std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()) + std::chrono::minutes(1);
  sl::configure_remote(
      {.credentials = {"DUE", "s", "", soon}, .renew_credentials = [] { return sl::remote_credentials{"NEW", "s"}; }});
  CHECK(sl::read_file("s3://web/a") == "NEW  us-east-1");
}

TEST_CASE("certificates are checked") {
  const web site([](exchange& each) { each.answer(500); });
  const auto [probe, port] = test::listen_on_free_port();
  ::close(probe);
  const std::string address = "127.0.0.1:" + std::to_string(port);
  test::write_file("page", "text");
  // NOLINTNEXTLINE(cert-env33-c, concurrency-mt-unsafe)
  REQUIRE(std::system("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test "
                      "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem 2>/dev/null") == 0);
  const pid_t server = ::fork();
  if (server == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::execlp("openssl", "openssl", "s_server", "-quiet", "-WWW", "-key", "key.pem", "-cert", "cert.pem", "-accept",
             address.c_str(), nullptr);
    ::_exit(127);
  }
  CHECK_FAILS("io_error: read_file: https://*/page: *certificate*", sl::read_file("https://" + address + "/page"));
  sl::configure_remote({.ca_file = "cert.pem"});
  CHECK(sl::read_file("https://" + address + "/page") == "text");
  ::kill(server, SIGKILL);
  ::waitpid(server, nullptr, 0);
}

TEST_CASE("bad settings are refused") {
  test::minio::keep_requests_local();
  CHECK_FAILS("invalid_argument: configure_remote: *endpoint*", sl::configure_remote({.endpoint = "localhost:9000"}));
  CHECK_FAILS("invalid_argument: configure_remote: *region*", sl::configure_remote({.region = "a.b/"}));
  CHECK_FAILS("invalid_argument: configure_remote: *connections*", sl::configure_remote({.connections = 0}));
  CHECK_FAILS("io_error: configure_remote: /dev/null/cache*",
              sl::configure_remote({.cache_folder = "/dev/null/cache"}));
}
