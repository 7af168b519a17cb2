#pragma once
#include <sluice/data/runtime/faults.hpp>
#include <sluice/remote/client.hpp>

#include <cstring>

// One range of one object, which a thread of the network's fetches while readers take what has arrived.
namespace sluice::inline SLUICE_ABI::detail::remote {

/// What the first reply said of an object. All later ones must agree.
struct object_facts {
  bool exists = true;
  std::uint64_t size = 0;
  std::string version{};
  bool has_ranges = true;
};

class piece final : receiver {
public:
  /// Dropping the last handle cancels the request.
  using handle = std::shared_ptr<piece>;

  /// The first request for an object, for its first bytes, or if `bytes` is negative for its last.
  static handle open(std::shared_ptr<client> from, const std::string& url, std::int64_t bytes) {
    return start(std::make_shared<piece>(std::move(from), url, 0, to_size(std::abs(bytes)), std::nullopt, bytes < 0));
  }
  static handle fetch(std::shared_ptr<client> from, const std::string& url, std::uint64_t offset, std::size_t length,
                      const object_facts& known) {
    return start(std::make_shared<piece>(std::move(from), url, offset, length, known, false));
  }

  piece(std::shared_ptr<client> from, std::string url, std::uint64_t offset, std::size_t length,
        std::optional<object_facts> known, bool is_tail)
      : is_first_(!known),
        is_tail_(is_tail),
        wanted_(length),
        client_(std::move(from)),
        url_(std::move(url)),
        facts_(std::move(known)),
        offset_(offset),
        length_(length) {}

  /// Waits for the first reply. After that, `offset` and `end` no longer change.
  const object_facts& facts() {
    wait_until([&] { return spool_ ? is_done_ && !fault_ : facts_.has_value(); });
    return facts_.value();
  }
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  [[nodiscard]] std::uint64_t end() const { return offset_ + length_; }
  [[nodiscard]] std::size_t bytes_wanted() const { return wanted_; }
  /// The server has no ranges, so this holds all of the object, in a file.
  [[nodiscard]] bool is_spooled() const { return spool_ != nullptr; }
  [[nodiscard]] bool is_lost() {
    if (generation_ != process_generation()) return true;
    const std::lock_guard lock(mutex_);
    return fault_ != nullptr;
  }

  void copy(std::uint64_t from, std::span<char> out) {
    if (spool_) {
      const ssize_t got = ::pread(::fileno(spool_.get()), out.data(), out.size(), static_cast<off_t>(from));
      if (std::cmp_not_equal(got, out.size())) fail<io_error>(shown_name(url_), ": cannot read its temporary copy");
      return;
    }
    // What has been read is then in the cache, even if the program ends at once.
    wait_until([&] { return client_->cache ? is_done_ : offset_ + filled_ >= from + out.size(); });
    std::memcpy(out.data(), &bytes_[from - offset_], out.size());
  }

private:
  static handle start(std::shared_ptr<piece> made) {
    piece* const address = made.get();
    made->self_ = made;
    made->queue(false);
    return {address, [owner = std::move(made)](piece* dropped) mutable {
              dropped->is_cancelled_ = true;
              owner.reset();
            }};
  }

  void queue(bool is_urgent) const {
    const auto work = [weak = self_] {
      if (const std::shared_ptr<piece> self = weak.lock(); self && !self->is_started_.exchange(true)) self->run();
    };
    network::of_this_process().start(work, client_->options.connections, is_urgent);
  }

  void wait_until(const auto& is_ready) {
    if (!is_started_) queue(true);  // Before those that nobody waits for yet.
    std::unique_lock lock(mutex_);
    while (!arrived_.wait_for(lock, std::chrono::milliseconds(10), [&] { return is_ready() || fault_; }))
      check_wanted(nullptr);
    if (!is_ready()) std::rethrow_exception(fault_);
  }

  void publish(const auto& change) {
    {
      const std::lock_guard lock(mutex_);
      change();
    }
    arrived_.notify_all();
  }

  void run() noexcept try {
    bytes_ = std::make_unique_for_overwrite<char[]>(length_);  // NOLINT(modernize-avoid-c-arrays)
    const bool is_cached = client_->cache && !is_first_ && !facts_.value().version.empty();
    const std::string key = is_cached ? join(client_->options.endpoint, ' ', url_, ' ', facts_.value().size, ' ',
                                             facts_.value().version, ' ', offset_)
                                      : "";
    if (is_cached && client_->cache->read(key, {bytes_.get(), length_})) return publish([&] { is_done_ = true; });
    const reply got = client_->send(url_, {}, this);
    if (!got.is_success() && facts_) got.status == 404 ? refuse("it is gone") : refuse_change();
    if (spool_ && std::fflush(spool_.get()) != 0) refuse("cannot write its temporary copy");
    if (is_cached) client_->cache->write(key, {bytes_.get(), length_});
    publish([&] {
      if (!got.is_success()) facts_ = {.exists = got.status != 404};  // An empty object has no range to give.
      if (!got.is_success() || spool_) length_ = facts_.value().size = filled_;
      is_done_ = true;
    });
  } catch (...) {
    publish([&] { fault_ = std::current_exception(); });
  }

  [[noreturn]] void refuse(const char* reason) const { fail<io_error>(shown_name(url_), ": ", reason); }
  [[noreturn]] void refuse_change() const {
    fail<unskippable<failed_precondition>>(shown_name(url_), ": it was changed while it was being read");
  }

  [[nodiscard]] std::string range_header() const override {
    if (spool_) return "";
    if (is_tail_ && !facts_) return join("Range: bytes=-", length_);
    return join("Range: bytes=", offset_ + filled_, '-', end() - 1);
  }

  void begin(const reply& head) override {
    // Such as `bytes 0-99/1000`. A server without ranges gives everything, and perhaps no length.
    const std::string_view range = head.range;
    const bool is_part = head.status == 206;
    std::uint64_t first = 0;
    std::uint64_t size = 0;
    const bool has_size = parse_number(is_part ? range.substr(range.find('/') + 1) : head.length, size) == std::errc{};
    if (is_part && (!has_size || !range.starts_with("bytes ") ||
                    parse_number(range.substr(6, range.find('-') - 6), first) != std::errc{} || first > size))
      fail<io_error>("the server does not say which bytes it sends");
    const std::string version = first_given({unquoted(head.etag), head.modified});
    if (!facts_) publish([&] { settle({true, size, version, is_part}, has_size); });
    const object_facts& known = facts_.value();
    const bool is_resized = has_size && size != known.size && !spool_;
    if (is_resized || (size > 0 && version != known.version)) refuse_change();
    if (first > offset_ + filled_) fail<io_error>("the server sends other bytes than were asked for");
    to_skip_ = offset_ + filled_ - first;
  }

  void settle(const object_facts& found, bool has_size) {
    // One byte is asked for only to learn the facts.
    if (!found.has_ranges && (!has_size || (found.size > length_ && length_ > 1))) {
      spool_.reset(std::tmpfile());
      if (!spool_) fail<io_error>("the server has no ranges, and no temporary file can be made");
    }
    length_ = std::min<std::uint64_t>(length_, found.size);
    if (is_tail_ && !spool_) offset_ = found.size - length_;
    facts_ = found;
  }

  bool take(std::string_view bytes) override {
    const std::size_t skipped = std::min<std::uint64_t>(to_skip_, bytes.size());
    to_skip_ -= skipped;
    bytes.remove_prefix(skipped);
    const std::size_t count = spool_ ? std::fwrite(bytes.data(), 1, bytes.size(), spool_.get())
                                     : bytes.copy(bytes_.get() + filled_, length_ - filled_);
    if (spool_ && count < bytes.size()) fail<io_error>("cannot write its temporary copy");
    publish([&] { filled_ += count; });
    return count == bytes.size();
  }

  [[nodiscard]] bool is_complete(bool is_whole) const override {
    return facts_ && (spool_ ? is_whole : filled_ == length_);
  }
  [[nodiscard]] std::uint64_t bytes_gained() const override { return filled_; }
  [[nodiscard]] bool is_cancelled() const override { return is_cancelled_ || network::is_closing(); }

  const bool is_first_;
  const bool is_tail_;
  const std::size_t wanted_;
  const int generation_ = process_generation();
  const std::shared_ptr<client> client_;
  const std::string url_;
  std::weak_ptr<piece> self_;
  std::atomic<bool> is_started_ = false;
  std::atomic<bool> is_cancelled_ = false;
  /// Of the reply under way, the bytes that come before those that are lacking.
  std::uint64_t to_skip_ = 0;

  /// Only the fetching thread changes the rest, and holds this while it does.
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::optional<object_facts> facts_;
  std::uint64_t offset_;
  std::uint64_t length_;
  std::uint64_t filled_ = 0;
  std::unique_ptr<char[]> bytes_;  // NOLINT(modernize-avoid-c-arrays): a vector would zero it
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> spool_{nullptr, std::fclose};
  bool is_done_ = false;
  std::exception_ptr fault_;
};

}  // namespace sluice::inline SLUICE_ABI::detail::remote
