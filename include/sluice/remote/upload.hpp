#pragma once
#include <sluice/core/files/file_system.hpp>
#include <sluice/remote/client.hpp>

// Writes an object to S3: a small one in one request, and a large one in parts that appear only together.
namespace sluice::inline SLUICE_ABI::detail::remote {

class upload final : public file_sink {
public:
  upload(std::shared_ptr<client> to, std::string url) : client_(std::move(to)), url_(std::move(url)) {}
  upload(const upload&) = delete;
  upload& operator=(const upload&) = delete;
  /// A store keeps the parts of an unfinished upload, and charges for them.
  ~upload() override {
    try {
      if (!id_.empty()) client_->send(url_, {.method = "DELETE", .query = id_, .is_tried_once = true});
    } catch (...) {  // NOLINT(bugprone-empty-catch): nothing of it can be seen
    }
  }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      // Parts grow, since there may be only 10,000.
      const std::size_t part_bytes = (std::size_t{16} << 20U) << (parts_ / 1000U);
      if (pending_.size() >= part_bytes) {
        send_part();
        continue;
      }
      const std::string_view some = bytes.substr(0, part_bytes - pending_.size());
      pending_ += some;
      bytes.remove_prefix(some.size());
    }
  }

  void commit() override {
    if (id_.empty()) return void(client_->require(url_, {.method = "PUT", .body = pending_}));
    send_part();
    const std::string list = join("<CompleteMultipartUpload>", listed_parts_, "</CompleteMultipartUpload>");
    // If only the answer was lost, a second try finds the upload gone, and the object there with our mark.
    if (!client_->send(url_, {.method = "POST", .query = id_, .body = list}).is_success() &&
        client_->send(url_, {.headers = {"Range: bytes=0-0"}}).writer != mark_)
      fail<io_error>(url_, ": the store has dropped the upload");
    id_.clear();
  }

private:
  void send_part() {
    if (id_.empty()) {
      const action begin{.method = "POST", .query = "uploads=", .headers = {"x-amz-meta-sluice-upload: " + mark_}};
      id_ = "uploadId=" + percent_encoded(text_of(client_->require(url_, begin).body, "UploadId"));
    }
    const reply got =
        client_->require(url_, {.method = "PUT", .query = join("partNumber=", parts_ + 1, '&', id_), .body = pending_});
    listed_parts_ += join("<Part><PartNumber>", ++parts_, "</PartNumber><ETag>", got.etag, "</ETag></Part>");
    pending_.clear();
  }

  std::shared_ptr<client> client_;
  std::string url_;
  std::string mark_ = join(fresh_seed());
  std::string pending_;
  /// The query that names the upload, once it has begun and until it is complete.
  std::string id_;
  std::string listed_parts_;
  std::size_t parts_ = 0;
};

}  // namespace sluice::inline SLUICE_ABI::detail::remote
