#pragma once
#include <sluice/data/stages/shard.hpp>
#include <sluice/data/stages/shuffle.hpp>
#include <sluice/interop/mpi_checkpoint.hpp>
#include <sluice/interop/mpi_stats.hpp>

// The ranks of an MPI job as one group, which shuffles, sums and saves together.
namespace sluice::inline SLUICE_ABI {

struct all_reduce_options {
  /// Only partitions from this one on are summed, such as a tree's new level. `num_updates` then becomes the ranks'
  /// largest, not their sum.
  std::optional<std::int32_t> first_partition{};
};

/// The ranks of a job. All of them make each call, in the same order, and from one thread at a time. A call throws on
/// all of them or on none, with a message that names the rank at fault, and then has changed nothing. A rank that
/// destroys its group, as an exception does, makes the others' next call throw.
class mpi_group {
public:
  /// Starts MPI if nothing else has, and then ends it when the program does.
  explicit mpi_group(MPI_Comm communicator = MPI_COMM_WORLD) : ranks_(communicator) {}

  [[nodiscard]] int rank() const { return ranks_.rank(); }
  [[nodiscard]] int size() const { return ranks_.size(); }
  /// What this rank has handed to MPI so far.
  [[nodiscard]] index_t bytes_sent() const { return ranks_.bytes_sent(); }

  /// Returns `work()`, once it has succeeded on every rank. If it throws on one, all get that message. It may call
  /// this group.
  template <std::invocable Work>
  auto together(Work&& work) {
    if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
      ranks_.attempt("together", [&] { std::forward<Work>(work)(); });
    } else {
      std::optional<std::remove_cvref_t<std::invoke_result_t<Work>>> result;
      ranks_.attempt("together", [&] { result.emplace(std::forward<Work>(work)()); });
      return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access): or `attempt` has thrown
    }
  }

  /// This rank's share of one shuffle of the whole input, as from `shard_evenly`: tuples `(element, is_real)`, and
  /// equally many on every rank. The ranks must have the same data. Without a seed, rank 0 draws one.
  template <dataset D>
  [[nodiscard]] auto shuffle(const D& input, shuffle_options options = {}) {
    std::int64_t seed = 0;
    ranks_.agree("shuffle", [&] {
      seed = options.seed ? *options.seed : detail::fresh_seed();
      detail::stage_info whole = detail::description_of(detail::node_of(input));
      const std::uint64_t digest = detail::take_digests(whole, detail::digest_use::restoring, false);
      return detail::join(options.seed ? detail::join(" with seed ", seed) : "", options.reshuffle ? "" : " once",
                          " of `", detail::pipeline_text(whole), "` with the digest ", digest);
    });
    options.seed = ranks_.from_first_rank(seed);
    return input | sluice::shuffle(everything, options) | shard_evenly(size(), rank());
  }

  /// Gives each rank the sums of all, bit for bit the same. Every rank's accumulator must be at this stamp. Each call
  /// adds the ranks' sums anew, so reduce a partition once.
  template <class Gradient, class Hessian>
  void all_reduce(stats_accumulator<Gradient, Hessian>& stats, detail::stamp_argument stamp,
                  const all_reduce_options& options = {}) {
    detail::reduce_stats(ranks_, stats, stamp.value, options.first_partition);
  }
  /// Gives each rank the merger of all ranks' sketches, position by position.
  void all_reduce(std::span<quantile_sketch> sketches) { detail::reduce_sketches(ranks_, sketches); }
  void all_reduce(quantile_sketch& sketch) { all_reduce(std::span(&sketch, 1)); }

  /// As `sluice::save`, to the file `<path>.<rank>`. Wherever the job dies, one save is whole on all ranks.
  template <detail::save_argument... Objects>
  void save(const detail::path& path, const Objects&... objects) {
    detail::rank_files(ranks_, path).save([&] { return detail::encode_checkpoint(objects...); });
  }
  /// As `sluice::restore`, on as many ranks as saved: all objects on all ranks, or none.
  template <detail::restore_argument... Objects>
  void restore(const detail::path& path, Objects&&... objects) {
    const detail::rank_files files(ranks_, path);
    std::string bytes = files.read();
    restore_everywhere("restore", files.where(), [&] { return std::move(bytes); }, objects...);
  }
  /// As `sluice::restore_lanes`, from what `save` wrote on any number of ranks. Each rank must see all the files.
  template <detail::restore_argument... Objects>
  void restore_lanes(const detail::path& path, Objects&&... objects) {
    const detail::rank_files files(ranks_, path);
    std::vector<detail::named_checkpoint> saved;
    ranks_.attempt("restore_lanes", [&] { saved = files.read_all(); });
    ranks_.attempt("restore_lanes", [&] { files.promote_all(saved); });
    restore_from_job(saved, objects...);
  }
  /// The same from a list of the files, which each rank wrote with `save` or with `sluice::save`.
  template <detail::restore_argument... Objects>
  void restore_lanes(const std::vector<std::string>& files, Objects&&... objects) {
    std::vector<detail::named_checkpoint> saved;
    ranks_.attempt("restore_lanes", [&] { saved = detail::read_job_files(files); });
    restore_from_job(saved, objects...);
  }

private:
  void restore_from_job(const std::vector<detail::named_checkpoint>& saved, auto&... objects) {
    const auto for_this_rank = [&] { return detail::checkpoint_for(saved, objects...); };
    restore_everywhere("restore_lanes", "restore_lanes: ", for_this_rank, objects...);
  }
  void restore_everywhere(const char* operation, const std::string& where, const auto& checkpoint, auto&... objects) {
    std::string bytes;
    std::optional<detail::restoration<>> all;
    ranks_.attempt(operation, [&] {
      try {
        all.emplace(bytes = checkpoint(), detail::object_names{detail::object_name<decltype(objects)>()...});
        (all->add(detail::object_in(objects)), ...);
      } catch (...) {
        detail::rethrow_with(where);
      }
    });
    if (all) all->commit();
  }

  detail::mpi_ranks ranks_;
};

}  // namespace sluice::inline SLUICE_ABI
