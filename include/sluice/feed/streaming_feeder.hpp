#pragma once
#include <sluice/feed/data_feeder.hpp>

// Batches of features and labels from ranges that are read once.
namespace sluice::inline SLUICE_ABI {

/// A stream is read once and in order, so there is no shuffle and there are no epochs.
struct streaming_feeder_options {
  detail::integer batch_size = 1;
};

namespace detail {

/// Checks each example against the first, and lets the first be seen ahead of a pass without being lost.
template <class Input, class Rule>
struct stream_node : producer_node<element_of<Input>, Input> {
  using example = element_of<Input>;
  static constexpr bool resumable = Input::resumable;
  static constexpr input_count input_kind = input_count::several;

  /// A pass that was started only to see its first example, and which the next cursor takes over.
  struct preview {
    fork_safe_mutex mutex;
    std::optional<example> first;
    std::optional<pass_handle<Input>> opened;
  };

  pipeline<Input> input;
  example_feeder<Rule> feed;
  std::shared_ptr<preview> seen;

  void for_each_input(const auto& f) const { f(node_of(input)); }
  [[nodiscard]] index_t size() const { return node_of(input).size(); }
  void describe(stage_info& out) const { out.set("streaming_data_feeder"); }
  /// Of an empty stream, a default-made one.
  [[nodiscard]] example first_example() const {
    const std::lock_guard lock(seen->mutex);
    if (!seen->first) {
      const bool rereadable = resumable && !any_stage(outline_of(node_of(input)),
                                                      [](const stage_info& each) { return !each.is_resumable; });
      const auto pass = rereadable ? input.pass({.epoch = 0}) : seen->opened.emplace(input.pass());
      seen->first = pass.begin() == pass.end() ? example{} : *pass.begin();
    }
    return *seen->first;
  }

  class cursor {
  public:
    cursor(const stream_node& node, const context& where) : node_(node) {
      const std::lock_guard lock(node.seen->mutex);
      opened_ = std::exchange(node.seen->opened, std::nullopt);
      if (!opened_) reader_.emplace(node_of(node.input), where);
    }

    bool next(std::optional<example>& out) {
      const index_t row = rows_++;
      if (opened_) out = opened_->next();
      if (opened_ ? !out : !reader_->next(out)) return false;
      const auto where = [row] { return join("streaming_data_feeder: row ", row); };
      check_shapes(*out, where);
      node_.feed.check(*out, where);
      return true;
    }
    void save(stage_state& out) const {
      out.write(rows_, extents_);
      out.add_input(reader_);
    }
    void restore(stage_reader& in) {
      in.read(rows_, extents_);
      in.restore_input(reader_.value());
    }

  private:
    /// `extents_` has each field's rank, then its extents.
    void check_shapes(const example& found, const auto& where) {
      const bool first = extents_.empty();
      if (first) remember(found);
      std::size_t at = 0;
      (void)transform_fields(found, as_inputs{}, [&](const auto& x, as_inputs, piece) {
        const auto shape = example_extents(x);
        if (first) extents_.push_back(std::ssize(shape));
        if (first) extents_.insert(extents_.end(), shape.begin(), shape.end());
        if (at >= extents_.size()) fail(where(), ": it has more fields than the first");
        const auto expected =
            std::span(extents_).subspan(at + 1).first(std::min(to_size(extents_[at]), extents_.size() - at - 1));
        if (!std::equal(shape.begin(), shape.end(), expected.begin(), expected.end()))
          fail(where(), ": expected the first row's shape ", expected, ", got ", shape);
        at += 1 + expected.size();
        return 0;
      });
    }

    void remember(const example& first) const {
      const std::lock_guard lock(node_.seen->mutex);
      if (!node_.seen->first) node_.seen->first = own(first, nullptr);
    }

    const stream_node& node_;
    std::optional<pass_handle<Input>> opened_;
    std::optional<element_reader<Input>> reader_;
    index_t rows_ = 0;
    std::vector<index_t> extents_;
  };
};

template <class X, class Y>
auto stream_of(X&& x, [[maybe_unused]] Y&& y) {
  if constexpr (std::same_as<plain<Y>, no_labels_t>) {
    return examples_of(std::forward<X>(x));
  } else {
    return paired(examples_of(std::forward<X>(x)), examples_of(std::forward<Y>(y)),
                  "streaming_data_feeder: x and y differ in length");
  }
}

template <class Input, class Rule>
auto feed_stream(const stream_node<Input, Rule>& examples, index_t batch_size) {
  return make_dataset(examples) | map(examples.feed) |
         batch(positive("streaming_data_feeder", "a batch size", batch_size));
}

template <class Input, class Rule>
using stream_feeder_base = decltype(feed_stream(std::declval<stream_node<Input, Rule>>(), 0));

}  // namespace detail

/// Batches from ranges, generators or datasets of examples, endless ones too, in their order.
template <class Input, class Rule>
class streaming_data_feeder : public detail::stream_feeder_base<Input, Rule> {
  using source = detail::stream_node<Input, Rule>;

public:
  streaming_data_feeder() = default;
  template <class X, class Y, class Classes>
  streaming_data_feeder(X&& x, Y&& y, const Classes& n_classes, const streaming_feeder_options& options = {})
      : streaming_data_feeder(source{{},
                                     detail::stream_of(std::forward<X>(x), std::forward<Y>(y)),
                                     {detail::rule_of<Y>(n_classes)},
                                     std::make_shared<typename source::preview>()},
                              options.batch_size) {}

  /// The only feed param.
  [[nodiscard]] index_t batch_size() const { return batch_size_; }
  /// As `data_feeder`'s. These read the first example if no pass has, and do not lose it.
  [[nodiscard]] auto input_shape() const {
    return examples_->feed.template shapes<0>(examples_->first_example(), batch_size_);
  }
  [[nodiscard]] auto output_shape() const
    requires detail::example_feeder<Rule>::labelled
  {
    return examples_->feed.template shapes<1>(examples_->first_example(), batch_size_);
  }

private:
  streaming_data_feeder(const source& examples, index_t size)
      : detail::stream_feeder_base<Input, Rule>(detail::feed_stream(examples, size).with_name("streaming_data_feeder")),
        examples_(std::make_shared<const source>(examples)),
        batch_size_(size) {}

  std::shared_ptr<const source> examples_;
  index_t batch_size_ = 1;
};

template <class X, class Y, class Classes>
streaming_data_feeder(X&&, Y&&, const Classes&, const streaming_feeder_options& = {})
    -> streaming_data_feeder<detail::node_t<decltype(detail::stream_of(std::declval<X>(), std::declval<Y>()))>,
                             detail::rule_for_labels<Y, Classes>>;

}  // namespace sluice::inline SLUICE_ABI
