#pragma once
#include <sluice/core/files/file_system.hpp>
#include <sluice/remote/piece.hpp>

// An open object, read as pieces that are fetched side by side.
namespace sluice::inline SLUICE_ABI::detail::remote {

class object final : public file_source {
public:
  object(std::shared_ptr<client> from, std::string url, piece::handle first)
      : client_(std::move(from)), url_(std::move(url)), facts_(first->facts()) {
    if (!facts_.exists) fail<io_error>(shown_name(url_), ": there is no such file");
    if (first->bytes_wanted() == 1 && !first->is_spooled()) return;
    pieces_[first->offset()] = first;
    first_ = std::move(first);
  }

  [[nodiscard]] std::uint64_t size() const override { return facts_.size; }
  [[nodiscard]] std::string version() const override { return facts_.version; }

  [[nodiscard]] read_hint will_read(std::uint64_t offset, std::uint64_t count) override {
    return std::make_shared<std::vector<piece::handle>>(cover(offset, count));
  }

  void read_at(std::uint64_t offset, std::span<char> out) override {
    constexpr std::size_t most_at_once = 32 * piece_bytes;
    while (!out.empty()) {
      for (const piece::handle& each : cover(offset, std::min(out.size(), most_at_once))) {
        const std::size_t count = std::min<std::uint64_t>(out.size(), each->end() - offset);
        each->copy(offset, out.first(count));
        offset += count;
        out = out.subspan(count);
      }
    }
    const std::lock_guard lock(mutex_);
    if (first_ && offset >= first_->end() && !first_->is_spooled()) first_.reset();
    if (client_->cache) last_block_ = holding(offset - 1);
  }

private:
  static constexpr std::size_t piece_bytes = std::size_t{1} << 20U;

  /// The piece that has this byte, if one is held somewhere and has not failed.
  piece::handle holding(std::uint64_t offset) {
    const auto after = pieces_.upper_bound(offset);
    const piece::handle found = after != pieces_.begin() ? std::prev(after)->second.lock() : nullptr;
    return found && offset < found->end() && (found->is_spooled() || !found->is_lost()) ? found : nullptr;
  }

  /// Pieces that have these bytes between them, in order. Those that are lacking are started.
  std::vector<piece::handle> cover(std::uint64_t offset, std::uint64_t count) {
    const std::lock_guard lock(mutex_);
    std::erase_if(pieces_, [](const auto& each) { return each.second.expired(); });
    std::vector<piece::handle> all;
    for (const std::uint64_t end = std::min(offset + count, size()); offset < end; offset = all.back()->end()) {
      if (all.emplace_back(holding(offset))) continue;
      const auto next = pieces_.upper_bound(offset);
      std::uint64_t stop = std::min({offset + (4 * piece_bytes), end, next != pieces_.end() ? next->first : end});
      if (client_->cache) {  // Whole blocks, so that every reader asks for the same.
        offset -= offset % piece_bytes;
        stop = std::min(offset + piece_bytes, size());
      }
      pieces_[offset] = all.back() = piece::fetch(client_, url_, offset, stop - offset, facts_);
    }
    return all;
  }

  const std::shared_ptr<client> client_;
  const std::string url_;
  const object_facts facts_;
  fork_safe_mutex mutex_;
  /// By their offsets. Hints and reads hold them.
  std::map<std::uint64_t, std::weak_ptr<piece>> pieces_;
  /// What came with the opening, until it has been read.
  piece::handle first_;
  /// With a cache, a small read fetches more than it uses.
  piece::handle last_block_;
};

}  // namespace sluice::inline SLUICE_ABI::detail::remote
