#pragma once
#include <sluice/data/runtime/named_epochs.hpp>
#include <sluice/data/runtime/pairing.hpp>
#include <sluice/data/runtime/upgrade/carried.hpp>

// In formats 1 and 2 a stage's values run straight on into its input's, so they can be told apart only by walking the
// pipeline beside them. Format 2 begins each stage with any marks and a version. Format 1 has neither, but wherever a
// stage computed its input's elements it saved the places that were owed.
namespace sluice::inline SLUICE_ABI::detail::upgrade {

template <class Later>
class old_iterator {
  using stage_info = deferred<detail::stage_info, Later>;
  using stage_state = deferred<detail::stage_state, Later>;
  using iterator_state = deferred<detail::iterator_state, Later>;
  using carried = deferred<detail::carried, Later>;
  using carryover = deferred<detail::carryover, Later>;
  using epoch_table = deferred<detail::epoch_table, Later>;
  using epochs_in_loop = deferred<detail::epochs_in_loop, Later>;
  using state_writer = deferred<sluice::state_writer, Later>;

public:
  old_iterator(state_reader& in, bool any_ranks) : in_(in), format_(state_access::format(in)), any_ranks_(any_ranks) {}

  iterator_state read(const stage_info& last) {
    iterator_state saved;
    std::optional<old_identity<Later>> stages;
    if (format_ == 1) {
      if (any_ranks_) fail("it was saved from another pipeline, which has no distribute");
      old_identity<Later>::check_format_1(in_, last);
      saved.has_pass = in_.read<bool>();
      if (saved.has_pass) computed(last, saved.last, owed_in_format_1());
    } else {
      stages.emplace(in_);
      any_ranks_ ? void(layout_ = stages->check_lanes(last)) : stages->check(last, "this one", false);
      in_.read(saved.count.passes, saved.count.steps, saved.count.errors);
      read_section(in_, [&] {
        saved.has_pass = !state_access::bytes(in_).empty();
        if (saved.has_pass) stage(last, saved.last);
      });
    }
    old_carried<Later> list(format_);
    list.read(in_, last, layout_ ? &*layout_ : nullptr);
    for (const auto& [parent, value] : captured_) list.values[parent].catch_up_with(value);
    std::vector<epochs_in_loop> counts;
    count_epochs(last, endless, 1, counts);
    for (auto& [each, value] : list.values) {
      for (const epochs_in_loop& loop : counts) {
        if (loop.of == each->carries.get() && loop.count > 0)
          value.loops = static_cast<index_t>((value.epoch + loop.count - 1) / loop.count);
      }
    }
    complete(last, saved.last, list);
    if (layout_) move_to_saved_lanes(saved.last, *stages);
    return saved;
  }

private:
  /// Gives each stage today's identity, which has been checked, and what it carries over.
  void complete(const stage_info& last, stage_state& state, const old_carried<Later>& list) {
    for_each_saved(last, state, [&](const stage_info& each, stage_state& saved) {
      saved.kind = each.kind;
      saved.arguments = each.arguments;
      saved.rows = each.rows;
      const auto found = list.values.find(&each);
      if (found == list.values.end()) return;
      epoch_table::write_value(saved.carried, *each.carries, found->second, {});
      carried running = found->second;
      running.epoch -= std::min(running.epoch, rewound_[{each.carries.get(), each.lane}]);
      epoch_table::write_value(saved.carried, *each.carries, running, found->second);
    });
  }

  /// The lanes were read into the places that the restoring rank has for them. This puts them where the saving rank
  /// had.
  void move_to_saved_lanes(stage_state& last, const old_identity<Later>& stages) const {
    const std::vector<stage_state*> chain = chain_to_lanes(last);
    for (std::size_t i = 0; i < chain.size(); ++i) chain[i]->rows = stages.rows_of(i);
    stage_state& lanes = *chain.back();
    const lane_layout own = lane_layout::of(lanes.arguments);
    std::vector<stage_state> moved(layout_->count());
    for (std::size_t turn = 0; turn < moved.size(); ++turn) {
      const index_t lane = layout_->lane_at(turn);
      if (lane % own.ranks == own.rank) moved[turn] = std::move(lanes.inputs[to_size(lane / own.ranks)]);
      moved[turn].is_open = turn < open_lanes_.size() && open_lanes_[turn];
    }
    lanes.inputs = std::move(moved);
    lanes.arguments = layout_->arguments();
  }

  index_t owed_in_format_1() { return format_ == 1 ? read_at_most(in_, max_index / 8) : 0; }

  void header(stage_state& out) {
    out.is_open = true;
    while (format_ > 1) {
      const index_t tag = read_at_most(in_, max_state_version + 1);
      if (tag > 1) return void(out.version = static_cast<int>(tag - 1));
      const index_t count = read_at_most(in_, max_index / 4);
      tag == 0 ? void(out.owed += count) : void(out.counted = out.owed + count);
      expect_state(out.owed <= max_index / 4);
    }
  }

  /// An input whose elements were computed one by one.
  void computed(const stage_info& input, stage_state& out, index_t owed = 0) {
    owed += owed_in_format_1();
    stage(input, out);
    out.owed += owed;
  }
  void input(const stage_info& of, stage_state& out, std::size_t place = 0) {
    stage(of.inputs[place], out.inputs.emplace_back());
  }
  void optional_input(const stage_info& of, stage_state& out, std::size_t place = 0) {
    in_.read<bool>() ? input(of, out, place) : void(out.inputs.emplace_back());
  }
  void numbers(stage_state& out, int count) {
    for (; count > 0; --count) write_varint(out, read_varint(in_));
  }
  std::size_t length(state_writer& out) {
    const std::size_t count = read_length(in_);
    return write_count(out, count), count;
  }

  /// Format 1 saved a window's values, and now only where it starts is saved.
  void held(const stage_info& of, state_writer& out, typed_calls::copier copy) {
    const deferred<std::function<index_t(std::string_view)>, Later> find = [&](std::string_view values) {
      auto& starts = windows_[&of];
      for_each_stage(of, [&, is_new = starts.empty()](const stage_info& each) {
        for (index_t i = 0; is_new && each.typed.write_window != nullptr && i < each.size; ++i) {
          state_writer window;
          const index_t first = each.typed.write_window(each.typed.node, i, window);
          starts.emplace(fingerprint64(state_access::bytes(window)), first);
        }
      });
      expect_state(starts.contains(fingerprint64(values)));
      return starts[fingerprint64(values)];
    };
    expect_state(copy != nullptr);
    state_access::find_window(in_) = &find;
    copy(of.typed.node, in_, out);
    state_access::find_window(in_) = nullptr;
  }
  void tokens(const stage_info& of, state_writer& out, std::size_t count) {
    write_count(out, count);
    if (count == 0) return;
    const auto form = format_ == 1 ? of.typed.held_form : in_.read<std::uint16_t>();
    const auto copy = [&] {
      for (std::size_t i = 0; i < count; ++i) held(of, out, of.typed.copy_held);
    };
    out.write(form);
    write_section(out, [&] {
      if (form != of.typed.held_form) return write_raw(out, skip_section(in_));
      format_ == 1 ? copy() : read_section(in_, copy);
    });
  }
  void tokens(const stage_info& of, state_writer& out) { tokens(of, out, read_length(in_)); }

  void stage(const stage_info& of, stage_state& out) {
    if (of.is_transparent) return computed(of.inputs.front(), out);
    if (of.kind == "map") {  // It had no header, so its input's has its marks.
      input(of, out);
      out.is_open = true;
      out.owed = std::exchange(out.inputs[0].owed, 0);
      out.counted = std::exchange(out.inputs[0].counted, std::nullopt);
      return;
    }
    header(out);
    if (out.counted) *out.counted -= std::min(*out.counted, out.owed);
    if (of.inputs.empty()) return source(of, out);
    if (of.draws == random_use::inner_datasets) return interleave(of, out);
    if (of.kind == "shuffle") return shuffle(of, out);
    if (of.kind == "distribute") return lanes(of, out);
    if (of.kind == "zip") return zip(of, out);
    if (of.kind == "permute") return numbers(out, 3);
    if (of.kind == "repeat" || of.kind == "concatenate" || of.kind == "sample_from_datasets") {
      if (of.kind != "concatenate") numbers(out, of.kind == "repeat" ? 2 : 3);
      for (std::size_t i = 0; i < of.inputs.size(); ++i) optional_input(of, out, i);
    } else if (!producer(of, out)) {
      own_values(of, out);
      input(of, out);
    }
  }

  void source(const stage_info& of, stage_state& out) {
    if (of.has_positions || of.kind == "npy_part") return numbers(out, 1);
    if (of.typed.copy_state != nullptr) return users_state(of, out);
    if (of.kind == "partitions") return numbers(out, 4);
    if (of.kind == "from_range" || of.kind == "parquet_dataset" || of.kind == "from_arrow") return numbers(out, 2);
    numbers(out, 1);  // A file of records: which, and if it is open, where.
    numbers(out, length(out) > 0 ? 2 : 0);
  }
  void users_state(const stage_info& of, stage_state& out) {
    const int outer = state_access::begin_version(in_, out.version, max_state_version);
    const std::string_view start = state_access::bytes(in_);
    state_writer ignored;
    of.typed.copy_state(of.typed.node, in_, ignored);
    write_raw(out, start.substr(0, start.size() - state_access::bytes(in_).size()));
    state_access::end_version(in_, outer);
  }

  /// Of a stage whose values come before those of its one input.
  void own_values(const stage_info& of, stage_state& out) {
    if (of.kind == "take") {
      const index_t count = of.number(0) < 0 ? max_index : of.number(0);
      out.places = count - read_at_most(in_, count);
    } else if (of.kind == "enumerate" || of.kind == "random_map") {
      if (of.kind == "random_map")
        numbers(out, 1), out.write(layout_ && of.lane < 0 ? std::optional(layout_->rank) : std::nullopt);
      out.places = read_at_most(in_, max_index / 2);
    } else if (of.kind == "skip") {  // There was a `take` before it.
      numbers(out, 1);
      stage_state take;
      header(take);
      (void)read_varint(in_);
    } else if (of.kind == "split") {
      numbers(out, 6);
    } else if (of.kind == "shard" || of.kind == "take_while" || of.kind == "numpy_shuffle") {
      numbers(out, 1);
    } else if (of.kind == "shard_evenly" || of.kind == "window") {
      numbers(out, 1), tokens(of, out);
    } else if (of.kind == "bucket_by_sequence_length" || of.kind == "batch_by_tokens") {
      for (index_t i = 0; i < of.buckets; ++i) tokens(of, out), numbers(out, 1);
    } else if (of.kind == "filter") {
      waiting_tokens(of, out);
    } else if (of.kind == "unique") {
      for (std::size_t left = length(out); left > 0; --left) held(of, out, of.typed.copy_held);
    } else if (of.kind == "scan") {
      users_state(of, out);
    }
  }

  /// They were a list of tokens, of which the last may be an error.
  void waiting_tokens(const stage_info& of, stage_state& out) {
    const bool has_list = format_ == 1 || !in_.read<bool>();
    if (has_list && format_ > 1 && in_.read<std::uint16_t>() != of.typed.held_form) refuse_form(of.kind);
    state_writer waiting;
    std::size_t count = 0;
    std::optional<std::exception_ptr> error;
    for (std::size_t left = has_list ? read_length(in_) : 0; left > 0; --left)
      in_.read<bool>()  ? held(of, waiting, of.typed.copy_held),
          void(++count) : void(error = in_.read<std::exception_ptr>());
    write_count(out, count);
    if (count > 0)
      out.write(of.typed.held_form), write_section(out, [&] { write_raw(out, state_access::bytes(waiting)); });
    out.write(error);
  }

  /// False unless the stage computed its input's elements.
  bool producer(const stage_info& of, stage_state& out) {
    if (of.kind == "padded_batch") return padded_batch(of, out), true;
    if (of.kind == "batch") {  // Rows and errors, whose count is no longer saved.
      for (std::size_t left = read_length(in_); left > 0; --left)
        length(out) > 0 ? held(of, out, of.typed.copy_held) : out.write(in_.read<std::exception_ptr>());
    } else if (of.kind == "unbatch") {
      held(of, out, of.typed.copy_held), numbers(out, 1);
    } else if (of.kind == "custom_stage" || of.kind == "pack") {
      users_state(of, out);
    } else if (of.kind == "streaming_data_feeder") {
      numbers(out, 1), numbers(out, static_cast<int>(length(out)));
    } else if (of.kind == "cache") {
      numbers(out, 3), held(of, out, of.typed.copy_held), write_count(out, 0);
      if (!in_.read<bool>()) return out.inputs.emplace_back(), true;
    } else {
      return false;
    }
    return computed(of.inputs.front(), out.inputs.emplace_back()), true;
  }

  /// It held tokens, and holds rows now.
  void padded_batch(const stage_info& of, stage_state& out) {
    const std::size_t count = read_length(in_);
    const auto copy = [&] {
      for (std::size_t i = 0; i < count; ++i) out.write(true), held(of, out, of.typed.copy_element);
    };
    if (count > 0 && format_ > 1 && in_.read<std::uint16_t>() != of.typed.held_form) refuse_form(of.kind);
    count > 0 && format_ > 1 ? read_section(in_, copy) : copy();
    (void)read_varint(in_);
    of.inputs[0].is_deferred ? computed(of.inputs[0], out.inputs.emplace_back()) : input(of, out);
  }

  void shuffle(const stage_info& of, stage_state& out) {
    numbers(out, 2);
    const auto drawn = in_.read<std::uint64_t>();
    const bool replays = in_.read<bool>();
    // After a map of windows it held elements, and holds positions now. These come from reading the pass again.
    const bool held_elements =
        of.inputs[0].is_deferred && any_stage(of, [](const auto& each) { return each.typed.write_window; });
    out.write(drawn, replays || held_elements);
    if (replays) return;
    const auto queue = [&] {
      if (!held_elements) return numbers(out, 1), tokens(of, out), input(of, out);
      std::vector<epochs_in_loop> used;
      count_epochs(of.inputs[0], wanted_of_input(of, static_cast<index_t>(std::max<std::uint64_t>(drawn, 1))), 1, used);
      for (const epochs_in_loop& each : used) rewound_[{each.of, each.lane}] = each.count;
      if (format_ > 1) return void(state_access::bytes(in_) = {});
      stage_state ignored;
      numbers(ignored, 1);
      for (std::size_t left = read_length(in_); left > 0; --left) held(of, ignored, of.typed.copy_element);
      computed(of.inputs[0], ignored);
    };
    format_ == 1 ? queue() : read_section(in_, queue);
  }

  /// Format 2 paired the epochs of each random stage that branches share: the first, and how many each had begun.
  void zip(const stage_info& of, stage_state& out) {
    const std::vector<const carryover*> shared = shared_random_stages(of.inputs);
    std::vector<const carryover*> paired;
    for (const stage_info& branch : of.inputs) {
      for (const stage_info* each : listed_stages(branch, format_)) {
        const auto has = [&](const auto& all) { return std::count(all.begin(), all.end(), each->carries.get()) > 0; };
        if (format_ > 1 && has(shared) && !has(paired)) paired.push_back(each->carries.get());
      }
    }
    std::vector<state_writer> epochs(of.inputs.size());
    for (const carryover* each : paired) {
      const auto first = in_.read<std::uint64_t>();
      const bool is_taken = in_.read<std::uint64_t>() > 0;
      const auto begun = in_.read<std::vector<std::uint64_t>>();
      expect_state(begun.size() == epochs.size());
      for (std::size_t i = 0; i < epochs.size() && is_taken; ++i) {
        epoch_table table;
        table.copy(uses_of(of.inputs[i]), nullptr);
        for (std::size_t k = 0; k < table.entries.size(); ++k) {
          if (table.entries[k].of == each) epochs[i].write(k, first + begun[i], false);
        }
      }
    }
    numbers(out, 1);
    for (std::size_t i = 0; i < epochs.size(); ++i) input(of, out, i), out.inputs[i].branch_epochs = epochs[i];
  }

  void lanes(const stage_info& of, stage_state& out) {
    const lane_layout own = lane_layout::of(of.arguments);
    const lane_layout saved = layout_.value_or(own);
    lane_turns turns{to_size(read_at_most(in_, lane_layout::max_lanes)), {}};
    out.inputs.resize(own.count());
    for (std::size_t turn = 0; turn < saved.count(); ++turn) {
      turns.places.push_back(read_at_most(in_, max_index));
      read_section(in_, [&, lane = saved.lane_at(turn)] {
        open_lanes_.push_back(!state_access::bytes(in_).empty());
        if (open_lanes_.back() && lane % own.ranks == own.rank)
          stage(of.inputs[to_size(lane / own.ranks)], out.inputs[to_size(lane / own.ranks)]);
        state_access::bytes(in_) = {};
      });
    }
    turns.save(out);
  }

  void interleave(const stage_info& of, stage_state& out) {
    format_ == 1 ? out.write(std::uint64_t{0}, std::int64_t{0}, false) : numbers(out, 3);
    out.inputs.emplace_back();
    for (std::size_t left = length(out); left > 0; --left) {
      if (length(out) > 0) part(of, out);
    }
    numbers(out, 3);
    stage_state opener;
    header(opener);
    write_count(out, opener.owed + (format_ == 1 ? 0 : read_at_most(in_, max_index / 2)));
    stage(of.inputs[0], out.inputs[0]);
    out.inputs[0].owed += opener.owed;
  }
  void part(const stage_info& of, stage_state& out) {
    state_writer origin;
    format_ == 1 ? tokens(of, origin, 1) : tokens(of, origin);
    write_raw(out, state_access::bytes(origin));
    format_ == 1 ? write_count(out, 0) : numbers(out, 1);
    state_reader token = state_access::reader(state_access::bytes(origin));
    expect_state(read_length(token) == 1);
    if (token.read<std::uint16_t>() != of.typed.held_form) refuse_form(of.kind);
    const old_part made(of, state_access::reader(skip_section(token)));
    if (format_ > 1) old_identity<Later>(in_).check(made.last, join("a dataset in ", of.kind), true);
    old_iterator inner(in_, false);
    inner.computed(made.last, out.inputs.emplace_back());
    old_carried<Later> list(format_);
    list.read(in_, made.last);
    list.add_captured(made, captured_[&of]);
    for (const auto& [parent, value] : inner.captured_) list.values[parent].catch_up_with(value);
    inner.complete(made.last, out.inputs.back(), list);
  }

  state_reader& in_;
  const std::uint32_t format_;
  const bool any_ranks_;
  /// The file's, if it may be from another rank, and which of those lanes have not ended.
  std::optional<lane_layout> layout_;
  std::vector<deferred<bool, Later>> open_lanes_;
  /// For each stage that holds windows, where each starts, by the fingerprint of its values.
  std::map<const stage_info*, std::map<std::uint64_t, index_t>> windows_;
  /// How many epochs a stage must go back, for its pass to be read again.
  std::map<std::pair<const carryover*, index_t>, std::uint64_t> rewound_;
  /// What format 1's open parts say of the stages that a `flat_map` captures.
  std::map<const stage_info*, carried> captured_;
};

}  // namespace sluice::inline SLUICE_ABI::detail::upgrade
