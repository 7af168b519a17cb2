#pragma once
#include <sluice/data/stage.hpp>

// `cache`, which keeps a pass in memory for the next.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class Element>
struct cached_pass {
  std::vector<Element> elements;
  /// Each with its place in the pass.
  std::vector<std::pair<std::size_t, std::exception_ptr>> errors;

  [[nodiscard]] std::size_t places() const { return elements.size() + errors.size(); }
  void save(state_writer& out) const { out.write(elements, errors); }
  void restore(state_reader& in) {
    in.read(elements, errors);
    for (std::size_t i = 0; i < errors.size(); ++i)
      expect_state(errors[i].first < places() && (i == 0 || errors[i - 1].first < errors[i].first));
  }

  static carryover::cache_codec codec() {
    if constexpr (encodable<Element>) {
      return {[](state_writer& out, const void* whole) { out.write(*static_cast<const cached_pass*>(whole)); },
              [](state_reader& in) -> std::shared_ptr<const void> {
                auto whole = std::make_shared<cached_pass>();
                return in.read(*whole), whole;
              }};
    } else {
      return {};
    }
  }
};

/// Its tokens share the cache's tensors, and so are copied before anyone can write to them.
template <class Input, class Element = element_of<Input>>
struct cache_node : producer_node<Element, Input> {
  using contents = cached_pass<Element>;
  using held = std::vector<Element>;
  static constexpr bool carries_over = true;
  static constexpr bool resumable = Input::resumable && encodable<Element>;

  Input input;
  std::shared_ptr<carryover> carries;

  [[nodiscard]] index_t size() const {
    const auto full = std::static_pointer_cast<const contents>(carries->get(-1).elements);
    return full ? static_cast<index_t>(full->places()) : input.size();
  }
  void describe(stage_info& out) const {
    out.set("cache");
    out.carries = carries;
  }

  class cursor {
  public:
    cursor(const cache_node& node, const context& where)
        : node_(node),
          where_(where),
          use_{node.carries.get(), where.lane},
          is_captured_((*where.epochs)[use_].captured_as != 0) {
      where_.batch_buffers = nullptr;  // What is kept for good must not use up pinned memory.
      where_.order.checks_cache = true;
      if (!where.pass->is_restoring) start();
    }

    bool next(std::optional<Element>& out) {
      if (!input_ && !full_ && !ended_) start();
      // A captured cache is not saved, so a restored reader of one may find it empty.
      while (input_ && recorded_.places() < read_ && !spoiled_) (void)record(out);
      if (input_) {
        filled got = record(out);
        if (got.error) hand_over(got.error);
        return got.count > 0;
      }
      if (ended_ || read_ >= full_->places()) return false;
      const auto error = std::partition_point(full_->errors.begin(), full_->errors.end(),
                                              [&](const auto& each) { return each.first < read_; });
      if (error != full_->errors.end() && error->first == read_)
        return ++read_, std::rethrow_exception(error->second), true;
      out = full_->elements[read_++ - to_size(error - full_->errors.begin())];
      return true;
    }

    void save(stage_state& out) const {
      out.write(read_, ended_, spoiled_, recorded_);
      out.add_input(input_);
      if (input_ && is_captured_) first_epochs_.save_differences(out.inputs.back().branch_epochs);
    }
    void restore(stage_reader& in) {
      in.read(read_, ended_, spoiled_, recorded_);
      stage_reader saved = in.next_input();
      if (!saved.saved.is_open) return;
      const context inner = for_input();
      if (is_captured_) first_epochs_.restore_differences(saved.saved.branch_epochs);
      input_.emplace(node_.input, inner).restore(saved);
    }

  private:
    void start() {
      full_ = std::static_pointer_cast<const contents>(is_captured_ ? use_.of->get(use_.lane).elements
                                                                    : (*where_.epochs)[use_].value.elements);
      if (!full_) input_.emplace(node_.input, for_input());
    }

    /// A cache that the function of a `flat_map` captures is filled by whichever part gets there first. So that this
    /// makes no difference, every part reads its input's first epoch.
    context for_input() {
      if (!is_captured_) return where_;
      const context inner = with_own_epochs(node_.input, first_epochs_, where_);
      for (epoch_table::entry& each : first_epochs_.entries) each.value = {.seed = each.value.seed};
      first_epochs_.held_changes = &ignored_changes_;
      return inner;
    }

    /// Reads one place. Errors of a random input are kept in their places, since reading it again would give another
    /// pass. Any other input is read again until a pass has no error.
    filled record(std::optional<Element>& out) {
      filled got = pull(*input_, std::span(&out, 1));
      if (got.error && places(got) == 0) hand_over(got.error);
      if (got.error && !(use_.of->is_per_lane && is_fault_of_element(got.error))) spoiled_ = true;
      if (spoiled_) recorded_ = {};
      if (!spoiled_ && got.error) recorded_.errors.emplace_back(recorded_.places(), got.error);
      if (!spoiled_ && out) recorded_.elements.push_back(*out);
      if (got.is_empty()) finish();
      return got;
    }
    void finish() {
      input_.reset();
      ended_ = true;
      if (spoiled_) return;
      const carried full{.elements =
                             use_.of->one_copy_of(std::make_shared<const contents>(std::exchange(recorded_, {})))};
      if (!is_captured_) return where_.epochs->apply({use_, full});
      use_.of->with(use_.lane, [&](carried& shared) { shared.catch_up_with(full); });
    }

    const cache_node& node_;
    context where_;
    carryover_use use_;
    bool is_captured_;
    std::vector<epoch_table::change> ignored_changes_;
    epoch_table first_epochs_;
    std::shared_ptr<const contents> full_;
    std::optional<element_reader<Input>> input_;
    contents recorded_;
    /// The places that it has replayed.
    std::size_t read_ = 0;
    bool ended_ = false;
    bool spoiled_ = false;
  };
};

}  // namespace detail

/// Once a pass has seen the input's end, later passes replay it from memory and leave the input alone. After a random
/// stage, its `.reshuffle` or `.redraw` must be stated.
[[nodiscard]] inline auto cache() {
  return detail::node_stage([]<class Input>(const Input& input) {
    bool is_random = false;
    if constexpr (Input::carries_over) {
      const detail::stage_info stages = detail::outline_of(input);
      detail::check_can_cache(stages);
      is_random = detail::is_random(stages);
    }
    return detail::cache_node<Input>{
        {},
        input,
        std::make_shared<detail::carryover>(detail::cached_pass<detail::element_of<Input>>::codec(), is_random)};
  });
}

}  // namespace sluice::inline SLUICE_ABI
