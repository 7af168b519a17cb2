#pragma once
#include <sluice/core/files/replacement_file.hpp>
#include <sluice/data/iterator.hpp>

// Going on with a job on another number of ranks.
namespace sluice::inline SLUICE_ABI {
namespace detail {

struct named_checkpoint {
  std::string name;
  std::string bytes;
};

/// `mpi_group::save` wraps a checkpoint with an id, the rank and the number of ranks.
SLUICE_ON_DEMAND
[[nodiscard]] std::optional<std::string_view> checkpoint_of_rank(std::string_view bytes) {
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

/// Reads the files that were named, but for the temporary ones that a crash may have left beside them.
template <class Later = void>
std::vector<named_checkpoint> read_job_files(const std::vector<std::string>& names) {
  std::vector<deferred<named_checkpoint, Later>> files;
  for (const std::string& name : names) {
    if (is_temporary_name(name)) continue;
    const file source("restore_lanes", name);
    try {
      std::string& bytes = files.emplace_back(named_checkpoint{source.path(), read_checkpoint(source)}).bytes;
      if (const auto inner = checkpoint_of_rank(bytes)) bytes = std::string(*inner);
    } catch (...) {
      rethrow_with(source.where());
    }
  }
  return files;
}
SLUICE_PRECOMPILE(read_job_files);

/// Null unless the object is an iterator over `distribute`.
template <class T>
const iterator_source* source_with_lanes([[maybe_unused]] const T& object) {
  if constexpr (requires { source_of(object); })
    return source_of(object).node->has_lanes ? &source_of(object) : nullptr;
  return nullptr;
}

/// The checkpoint that this rank would have saved. `names` and `targets` have an entry for each object.
template <class Later = void>
std::string checkpoint_for_rank(const std::vector<named_checkpoint>& files, object_names names,
                                const std::vector<const iterator_source*>& targets) {
  if (files.empty()) fail("expected the files of a job, got none");
  if (std::count(targets.begin(), targets.end(), nullptr) == std::ssize(targets))
    fail("expected an iterator over distribute among the objects");
  std::vector<deferred<stage_info, Later>> pipelines;
  pipelines.reserve(targets.size());
  for (const iterator_source* each : targets) pipelines.push_back(each != nullptr ? each->describe() : stage_info{});
  std::map<std::string, std::vector<deferred<saved_object, Later>>> saved;
  std::vector<job_state<Later>> jobs(targets.size());
  for (const auto& [name, bytes] : files) {
    try {
      const auto& objects = saved[name] = read_objects(bytes, names);
      for (std::size_t i = 0; i < targets.size(); ++i) {
        state_reader state = state_access::reader(objects[i].state, objects[i].format);
        if (targets[i] != nullptr) jobs[i].add(name, read_iterator_state(state, pipelines[i], true));
      }
    } catch (...) {
      rethrow_with(name + ": ");
    }
  }
  std::vector<std::string> states(targets.size());
  std::string first_file;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (targets[i] == nullptr) continue;
    states[i] = state_of(jobs[i].state_for(pipelines[i]));
    first_file = jobs[i].first_file();
  }
  auto& objects = saved[first_file];
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (targets[i] != nullptr)
      objects[i] = {objects[i].name, objects[i].type, objects[i].version, checkpoint_version, states[i]};
  }
  return encode_objects(objects);
}
SLUICE_PRECOMPILE(checkpoint_for_rank);

template <class... Objects>
std::string checkpoint_for(const std::vector<named_checkpoint>& files, const Objects&... objects) {
  return checkpoint_for_rank(files, {object_name<Objects>()...}, {source_with_lanes(object_in(objects))...});
}

}  // namespace detail

/// As `restore`, from the files that all ranks of a job saved at one step. An iterator over `distribute` gets its own
/// lanes from them, on any number of ranks that divides the lanes. Other objects are read from the file of rank 0.
template <detail::restore_argument... Objects>
void restore_lanes(const std::vector<std::string>& files, Objects&&... objects) {
  const std::vector<detail::named_checkpoint> saved = detail::read_job_files(files);
  try {
    detail::decode_checkpoint(detail::checkpoint_for(saved, objects...), objects...);
  } catch (...) {
    detail::rethrow_with("restore_lanes: ");
  }
}

}  // namespace sluice::inline SLUICE_ABI
