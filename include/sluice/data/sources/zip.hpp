#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/node/branch.hpp>
#include <sluice/data/runtime/pairing.hpp>

// `zip`, which reads several datasets side by side.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// The epochs from which all the branches of a `zip` start.
struct zip_start {
  epoch_table epochs;
};

template <std::size_t I, class Input>
struct zip_input {
  zip_input(const Input& input, const context& where, epoch_table& start, const std::vector<uneven_skip>& skips)
      : scope{&skips, I, where.branch}, reader(input, inside(where), start) {}

  [[nodiscard]] context inside(context where) const {
    if (!scope.skips->empty()) where.branch = &scope;
    return where;
  }

  zip_branch scope;
  branch<Input> reader;
};

/// What a `zip` says if its inputs do not end together.
struct length_rule {
  /// Null if they need not.
  const char* mismatch = nullptr;
  const char* advice = "";
};

template <class Indices, class... Inputs>
struct zip_node;

template <std::size_t... I, class... Inputs>
struct zip_node<std::index_sequence<I...>, Inputs...> : mover_node<Inputs...> {
  using token = std::tuple<token_t<Inputs>...>;
  using item = std::tuple<item_t<Inputs>...>;
  static constexpr bool indexable = (Inputs::indexable && ...);

  explicit zip_node(const Inputs&... branches, length_rule given) : inputs(branches...), lengths(given) {
    if constexpr (sizeof...(Inputs) > 1 && (Inputs::carries_over || ...))
      skips = find_uneven_skips({outline_of(branches)...});
    if (lengths.mismatch == nullptr || sizeof...(Inputs) == 1) return;
    if constexpr (!indexable) may_go_on = {runs_on(outline_of(branches))...};
    const index_t most = std::max({branches.size()...});
    for (const index_t each : {branches.size()...}) {
      if (is_known(each) && each != most) refuse_sizes({branches.size()...});
    }
  }

  std::tuple<Inputs...> inputs;
  length_rule lengths;
  /// Which inputs are endless, and so are expected to outlast the others.
  std::array<bool, sizeof...(Inputs)> may_go_on{};
  std::vector<uneven_skip> skips;

  [[noreturn]] SLUICE_COLD void refuse_sizes(std::initializer_list<index_t> sizes) const {
    std::string known;
    for (const index_t each : sizes) known += is_known(each) ? join(known.empty() ? "" : " and ", each) : "";
    fail(lengths.mismatch, ": ", known, lengths.advice);
  }

  void for_each_input(const auto& f) const { (f(std::get<I>(inputs)), ...); }
  [[nodiscard]] index_t size() const {
    const std::array sizes{std::get<I>(inputs).size()...};
    if (lengths.mismatch == nullptr && std::count(sizes.begin(), sizes.end(), 0) > 0) return 0;
    if (std::count(sizes.begin(), sizes.end(), unknown) > 0) return unknown;
    return *std::min_element(sizes.begin(), sizes.end(),
                             [](index_t a, index_t b) { return to_size(a) < to_size(b); });  // Endless is the largest.
  }
  [[nodiscard]] SLUICE_INLINE token token_at(index_t position) const {
    return {std::get<I>(inputs).token_at(position)...};
  }
  [[nodiscard]] SLUICE_INLINE auto rows(index_t first, index_t count) const
    requires(contiguous_rows<Inputs> && ...)
  {
    return std::make_tuple(std::get<I>(inputs).rows(first, count)...);
  }
  [[nodiscard]] index_t threads() const { return std::max({std::get<I>(inputs).threads()...}); }
  [[nodiscard]] std::size_t footprint() const { return (std::get<I>(inputs).footprint() + ...); }
  SLUICE_INLINE void prefetch(const token& held, prefetch_target target) const {
    (std::get<I>(inputs).prefetch(std::get<I>(held), target), ...);
  }
  template <class Token, class... Items>
  SLUICE_INLINE void visit(Token&& held, const auto& sink, Items&&... items) const {
    constexpr std::size_t next = sizeof...(Items);
    if constexpr (next == sizeof...(Inputs)) {
      sink(std::forward_as_tuple(std::forward<Items>(items)...));
    } else {
      // NOLINTBEGIN(bugprone-use-after-move): each use takes another member
      std::get<next>(inputs).visit(
          std::get<next>(std::forward<Token>(held)), [&]<class Item>(Item&& value) SLUICE_INLINE_LAMBDA {
            visit(std::forward<Token>(held), sink, std::forward<Items>(items)..., std::forward<Item>(value));
          });
      // NOLINTEND(bugprone-use-after-move)
    }
  }
  void describe(stage_info& out) const {
    out.set("zip", {{"% inputs", sizeof...(Inputs)}});
    out.keeps_places = out.ends_with_any_input = true;
    out.addresses.push_back(lengths.mismatch);
    if constexpr ((Inputs::carries_over || ...)) {
      const auto shared = std::ssize(shared_random_stages(out.inputs));
      if (shared > 0) out.arguments.emplace_back("% shared random stages", shared);
    }
  }

  class cursor : zip_start, zip_input<I, Inputs>... {
  public:
    cursor(const zip_node& node, const context& where)
        : zip_start(start(node, where)),
          zip_input<I, Inputs>(std::get<I>(node.inputs), where, zip_start::epochs, node.skips)...,
          node_(node),
          where_(where) {}

    bool next(token& out) {
      while (!read_tuple(out) && !ended_) where_.check_wanted();
      return !ended_;
    }
    index_t jump(index_t wanted)
      requires(indexable && (jumps<Inputs> && ...))
    {
      return ended_ ? 0 : std::min({zip_input<I, Inputs>::reader.cursor.jump(wanted)...});
    }
    void save(stage_state& out) const {
      if (unfinished_ && progress_.read > 0) refuse_to_save_in_fault();
      out.write(ended_);
      (out.add_input(zip_input<I, Inputs>::reader), ...);
    }
    void restore(stage_reader& in) {
      in.read(ended_);
      (in.restore_input(zip_input<I, Inputs>::reader), ...);
    }

  private:
    struct tuple_progress {
      /// How many branches have been read.
      std::size_t read = 0;
      /// Whether one of those had ended, and whether one had not that must end with it.
      bool has_ended = false;
      bool has_more = false;
      bool is_dropped = false;
      std::exception_ptr error;
    };

    static zip_start start([[maybe_unused]] const zip_node& node, [[maybe_unused]] const context& where) {
      zip_start made;
      if constexpr ((Inputs::carries_over || ...)) (void)with_own_epochs(node, made.epochs, where);
      return made;
    }

    /// False if a branch skipped its record. If one fails, the others still move on, so that they stay in step.
    bool read_tuple(token& out) {
      if (ended_) return true;
      tuple_progress now;
      if (unfinished_) [[unlikely]] {
        out = *std::exchange(unfinished_, std::nullopt);
        now = std::move(progress_);
      }
      const auto read = [&](std::size_t index, auto& input, auto& held) {
        const bool must_end = node_.lengths.mismatch != nullptr && !node_.may_go_on[index];
        if (index < now.read || (now.has_ended && !must_end)) return;
        filled got = pull(input, std::span(&held, 1));
        const bool is_over = got.is_empty();
        if (got.error) [[unlikely]]
          note_error(std::move(got.error), now, out);
        now.has_ended = now.has_ended || is_over;
        now.has_more = now.has_more || (must_end && !is_over);
        now.read = index + 1;
      };
      (read(I, zip_input<I, Inputs>::reader.cursor, std::get<I>(out)), ...);
      ended_ = now.has_ended;
      if (ended_ && now.has_more)
        fail<unskippable<invalid_argument>>(node_.lengths.mismatch, ": one ended before the other",
                                            node_.lengths.advice);
      if (now.error) hand_over(now.error);
      return !now.is_dropped;
    }
    SLUICE_COLD void note_error(std::exception_ptr error, tuple_progress& now, token& out) {
      if (is_system_fault(error)) {
        unfinished_ = std::move(out);
        progress_ = std::move(now);
        hand_over(error);
      }
      const dropping dropped = dropping_of(error, &node_.skips);
      now.is_dropped = now.is_dropped || dropped == dropping::here;
      if (dropped == dropping::further_out || (dropped == dropping::none && !now.error)) now.error = std::move(error);
    }

    const zip_node& node_;
    context where_;
    bool ended_ = false;
    /// What the earlier branches gave, while a later one meets a system fault.
    std::optional<token> unfinished_;
    tuple_progress progress_;
  };
};

template <dataset... Ds>
auto zip_by(length_rule lengths, const Ds&... inputs) {
  return make_dataset(zip_node<std::index_sequence_for<Ds...>, node_t<Ds>...>(node_of(inputs)..., lengths));
}

inline constexpr length_rule equal_lengths{"zip: the inputs differ in length",
                                           ". To drop the rest of the longer, use zip_shortest"};

}  // namespace detail

/// Tuples of one element from each dataset. They must end together, but for those that are endless. Branches of one
/// dataset stay paired: they read the same epoch of a shuffle that they share, and a record that one skips is left out
/// of all.
template <dataset... Ds>
  requires(sizeof...(Ds) > 0)
[[nodiscard]] auto zip(const Ds&... inputs) {
  return detail::zip_by(detail::equal_lengths, inputs...);
}

/// The same until the shortest ends, as in TensorFlow.
template <dataset... Ds>
  requires(sizeof...(Ds) > 0)
[[nodiscard]] auto zip_shortest(const Ds&... inputs) {
  return detail::zip_by({}, inputs...);
}

}  // namespace sluice::inline SLUICE_ABI
