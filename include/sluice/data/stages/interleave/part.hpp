#pragma once
#include <sluice/data/stages/interleave/part_maker.hpp>

// One dataset of a `flat_map` or `interleave`, and its reader.
namespace sluice::detail {

/// What the random stages of one pass's parts are keyed by. Checkpoints depend on the values that come of it.
struct part_keys {
  std::uint64_t epoch = 0;
  std::int64_t seed = 0;
  /// In a pass that format 1 saved, every part starts at epoch 0.
  bool are_distinct = true;

  /// `ordinal` is a part's, or -1 for what all have in common.
  [[nodiscard]] std::uint64_t first_epoch_of(index_t ordinal) const {
    if (!are_distinct || (epoch == 0 && ordinal <= 0)) return 0;
    return first_part_epoch + (combine_hashes(epoch, to_size(ordinal)) >> 4U);
  }
  [[nodiscard]] std::uint64_t seed_of(index_t ordinal) const {
    return combine_hashes(combine_hashes(static_cast<std::uint64_t>(seed), epoch), to_size(ordinal));
  }

  void save(state_writer& out) const { out.write(epoch, seed, are_distinct); }
  void restore(state_reader& in) { in.read(epoch, seed, are_distinct); }
};

/// If it is `Threaded`, its reader may use the threads of the `interleave`.
template <class Input, class F, bool Threaded>
class part final : public part_scope {
  using maker_type = part_maker<Input, F>;

public:
  using inner = typename maker_type::inner;
  using reader_type = element_reader<inner, element_of<inner>, Threaded>;

  part(maker_type& maker, token_t<Input> held, index_t ordinal, const part_keys& keys, const context& where)
      : maker_(maker), held_(std::move(held)), ordinal_(ordinal), lane_(where.lane) {
    std::optional<seed_scope> seeds;
    if constexpr (inner::shares_state) {
      outer = where.part;
      serial = next_serial();
      pass_epoch = keys.first_epoch_of(-1);
      part_epoch = keys.first_epoch_of(ordinal);
      is_paired = detail::is_paired(where, maker.serial());
      seeds.emplace(keys.seed_of(ordinal));
    }
    node_ = maker.make(held_);
  }

  [[nodiscard]] const inner& node() const { return *node_; }
  /// Whether beginning it would move a counter that others can see.
  [[nodiscard]] bool captures_state() {
    return inner::shares_state &&
           std::any_of(states().begin(), states().end(), [&](const auto& each) { return each.serial < serial; });
  }

  void begin(context where, bool borrows) {
    where.part = this;
    reader.emplace(*node_, where, reading_plan{.borrows = borrows});
  }
  void start_reading() {
    if (reader && reader->ahead() != nullptr) reader->ahead()->start();
  }

  /// It is saved as the element that it came from, and is made again on restoring.
  void save_origin(state_writer& out) const {
    write_tokens<token_t<Input>>(out, 1, [&](std::size_t) -> auto& { return held_; });
    write_count(out, ordinal_);
  }
  static std::pair<token_t<Input>, index_t> read_origin(state_reader& in, const char* stage) {
    if (state_access::format(in) == 1) return {in.read<token_t<Input>>(), 0};
    std::vector<token_t<Input>> held = read_tokens<token_t<Input>>(in, stage);
    expect_state(held.size() == 1);
    return {std::move(held[0]), read_at_most(in, max_index)};
  }
  /// Captured states are left to the `part_maker`, which saves them at the reader's position.
  void save(state_writer& out) {
    write_identity(out, stages());
    out.write(reader.value());
    write_states(out, states(), serial);
  }
  void restore(state_reader& in, const context& where, bool borrows) {
    if (state_access::format(in) > 1)
      check_identity(read_identity(in), stages(), join("a dataset in ", maker_.name).c_str());
    begin(where, borrows);
    in.read(reader.value());
    read_states(in, states());
    for (const shared_state& each : states()) {
      if (state_access::format(in) == 1 && each.serial < serial) note_captured(each.serial);
    }
  }

  void note_captured(std::uint64_t state_serial) override { maker_.note_captured(state_serial, lane_, held_, *node_); }

private:
  const std::vector<shared_state>& states() {
    if (!states_) states_ = summarize(*node_, digest_kind::none, lane_).states;
    return *states_;
  }
  const identity& stages() {
    if (stages_.empty()) stages_ = summarize(*node_, digest_kind::brief).stages;
    return stages_;
  }

  maker_type& maker_;
  token_t<Input> held_;
  index_t ordinal_;
  index_t lane_;
  std::shared_ptr<const inner> node_;
  std::optional<std::vector<shared_state>> states_;
  identity stages_;

public:
  /// Last, since it refers to the rest.
  std::optional<reader_type> reader;
};

}  // namespace sluice::detail
