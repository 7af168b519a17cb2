#pragma once
#include <sluice/data/runtime/identity.hpp>

// Deals the saved lanes of one job's iterators out to a rank of another. A lane is a subtree, which moves whole.
namespace sluice::inline SLUICE_ABI::detail {

/// The values that `distribute` saves.
struct lane_turns {
  /// The lane whose turn it is, and the places that each has yielded, in the order of the rank's lanes.
  std::size_t next = 0;
  std::vector<index_t> places;

  SLUICE_ON_DEMAND
  void save(state_writer& out) const { out.write(next, places); }
  SLUICE_ON_DEMAND
  void read(state_reader& in, std::size_t lanes) {
    in.read(next, places);
    expect_state(places.size() == lanes && next < lanes);
    for (const index_t each : places) expect_state(each >= 0 && each <= max_index / 2);
  }
};

/// The stages from the last down to `distribute`, or none if there is no such chain.
template <class Stage>
std::vector<Stage*> chain_to_lanes(Stage& last) {
  std::vector<Stage*> chain{&last};
  while (chain.back()->kind != "distribute") {
    if (chain.back()->inputs.size() != 1) return {};
    chain.push_back(&chain.back()->inputs.front());
  }
  return chain;
}

/// The saved iterators of all the ranks of a job.
template <class Later>
class job_state {
  using stage_info = deferred<detail::stage_info, Later>;
  using stage_state = deferred<detail::stage_state, Later>;

public:
  void add(std::string file, iterator_state saved) {
    rank& added = ranks_.emplace_back(rank{std::move(file), std::move(saved)});
    if (added.chain().empty()) fail("it was saved from another pipeline, which has no distribute");
    added.layout = lane_layout::of(added.lanes().arguments);
    expect_state(added.lanes().inputs.size() == added.layout.count());
  }

  /// The state of the iterator that `target` describes. It may be called once.
  [[nodiscard]] iterator_state state_for(const stage_info& target) {
    check_whole();
    std::vector<const stage_info*> wanted = chain_to_lanes(target);
    std::erase_if(wanted, [](const stage_info* each) { return each->is_transparent; });
    const lane_layout layout = lane_layout::of(wanted.back()->arguments);
    const lane_layout saved = ranks_.front().layout;
    if (layout.lanes != saved.lanes)
      fail("it was saved from another pipeline, of ", saved.lanes, " lanes, not ", layout.lanes);

    rank& lead = *std::max_element(ranks_.begin(), ranks_.end(), [](const rank& a, const rank& b) {
      return a.saved.count.steps < b.saved.count.steps;
    });
    for (rank& each : ranks_) check_moment(each, lead);
    const std::vector<stage_state*> chain = lead.chain();
    const bool has_same_batches = std::equal(chain.begin(), chain.end(), wanted.begin(), wanted.end(),
                                             [](const auto* a, const auto* b) { return a->rows == b->rows; });
    if (layout.ranks == saved.ranks && has_same_batches) return std::move(ranks_[to_size(layout.rank)].saved);

    if (lead.saved.last.is_open) std::for_each(ranks_.begin(), ranks_.end(), settle);
    deal(layout, *chain.back());
    // Counts of single elements are shared out among the ranks, and counts of batches are the job's steps.
    bool is_batched = false;
    for (std::size_t i = chain.size(), k = wanted.size(); i > 0 && k > 0; --i, --k) {
      stage_state& stage = *chain[i - 1];
      is_batched = is_batched || stage.rows > 0;
      if (!is_batched)
        stage.places =
            stage.places / layout.ranks * saved.ranks + stage.places % layout.ranks * saved.ranks / layout.ranks;
      if (!is_batched) stage.counted.reset();
      const bool must_be_same = stage.kind == "enumerate" || (stage.kind == "take" && is_batched);
      if (stage.kind == wanted[k - 1]->kind && !must_be_same) stage.arguments = wanted[k - 1]->arguments;
    }
    index_t& steps = lead.saved.count.steps;
    if (!is_batched) steps = steps / layout.ranks * saved.ranks + steps % layout.ranks * saved.ranks / layout.ranks;
    return std::move(lead.saved);
  }

  [[nodiscard]] const std::string& first_file() const { return ranks_.front().file; }

private:
  struct rank {
    std::string file;
    iterator_state saved;
    lane_layout layout{};
    lane_turns turns{};

    std::vector<stage_state*> chain() { return chain_to_lanes(saved.last); }
    stage_state& lanes() { return *chain().back(); }
  };

  [[noreturn]] static void refuse_mixture(const rank& a, const rank& b, const char* advice) {
    const auto shown = [](const rank& each) {
      return join(each.file, " (", each.layout.text(), ", pass ", each.saved.count.passes, ", step ",
                  each.saved.count.steps, ')');
    };
    fail("the files are not from one save: ", shown(a), " and ", shown(b), ". ", advice);
  }

  void check_whole() {
    std::sort(ranks_.begin(), ranks_.end(), [](const rank& a, const rank& b) { return a.layout.rank < b.layout.rank; });
    const rank& first = ranks_.front();
    for (const rank& each : ranks_) {
      const bool is_twice = &each != &first && (&each)[-1].layout.rank == each.layout.rank;
      if (is_twice || each.layout.ranks != first.layout.ranks || each.layout.lanes != first.layout.lanes)
        refuse_mixture(is_twice ? (&each)[-1] : first, each, "Remove the files that an earlier job left");
    }
    for (index_t i = 0; i < first.layout.ranks; ++i) {
      if (i >= std::ssize(ranks_) || ranks_[to_size(i)].layout.rank != i)
        fail("the file of rank ", i, " of ", first.layout.ranks, " is missing");
    }
  }

  /// A loop may count a caught error as a step or not. Beyond that, a rank may be behind only if its lanes have ended.
  static void check_moment(rank& each, const rank& lead) {
    const iterator_state::counts& own = each.saved.count;
    const iterator_state::counts& leads = lead.saved.count;
    const std::vector<stage_state>& lanes = each.lanes().inputs;
    const bool has_ended = each.saved.last.is_open &&
                           std::none_of(lanes.begin(), lanes.end(), [](const auto& lane) { return lane.is_open; });
    const bool is_level = own.steps == leads.steps || own.steps + own.errors == leads.steps + leads.errors;
    if (own.passes != leads.passes || each.saved.last.is_open != lead.saved.last.is_open || (!is_level && !has_ended))
      refuse_mixture(each, lead, "Every rank must save at the same step");
  }

  /// Passes the places that are owed down from the last stage to the lanes, which take them in turn.
  static void settle(rank& each) {
    index_t owed = 0;
    for (stage_state* stage : each.chain()) {
      expect_state(stage->is_open && owed <= max_index / 4 && stage->owed <= max_index / 4);
      owed += std::exchange(stage->owed, 0);
      stage->places += owed;
      if (stage->counted) *stage->counted += owed;
      if (stage->rows == 0) continue;
      // A batch saves something only if it holds rows.
      if (each.saved.count.errors > 0 || !state_access::bytes(*stage).empty()) {
        fail("an error has put its batches out of step with the other ranks'. Restore on as many ranks as saved, or ",
             "skip errors inside the lanes");
      }
      expect_state(!__builtin_mul_overflow(owed, stage->rows, &owed));
    }
    std::vector<stage_state>& lanes = each.lanes().inputs;
    state_reader in = state_access::reader(state_access::bytes(each.lanes()));
    each.turns.read(in, lanes.size());
    const index_t live = std::count_if(lanes.begin(), lanes.end(), [](const auto& lane) { return lane.is_open; });
    for (index_t i = 0, seen = 0; i < std::ssize(lanes); ++i) {
      const std::size_t turn = (each.turns.next + to_size(i)) % lanes.size();
      const index_t share = lanes[turn].is_open ? (owed / live) + (seen++ < owed % live ? 1 : 0) : 0;
      lanes[turn].owed += share;
      each.turns.places[turn] += share;
    }
  }

  /// The lane that has yielded least goes first.
  void deal(const lane_layout& layout, stage_state& into) {
    std::vector<stage_state> lanes;
    lane_turns turns;
    for (std::size_t turn = 0; turn < layout.count(); ++turn) {
      rank& holder = ranks_[to_size(layout.lane_at(turn)) % ranks_.size()];
      const std::size_t place = to_size(layout.lane_at(turn)) / ranks_.size();
      lanes.push_back(std::move(holder.lanes().inputs[place]));
      turns.places.push_back(into.is_open ? holder.turns.places[place] : 0);
      if (!lanes[turns.next].is_open || (lanes.back().is_open && turns.places.back() < turns.places[turns.next]))
        turns.next = turn;
    }
    into.inputs = std::move(lanes);
    state_access::bytes(into).clear();
    turns.save(into);
  }

  std::vector<rank> ranks_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
