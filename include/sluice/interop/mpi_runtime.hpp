#pragma once
#include <sluice/core/error.hpp>
#include <sluice/core/integer.hpp>
#include <sluice/core/storage.hpp>

#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#include <mpi.h>

#include <cstdlib>
#include <memory>
#include <vector>

// Starting and ending MPI, and the communicators that are open in between.
namespace sluice::inline SLUICE_ABI::detail {

inline void check_mpi(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> reason{};
  int length = 0;
  MPI_Error_string(code, reason.data(), &length);
  fail<io_error>("MPI: ", std::string_view(reason.data(), to_size(length)));
}

inline bool mpi_is_over() {
  int over = 0;
  MPI_Finalized(&over);
  return over != 0;
}

/// Below `MPI_THREAD_SERIALIZED`, only the thread that started MPI may call it.
inline bool may_call_mpi() {
  int level = 0;
  int is_main = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  return level >= MPI_THREAD_SERIALIZED || is_main != 0;
}

inline void check_thread_level(const char* operation) {
  if (may_call_mpi()) return;
  fail<failed_precondition>(
      operation, ": MPI grants less than MPI_THREAD_SERIALIZED, so only the thread that started it may call it");
}

/// A group's own communicator, and its roll calls.
struct mpi_line {
  /// Each becomes the largest of all ranks' answers.
  struct answers {
    std::uint64_t failed = 0;
    /// Twice the rank that leaves, counted from 1, and one more if that is after an error.
    std::uint64_t leaver = 0;
    std::uint64_t digest = 0;
    std::uint64_t inverse = 0;
  };

  MPI_Comm comm = MPI_COMM_NULL;
  int rank = 0;
  int size = 1;
  answers heard;
  MPI_Request request = MPI_REQUEST_NULL;

  [[nodiscard]] int answer(const answers& mine) {
    heard = mine;
    return MPI_Iallreduce(MPI_IN_PLACE, &heard, 4, MPI_UINT64_T, MPI_MAX, comm, &request);
  }
  /// Answers the next roll call for the last time. It does not wait, since the others may be in another group's.
  void leave(bool after_error) {
    if (!std::exchange(is_over, true)) (void)answer({.leaver = (2 * (to_size(rank) + 1)) + (after_error ? 1 : 0)});
  }

  /// Some rank has left, so there is no further roll call.
  bool is_over = false;
};

class mpi_runtime {
public:
  /// Starts MPI if nothing else has, and then ends it at exit.
  static std::shared_ptr<mpi_line> open(MPI_Comm from) {
    if (mpi_is_over()) fail<failed_precondition>("mpi_group: MPI has been finalized, and cannot start again");
    static lines* const all = start();
    check_thread_level("mpi_group");
    std::erase_if(*all, [](const auto& line) {
      int done = 0;
      return line.use_count() == 1 && MPI_Test(&line->request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done != 0 &&
             MPI_Comm_free(&line->comm) == MPI_SUCCESS;
    });
    const auto line = std::make_shared<mpi_line>();
    check_mpi(MPI_Comm_dup(from, &line->comm));  // So that the user's messages never meet ours.
    check_mpi(MPI_Comm_set_errhandler(line->comm, MPI_ERRORS_RETURN));
    check_mpi(MPI_Comm_rank(line->comm, &line->rank));
    check_mpi(MPI_Comm_size(line->comm, &line->size));
    return all->emplace_back(line);
  }

private:
  using lines = std::vector<std::shared_ptr<mpi_line>>;

  static lines* start() {
    int state = 0;
    check_mpi(MPI_Initialized(&state));
    if (state == 0) {
      check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &state));
      if (std::atexit([] { mpi_is_over() ? void() : void(MPI_Finalize()); }) != 0)
        fail<io_error>("mpi_group: cannot arrange to end MPI");
    }
    // An attribute of this communicator is the one hook that MPI_Finalize has.
    auto all = std::make_unique<lines>();
    int key = 0;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, &finish, &key, nullptr));
    check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key, all.get()));
    return all.release();
  }

  static int finish(MPI_Comm, int, void* attribute, void*) {
    const std::unique_ptr<lines> all(static_cast<lines*>(attribute));
    for (const auto& line : *all) line->leave(false);
    for (const auto& line : *all) {
      MPI_Wait(&line->request, MPI_STATUS_IGNORE);
      MPI_Comm_free(&line->comm);
    }
    return MPI_SUCCESS;
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
