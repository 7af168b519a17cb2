#pragma once
#include <sluice/data/dataset.hpp>

// A job as a fixed number of lanes, which any number of ranks can share.
namespace sluice::inline SLUICE_ABI {

struct distribute_options {
  /// Fixed for the life of the job. Every number of ranks that it will run on must divide it.
  detail::integer lanes = 1;
  detail::integer ranks = 1;
  detail::integer rank = 0;
};

namespace detail {

inline constexpr index_t max_job_lanes = index_t{1} << 16U;

/// Which lanes a rank has. Its text is the identity of `distribute`.
struct lane_layout {
  index_t lanes = 0;
  index_t ranks = 0;
  index_t rank = 0;

  [[nodiscard]] bool is_valid() const {
    return lanes > 0 && lanes <= max_job_lanes && ranks > 0 && lanes % ranks == 0 && rank >= 0 && rank < ranks;
  }
  [[nodiscard]] std::size_t count() const { return to_size(lanes / ranks); }
  [[nodiscard]] index_t lane_at(std::size_t turn) const { return rank + (static_cast<index_t>(turn) * ranks); }
  [[nodiscard]] std::string text() const { return join(lanes, " lanes, rank ", rank, " of ", ranks); }
};

/// A rank's saved state is whose turn it is, and then this for each of its lanes.
struct saved_lane {
  /// How many it has yielded.
  index_t places = 0;
  /// Empty once it has ended.
  std::string_view state;

  static saved_lane read(state_reader& in) { return {read_at_most(in, max_index), skip_section(in)}; }
};

template <class Input>
struct lanes_node : mixing_node<Input> {
  using token = token_t<mixing_node<Input>>;

  lane_layout layout;

  /// The lanes are alike, so one stands for all.
  void for_each_input(const auto& f) const { f(this->inputs.front()); }
  void describe(summary& out) const {
    if (out.lane >= 0) fail("distribute: a lane cannot hold another distribute");
    out.open("distribute");
    for (std::size_t turn = 0; turn < layout.count(); ++turn) {
      out.lane = layout.lane_at(turn);
      out.branch(this->inputs[turn]);
    }
    out.lane = -1;
    out.close(layout.text());
    out.random.share = layout.rank;
  }

  class cursor {
  public:
    cursor(const lanes_node& node, const context& where) : node_(node), where_(where), lanes_(node.inputs.size()) {
      for (std::size_t turn = 0; turn < lanes_.size(); ++turn) {
        lanes_[turn].input.emplace(node.inputs[turn], in_lane(turn));
        live_.push_back(turn);
      }
    }

    /// An error takes its lane's turn.
    bool next(token& out) {
      while (!live_.empty()) {
        if (at_ >= live_.size()) at_ = 0;
        lane& current = lanes_[std::get<1>(out) = live_[at_]];
        const filled got = pull(current.input.value(), std::span(&std::get<0>(out), 1));
        if (places(got) > 0) {
          ++current.places;
          ++at_;
          if (got.error) std::rethrow_exception(got.error);
          return true;
        }
        // `restore_lanes` deals out the places read since a snapshot, which it can only if no lane has ended since.
        if (where_.pass->saveable) where_.wait_for_readers(0);
        current.input.reset();
        live_.erase(live_.begin() + static_cast<std::ptrdiff_t>(at_));
      }
      return false;
    }

    void save(state_writer& out) const {
      write_count(out, at_ < live_.size() ? live_[at_] : 0);
      for (const lane& each : lanes_) {
        write_count(out, each.places);
        write_section(out, [&] { each.input ? each.input->save(out) : void(); });
      }
    }
    void restore(state_reader& in) {
      const std::size_t next = to_size(read_at_most(in, std::ssize(lanes_) - 1));
      live_.clear();
      for (std::size_t turn = 0; turn < lanes_.size(); ++turn) {
        lane& each = lanes_[turn];
        each.places = read_at_most(in, max_index);
        read_section(in,
                     [&] { state_access::bytes(in).empty() ? each.input.reset() : each.input.value().restore(in); });
        if (turn == next) at_ = live_.size();
        if (each.input) live_.push_back(turn);
      }
    }

  private:
    struct lane {
      std::optional<cursor_t<Input>> input;
      index_t places = 0;
    };

    [[nodiscard]] context in_lane(std::size_t turn) const {
      context inner = where_;
      inner.lane = inner.share = node_.layout.lane_at(turn);
      inner.read_ahead_bytes /= std::ssize(lanes_);
      return inner;
    }

    const lanes_node& node_;
    context where_;
    std::vector<lane> lanes_;
    /// The turns of the lanes that have not ended.
    std::vector<std::size_t> live_;
    std::size_t at_ = 0;
  };
};

}  // namespace detail

/// Callable with a lane and the number of lanes, and returns that lane's dataset.
template <class F>
concept lane_function = dataset<std::invoke_result_t<const F&, index_t, index_t>>;

/// This rank's part of a job: one element from each of the lanes `rank`, `rank + ranks`, ... in turn, until all have
/// ended. `make(lane, lanes)` is called for those lanes only. A step of all ranks together so holds the same examples
/// on any number of ranks, and `restore_lanes` moves a job from one number to another.
template <lane_function F>
[[nodiscard]] auto distribute(const F& make, const distribute_options& options) {
  const detail::lane_layout layout{options.lanes, options.ranks, options.rank};
  if (!layout.is_valid()) {
    detail::fail("distribute: expected 1 to ", detail::max_job_lanes,
                 " lanes, a number of ranks that divides them and a rank below that, got ", layout.text());
  }
  detail::lanes_node<detail::node_t<std::invoke_result_t<const F&, index_t, index_t>>> node{{}, layout};
  for (std::size_t turn = 0; turn < layout.count(); ++turn)
    node.inputs.push_back(detail::node_of(make(layout.lane_at(turn), layout.lanes)));
  return detail::make_dataset(std::move(node));
}

}  // namespace sluice::inline SLUICE_ABI
