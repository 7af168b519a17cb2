#pragma once
#include <sluice/core/deferred.hpp>
#include <sluice/data/sources/from_range.hpp>
#include <sluice/data/stages/interleave.hpp>
#include <sluice/data/stages/permute.hpp>
#include <sluice/data/stages/shard.hpp>
#include <sluice/io/files.hpp>

// `shard_files`, which gives each lane of a job its own files in each epoch.
namespace sluice::inline SLUICE_ABI {

struct shard_files_options {
  /// All lanes must have the same.
  std::int64_t seed = 0;
  /// Whether each epoch has its own order of the files.
  detail::stated_bool<true> reshuffle{};
  /// How many of its files a lane reads at once, an element from each in turn.
  detail::integer cycle = 1;
};

namespace detail {

/// The files that are dealt out. An empty marker would leave its lane with nothing to read.
template <class Names>
struct dealt_files {
  explicit dealt_files(const file_list& files) : names(files.names()) {
    std::erase_if(names, [](const std::string& name) {
      const auto status = is_marker(name) ? file_finder::examine(name) : std::nullopt;
      return status && status->st_size == 0;
    });
  }

  Names names;
};

/// The shuffled files. When a lane takes one, the next that it will get is opened early.
template <class Names, class Shuffled = permute_node<indexed_range_node<Names>>>
struct deal_node : Shuffled {
  const Names* names;
  index_t shares;

  class cursor : public Shuffled::cursor {
  public:
    cursor(const deal_node& node, const context& where)
        : Shuffled::cursor(node, where), node_(node), budget_(where.read_ahead_bytes) {}

    filled fill(std::span<token_t<Shuffled>> out) {
      const filled got = Shuffled::cursor::fill(out);
      if (const std::optional<index_t> next = this->upcoming(node_.shares - 1))
        early_[taken_++ % early_.size()] = open_early((*node_.names)[to_size(*next)], budget_);
      return got;
    }

  private:
    const deal_node& node_;
    index_t budget_;
    /// The file that has just been taken is not open yet, so there are two.
    std::array<read_hint, 2> early_;
    std::size_t taken_ = 0;
  };
};

}  // namespace detail

/// Callable with a file's name, and returns its dataset.
template <class F>
concept file_function = dataset<std::invoke_result_t<const F&, const std::string&>>;

/// One lane's share of the datasets `open(name)`. In each pass the files are shuffled and dealt out, so that the lanes
/// together read every element once. With fewer files than lanes, those that share a file take its elements in turn.
template <file_function Open>
[[nodiscard]] auto shard_files(const detail::file_list& files, Open open, detail::integer lane, detail::integer lanes,
                               const shard_files_options& options = {}) {
  if (lane < 0 || lane >= lanes)
    detail::fail("shard_files: expected a lane in [0, ", lanes.value, "), got ", lane.value);
  using names = detail::deferred<std::vector<std::string>, Open>;
  const auto list = detail::shared_by_lanes<detail::dealt_files<names>>(
      detail::join(files.hash_of_names()), [&] { return std::make_shared<detail::dealt_files<names>>(files); });
  const index_t shares = std::clamp<index_t>(std::ssize(list->names), 1, lanes);
  const auto turns = shard(detail::ceil_div(lanes - (lane % shares), shares), lane / shares);
  const auto read = [open = std::move(open), turns](const std::string& name) { return open(name) | turns; };
  const detail::deal_node<names> dealt{{{detail::indexed_range_node<names>{{}, {list, &list->names}}},
                                        options.reshuffle,
                                        detail::make_carryover(options.seed),
                                        true},
                                       &list->names,
                                       shares};
  return detail::make_dataset(dealt) | shard(shares, lane % shares) | interleave(read, options.cycle);
}

}  // namespace sluice::inline SLUICE_ABI
