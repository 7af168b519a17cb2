#pragma once
#include <sluice/data/iterator.hpp>
#include <sluice/data/sources/distribute.hpp>

// Deals the saved lanes of one job's iterators out to a rank of another. It works on the saved bytes, so it knows
// the state of each stage that may follow `distribute`.
namespace sluice::detail {

/// The place of `distribute` among a pipeline's stages, or their count.
inline std::size_t find_distribute(const identity& stages) {
  const auto is_it = [](const stage_identity& each) { return each.name() == "distribute"; };
  return to_size(std::find_if(stages.begin(), stages.end(), is_it) - stages.begin());
}

inline lane_layout layout_of(const stage_identity& distribute) {
  std::array<index_t, 3> numbers{};
  const char* at = distribute.text.data();
  const char* const end = at + distribute.text.size();
  for (index_t& number : numbers)
    at = std::from_chars(std::find_if(at, end, [](char c) { return c >= '0' && c <= '9'; }), end, number).ptr;
  const lane_layout found{numbers[0], numbers[2], numbers[1]};
  expect_state(found.is_valid());
  return found;
}

/// One rank's saved iterator, taken apart. It refers to the bytes that it was read from. This and the code that uses it
/// are templates, so that only their users compile them.
template <class = void>
class saved_rank {
public:
  struct lane {
    saved_lane saved;
    /// The places that its reader has had since.
    index_t owed = 0;
  };

  saved_rank(std::string file_name, std::string_view state) : file(std::move(file_name)), bytes(state) {
    state_reader in = state_access::reader(state);
    stages = read_identity(in);
    distribute = find_distribute(stages);
    if (distribute == stages.size()) fail("it was saved from another pipeline, which has no distribute");
    layout = layout_of(stages[distribute]);
    in.read(counts);
    pass_ = skip_section(in);
    for (std::size_t left = read_length(in); left > 0; --left) {
      const auto of_lane = in.read<index_t>();
      states[of_lane].push_back(skip_section(in));
    }
  }

  [[nodiscard]] bool has_pass() const { return !pass_.empty(); }
  [[nodiscard]] bool has_ended() const {
    return std::all_of(lanes.begin(), lanes.end(), [](const lane& each) { return each.saved.state.empty(); });
  }

  /// Reads from the last stage down to the lanes, and settles on the way what each is owed.
  void read_pass() {
    state_reader in = state_access::reader(pass_);
    index_t owed = 0;
    for (std::size_t i = stages.size() - 1;; --i) {
      if (stages[i].name() == "map") continue;
      const stage_header header = stage_header::read(in);
      if (header.counted && is_batched(i + 1))
        write_mark(later_stages, state_mark::places_counted, *header.counted + owed);
      owed += header.owed;
      stage_header::write_version(later_stages, header.version);
      if (i == distribute) return read_lanes(in, owed);
      if (!read_stage(in, i, owed)) {
        fail(
            "on another number of ranks, distribute may be followed only by map, batch and padded_batch, and after a "
            "batch by random_map, take and enumerate. Move `",
            stages[i].text, "` into the lanes");
      }
    }
  }

  /// Whether a batch comes between `distribute` and the stage at `end`, which then counts the job's steps.
  [[nodiscard]] bool is_batched(std::size_t end) const {
    return std::any_of(stages.data() + distribute, stages.data() + end, [](const auto& each) { return each.rows > 0; });
  }

  std::string file;
  std::string_view bytes;
  identity stages;
  std::size_t distribute;
  lane_layout layout;
  pass_counts counts;
  /// The shared states of each lane, and under -1 those of the later stages.
  std::map<index_t, std::vector<std::string_view>> states;
  /// The state of the stages after `distribute`, with nothing owed.
  state_writer later_stages;
  std::vector<lane> lanes;

private:
  bool read_stage(state_reader& in, std::size_t i, index_t& owed) {
    const std::string_view name = stages[i].name();
    if (stages[i].rows > 0) {
      if (counts.errors > 0 || read_length(in) > 0) {
        fail(
            "an error has put its batches out of step with the other ranks'. Restore on as many ranks as saved, or "
            "skip "
            "errors inside the lanes");
      }
      write_count(later_stages, 0);
      if (name != "batch") later_stages.write(in.read<index_t>());
      expect_state(!__builtin_mul_overflow(owed, stages[i].rows, &owed));
      return true;
    }
    if (!is_batched(i) || (name != "take" && name != "enumerate" && name != "random_map")) return false;
    if (name == "random_map") later_stages.write(in.read<std::uint64_t>());
    write_count(later_stages, read_at_most(in, max_index) + (name == "take" ? -owed : owed));
    return true;
  }

  void read_lanes(state_reader& in, index_t owed) {
    const std::size_t first = to_size(read_at_most(in, max_job_lanes));
    for (std::size_t turn = 0; turn < layout.count(); ++turn) lanes.push_back({saved_lane::read(in)});
    const index_t live =
        std::count_if(lanes.begin(), lanes.end(), [](const lane& each) { return !each.saved.state.empty(); });
    index_t seen = 0;
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      lane& each = lanes[(first + i) % lanes.size()];
      if (!each.saved.state.empty()) each.owed = (owed / live) + (seen++ < owed % live ? 1 : 0);
    }
  }

  std::string_view pass_;
};

/// The saved iterators of all the ranks of a job.
template <class Deferred>
class job_state {
  using rank_state = saved_rank<Deferred>;

public:
  explicit job_state(std::vector<rank_state> files) : ranks_(std::move(files)) {
    std::sort(ranks_.begin(), ranks_.end(), [](const auto& a, const auto& b) { return a.layout.rank < b.layout.rank; });
    const rank_state& first = ranks_.front();
    for (const rank_state& each : ranks_) {
      const bool is_twice = &each != &first && (&each)[-1].layout.rank == each.layout.rank;
      if (is_twice || each.layout.ranks != first.layout.ranks || each.layout.lanes != first.layout.lanes)
        refuse_mixture(is_twice ? (&each)[-1] : first, each, "Remove the files that an earlier job left");
    }
    for (index_t rank = 0; rank < first.layout.ranks; ++rank) {
      if (rank >= std::ssize(ranks_) || ranks_[to_size(rank)].layout.rank != rank)
        fail("the file of rank ", rank, " of ", first.layout.ranks, " is missing");
    }
  }

  [[nodiscard]] const std::string& first_file() const { return ranks_.front().file; }

  /// The state of the iterator that `target` describes.
  [[nodiscard]] std::string state_for(const summary& target) {
    const std::size_t distribute = find_distribute(target.stages);
    const lane_layout layout = layout_of(target.stages[distribute]);
    const lane_layout saved = ranks_.front().layout;
    if (layout.lanes != saved.lanes)
      fail("it was saved from another pipeline, of ", saved.lanes, " lanes, not ", layout.lanes);
    const rank_state& lead = *std::max_element(
        ranks_.begin(), ranks_.end(), [](const auto& a, const auto& b) { return a.counts.steps < b.counts.steps; });
    const bool is_same_shape = layout.ranks == saved.ranks && has_same_batches(lead.stages, target.stages);
    for (rank_state& each : ranks_) check_moment(each, lead, !is_same_shape);
    if (is_same_shape) return std::string(ranks_[to_size(layout.rank)].bytes);

    state_writer out;
    write_identity(out, identity_for(target.stages, distribute, lead));
    pass_counts counts = lead.counts;
    if (!lead.is_batched(lead.stages.size())) counts.steps = counts.steps * saved.ranks / layout.ranks;
    out.write(counts);
    write_section(out, [&] { lead.has_pass() ? write_pass(out, layout, lead) : void(); });
    write_shared_states(out, target.states, lead);
    return std::move(state_access::bytes(out));
  }

private:
  [[noreturn]] static void refuse_mixture(const rank_state& a, const rank_state& b, const char* advice) {
    const auto shown = [](const rank_state& each) {
      return join(each.file, " (", each.layout.text(), ", pass ", each.counts.passes, ", step ", each.counts.steps,
                  ')');
    };
    fail("the files are not from one save: ", shown(a), " and ", shown(b), ". ", advice);
  }

  static bool has_same_batches(const identity& a, const identity& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                      [](const auto& x, const auto& y) { return x.rows == y.rows; });
  }

  /// A rank may be steps behind only if its lanes have ended.
  static void check_moment(rank_state& each, const rank_state& lead, bool is_taken_apart) {
    const bool is_behind = each.counts.steps != lead.counts.steps && each.counts.errors + lead.counts.errors == 0;
    if (each.has_pass() && (is_taken_apart || is_behind)) each.read_pass();
    if (each.counts.passes != lead.counts.passes || (is_behind && !each.has_ended()))
      refuse_mixture(each, lead, "Every rank must save at the same step");
  }

  [[nodiscard]] const rank_state& holder_of(index_t lane) const { return ranks_[to_size(lane) % ranks_.size()]; }

  /// The saved stages of the target's lanes. Later stages may differ in the size of a batch.
  [[nodiscard]] identity identity_for(const identity& target, std::size_t distribute, const rank_state& lead) const {
    identity stages;
    const lane_layout layout = layout_of(target[distribute]);
    for (std::size_t turn = 0; turn < layout.count(); ++turn) {
      const identity& saved = holder_of(layout.lane_at(turn)).stages;
      std::copy_if(saved.begin(), saved.end(), std::back_inserter(stages),
                   [&](const stage_identity& each) { return each.lane == layout.lane_at(turn); });
    }
    for (std::size_t i = lead.distribute, j = distribute; i < lead.stages.size(); ++i, ++j) {
      const stage_identity& saved = lead.stages[i];
      const bool may_differ = saved.name() != "take" && saved.name() != "enumerate";
      stages.push_back(may_differ && j < target.size() && target[j].name() == saved.name() ? target[j] : saved);
    }
    return stages;
  }

  void write_pass(state_writer& out, const lane_layout& layout, const rank_state& lead) const {
    std::vector<typename rank_state::lane> lanes;
    lanes.reserve(layout.count());
    for (std::size_t turn = 0; turn < layout.count(); ++turn)
      lanes.push_back(holder_of(layout.lane_at(turn)).lanes[to_size(layout.lane_at(turn)) / ranks_.size()]);
    const auto progress = [](const auto& each) {
      return each.saved.state.empty() ? max_index : each.saved.places + each.owed;
    };
    const auto next = std::min_element(lanes.begin(), lanes.end(),
                                       [&](const auto& a, const auto& b) { return progress(a) < progress(b); });
    write_raw(out, state_access::bytes(lead.later_stages));
    write_count(out, next - lanes.begin());
    for (const typename rank_state::lane& each : lanes) {
      write_count(out, each.saved.places + each.owed);
      write_section(out, [&] {
        if (each.owed > 0) write_mark(out, state_mark::places_owed, each.owed);
        write_raw(out, each.saved.state);
      });
    }
  }

  /// One that is missing is left empty: the stages then differ too, which gives the better refusal.
  void write_shared_states(state_writer& out, const std::vector<shared_state>& wanted, const rank_state& lead) const {
    std::map<index_t, std::size_t> written;
    write_count(out, wanted.size());
    for (const shared_state& each : wanted) {
      const auto& all = (each.lane < 0 ? lead : holder_of(each.lane)).states;
      const auto saved = all.find(each.lane);
      const std::size_t place = written[each.lane]++;
      out.write(each.lane);
      write_section(out, [&] {
        saved != all.end() && place < saved->second.size() ? write_raw(out, saved->second[place]) : void();
      });
    }
  }

  std::vector<rank_state> ranks_;
};

}  // namespace sluice::detail
