#pragma once
#include <sluice/core/threads/fork.hpp>
#include <sluice/data/runtime/stage_state.hpp>

#include <algorithm>
#include <cmath>

// Which source of a `mix` comes next, and how much each has given.
namespace sluice::inline SLUICE_ABI {

struct mix_count {
  index_t elements = 0;
  index_t tokens = 0;
};

namespace detail {
template <class Later>
class mixture;
}

/// Given to `mix`, it says how much each source has given in the latest pass, over this rank's lanes. Copies share it.
class mix_counts {
public:
  SLUICE_ON_DEMAND
  [[nodiscard]] mix_count operator[](std::string_view name) const {
    const std::lock_guard lock(state_->mutex);
    mix_count sum;
    bool is_known = false;
    for (const entry& each : state_->entries) {
      if (each.name != name) continue;
      sum = {sum.elements + each.count.elements, sum.tokens + each.count.tokens};
      is_known = true;
    }
    if (!is_known) detail::fail("mix_counts: no source is called ", name);
    return sum;
  }

  /// For `mix`: makes a name known, and gives the place of its count in a lane.
  SLUICE_ON_DEMAND
  friend std::size_t place_of_count(const mix_counts& self, const std::string& name, index_t lane) {
    const std::lock_guard lock(self.state_->mutex);
    std::vector<entry>& all = self.state_->entries;
    const auto is_it = [&](const entry& each) { return each.lane == lane && each.name == name; };
    const auto place = detail::to_size(std::find_if(all.begin(), all.end(), is_it) - all.begin());
    if (place == all.size()) all.push_back({name, lane, {}});
    return place;
  }

private:
  template <class Later>
  friend class detail::mixture;

  struct entry {
    std::string name;
    index_t lane;
    mix_count count;
  };
  struct state {
    detail::fork_safe_mutex mutex;
    std::vector<entry> entries;
  };
  std::shared_ptr<state> state_ = std::make_shared<state>();
};

namespace detail {

struct weighted_name {
  std::string name;
  double weight;
};

/// Keeps each source's lead: how many more tokens it has given than its share. A lead stays within a document's length,
/// so it carries over to new weights without a rush to catch up.
template <class Later = void>
class mixture {
public:
  mixture(const std::vector<weighted_name>& given, const std::optional<mix_counts>& counts, index_t lane, index_t phase)
      : counts_(counts) {
    for (const weighted_name& each : given)
      sources_.push_back({each.name, each.weight, counts ? place_of_count(*counts, each.name, lane) : 0});
    share_out();
    for (index_t step = 0; step < phase % 1000; ++step) charge(next().value(), 1);
  }

  /// The source that is furthest behind, if any is left.
  [[nodiscard]] std::optional<std::size_t> next() const {
    std::optional<std::size_t> found;
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      const source& each = sources_[i];
      if (each.share == 0) continue;
      const source* const best = found ? &sources_[*found] : nullptr;
      if (best == nullptr || each.lead < best->lead || (each.lead == best->lead && each.share > best->share)) found = i;
    }
    return found;
  }

  void note_element(std::size_t from, index_t tokens) {
    const auto size = static_cast<double>(std::max<index_t>(tokens, 1));
    // The phase was counted in elements, whose size is known only now.
    if (!std::exchange(has_begun_, true)) {
      for (source& each : sources_) each.lead *= size;
    }
    charge(from, size);
    ++sources_[from].count.elements;
    sources_[from].count.tokens += tokens;
    publish();
  }
  void note_end(std::size_t ended, bool ends_all) {
    for (std::size_t i = 0; i < sources_.size(); ++i) sources_[i].has_ended |= ends_all || i == ended;
    share_out();
  }

  void save(state_writer& out) const {
    out.write(has_begun_, sources_.size());
    for (const source& each : sources_)
      out.write(each.name, each.lead, each.has_ended, each.count.elements, each.count.tokens);
  }
  void restore(state_reader& in) {
    for (source& each : sources_) each.lead = 0;
    in.read(has_begun_);
    for (std::size_t left = read_length(in); left > 0; --left) {
      source gone{in.read<std::string>()};
      const auto found =
          std::find_if(sources_.begin(), sources_.end(), [&](auto& each) { return each.name == gone.name; });
      source& into = found != sources_.end() ? *found : gone;
      in.read(into.lead, into.has_ended, into.count.elements, into.count.tokens);
      for (const index_t count : {into.count.elements, into.count.tokens})
        expect_state(count >= 0 && count < max_index / 2);
      expect_state(std::abs(into.lead) < 1e18);
    }
    share_out();
    publish();
  }

private:
  struct source {
    std::string name;
    double weight = 0;
    std::size_t count_place = 0;
    /// Its weight among those that have not ended.
    double share = 0;
    double lead = 0;
    bool has_ended = false;
    mix_count count{};
  };

  void share_out() {
    double total = 0;
    for (const source& each : sources_) total += each.has_ended ? 0 : each.weight;
    for (source& each : sources_) each.share = each.has_ended || each.weight == 0 ? 0 : each.weight / total;
  }

  void charge(std::size_t from, double size) {
    // Rounded on its own, so that the order is the same whether or not the compiler fuses products into sums.
    for (source& each : sources_) {
      const volatile double due = each.share * size;
      each.lead -= due;
    }
    sources_[from].lead += size;
  }

  void publish() const {
    if (!counts_) return;
    const std::lock_guard lock(counts_->state_->mutex);
    for (const source& each : sources_) counts_->state_->entries[each.count_place].count = each.count;
  }

  std::vector<deferred<source, Later>> sources_;
  std::optional<mix_counts> counts_;
  bool has_begun_ = false;
};

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
