#pragma once
#include <sluice/boosting.hpp>
#include <sluice/interop/mpi_ranks.hpp>

// Summing accumulators and sketches over ranks. Results are built aside, so a failure changes nothing.
namespace sluice::inline SLUICE_ABI::detail {

/// Only the partitions that some rank has used are sent. An unused cell's -0 adds nothing, and stays if all have it.
template <class Layout>
void reduce_dense(mpi_ranks& ranks, stats_table<Layout>& table, index_t first) {
  const stats_bounds bounds = table.bounds.value_or(stats_bounds{});
  const auto each = to_size(bounds.dimensions * bounds.buckets * table.layout.width());
  first = std::clamp<index_t>(first, 0, bounds.partitions);
  std::vector<std::uint8_t> used(to_size(bounds.partitions - first));
  for (index_t partition = first; partition < bounds.partitions; ++partition)
    used[to_size(partition - first)] = table.cells_of(partition) != nullptr ? 1 : 0;
  ranks.reduce(std::span(used), MPI_UINT8_T, MPI_MAX);

  std::vector<double*> opened;
  tensor<double, dyn, dyn> sums;
  ranks.attempt("all_reduce", [&] {
    for (index_t partition = first; partition < bounds.partitions; ++partition) {
      if (used[to_size(partition - first)] != 0) opened.push_back(table.open(partition));
    }
    sums = tensor_access::allocate<double>(shape<dyn, dyn>(opened.size(), each), scratch());
  });
  for (std::size_t i = 0; i < opened.size(); ++i) std::copy_n(opened[i], each, sums[i].data());
  ranks.reduce(std::span(sums.data(), to_size(sums.size())), MPI_DOUBLE, MPI_SUM);
  for (std::size_t i = 0; i < opened.size(); ++i) std::copy_n(sums[i].data(), each, opened[i]);
}

template <class Gradient, class Hessian>
void reduce_keyed(mpi_ranks& ranks, stats_table<stats_layout<Gradient, Hessian>>& table, index_t first) {
  using table_type = stats_table<stats_layout<Gradient, Hessian>>;
  const auto absorb = [](table_type& into, const std::string& bytes) {
    const auto [partitions, features, gradients, hessians] =
        state_access::reader(bytes).read<decltype(columns_of<double>(into))>();
    stats_rows<Gradient, Hessian, double>("all_reduce", into, partitions, features, gradients, hessians).add_to(into);
  };
  table_type kept(table.layout, std::nullopt);
  table_type shared_part(table.layout, std::nullopt);
  ranks.attempt("all_reduce", [&] {
    table.for_each([&](const stats_key& key, const double* sums) {
      (key.partition < first ? kept : shared_part).add(key, sums, 1);
    });
  });
  const std::string whole = ranks.fold(
      "all_reduce", [&] { return state_of(columns_of<double>(shared_part)); },
      [&](const std::string& bytes) { absorb(shared_part, bytes); });
  ranks.attempt("all_reduce", [&] { absorb(kept, whole); });
  table = std::move(kept);
}

template <class Gradient, class Hessian>
void reduce_stats(mpi_ranks& ranks, const stats_accumulator<Gradient, Hessian>& stats, std::int64_t stamp,
                  std::optional<std::int32_t> first) {
  auto& state = stats_access::state(stats);
  std::unique_lock<std::mutex> held;
  ranks.agree("all_reduce", [&] {
    held = state.lock("all_reduce");
    state.expect_stamp("all_reduce", stamp);
    const auto& [layout, bounds] = std::tie(state.blank.layout, state.blank.bounds);
    return join(" at stamp ", stamp, " of ", layout.gradient(), " and ", layout.hessian(),
                first ? join(" from partition ", *first) : "",
                bounds ? join(" within ", extents<3>{bounds->partitions, bounds->dimensions, bounds->buckets}) : "");
  });
  index_t updates = state.num_updates;
  ranks.reduce(std::span(&updates, 1), MPI_INT64_T, first ? MPI_MAX : MPI_SUM);
  if (state.table.bounds) {
    reduce_dense(ranks, state.table, first.value_or(0));
  } else {
    reduce_keyed(ranks, state.table, first.value_or(INT32_MIN));
  }
  state.num_updates = updates;
}

inline void reduce_sketches(mpi_ranks& ranks, std::span<quantile_sketch> sketches) {
  std::vector<quantile_sketch> sums;
  ranks.agree("all_reduce", [&] {
    sums.assign(sketches.begin(), sketches.end());
    return join(" of ", sketches.size(), " sketches");
  });
  const auto encode = [&] {
    state_writer out;
    for (quantile_sketch& sum : sums) {
      sketch_access::summary(sum).fold_fresh();
      out.write(sum);
    }
    return std::move(state_access::bytes(out));
  };
  const std::string whole = ranks.fold("all_reduce", encode, [&](const std::string& bytes) {
    state_reader in = state_access::reader(bytes);
    for (quantile_sketch& sum : sums) {
      quantile_sketch other;
      in.read(other);
      sum.merge(std::move(other));
    }
  });
  ranks.attempt("all_reduce", [&] {
    state_reader in = state_access::reader(whole);
    for (quantile_sketch& sum : sums) in.read(sum);
  });
  std::move(sums.begin(), sums.end(), sketches.begin());
}

}  // namespace sluice::inline SLUICE_ABI::detail
