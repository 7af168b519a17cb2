#pragma once
#include <sluice/core/state/checkpoint_format.hpp>
#include <sluice/data/runtime/dealing.hpp>

// How formats 1 and 2 knew a pipeline. Format 1 has one line of text and one digest, and format 2 a list of stages.
namespace sluice::inline SLUICE_ABI::detail::upgrade {

/// The rules for digests that have changed since.
template <class Later>
class old_digester final : public tree_digester<Later> {
public:
  old_digester(std::uint32_t format, bool brief) : tree_digester<Later>(brief, true), format_(format) {}

  /// Format 2 took a string that goes to a `flat_map` for a file if there was one, until 8 had been none.
  void add_text(std::string_view text) override {
    if (format_ > 1 && this->reader_ != nullptr && text.find('\0') == std::string_view::npos) {
      int& guesses = guesses_.try_emplace(this->reader_, 8).first->second;
      const std::string name(text);
      const std::uint64_t contents = guesses > 0 && ::access(name.c_str(), R_OK) == 0 ? this->contents_of(name) : 0;
      if (contents != 0) return ++guesses, this->add(contents);
      guesses = std::max(guesses - 1, 0);
    }
    this->add(fingerprint64(text));
  }
  void add_path(std::string_view path) override {
    if (format_ > 1) add_text(path);
  }
  /// Format 1 read much more of each.
  void add_files(std::span<const std::string> names, std::size_t parts) override {
    if (format_ > 1) return tree_digester<Later>::add_files(names, parts);
    constexpr std::size_t block = std::size_t{1} << 20U;
    std::uint64_t digest = names.size();
    for (const std::string& name : names) {
      struct stat status{};
      if (::stat(name.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) continue;  // Opening a pipe would disturb it.
      const file source("digest", name);
      const std::size_t size = source.size().value_or(0);
      digest = combine_hashes(digest, size);
      sample_evenly(
          size, std::max(digest_limit / parts / names.size(), block), [&](std::size_t first, std::size_t count) {
            for (std::size_t done = 0; done < count; done += block)
              digest =
                  combine_hashes(digest, fingerprint64(source.read_at(first + done, std::min(block, count - done))));
          });
    }
    this->add(digest);
  }
  void add_dataset(stage_info last, index_t number) override {
    datasets = combine_hashes(datasets, fingerprint64(join(pipeline_text(as_it_was(last)), number)));
    tree_digester<Later>::add_dataset(std::move(last), number);
  }

  /// Digests a copy of the tree, and gives it the stages that those formats listed.
  stage_info describe(stage_info last) {
    this->walk(last);
    return as_it_was(std::move(last));
  }

private:
  [[nodiscard]] stage_info as_it_was(stage_info stage) const {
    for (stage_info& input : stage.inputs) input = as_it_was(std::move(input));
    if ((stage.kind == "numpy_shuffle" && !stage.carries) ||
        (format_ == 1 && stage.kind == "take" && stage.number(0) < 0))
      return std::move(stage.inputs.front());
    if (stage.kind == "skip" && stage.number(0) < 0) {
      stage_info none;
      none.set("take", {index_t{0}});
      none.inputs = std::move(stage.inputs);
      none.lane = stage.lane;
      none.digest = 0;
      stage.inputs = {std::move(none)};
    }
    if (format_ == 1 && stage.kind == "partitions") stage.arguments[1] = datasets;
    return stage;
  }

  std::uint32_t format_;
  std::map<deferred<const stage_info*, Later>, int> guesses_;
  /// Of the texts of a `dask_data_feeder`'s partitions.
  std::uint64_t datasets = 0;
};

struct old_stage : stage_identity {
  index_t rows = 0;

  [[nodiscard]] std::string_view kind() const { return std::string_view(text).substr(0, text.find('(')); }
  /// The numbers in its text, in their order.
  template <std::size_t Count>
  [[nodiscard]] std::array<index_t, Count> numbers() const {
    std::array<index_t, Count> found{};
    const char* at = text.data();
    const char* const end = at + text.size();
    for (index_t& number : found)
      at =
          std::from_chars(std::find_if(at, end, [](char c) { return c == '-' || (c >= '0' && c <= '9'); }), end, number)
              .ptr;
    return found;
  }
};

template <class Later>
class old_identity {
  using stage_info = deferred<detail::stage_info, Later>;
  using identity = deferred<detail::identity, Later>;

public:
  /// Reads format 2's list.
  explicit old_identity(state_reader& in) {
    for (std::size_t left = read_length(in); left > 0; --left) {
      auto& each = stages_.emplace_back();
      in.read(each.text, each.digest.emplace(), each.lane, each.rows);
    }
  }

  static void check_format_1(state_reader& in, const stage_info& last) {
    old_digester<Later> digests(1, false);
    const std::string text = pipeline_text(digests.describe(last));
    const auto saved = in.read<std::string>();
    if (saved != text)
      fail("it was saved from another pipeline: this one is `", text, "`, and the file's `", saved, '`');
    if (in.read<std::uint64_t>() != digests.total)
      fail("it was saved from other data: the source of `", saved, "` has another digest");
  }

  /// An inner dataset listed no lane.
  void check(const stage_info& last, std::string_view what, bool is_part) const {
    identity present = listed(last, is_part);
    for (stage_identity& each : present) each.lane = is_part && each.lane == last.lane ? -1 : each.lane;
    check_identity({stages_.begin(), stages_.end()}, present, what);
  }

  /// For a file from any rank. It compares the lanes that the file and `last` both have, and returns the file's.
  [[nodiscard]] lane_layout check_lanes(const stage_info& last) const {
    const auto found =
        std::find_if(stages_.begin(), stages_.end(), [](const auto& each) { return each.kind() == "distribute"; });
    if (found == stages_.end()) fail("it was saved from another pipeline, which has no distribute");
    const auto [lanes, rank, ranks] = found->template numbers<3>();
    const lane_layout saved{lanes, ranks, rank};
    expect_state(saved.is_valid());
    const lane_layout layout = lane_layout::of(chain_to_lanes(last).back()->arguments);
    const auto in_both = [&](identity all) {
      std::erase_if(all, [&](const stage_identity& each) {
        return each.lane < 0 || each.lane % saved.ranks != saved.rank || each.lane % layout.ranks != layout.rank;
      });
      return all;
    };
    if (layout.lanes != saved.lanes)
      fail("it was saved from another pipeline, of ", saved.lanes, " lanes, not ", layout.lanes);
    identity present = listed(last, false);
    check_identity(in_both({stages_.begin(), stages_.end()}), in_both(present), "this one");
    // The later stages may differ in the size of a batch.
    identity later(found + 1, stages_.end());
    present.erase(present.begin(),
                  std::find_if(present.begin(), present.end(), [](const auto& each) { return each.lane < 0; }) + 1);
    for (std::size_t i = 0; i < std::min(later.size(), present.size()); ++i) {
      const std::string_view kind = found[static_cast<std::ptrdiff_t>(i) + 1].kind();
      if (kind != "take" && kind != "enumerate" && present[i].text.starts_with(join(kind, '('))) later[i] = present[i];
    }
    check_identity(later, present, "those after distribute");
    return saved;
  }

  /// Counting from the last stage.
  [[nodiscard]] index_t rows_of(std::size_t place) const { return stages_[stages_.size() - 1 - place].rows; }

private:
  static identity listed(const stage_info& last, bool is_part) {
    identity stages;
    const stage_info old = old_digester<Later>(2, is_part).describe(last);
    for_each_stage(old, [&](const stage_info& each) {
      if (each.is_transparent) return;
      const bool has_lanes = each.kind == "distribute";
      stages.push_back({has_lanes ? join("distribute(", lane_layout::of(each.arguments).text(), ')')
                                  : stage_text(each.kind, each.arguments),
                        each.digest, each.lane});
    });
    return stages;
  }

  std::vector<deferred<old_stage, Later>> stages_;
};

}  // namespace sluice::inline SLUICE_ABI::detail::upgrade
