#pragma once
#include <sluice/core/seed.hpp>
#include <sluice/data/restore_lanes.hpp>
#include <sluice/interop/mpi_ranks.hpp>

// A checkpoint of several ranks is a file for each, which need not share a disk. It holds an id that is the same in
// all of them, the rank, the number of ranks, and an ordinary checkpoint as a string. All ranks write `<file>.next`
// before any renames it, so wherever a job dies, one id is whole among the two names.
namespace sluice::detail {

class rank_files {
public:
  rank_files(mpi_ranks& ranks, const path& location)
      : ranks_(ranks), location_(location.name), current_(name_of(ranks.rank())), next_(current_ + ".next") {}

  /// `encode()` gives this rank's checkpoint.
  void save(const auto& encode) const {
    std::int64_t id = 0;
    ranks_.attempt("save", [&] { id = fresh_seed(); });
    id = ranks_.from_first_rank(id);
    ranks_.attempt("save", [&] { sluice::save(next_, id, ranks_.rank(), ranks_.size(), encode()); });
    ranks_.attempt("save", [&] { promote(); });
  }

  /// This rank's part of the latest checkpoint that all have.
  [[nodiscard]] std::string read() const {
    std::optional<part> next;
    std::optional<part> current;
    ranks_.attempt("restore", [&] {
      if (exists(next_)) next = read_part(next_);
      if (!next || exists(current_)) current = read_part(current_);
    });
    for (const std::optional<part>* candidate : {&next, &current}) {
      const std::int64_t id = ranks_.from_first_rank(*candidate ? (*candidate)->id : 0);
      const bool in_next = next && next->id == id;
      int all_have = in_next || (current && current->id == id) ? 1 : 0;
      ranks_.reduce(std::span(&all_have, 1), MPI_INT, MPI_MIN);
      if (all_have == 0) continue;
      ranks_.attempt("restore", [&] { in_next ? promote() : void(); });
      return std::move(in_next ? next : current).value_or(part{}).bytes;
    }
    ranks_.attempt("restore", [&] { fail<data_loss>(where(), "the ranks' files are not from one save"); });
    return {};
  }

  /// The latest checkpoint of each rank that saved, however many they were. This rank must see all their files.
  [[nodiscard]] std::vector<named_checkpoint> read_all() const {
    for (const std::string& first : {name_of(0) + ".next", name_of(0)}) {
      if (!exists(first)) continue;
      const part lead = read_any_part(first);
      std::vector<named_checkpoint> found;
      for (int rank = 0; rank < lead.size && std::ssize(found) == rank; ++rank) {
        for (const std::string& name : {name_of(rank) + ".next", name_of(rank)}) {
          part each = exists(name) && std::ssize(found) == rank ? read_any_part(name) : part{};
          if (each.size > 0 && each.id == lead.id) found.push_back({name, std::move(each.bytes)});
        }
      }
      if (std::ssize(found) == lead.size) return found;
    }
    fail<data_loss>("restore_lanes: ", location_, ".*: this rank finds no save that is whole");
  }
  /// Finishes a save that was cut short, or the next could overwrite part of the only whole one.
  void promote_all(const std::vector<named_checkpoint>& found) const {
    for (std::size_t rank = 0; rank < found.size() && ranks_.rank() == 0; ++rank) {
      if (found[rank].name != name_of(rank)) rename_durably(file("restore_lanes", found[rank].name), name_of(rank));
    }
  }

  [[nodiscard]] std::string where() const { return join("restore: ", current_, ": "); }

private:
  struct part {
    std::int64_t id = 0;
    int rank = 0;
    int size = 0;
    std::string bytes;
  };

  static bool exists(const std::string& name) { return ::access(name.c_str(), F_OK) == 0; }

  [[nodiscard]] std::string name_of(integer rank) const { return join(location_, '.', rank.value); }

  [[nodiscard]] static part read_any_part(const std::string& name) {
    part found;
    sluice::restore(name, found.id, found.rank, found.size, found.bytes);
    return found;
  }
  [[nodiscard]] part read_part(const std::string& name) const {
    part found = read_any_part(name);
    if (found.rank != ranks_.rank() || found.size != ranks_.size()) {
      fail("restore: ", name, ": it was saved by rank ", found.rank, " of ", found.size, ", not rank ", ranks_.rank(),
           " of ", ranks_.size(), ". On other ranks, use restore_lanes");
    }
    return found;
  }

  void promote() const { rename_durably(file("save", next_), current_); }

  mpi_ranks& ranks_;
  std::string location_;
  std::string current_;
  std::string next_;
};

}  // namespace sluice::detail
