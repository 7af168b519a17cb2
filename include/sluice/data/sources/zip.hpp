#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/sources/zip_pairing.hpp>

// `zip`, which reads several datasets side by side.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <std::size_t I, class Input>
struct branch_cursor {
  branch_cursor(const Input& input, const context& where, zip_pass& zip)
      : scope{&zip, I}, branch(input, in_branch(where, scope)) {}

  zip_branch scope;
  cursor_t<Input> branch;
};

template <class Indices, class... Inputs>
struct zip_node;

template <std::size_t... I, class... Inputs>
struct zip_node<std::index_sequence<I...>, Inputs...> : mover_node<Inputs...> {
  using token = std::tuple<token_t<Inputs>...>;
  using item = std::tuple<item_t<Inputs>...>;
  static constexpr bool indexable = (Inputs::indexable && ...);

  explicit zip_node(const Inputs&... branches, const char* unequal = nullptr) : inputs(branches...), mismatch(unequal) {
    if constexpr (sizeof...(Inputs) > 1 && (Inputs::shares_state || ...))
      pairs = find_pairing({{summarize(branches), branches.size() == endless}...});
  }

  std::tuple<Inputs...> inputs;
  /// If set, the inputs must end together, and this begins the error if they do not.
  const char* mismatch;
  /// Null if there is nothing to pair.
  std::shared_ptr<const pairing> pairs;

  void for_each_input(const auto& f) const { (f(std::get<I>(inputs)), ...); }
  [[nodiscard]] index_t size() const {
    const std::array sizes{std::get<I>(inputs).size()...};
    if (std::count(sizes.begin(), sizes.end(), 0) > 0) return 0;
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
  SLUICE_INLINE void prefetch(const token& held) const { (std::get<I>(inputs).prefetch(std::get<I>(held)), ...); }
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
  void describe(summary& out) const {
    out.open("zip");
    (out.branch(std::get<I>(inputs)), ...);
    const std::size_t paired = pairs ? pairs->counters.size() : 0;
    out.close(join(sizeof...(Inputs), " inputs", paired > 0 ? join(", ", paired, " shared random stages") : ""), true);
  }

  class cursor : zip_pass, branch_cursor<I, Inputs>... {
  public:
    cursor(const zip_node& node, const context& where)
        : zip_pass(start_zip(node.pairs.get(), sizeof...(Inputs), where)),
          branch_cursor<I, Inputs>(std::get<I>(node.inputs), where, *this)...,
          where_(where),
          mismatch_(node.mismatch) {}

    bool next(token& out) {
      while (!read_tuple(out) && !ended_) where_.check_wanted();
      return !ended_;
    }
    index_t jump(index_t wanted)
      requires(indexable && (jumps<Inputs> && ...))
    {
      return ended_ ? 0 : std::min({branch_cursor<I, Inputs>::branch.jump(wanted)...});
    }
    void save(state_writer& out) const {
      for (const paired_epochs& each : epochs) out.write(each);
      out.write(ended_, branch_cursor<I, Inputs>::branch...);
    }
    void restore(state_reader& in) {
      for (paired_epochs& each : epochs) {
        if (state_access::format(in) > 1) in.read(each);
      }
      in.read(ended_, branch_cursor<I, Inputs>::branch...);
    }

  private:
    /// False if a branch skipped its record. If one fails, the others still move on, so that they stay in step.
    bool read_tuple(token& out) {
      bool is_dropped = false;
      std::exception_ptr error;
      std::size_t going = 0;
      const bool read_all = mismatch_ != nullptr && !ended_;
      const auto read = [&](auto& input, auto& held) {
        filled got = pull(input, std::span(&held, 1));
        ended_ = ended_ || places(got) == 0;
        going += to_size(places(got));
        if (!got.error) return;
        const dropping dropped = dropping_of(got.error, *this);
        is_dropped = is_dropped || dropped == dropping::here;
        if (dropped == dropping::further_out || (dropped == dropping::none && !error)) error = std::move(got.error);
      };
      ((ended_ && !read_all ? void() : read(branch_cursor<I, Inputs>::branch, std::get<I>(out))), ...);
      if (read_all && ended_ && going > 0) fail(mismatch_, ": one ended before the other");
      if (error) std::rethrow_exception(error);
      return !is_dropped;
    }

    context where_;
    const char* mismatch_;
    bool ended_ = false;
  };
};

}  // namespace detail

/// Tuples of one element from each dataset, until the shortest ends. Branches of one dataset stay paired: they read
/// the same epoch of a shuffle that they share, and a record that one skips is left out of all.
template <dataset... Ds>
  requires(sizeof...(Ds) > 0)
[[nodiscard]] auto zip(const Ds&... inputs) {
  return detail::make_dataset(
      detail::zip_node<std::index_sequence_for<Ds...>, detail::node_t<Ds>...>(detail::node_of(inputs)...));
}

}  // namespace sluice::inline SLUICE_ABI
