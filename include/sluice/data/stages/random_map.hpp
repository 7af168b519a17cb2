#pragma once
#include <sluice/data/runtime/epochs.hpp>
#include <sluice/data/stages/enumerate.hpp>
#include <sluice/data/stages/map.hpp>

// `random_map`, a map with random numbers that depend on no thread or restart.
namespace sluice::inline SLUICE_ABI {

struct random_map_options {
  /// With none, the draws differ from run to run.
  std::optional<std::int64_t> seed{};
  /// Gives each worker of a job draws of its own. 0 stands for the index of an earlier `shard`, or for the lane of
  /// `distribute`, if there is one.
  detail::integer stream = 0;
  /// As for `map`.
  detail::integer threads = 1;
  /// Whether each pass has its own draws. It has, unless this is false.
  detail::stated_bool<true> redraw{};
};

namespace detail {

template <class F>
using with_generator = bound_last<F, philox>;

/// A token is the input's, its ordinal, and the pass's key.
template <class Input, class F>
struct random_map_node : marking_node<Input, index_t, std::uint64_t> {
  using token = std::tuple<token_t<Input>, index_t, std::uint64_t>;
  using item = result_t<with_generator<F>, item_t<Input>>;
  static constexpr stage_role role = stage_role::function;
  static constexpr bool carries_over = true;
  static constexpr bool deferred = true;
  static constexpr bool threaded = true;
  static constexpr bool replayable = false;

  box<F> function;
  index_t workers;
  index_t stream;
  /// The input's, as in `share_of`.
  index_t share;
  std::shared_ptr<carryover> carries;
  stated_bool<true> redraw;

  [[nodiscard]] index_t threads() const { return std::max(workers, this->input.threads()); }
  void describe(stage_info& out) const {
    out.set("random_map", {its_element_type});
    out.add_seed(carries, random_use::values, redraw, ".redraw");
    out.arguments.emplace_back("stream %", stream);
    if (!redraw) out.arguments.emplace_back("no redraw");
    out.keeps_places = true;
    out.addresses.push_back(function.identity());
  }
  SLUICE_INLINE void visit(const token& held, const auto& sink) const {
    philox random(std::get<2>(held), static_cast<std::uint64_t>(std::get<1>(held)));
    this->input.visit(std::get<0>(held), [&](const auto& value) SLUICE_INLINE_LAMBDA {
      call_into(with_generator<F>{*function, random}, value, sink);
    });
  }

  class cursor {
  public:
    cursor(const random_map_node& node, const context& where)
        : input_(node.input, where),
          stream_(node.stream != 0 ? node.stream : std::max<index_t>(combine_shares(where.share, node.share), 0)) {
      const auto [seed, epoch] =
          node.redraw ? take_epoch(*node.carries, where, order_rule::any) : first_epoch(*node.carries, where);
      const philox_block key = philox_at(static_cast<std::uint64_t>(seed), to_size(stream_), epoch);
      key_ = from_halves(key[0], key[1]);
    }
    filled fill(std::span<token> out) {
      for (token& each : out) std::get<2>(each) = key_;
      return input_.fill(out);
    }
    index_t jump(index_t wanted)
      requires jumps<Input>
    {
      return input_.jump(wanted);
    }
    void save(stage_state& out) const {
      out.write(key_, std::optional(stream_));
      input_.save(out);
    }
    void restore(stage_reader& in) {
      in.read(key_);
      // `restore_lanes` gives every rank one key, and they must not all draw the same.
      if (in.read<std::optional<index_t>>().value_or(stream_) != stream_) key_ = combine_hashes(key_, to_size(stream_));
      input_.restore(in);
    }

  private:
    counting_cursor<Input> input_;
    index_t stream_;
    std::uint64_t key_;
  };
};

}  // namespace detail

/// `f(element, random)`, where `random` is a `philox` keyed by the seed, the stream, the pass and the
/// element's ordinal, so that neither threads nor a restart change a draw.
template <class F>
[[nodiscard]] auto random_map(F f, const random_map_options& options = {}) {
  using calls = detail::calls<detail::with_generator<F>, false>;
  return detail::node_stage<calls>([function = detail::box<F>(std::move(f)),
                                    threads = detail::thread_count("random_map", options.threads),
                                    options]<class Input>(const Input& input) {
    using verdict = detail::map_check<detail::with_generator<F>, detail::item_t<Input>, F>;
    if constexpr (detail::passes<verdict>) {
      return detail::random_map_node<Input, F>{{{input}},
                                               function,
                                               threads,
                                               options.stream,
                                               detail::share_of(detail::outline_of(input)),
                                               detail::make_carryover(options.seed),
                                               options.redraw};
    } else {
      return detail::refusal<verdict>{};
    }
  });
}

}  // namespace sluice::inline SLUICE_ABI
