#pragma once
#include <sluice/core/files/file_digest.hpp>
#include <sluice/data/runtime/stage_info.hpp>

#include <map>
#include <span>

// Digests of a pipeline's data, by which a checkpoint knows it again. Part of the checkpoint format.
namespace sluice::inline SLUICE_ABI::detail {

/// A stage's `digest` tells it of the stage's data. The upgrader overrides the rules that earlier formats had
/// otherwise.
class digester {
public:
  digester(const digester&) = delete;
  digester& operator=(const digester&) = delete;
  virtual ~digester() = default;

  /// Inner datasets are many, so less of each is read.
  const bool is_brief;
  /// Of all stages so far.
  std::uint64_t total = 0;

  void add(std::uint64_t part) {
    total = combine_hashes(total, part);
    stage_ = combine_hashes(stage_, part);
  }
  /// At most this many items of a source are digested one by one.
  [[nodiscard]] std::size_t item_limit() const { return is_brief ? 1024 : std::size_t{1} << 22U; }

  virtual void add_memory(std::string_view bytes) = 0;
  virtual void add_text(std::string_view text) = 0;
  virtual void add_path(std::string_view path) = 0;
  /// Their contents, not their names, so that data may move. Together they are one of `parts` such lists.
  virtual void add_files(std::span<const std::string> names, std::size_t parts) = 0;
  /// A dataset that the stage reads, and that is not among its inputs.
  virtual void add_dataset(stage_info last, index_t number) = 0;

protected:
  explicit digester(bool brief) : is_brief(brief) {}

  std::uint64_t stage_ = 0;
};

/// Today's rules.
template <class Later = void>
class tree_digester : public digester {
public:
  /// If it `needs_all`, a file that is away throws. If not, that stage's digest stays unknown.
  tree_digester(bool brief, bool needs_all) : digester(brief), needs_all_(needs_all) {}

  /// Fills in the digests that are not known yet.
  void walk(stage_info& stage) {
    const bool is_parent = stage.draws == random_use::inner_datasets;
    const stage_info* const outer = is_parent ? std::exchange(reader_, &stage) : reader_;
    const std::optional<bool> outer_names = std::exchange(are_names_, is_parent ? std::nullopt : are_names_);
    for (stage_info& input : stage.inputs) walk(input);
    reader_ = outer;
    if (is_parent) are_names_ = outer_names;
    if (!stage.digest) stage.digest = stage.typed.digest != nullptr ? digest_of(stage) : 0;
  }

  void add_memory(std::string_view bytes) override {
    const auto compute = [&] { return digest_bytes(bytes, is_brief ? 4096 : digest_limit); };
    const bool is_large = bytes.size() > (std::size_t{1} << 20U);
    add(is_large ? once(join('\0', std::bit_cast<std::uintptr_t>(bytes.data()), ' ', bytes.size()), compute)
                 : compute());
  }
  /// A string stands for a file only if the `flat_map` that it goes to is seen to open it.
  void add_text(std::string_view text) override {
    if (reader_ != nullptr && !are_names_) are_names_ = opens_file(*reader_, std::string(text));
    add(are_names_.value_or(false) ? contents_of(std::string(text)) : fingerprint64(text));
  }
  void add_path(std::string_view path) override { add_text(path); }
  void add_files(std::span<const std::string> names, std::size_t) override {
    for (const std::string& name : names) add(contents_of(name));
  }
  void add_dataset(stage_info last, index_t) override {
    const std::pair outer(std::exchange(total, 0), stage_);
    const stage_info* const reader = std::exchange(reader_, nullptr);
    const std::optional<bool> are_names = std::exchange(are_names_, std::nullopt);
    walk(last);
    reader_ = reader;
    are_names_ = are_names;
    stage_ = outer.second;
    add(std::exchange(total, outer.first));
    if (any_stage(last, [](const stage_info& each) { return !each.digest; })) fail<io_error>("digest: a file is away");
  }

protected:
  std::uint64_t contents_of(const std::string& name) {
    return once(name, [&] {
      const std::optional<std::uint64_t> found = digest_file(name);
      if (!found && !file_exists(name)) (void)file("digest", name);  // Throws the system's reason.
      return found.value_or(0);
    });
  }

  /// The nearest `flat_map` or `interleave` that the present stage feeds.
  const stage_info* reader_ = nullptr;
  /// Whether the strings that go there name files, once that is known.
  std::optional<bool> are_names_;

private:
  static bool opens_file(const stage_info& parent, const std::string& name) {
    const auto changes_values = [](const stage_info& each) {
      return !each.inputs.empty() && each.role != stage_role::mover && !each.is_transparent && each.kind != "cache";
    };
    return parent.typed.opens_file != nullptr && !any_stage(parent.inputs.front(), changes_values) &&
           parent.typed.opens_file(parent.typed.node, name);
  }

  std::optional<std::uint64_t> digest_of(const stage_info& stage) try {
    const auto compute = [&] {
      stage_ = 0;
      stage.typed.digest(stage.typed.node, *this);
      return stage_;
    };
    if (stage.lane < 0 || stage.addresses.empty() || !stage.inputs.empty()) return compute();
    // Lanes often read the same data.
    const std::string key(bytes_of(stage.addresses.data(), stage.addresses.size()));
    return once(join('\0', stage.kind, stage.size, stage.element, reader_ != nullptr, key), compute);
  } catch (const io_error&) {
    if (needs_all_) throw;
    return std::nullopt;
  }

  std::uint64_t once(const std::string& key, const auto& compute) {
    const auto found = known_.find(key);
    return found != known_.end() ? found->second : known_[key] = compute();
  }

  bool needs_all_;
  std::map<std::string, deferred<std::uint64_t, Later>> known_;
};

enum class digest_use : std::uint8_t { saving, restoring };

template <class Later = void>
std::uint64_t take_digests(stage_info& last, digest_use use, bool is_brief) {
  tree_digester<Later> all(is_brief, use == digest_use::restoring);
  all.walk(last);
  return all.total;
}
SLUICE_PRECOMPILE(take_digests);

}  // namespace sluice::inline SLUICE_ABI::detail
