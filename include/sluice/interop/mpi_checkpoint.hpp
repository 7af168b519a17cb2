#pragma once
#include <sluice/core/seed.hpp>
#include <sluice/interop/mpi_ranks.hpp>

// A checkpoint of several ranks is a file for each, which need not share a disk. It holds an id that is the same in
// all of them, the rank, the number of ranks, and an ordinary checkpoint as a string. All ranks write `<file>.next`
// before any renames it, so wherever a job dies, one id is whole among the two names.
namespace sluice::detail {

class rank_files {
public:
  rank_files(mpi_ranks& ranks, const path& location)
      : ranks_(ranks), current_(join(location.name, '.', ranks.rank())), next_(current_ + ".next") {}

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

  [[nodiscard]] std::string where() const { return join("restore: ", current_, ": "); }

private:
  struct part {
    std::int64_t id = 0;
    std::string bytes;
  };

  static bool exists(const std::string& name) { return ::access(name.c_str(), F_OK) == 0; }

  [[nodiscard]] part read_part(const std::string& name) const {
    part found;
    int rank = 0;
    int size = 0;
    sluice::restore(name, found.id, rank, size, found.bytes);
    if (rank != ranks_.rank() || size != ranks_.size()) {
      fail("restore: ", name, ": it was saved by rank ", rank, " of ", size, ", not rank ", ranks_.rank(), " of ",
           ranks_.size());
    }
    return found;
  }

  void promote() const { rename_durably(file("save", next_), current_); }

  mpi_ranks& ranks_;
  std::string current_;
  std::string next_;
};

}  // namespace sluice::detail
