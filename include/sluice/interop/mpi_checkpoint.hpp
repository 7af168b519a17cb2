#pragma once
#include <sluice/core/files/replacement_file.hpp>
#include <sluice/core/seed.hpp>
#include <sluice/data/restore_lanes.hpp>
#include <sluice/interop/mpi_ranks.hpp>

// A checkpoint of several ranks is a file for each, which need not share a disk. It holds an id that is the same in
// all of them, the rank, the number of ranks, and an ordinary checkpoint as a string. All ranks write `<file>.next`
// before any renames it, so wherever a job dies, one id is whole among the two names.
namespace sluice::inline SLUICE_ABI::detail {

class rank_files {
public:
  rank_files(mpi_ranks& ranks, const path& location)
      : ranks_(ranks), location_(location.name), current_(name_of(ranks.rank())) {}

  /// `encode()` gives this rank's checkpoint.
  void save(const auto& encode) const {
    std::int64_t id = 0;
    ranks_.attempt("save", [&] {
      (void)replaced_file("save", current_);  // Refused now, no rank's file has changed.
      id = fresh_seed();
    });
    id = ranks_.from_first_rank(id);
    ranks_.attempt("save",
                   [&] { sluice::save(next_name("save", current_), id, ranks_.rank(), ranks_.size(), encode()); });
    ranks_.attempt("save", [&] { promote("save", current_); });
  }

  /// This rank's part of the latest checkpoint that all have.
  [[nodiscard]] std::string read() const {
    std::optional<part> next;
    std::optional<part> current;
    ranks_.attempt("restore", [&] {
      if (const std::string name = next_name("restore", current_); file_exists(name)) next = read_part(name);
      if (!next || file_exists(current_)) current = read_part(current_);
    });
    for (const std::optional<part>* candidate : {&next, &current}) {
      const std::int64_t id = ranks_.from_first_rank(*candidate ? (*candidate)->id : 0);
      const bool in_next = next && next->id == id;
      int all_have = in_next || (current && current->id == id) ? 1 : 0;
      ranks_.reduce(std::span(&all_have, 1), MPI_INT, MPI_MIN);
      if (all_have == 0) continue;
      ranks_.attempt("restore", [&] { in_next ? promote("restore", current_) : void(); });
      return std::move(in_next ? next : current).value_or(part{}).bytes;
    }
    ranks_.attempt("restore", [&] { fail<data_loss>(where(), "the ranks' files are not from one save"); });
    return {};
  }

  /// The latest checkpoint of each rank that saved, however many they were. This rank must see all their files.
  [[nodiscard]] std::vector<named_checkpoint> read_all() const {
    for (const std::string& first : {next_name("restore_lanes", name_of(0)), name_of(0)}) {
      if (!file_exists(first)) continue;
      const part lead = read_any_part(first);
      std::vector<named_checkpoint> found;
      for (int rank = 0; rank < lead.size && std::ssize(found) == rank; ++rank) {
        for (const std::string& name : {next_name("restore_lanes", name_of(rank)), name_of(rank)}) {
          part each = file_exists(name) && std::ssize(found) == rank ? read_any_part(name) : part{};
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
      if (found[rank].name != name_of(rank)) promote("restore_lanes", name_of(rank));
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

  /// Beside the file that a link leads to, since a rename cannot leave its disk.
  [[nodiscard]] static std::string next_name(const char* operation, const std::string& name) {
    return link_target(operation, name) + ".next";
  }

  static void promote(const char* operation, const std::string& name) {
    const file next(operation, next_name(operation, name));
    if (!is_url(name)) return rename_durably(next, next.path(), link_target(operation, name));
    // A store has no renaming. Both names are whole in between, so a crash there loses nothing.
    replacement_file copy(operation, name);
    copy.write(read_checkpoint(next));
    copy.commit();
    file_system_of(name).remove(next_name(operation, name));
  }

  mpi_ranks& ranks_;
  std::string location_;
  std::string current_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
