#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/runtime/lane_sharing.hpp>

// A job as a fixed number of lanes, which any number of ranks can share.
namespace sluice::inline SLUICE_ABI {

struct distribute_options {
  /// Fixed for the life of the job. Every number of ranks that it will run on must divide it.
  detail::integer lanes = 1;
  detail::integer ranks = 1;
  detail::integer rank = 0;
};

namespace detail {

template <class Input>
struct lanes_node : mixing_node<Input> {
  using token = token_t<mixing_node<Input>>;

  static constexpr bool may_have_lanes = true;

  lane_layout layout;

  void describe(stage_info& out) const {
    out.set("distribute");
    out.arguments = layout.arguments();
    out.share = layout.rank;
  }

  class cursor {
  public:
    cursor(const lanes_node& node, const context& where) : node_(node), where_(where), lanes_(node.inputs.size()) {
      for (std::size_t turn = 0; turn < lanes_.size(); ++turn) {
        lanes_[turn].input.emplace(node.inputs[turn], in_lane(turn));
        live_.push_back(turn);
      }
    }

    /// A bad element takes its lane's turn.
    bool next(token& out) {
      while (!live_.empty()) {
        if (at_ >= live_.size()) at_ = 0;
        lane& current = lanes_[std::get<1>(out) = live_[at_]];
        filled got = pull(current.input.value(), std::span(&std::get<0>(out), 1));
        if (places(got) > 0) {
          ++current.places;
          ++at_;
        }
        if (got.error) hand_over(got.error);
        if (got.count > 0) return true;
        // `restore_lanes` deals out the places read since a snapshot, which it can only if no lane has ended since.
        where_.epochs->apply({{nullptr, -1}, {}});
        current.input.reset();
        live_.erase(live_.begin() + static_cast<std::ptrdiff_t>(at_));
      }
      return false;
    }

    void save(stage_state& out) const {
      lane_turns turns{live_.empty() ? 0 : live_[at_ % live_.size()], {}};
      for (const lane& each : lanes_) {
        turns.places.push_back(each.places);
        out.add_input(each.input);
      }
      turns.save(out);
    }
    void restore(stage_reader& in) {
      lane_turns turns;
      turns.read(in, lanes_.size());
      live_.clear();
      for (std::size_t turn = 0; turn < lanes_.size(); ++turn) {
        lane& each = lanes_[turn];
        each.places = turns.places[turn];
        stage_reader saved = in.next_input();
        saved.saved.is_open ? each.input.value().restore(saved) : each.input.reset();
        if (turn == turns.next) at_ = live_.size();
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
      inner.order = {.limits = where_.order.limits};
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
    detail::fail("distribute: expected 1 to ", detail::lane_layout::max_lanes,
                 " lanes, a number of ranks that divides them and a rank below that, got ", layout.text());
  }
  detail::lanes_node<detail::node_t<std::invoke_result_t<const F&, index_t, index_t>>> node{{}, layout};
  detail::making_lanes<detail::deferred<void, F>> sharing;
  for (std::size_t turn = 0; turn < layout.count(); ++turn)
    node.inputs.push_back(detail::node_of(make(layout.lane_at(turn), layout.lanes)));
  return detail::make_dataset(std::move(node));
}

}  // namespace sluice::inline SLUICE_ABI
