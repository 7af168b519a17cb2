#pragma once
#include <sluice/data/stages/enumerate.hpp>
#include <sluice/data/stages/interleave/part.hpp>

// The round robin of `interleave`. It runs on threads in two ways. With its own, each part is read ahead and the next
// parts are opened ahead. With those of a later stage, it passes on the parts' tokens, and they are visited there.
namespace sluice::detail {

struct cycle_rule {
  index_t length;
  index_t block;
  index_t threads;
  /// The input's, as in `randomness`.
  index_t share;
};

/// Its items are the open parts of a `Cycle`, whose tokens are the input's with their ordinals.
template <class Input, class Part, class Cycle>
struct opening_node : root_node {
  using token = std::tuple<token_t<Input>, index_t>;
  using item = std::shared_ptr<Part>;
  static constexpr bool deferred = true;
  static constexpr bool resumable = Input::resumable;

  const Input& input;
  const Cycle& cycle;

  void visit(token held, const auto& sink) const { sink(cycle.open(std::move(std::get<0>(held)), std::get<1>(held))); }

  struct cursor : counting_cursor<Input> {
    cursor(const opening_node& node, const context& where) : counting_cursor<Input>(node.input, where) {}
    void restore(state_reader& in) {
      state_access::format(in) == 1 ? this->input_.restore(in) : counting_cursor<Input>::restore(in);
    }
  };
};

template <class Input, class F, bool Threaded>
struct cycle_node : root_node {
  using part_type = part<Input, F, Threaded>;
  using inner = typename part_type::inner;
  using item = element_of<inner>;
  static constexpr bool deferred = inner::deferred;
  static constexpr bool resumable = part_maker<Input, F>::resumable;

  /// An element that a part's own threads have computed, or else a token of that part.
  struct token {
    std::shared_ptr<part_type> from;
    token_t<inner> held{};
    std::optional<item> element;
  };

  std::shared_ptr<part_maker<Input, F>> maker;
  cycle_rule rule;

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
          keys_(take_keys(where)),
          opener_(opening_, where,
                  {.threads = rule_.threads,
                   .lends = true,
                   .limits = {.depth = rule_.threads, .is_exact = true},
                   .feeds = part_type::reader_type::kind()}),
          where_(for_parts(where)) {}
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
        where_.check_wanted();
        if (at_ == slots_.size()) slots_.emplace_back();  // Only as many as are used.
        if (!slots_[at_] && !ended_) fill_slot();
        if (slots_[at_] && read(out)) return true;
        move_on();
      }
      return false;
    }

    /// With threads, this is called on them.
    [[nodiscard]] std::shared_ptr<part_type> open(token_t<Input> held, index_t ordinal) const {
      auto made = std::make_shared<part_type>(maker_, std::move(held), ordinal, keys_, where_);
      if (has_threads() && !made->captures_state()) {
        made->begin(where_, true);
        made->start_reading();
      }
      return made;
    }

    void save(state_writer& out) const {
      out.write(keys_);
      write_count(out, slots_.size());
      for (const std::shared_ptr<part_type>& each : slots_) {
        out.write(static_cast<bool>(each));
        if (!each) continue;
        each->save_origin(out);
        each->save(out);
      }
      write_count(out, at_);
      write_count(out, taken_);
      out.write(ended_, opener_);
    }
    void restore(state_reader& in) {
      keys_.are_distinct = false;
      if (state_access::format(in) > 1) in.read(keys_);
      for (std::size_t left = read_length(in); left > 0; --left) {
        std::shared_ptr<part_type>& each = slots_.emplace_back();
        if (!in.read<bool>()) continue;
        auto [held, ordinal] = part_type::read_origin(in, maker_.name);
        each = std::make_shared<part_type>(maker_, std::move(held), ordinal, keys_, where_);
        each->restore(in, where_, has_threads());
        ++busy_;
      }
      at_ = to_size(read_at_most(in, std::ssize(slots_)));
      taken_ = read_at_most(in, rule_.block - 1);
      in.read(ended_, opener_.input_cursor());
      is_restored_ = true;
    }

  private:
    [[nodiscard]] bool has_threads() const { return Threaded && rule_.threads > 1; }

    [[nodiscard]] part_keys take_keys(const context& where) const {
      if constexpr (!inner::shares_state) return {};
      return {maker_.epochs.take(where, where.order), maker_.epochs.seed(where)};
    }
    [[nodiscard]] context for_parts(context where) const {
      if (has_threads()) where.lender = opener_.ahead();
      where.read_ahead_bytes /= std::min(rule_.length, max_index / 2) + rule_.threads - 1;
      where.share = combine_shares(where.share, rule_.share);
      if (where.order != order_rule::fixed) where.order = order_rule::any;
      return where;
    }

    void fill_slot() {
      std::optional<std::shared_ptr<part_type>> opened;
      ended_ = !opener_.next(opened);
      if (!opened) return;
      if (!(*opened)->reader) (*opened)->begin(where_, has_threads());
      slots_[at_] = *std::move(opened);
      ++busy_;
    }

    bool read(token& out) {
      std::shared_ptr<part_type>& from = slots_[at_];
      auto& reader = *from->reader;  // NOLINT(bugprone-unchecked-optional-access): a part in a slot has begun
      const filled got = reader.ahead() != nullptr ? pull(reader, std::span(&out.element, 1))
                                                   : pull(reader.input_cursor(), std::span(&out.held, 1));
      if (places(got) == 0) {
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
      if (got.error) std::rethrow_exception(got.error);
      return true;
    }

    void move_on() {
      taken_ = 0;
      if (++at_ < to_size(rule_.length) && !(ended_ && at_ == slots_.size())) return;
      at_ = 0;
      // They will stay empty, and passing them in every round would cost more than the elements.
      if (ended_ && busy_ < std::ssize(slots_)) std::erase_if(slots_, [](const auto& each) { return !each; });
    }

    part_maker<Input, F>& maker_;
    const cycle_rule rule_;
    part_keys keys_;
    const opening opening_{{}, maker_.input, *this};
    element_reader<opening, std::shared_ptr<part_type>, false, Threaded> opener_;
    const context where_;
    std::vector<std::shared_ptr<part_type>> slots_;
    std::size_t at_ = 0;
    index_t taken_ = 0;
    index_t busy_ = 0;
    bool ended_ = false;
    bool is_restored_ = false;
  };
};

}  // namespace sluice::detail
