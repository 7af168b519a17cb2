#pragma once
#include <sluice/remote/object.hpp>
#include <sluice/remote/upload.hpp>

// The file system behind s3://, http:// and https://.
namespace sluice::inline SLUICE_ABI::detail::remote {

class file_system final : public sluice::file_system {
public:
  /// Never destroyed, since a program's statics may still read and save.
  static const std::shared_ptr<file_system>& shared() {
    static const auto* const made = new std::shared_ptr<file_system>(std::make_shared<file_system>());
    return *made;
  }

  void configure(const remote_options& options) {
    auto made = std::make_shared<client>(options);
    const std::lock_guard lock(mutex_);
    client_ = std::move(made);
    openings_.clear();
  }

  [[nodiscard]] std::vector<file_info> list(const std::string& folder) override {
    if (!is_s3(folder))
      fail<io_error>(shown_name(folder), ": a web server cannot be listed: name the files, as in part-{000..146}.tar");
    const std::string prefix = folder.substr(origin_of(folder).size() + 1);
    std::vector<file_info> found;
    for (std::string next_page;;) {
      const std::string query =
          join(next_page, "delimiter=%2F&encoding-type=url&list-type=2&prefix=", percent_encoded(prefix));
      const std::string page = current()->require(join(origin_of(folder), '/'), {.query = query}).body;
      if (page.find("ListBucketResult") == std::string::npos)
        fail<io_error>(folder, ": the answer is no listing of S3's");
      add_entries(page, prefix, found);
      if (text_of(page, "IsTruncated") != "true") return found;
      const std::string token = percent_encoded(text_of(page, "NextContinuationToken"));
      const std::string before = std::exchange(next_page, join("continuation-token=", token, '&'));
      if (token.empty() || before == next_page) fail<io_error>(folder, ": the listing is cut, and has no next page");
    }
  }

  /// It asks for one byte, since a signed URL allows no HEAD and the answer to one gives no reasons.
  [[nodiscard]] std::optional<file_info> stat(const std::string& url) override {
    if (is_s3(url) && url.size() <= origin_of(url).size() + 1) return file_info{.name = url, .is_folder = true};
    const piece::handle first = opening(url, 1);
    const object_facts& facts = first->facts();
    return facts.exists ? std::optional(file_info{url, facts.size, facts.version}) : std::nullopt;
  }

  [[nodiscard]] std::unique_ptr<file_source> open(const std::string& url) override {
    constexpr std::int64_t small_file = 256 << 10;
    piece::handle first = opening(url, small_file);
    forget(url);  // Whoever opens it next is to get the version of that time.
    if (first->bytes_wanted() == 1 && !first->facts().has_ranges && !first->is_spooled())
      first = piece::open(current(), url, small_file);
    return std::make_unique<object>(current(), url, std::move(first));
  }

  [[nodiscard]] read_hint will_open(const std::string& url, std::int64_t bytes) override { return opening(url, bytes); }

  [[nodiscard]] std::unique_ptr<file_sink> create(const std::string& url) override {
    if (!is_s3(url)) return sluice::file_system::create(url);
    if (url.ends_with('/') || url == origin_of(url)) fail<io_error>(url, ": expected the name of a file, not a folder");
    forget(url);
    return std::make_unique<upload>(current(), url);
  }
  void remove(const std::string& url) override {
    is_s3(url) ? void(current()->send(url, {.method = "DELETE"})) : sluice::file_system::remove(url);
  }

private:
  static void add_entries(std::string_view page, const std::string& prefix, std::vector<file_info>& out) {
    const bool is_encoded = text_of(page, "EncodingType") == "url";
    const auto name_in = [&](std::string_view entry, std::string_view element) {
      const std::string key = is_encoded ? decoded_key(text_of(entry, element)) : text_of(entry, element);
      return key.starts_with(prefix) ? key.substr(prefix.size()) : "";
    };
    for (const std::string_view entry : elements(page, "Contents")) {
      file_info file{.name = name_in(entry, "Key"), .version = unquoted(text_of(entry, "ETag"))};
      if (parse_number(text_of(entry, "Size"), file.size) != std::errc{})
        fail<io_error>(file.name, ": the listing gives no size");
      if (!file.name.empty()) out.push_back(std::move(file));  // Consoles make an empty object for a folder.
    }
    for (const std::string_view entry : elements(page, "CommonPrefixes")) {
      const std::string name = name_in(entry, "Prefix");
      if (!name.empty()) out.push_back({.name = name.substr(0, name.size() - 1), .is_folder = true});
    }
  }

  std::shared_ptr<client> current() {
    const std::lock_guard lock(mutex_);
    if (!client_) client_ = std::make_shared<client>(remote_options{});
    return client_;
  }

  /// The first request for a file, which a hint may have started. With a cache, it only asks for the version.
  piece::handle opening(const std::string& url, std::int64_t bytes) {
    const std::shared_ptr<client> from = current();
    if (from->cache) bytes = 1;
    const std::lock_guard lock(mutex_);
    if (openings_.size() > sweep_at_) {
      std::erase_if(openings_, [](const auto& each) { return each.second.expired(); });
      sweep_at_ = (2 * openings_.size()) + 256;
    }
    piece::handle found = openings_[url].lock();
    if (!found || found->is_lost() || (found->bytes_wanted() == 1 && bytes != 1))
      openings_[url] = found = piece::open(from, url, bytes);
    return found;
  }
  void forget(const std::string& url) {
    const std::lock_guard lock(mutex_);
    openings_.erase(url);
  }

  fork_safe_mutex mutex_;
  std::shared_ptr<client> client_;
  std::map<std::string, std::weak_ptr<piece>> openings_;
  std::size_t sweep_at_ = 256;
};

}  // namespace sluice::inline SLUICE_ABI::detail::remote
