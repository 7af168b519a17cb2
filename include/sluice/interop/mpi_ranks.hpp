#pragma once
#include <sluice/core/state/checkpoint.hpp>
#include <sluice/interop/mpi_runtime.hpp>

#include <exception>
#include <span>

// Every exchange begins with a roll call, in which each rank says what it is about to do, or what went wrong, or that
// it is leaving. Unless all say the same, all throw. So no rank waits for a message that will never be sent.
namespace sluice::inline SLUICE_ABI::detail {

class mpi_ranks {
public:
  explicit mpi_ranks(MPI_Comm from) : line_(mpi_runtime::open(from)) {}
  mpi_ranks(const mpi_ranks&) = delete;
  mpi_ranks& operator=(const mpi_ranks&) = delete;
  /// On a thread that may not call MPI, the group is left when MPI ends.
  ~mpi_ranks() {
    if (!mpi_is_over() && may_call_mpi()) line_->leave(std::uncaught_exceptions() > 0);
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] index_t bytes_sent() const { return bytes_sent_; }

  /// Runs `prepare`, which returns what must be the same on all ranks. Throws on all of them, or on none.
  template <class Prepare>
  void agree(const char* operation, const Prepare& prepare) {
    if (!mpi_is_over()) check_thread_level(operation);
    const index_t failures = failures_;
    answer mine;
    try {
      mine.text = join("is in ", operation, prepare());
    } catch (...) {
      error_report found = report_of(std::current_exception());
      if (failures_ != failures && found.message == last_failure_) throw;  // All ranks have it already.
      mine = {static_cast<status>(found.kind + 1), std::move(found.message)};
    }
    roll_call(operation, mine);
  }
  /// The same for work that has no result.
  template <class Work>
  void attempt(const char* operation, const Work& work) {
    agree(operation, [&] { return work(), ""; });
  }

  template <class T>
  void reduce(std::span<T> values, MPI_Datatype type, MPI_Op how) {
    in_parts(values, [&](T* first, int count) { return MPI_Allreduce(MPI_IN_PLACE, first, count, type, how, comm_); });
    bytes_sent_ += static_cast<index_t>(values.size_bytes());
  }

  std::int64_t from_first_rank(std::int64_t value) {
    check_mpi(MPI_Bcast(&value, 1, MPI_INT64_T, 0, comm_));
    return value;
  }

  /// Folds all ranks' parts in pairs, so that no rank holds more than two, and gives every rank the same whole.
  /// `encode()` gives this rank's part, and `absorb(bytes)` adds another to it.
  std::string fold(const char* operation, const auto& encode, const auto& absorb) {
    for (int gap = 1; gap < size_; gap *= 2) {
      const bool sends = rank_ % (2 * gap) == gap;
      const bool receives = rank_ % (2 * gap) == 0 && rank_ + gap < size_;
      std::string bytes;
      attempt(operation, [&] { bytes = sends ? encode() : ""; });
      std::uint64_t length = bytes.size();
      if (sends) check_mpi(MPI_Send(&length, 1, MPI_UINT64_T, rank_ - gap, 0, comm_));
      if (receives) check_mpi(MPI_Recv(&length, 1, MPI_UINT64_T, rank_ + gap, 0, comm_, MPI_STATUS_IGNORE));
      attempt(operation, [&] { bytes.resize(length); });
      in_parts(std::span(bytes), [&](char* first, int count) {
        return sends ? MPI_Send(first, count, MPI_BYTE, rank_ - gap, 0, comm_)
                     : MPI_Recv(first, count, MPI_BYTE, rank_ + gap, 0, comm_, MPI_STATUS_IGNORE);
      });
      bytes_sent_ += sends ? std::ssize(bytes) : 0;
      attempt(operation, [&] { receives ? absorb(bytes) : void(); });
    }
    std::string whole;
    attempt(operation, [&] { whole = rank_ == 0 ? encode() : ""; });
    const index_t length = from_first_rank(std::ssize(whole));
    attempt(operation, [&] { whole.resize(to_size(length)); });
    in_parts(std::span(whole), [&](char* first, int count) { return MPI_Bcast(first, count, MPI_BYTE, 0, comm_); });
    bytes_sent_ += rank_ == 0 ? length : 0;
    return whole;
  }

private:
  /// `ready`, or one more than the kind of an error.
  using status = std::uint8_t;
  static constexpr status ready = 0;
  static constexpr status bad_state = error_kinds::kind_of<failed_precondition> + 1;

  struct answer {
    status kind = ready;
    std::string text;
  };
  /// A message is cut to this many bytes.
  static constexpr std::size_t small = 4096;

  [[noreturn]] void raise(status kind, const std::string& message) {
    last_failure_ = message;
    ++failures_;
    error_kinds::raise(kind - 1U, message);
  }

  /// MPI counts in `int`.
  template <class T>
  static void in_parts(std::span<T> values, const auto& call) {
    constexpr std::size_t most = std::size_t{1} << 27U;
    for (std::size_t at = 0; at < values.size(); at += most)
      check_mpi(call(values.data() + at, static_cast<int>(std::min(most, values.size() - at))));
  }

  void roll_call(const char* operation, const answer& mine) {
    if (!line_->is_over) {
      const std::uint64_t digest = fingerprint64(mine.text);
      check_mpi(line_->answer({.failed = mine.kind, .digest = digest, .inverse = ~digest}));
      check_mpi(MPI_Wait(&line_->request, MPI_STATUS_IGNORE));
      bytes_sent_ += index_t{sizeof line_->heard};
      line_->is_over = line_->heard.leaver > 0;
    }
    const mpi_line::answers& heard = line_->heard;
    if (line_->is_over) {
      if (mine.kind != ready) raise(mine.kind, join("rank ", rank_, ": ", mine.text));
      if (mpi_is_over()) raise(bad_state, join(operation, ": MPI has been finalized"));
      raise(bad_state, join(operation, ": rank ", (heard.leaver / 2) - 1, " has left",
                            heard.leaver % 2 == 1 ? " after an error" : ""));
    }
    if (heard.failed != ready || heard.digest != ~heard.inverse) raise_disagreement(mine);
  }

  [[noreturn]] SLUICE_COLD void raise_disagreement(const answer& mine) {
    std::string sent = static_cast<char>(mine.kind) + mine.text;
    sent.resize(small);
    std::string all(small * to_size(size_), '\0');
    check_mpi(MPI_Allgather(sent.data(), small, MPI_BYTE, all.data(), small, MPI_BYTE, comm_));
    const auto kind = [&](int rank) { return static_cast<status>(all[to_size(rank) * small]); };
    const auto text = [&](int rank) {
      const std::string_view padded = std::string_view(all).substr((to_size(rank) * small) + 1, small - 1);
      return padded.substr(0, padded.find('\0'));
    };
    for (int rank = 0; rank < size_; ++rank) {
      if (kind(rank) != ready) raise(kind(rank), join("rank ", rank, ": ", text(rank)));
    }
    int other = size_ - 1;
    while (other > 1 && text(other) == text(0)) --other;
    raise(bad_state, join("the ranks disagree: rank 0 ", text(0), ", but rank ", other, ' ', text(other)));
  }

  std::shared_ptr<mpi_line> line_;
  MPI_Comm comm_ = line_->comm;
  int rank_ = line_->rank;
  int size_ = line_->size;
  index_t bytes_sent_ = 0;
  index_t failures_ = 0;
  std::string last_failure_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
