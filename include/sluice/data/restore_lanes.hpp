#pragma once
#include <sluice/core/files/replacement_file.hpp>
#include <sluice/data/engine/lane_states.hpp>

// Going on with a job on another number of ranks.
namespace sluice::inline SLUICE_ABI {
namespace detail {

struct named_checkpoint {
  std::string name;
  std::string bytes;
};

/// `mpi_group::save` wraps a checkpoint with an id, the rank and the number of ranks.
[[nodiscard]] inline std::optional<std::string_view> checkpoint_of_rank(std::string_view bytes) {
  const unsealed_checkpoint file = unseal_checkpoint(bytes);
  state_reader in = state_access::reader(file.payload, file.format);
  if (read_length(in) != 4) return std::nullopt;
  saved_object object;
  for (const std::string_view type : {"int64", "int32", "int32", "string"}) {
    object = saved_object::read(in);
    if (object.type != type) return std::nullopt;
  }
  in = state_access::reader(object.state);
  return read_raw(in, read_length(in));
}

[[nodiscard]] inline named_checkpoint read_named_checkpoint(const std::string& name) {
  const file source("restore_lanes", name);
  try {
    named_checkpoint found{name, read_checkpoint(source)};
    if (const auto inner = checkpoint_of_rank(found.bytes)) found.bytes = std::string(*inner);
    return found;
  } catch (...) {
    rethrow_with(source.where());
  }
}

/// Null unless the object is an iterator over `distribute`.
template <class T>
const summary* pipeline_with_lanes(const T&) {
  return nullptr;
}
template <class Element>
const summary* pipeline_with_lanes(const dataset_iterator<Element>& it) {
  const summary& found = iterator_access::pipeline_of(it);
  return find_distribute(found.stages) < found.stages.size() ? &found : nullptr;
}

/// The checkpoint that this rank would have saved. `targets` has an entry for each object.
template <class Deferred = void>
[[nodiscard]] std::string checkpoint_for_rank(const std::vector<named_checkpoint>& files,
                                              const std::vector<const summary*>& targets) {
  if (files.empty()) fail("expected the files of a job, got none");
  if (std::count(targets.begin(), targets.end(), nullptr) == std::ssize(targets))
    fail("expected an iterator over distribute among the objects");
  std::map<std::string, std::vector<saved_object>> saved;
  std::vector<std::vector<saved_rank<Deferred>>> iterators(targets.size());
  for (const auto& [name, bytes] : files) {
    try {
      state_reader in = open_objects(bytes, targets.size());
      if (state_access::format(in) == 1) fail("it was saved from another pipeline, which has no distribute");
      for (std::size_t i = 0; i < targets.size(); ++i) {
        const saved_object& object = saved[name].emplace_back(saved_object::read(in));
        if (targets[i] != nullptr) iterators[i].emplace_back(name, object.state);
      }
    } catch (...) {
      rethrow_with(name + ": ");
    }
  }
  std::vector<std::string> states(targets.size());
  std::string first_file;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (targets[i] == nullptr) continue;
    job_state<Deferred> job(std::move(iterators[i]));
    states[i] = job.state_for(*targets[i]);
    first_file = job.first_file();
  }
  state_writer out;
  write_count(out, targets.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    saved_object object = saved[first_file][i];
    if (targets[i] != nullptr) object.state = states[i];
    object.write(out);
  }
  return seal_checkpoint(state_access::bytes(out));
}

/// Reads the files that were named, but for the temporary ones that a crash may have left beside them.
[[nodiscard]] inline std::vector<named_checkpoint> read_job_files(const std::vector<std::string>& names) {
  std::vector<named_checkpoint> files;
  for (const std::string& name : names) {
    if (!is_temporary_name(name)) files.push_back(read_named_checkpoint(name));
  }
  return files;
}

}  // namespace detail

/// As `restore`, from the files that all ranks of a job saved at one step. An iterator over `distribute` gets its own
/// lanes from them, on any number of ranks that divides the lanes. Other objects are read from the file of rank 0.
template <saveable... Objects>
void restore_lanes(const std::vector<std::string>& files, Objects&... objects) {
  const std::vector<detail::named_checkpoint> saved = detail::read_job_files(files);
  try {
    detail::decode_checkpoint(detail::checkpoint_for_rank(saved, {detail::pipeline_with_lanes(objects)...}),
                              objects...);
  } catch (...) {
    detail::rethrow_with("restore_lanes: ");
  }
}

}  // namespace sluice::inline SLUICE_ABI
