#pragma once
#include <sluice/data/stages/enumerate.hpp>
#include <sluice/data/stages/interleave/part.hpp>

// The round robin of `interleave`. It runs on threads in two ways. With its own, each part is read ahead and the next
// parts are opened ahead. With those of a later stage, it passes on the parts' tokens, and they are visited there.
namespace sluice::inline SLUICE_ABI::detail {

struct cycle_rule {
  index_t length;
  index_t block;
  index_t threads;
  /// The input's, as in `share_of`.
  index_t share;
};

/// Its items are the open parts of a `Cycle`, whose tokens are the input's with their ordinals.
template <class Input, class Part, class Cycle>
struct opening_node : root_node {
  using token = std::tuple<token_t<Input>, index_t>;
  using item = std::shared_ptr<Part>;
  static constexpr bool deferred = true;
  static constexpr bool resumable = Input::resumable;
  static constexpr bool carries_over = Input::carries_over;
  static constexpr input_count input_kind = input_count::one;
  static constexpr int state_version = no_state;

  const Input& input;
  const Cycle& cycle;

  void visit(token held, const auto& sink) const { sink(cycle.open(std::move(std::get<0>(held)), std::get<1>(held))); }

  struct cursor : counting_cursor<Input> {
    cursor(const opening_node& node, const context& where) : counting_cursor<Input>(node.input, where) {}

    void save(stage_state& out) const { this->input_.save(out); }
    void restore(stage_reader& in) { this->input_.restore(in); }
    void count_from(index_t ordinal) { this->seen_ = ordinal; }
  };
};

template <class Input, class F, bool Threaded>
struct cycle_node : root_node {
  using part_type = part<Input, F, Threaded>;
  using inner = typename part_type::inner;
  using item = element_of<inner>;
  static constexpr bool deferred = inner::deferred;
  static constexpr bool resumable = saves_tokens<Input> && inner::resumable;
  static constexpr bool carries_over = true;
  static constexpr input_count input_kind = input_count::several;

  /// An element that a part's own threads have computed, or else a token of that part.
  struct token {
    std::shared_ptr<part_type> from;
    token_t<inner> held{};
    std::optional<item> element;
  };

  std::shared_ptr<const part_maker<Input, F>> maker;
  cycle_rule rule;
  std::shared_ptr<carryover> carries;

  void for_each_input(const auto& f) const { f(maker->input); }

  static void visit(token&& held, const auto& sink) {  // NOLINT(cppcoreguidelines-rvalue-reference-param-not-moved)
    if (held.element) return sink(*std::exchange(held.element, std::nullopt));
    held.from->node().visit(std::move(held.held), sink);
  }

  class cursor {
    using opening = opening_node<Input, part_type, cursor>;

  public:
    cursor(const cycle_node& node, const context& where)
        : maker_(*node.maker),
          rule_(node.rule),
          setting_(take_setting(*node.carries, where)),
          opener_(opening_, where,
                  {.threads = rule_.threads,
                   .shares_threads = true,
                   .limits = {.depth = rule_.threads, .is_exact = true},
                   .feeds = part_type::reader_type::kind()}) {
      if (has_threads()) setting_.where.threads = opener_.ahead();
    }
    cursor(const cursor&) = delete;
    cursor& operator=(const cursor&) = delete;
    /// Tokens may keep a part, but its reader goes with this cursor.
    ~cursor() {
      if (opener_.ahead() != nullptr) opener_.ahead()->stop();
      for (const std::shared_ptr<part_type>& each : slots_) {
        if (each) each->reader.reset();
      }
    }

    bool next(token& out) {
      if (std::exchange(is_restored_, false)) [[unlikely]] {
        for (const std::shared_ptr<part_type>& each : slots_) each ? each->start_reading() : void();
      }
      while (!ended_ || busy_ > 0) {
        setting_.where.check_wanted();
        if (at_ == slots_.size()) slots_.emplace_back();  // Only as many as are used.
        if (!slots_[at_] && !ended_) fill_slot();
        if (slots_[at_] && read(out)) return true;
        move_on();
      }
      return false;
    }

    /// With threads, this is called on them.
    [[nodiscard]] std::shared_ptr<part_type> open(token_t<Input> held, index_t ordinal) const {
      auto made = std::make_shared<part_type>(maker_, setting_, std::move(held), ordinal);
      try {
        if (has_threads() && made->make()) made->begin();
        made->start_reading();
      } catch (const io_error&) {  // NOLINT(bugprone-empty-catch): it is tried again when its turn comes
      }
      return made;
    }

    void save(stage_state& out) const {
      out.add_input(opener_);
      out.write(setting_.keys.epoch, setting_.keys.seed, setting_.keys.are_distinct);
      write_count(out, slots_.size());
      for (const std::shared_ptr<part_type>& each : slots_) {
        out.write(static_cast<bool>(each));
        if (each) each->save(out);
      }
      write_count(out, at_);
      write_count(out, taken_);
      out.write(ended_);
      write_count(out, opened_);
    }
    void restore(stage_reader& in) {
      in.restore_input(opener_);
      in.read(setting_.keys.epoch, setting_.keys.seed, setting_.keys.are_distinct);
      for (std::size_t left = read_length(in); left > 0; --left) {
        slots_.push_back(in.read<bool>() ? part_type::restore(maker_, setting_, in) : nullptr);
        busy_ += slots_.back() ? 1 : 0;
      }
      at_ = to_size(read_at_most(in, std::ssize(slots_)));
      taken_ = read_at_most(in, rule_.block - 1);
      in.read(ended_);
      opener_.input_cursor().count_from(opened_ = read_at_most(in, max_index / 2));
      is_restored_ = true;
    }

  private:
    [[nodiscard]] bool has_threads() const { return Threaded && rule_.threads > 1; }

    [[nodiscard]] part_setting take_setting(carryover& own, const context& where) const {
      part_setting made{.where = where, .owner = {&own, where.lane}, .keys = {}, .has_threads = has_threads()};
      if constexpr (inner::carries_over) {
        made.is_in_doubt = is_in_doubt((*where.epochs)[made.owner], where);
        const auto [seed, epoch] = take_epoch(own, where, where.order.rule);
        made.keys = {epoch, seed};
      }
      made.where.read_ahead_bytes /= std::min(rule_.length, max_index / 2) + rule_.threads - 1;
      made.where.share = combine_shares(where.share, rule_.share);
      if (where.order.rule != order_rule::fixed) made.where.order.rule = order_rule::any;
      return made;
    }

    void fill_slot() {
      std::optional<std::shared_ptr<part_type>> opened;
      filled got = pull(opener_, std::span(&opened, 1));
      opened_ += places(got);
      ended_ = got.is_empty();
      if (got.error) hand_over(got.error);
      if (!opened) return;
      slots_[at_] = *std::move(opened);
      ++busy_;
    }
    SLUICE_NOINLINE void begin_part() try { slots_[at_]->begin(); } catch (const io_error&) {
      throw;
    } catch (...) {
      slots_[at_].reset();
      --busy_;
      throw;
    }

    bool read(token& out) {
      std::shared_ptr<part_type>& from = slots_[at_];
      if (!from->reader) begin_part();
      auto& reader = *from->reader;  // NOLINT(bugprone-unchecked-optional-access): it has just begun
      filled got = reader.ahead() != nullptr ? pull(reader, std::span(&out.element, 1))
                                             : pull(reader.input_cursor(), std::span(&out.held, 1));
      if (places(got) == 0) {
        if (got.error) hand_over(got.error);
        out = {};
        std::exchange(from, {})->reader.reset();
        --busy_;
        return false;
      }
      if (reader.ahead() == nullptr) {
        out.element.reset();
        if (out.from.get() != from.get()) out.from = from;
      }
      if (++taken_ == rule_.block) move_on();
      if (got.error) hand_over(got.error);
      return true;
    }

    void move_on() {
      taken_ = 0;
      if (++at_ < to_size(rule_.length) && !(ended_ && at_ == slots_.size())) return;
      at_ = 0;
      // They will stay empty, and passing them in every round would cost more than the elements.
      if (ended_ && busy_ < std::ssize(slots_)) std::erase_if(slots_, [](const auto& each) { return !each; });
    }

    const part_maker<Input, F>& maker_;
    const cycle_rule rule_;
    part_setting setting_;
    const opening opening_{{}, maker_.input, *this};
    element_reader<opening, std::shared_ptr<part_type>, false, Threaded> opener_;

    std::vector<std::shared_ptr<part_type>> slots_;
    std::size_t at_ = 0;
    index_t taken_ = 0;
    index_t busy_ = 0;
    /// The places that the opener has yielded.
    index_t opened_ = 0;
    bool ended_ = false;
    bool is_restored_ = false;
  };
};

}  // namespace sluice::inline SLUICE_ABI::detail
