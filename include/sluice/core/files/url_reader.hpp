#pragma once
#include <sluice/core/files/mounts.hpp>

// Reads files that have URLs, with hints that keep their store ahead of the reader.
namespace sluice::inline SLUICE_ABI::detail {

/// A quarter of a reader's budget goes to the open file, and as much to the next. The rest is for what it makes of
/// them.
inline std::int64_t bytes_to_fetch(std::int64_t wanted, std::int64_t budget) {
  return wanted < budget / 4 ? wanted : budget / 4;
}

/// A place in an open file. The longer it is read in order, the further it fetches ahead.
struct url_reader {
  std::shared_ptr<file_source> source;
  std::int64_t budget = std::int64_t{1} << 30U;
  std::uint64_t position = 0;
  std::uint64_t last_seek = 0;
  std::uint64_t next_hint = 0;
  read_hint hint;
};

SLUICE_ON_DEMAND
SLUICE_COLD url_reader* open_url(const char* operation, const std::string& url) {
  auto* const source = on_behalf_of(operation, [&] { return file_system_of(url).open(url).release(); });
  auto* const reader = new url_reader;
  reader->source.reset(source);
  return reader;
}
SLUICE_PRECOMPILE(open_url);

SLUICE_ON_DEMAND
SLUICE_NOINLINE std::size_t read_url(const char* operation, url_reader& in, char* out, std::size_t count) {
  constexpr std::uint64_t mebibyte = 1U << 20U;
  const std::uint64_t left = in.source->size() - std::min(in.position, in.source->size());
  count = std::min<std::uint64_t>(count, left);
  if (count == 0) return 0;
  // A header alone fetches nothing ahead.
  if (const std::uint64_t run = in.position - in.last_seek;
      run >= mebibyte / 16 && in.position + count > in.next_hint) {
    const auto wanted = static_cast<std::int64_t>(std::min(16 * run, 32 * mebibyte));
    const auto ahead = static_cast<std::uint64_t>(bytes_to_fetch(wanted, in.budget));
    in.hint = in.source->will_read(in.position, std::min(ahead, left));
    in.next_hint = in.position + std::min(ahead / 4, 2 * mebibyte);
  }
  on_behalf_of(operation, [&] { in.source->read_at(in.position, {out, count}); });
  in.position += count;
  return count;
}
SLUICE_PRECOMPILE(read_url);

/// Fetches the start of a file that is to be read soon. It does nothing for a path.
SLUICE_ON_DEMAND
[[nodiscard]] SLUICE_NOINLINE read_hint open_early(const std::string& name, std::int64_t budget) {
  if (!is_url(name)) return {};
  return file_system_of(name).will_open(name, std::max<std::int64_t>(bytes_to_fetch(8 << 20, budget), 64 << 10));
}
SLUICE_PRECOMPILE(open_early);

/// For a loop that examines many files in turn, so that it does not wait for each.
template <class Later = void>
class early_files {
public:
  /// `bytes` is as for `will_open`.
  early_files(std::span<const std::string> names, std::int64_t bytes) : names_(names), bytes_(bytes) {}

  void before_next() {
    for (++reached_; hinted_ < std::min(reached_ + hints_.size() - 1, names_.size()); ++hinted_) {
      const std::string& name = names_[hinted_];
      const bool is_plain_url = is_url(name) && name.find_first_of("*{") == std::string::npos;
      hints_[hinted_ % hints_.size()] = is_plain_url ? file_system_of(name).will_open(name, bytes_) : nullptr;
    }
  }

private:
  std::span<const std::string> names_;
  std::int64_t bytes_;
  std::size_t reached_ = 0;
  std::size_t hinted_ = 0;
  std::array<deferred<read_hint, Later>, 64> hints_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
