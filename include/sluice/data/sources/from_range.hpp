#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/node/digest.hpp>

// `from_range`, a source from any standard or range-v3 range.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// What `*it` stands for: a proxy, such as `vector<bool>`'s, becomes its value.
template <class Range>
using range_item = std::conditional_t<std::is_reference_v<std::ranges::range_reference_t<Range>> ||
                                          !arithmetic<std::ranges::range_value_t<Range>>,
                                      std::ranges::range_reference_t<Range>, std::ranges::range_value_t<Range>>;

/// Items that are computed may be costly, so only the first few of those are digested.
template <class Range>
void digest_range([[maybe_unused]] digester& out, [[maybe_unused]] Range& items) {
  if constexpr (std::ranges::sized_range<Range> && std::ranges::forward_range<Range>) {
    const auto total = static_cast<std::size_t>(std::ranges::size(items));
    constexpr bool stored =
        std::is_reference_v<std::ranges::range_reference_t<Range>> || !std::ranges::view<plain<Range>>;
    out.add(total);
    sample_evenly(
        stored ? total : std::min<std::size_t>(total, 64), out.item_limit(), [&](std::size_t first, std::size_t count) {
          auto it =
              std::ranges::next(std::ranges::begin(items), static_cast<std::ranges::range_difference_t<Range>>(first));
          for (; count > 0; --count, ++it) digest_value(out, static_cast<range_item<Range>>(*it));
        });
  }
}

template <class Range>
struct indexed_range_node : indexed_node {
  using item = plain<range_item<const Range>>;
  /// A view may compute its items, as a `map` does.
  static constexpr bool deferred =
      !std::is_reference_v<std::ranges::range_reference_t<const Range>> && !std::ranges::borrowed_range<Range>;

  std::shared_ptr<const Range> items;

  [[nodiscard]] index_t size() const { return integer(static_cast<std::uint64_t>(std::ranges::size(*items))); }
  [[nodiscard]] static std::size_t footprint() { return sizeof(item); }
  SLUICE_INLINE void prefetch([[maybe_unused]] index_t i, prefetch_target) const {
    if constexpr (std::ranges::contiguous_range<const Range>) prefetch_line(std::ranges::data(*items) + i);
  }
  SLUICE_INLINE void visit(index_t i, const auto& sink) const {
    const auto it = std::ranges::begin(*items) + static_cast<std::ranges::range_difference_t<const Range>>(i);
    const item& value = *it;
    sink(value);
  }
  [[nodiscard]] SLUICE_INLINE auto rows(index_t first, index_t count) const
    requires(std::ranges::contiguous_range<const Range> && number<item>)
  {
    return tensor_view<const item, dyn>(std::ranges::data(*items) + first, {unchecked{}, {count}});
  }
  void describe(stage_info& out) const {
    out.set("from_range", {its_element_type});
    out.add_source(items.get());
  }
  void digest(digester& out) const { digest_range(out, *items); }
};

template <class Range>
struct streamed_range_node : producer_node<owned_t<range_item<Range>>> {
  using token = std::optional<owned_t<range_item<Range>>>;
  static constexpr bool multipass = std::ranges::forward_range<Range>;
  static constexpr bool resumable = multipass;

  struct shared_range {
    explicit shared_range(Range kept) : items(std::move(kept)) {}
    Range items;
    fork_safe_mutex mutex;  // Some views change themselves in `begin`.
    bool begun = false;
  };
  std::shared_ptr<shared_range> range;

  [[nodiscard]] index_t size() const {
    if constexpr (std::ranges::sized_range<Range> && multipass) {
      return static_cast<index_t>(std::ranges::size(range->items));
    } else {
      using end = std::ranges::sentinel_t<Range>;
      return std::same_as<end, std::unreachable_sentinel_t> || std::same_as<end, ::ranges::unreachable_sentinel_t>
                 ? endless
                 : unknown;
    }
  }
  void describe(stage_info& out) const {
    out.set("from_range", {its_element_type});
    out.add_source(range.get());
  }
  void digest(digester& out) const {
    const std::lock_guard lock(range->mutex);
    digest_range(out, range->items);
  }

  class cursor {
  public:
    cursor(const streamed_range_node& node, const context& where) : shared_(*node.range), buffers_(where.buffers()) {}

    /// Steps on only when the next item is wanted, since that may block.
    bool next(token& out) {
      if (ended_) return false;
      ended_ = true;  // A range that throws while stepping cannot go on.
      if (it_) {
        ++*it_;
      } else {
        begin();
      }
      if (*it_ == std::ranges::end(shared_.items)) return false;
      ended_ = false;
      ++read_;
      out = own(static_cast<range_item<Range>>(**it_), buffers_);
      return true;
    }
    void save(stage_state& out) const {
      write_count(out, read_);
      out.write(ended_);
    }
    void restore(stage_reader& in) {
      read_ = read_at_most(in, max_index);
      in.read(ended_);
    }

  private:
    void begin() {
      const std::lock_guard lock(shared_.mutex);
      if (std::exchange(shared_.begun, true) && !multipass) {
        fail<failed_precondition>("from_range: this range can be read only once: add cache(), or use from_generator");
      }
      auto& it = it_.emplace(std::ranges::begin(shared_.items));
      if (read_ > 0)
        std::ranges::advance(it, static_cast<std::ranges::range_difference_t<Range>>(read_),
                             std::ranges::end(shared_.items));
    }

    shared_range& shared_;
    pool* buffers_;
    std::optional<std::ranges::iterator_t<Range>> it_;
    index_t read_ = 0;
    bool ended_ = false;
  };
};

}  // namespace detail

/// The items of a standard or range-v3 range, which is moved in or copied; a view borrows as it always
/// does. A sized random-access range is an indexable source. A single-pass one can be read once, and not saved.
template <std::ranges::input_range Range>
  requires std::constructible_from<detail::plain<Range>, Range>
[[nodiscard]] auto from_range(Range&& items) {
  using kept = detail::plain<Range>;
  if constexpr (dataset<kept>) {
    return kept(std::forward<Range>(items));
  } else if constexpr (std::ranges::random_access_range<const kept> && std::ranges::sized_range<const kept>) {
    return detail::make_dataset(
        detail::indexed_range_node<kept>{{}, std::make_shared<const kept>(std::forward<Range>(items))});
  } else {
    using node = detail::streamed_range_node<kept>;
    return detail::make_dataset(node{{}, std::make_shared<typename node::shared_range>(std::forward<Range>(items))});
  }
}

/// From a braced list: `from_range({3, 1, 4})`.
template <class T>
[[nodiscard]] auto from_range(std::initializer_list<T> items) {
  return from_range(std::vector<T>(items));
}

}  // namespace sluice::inline SLUICE_ABI
