#pragma once
#include <sluice/core/files/file.hpp>
#include <sluice/core/fingerprint.hpp>
#include <sluice/core/integer.hpp>

#include <sys/file.h>

#include <algorithm>
#include <filesystem>
#include <span>

// Keeps fetched pieces in a folder that processes share. A piece's file is named by a hash, so no key leads elsewhere,
// and ends in a checksum, so one that a kill or a crash has cut is only a miss.
namespace sluice::inline SLUICE_ABI::detail::remote {

class disk_cache {
public:
  disk_cache(const std::string& folder, index_t budget) : folder_(std::filesystem::absolute(folder)), budget_(budget) {
    std::error_code ignored;  // Opening the ledger gives the reason.
    std::filesystem::create_directories(folder_, ignored);
    (void)open_ledger();
  }

  [[nodiscard]] bool read(const std::string& key, std::span<char> out) const try {
    const file stored(operation, place_of(key));
    const bool is_sound = stored.read(out.data(), out.size()) == out.size() &&
                          stored.read_at(out.size(), 32) == checksum(key, {out.data(), out.size()});
    if (is_sound) ::futimens(stored.descriptor(), nullptr);  // The longest unused go first.
    return is_sound;
  } catch (const io_error&) {
    return false;
  }

  /// A disk that is full or gone costs only speed.
  void write(const std::string& key, std::string_view bytes) const try {
    const std::string end = checksum(key, bytes);
    const index_t size = room_for(bytes.size() + end.size());
    if (size > budget_) return;
    const std::unique_ptr<file> ledger = open_ledger();
    if (::flock(ledger->descriptor(), LOCK_EX) != 0) return;
    index_t used = 0;
    if (ledger->read(reinterpret_cast<char*>(&used), sizeof used) < sizeof used || used < 0 || used > budget_ - size)
      used = evict_down_to(std::min(budget_ - size, budget_ - (budget_ / 10)));
    used += size;  // First, so that a kill can only leave the count too high.
    ledger->seek(0);
    ledger->write({reinterpret_cast<const char*>(&used), sizeof used});
    const file stored(operation, place_of(key), place_of(key), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0600);
    stored.write(bytes);
    stored.write(end);
  } catch (const io_error&) {                           // NOLINT(bugprone-empty-catch)
  } catch (const std::filesystem::filesystem_error&) {  // NOLINT(bugprone-empty-catch)
  }

private:
  static constexpr const char* operation = "configure_remote";
  static constexpr const char* ending = ".sluice-piece";

  static std::string checksum(const std::string& key, std::string_view bytes) {
    return join(combine_hashes(fingerprint64('#' + key), fingerprint64(bytes)));
  }
  static index_t room_for(std::uintmax_t bytes) { return ceil_div(static_cast<index_t>(bytes), 4096) * 4096; }

  [[nodiscard]] std::string place_of(const std::string& key) const {
    return folder_ / join(fingerprint64(key), ending);
  }

  /// It holds how many bytes the pieces take. Whoever adds or removes one locks it.
  [[nodiscard]] std::unique_ptr<file> open_ledger() const {
    const std::string name = folder_ / "sluice-ledger";
    return std::make_unique<file>(operation, name, name, O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
  }

  /// Returns what the rest take.
  [[nodiscard]] index_t evict_down_to(index_t wanted) const {
    std::vector<std::tuple<std::filesystem::file_time_type, index_t, std::filesystem::path>> pieces;
    index_t used = 0;
    for (const std::filesystem::directory_entry& each : std::filesystem::directory_iterator(folder_)) {
      if (each.path().extension() != ending) continue;
      used += std::get<1>(pieces.emplace_back(each.last_write_time(), room_for(each.file_size()), each.path()));
    }
    std::sort(pieces.begin(), pieces.end());
    for (const auto& [time, size, name] : pieces) {
      if (used > wanted && std::filesystem::remove(name)) used -= size;
    }
    return used;
  }

  std::filesystem::path folder_;
  index_t budget_;
};

}  // namespace sluice::inline SLUICE_ABI::detail::remote
