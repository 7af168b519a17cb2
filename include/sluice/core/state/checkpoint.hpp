#pragma once
#include <sluice/core/diagnostic.hpp>
#include <sluice/core/file.hpp>
#include <sluice/core/state/checkpoint_format.hpp>
#include <sluice/core/state/codec.hpp>

#include <functional>
#include <memory>
#include <vector>

namespace sluice {
namespace detail {

/// True of the library's stateful objects, whose `restore` defers every change.
template <class T>
inline constexpr bool defers_restore = false;

template <class T>
std::string state_of(const T& object) {
  state_writer out;
  out.write(object);
  return std::move(state_access::bytes(out));
}

/// One `restore` call. Unless it is committed, every object is left, or put back, as it was.
class restoration {
public:
  restoration(std::string_view payload, std::size_t objects) : in_(state_access::reader(payload)) {
    const std::size_t saved = read_length(in_);
    if (saved != objects) fail("expected ", objects, " objects, but ", saved, " were saved");
  }
  restoration(const restoration&) = delete;
  restoration& operator=(const restoration&) = delete;
  ~restoration() {
    for (; !undo_.empty(); undo_.pop_back()) {
      try {
        undo_.back()();
      } catch (...) {  // NOLINT(bugprone-empty-catch): the error in flight is the one to report
      }
    }
  }

  template <class T>
  void add(T& object) {
    const auto saved = in_.read<std::string>();
    const std::size_t ordinal = parts_.size();
    if (saved != type_name<T>())
      fail("expected object ", ordinal, " to be ", type_name<T>(), ", but ", saved, " was saved");
    state_reader& part = parts_.emplace_back(state_access::reader(read_raw(in_, read_length(in_))));
    if constexpr (stateful<T>) {
      if constexpr (!defers_restore<T>) {
        undo_.emplace_back([&object, before = state_of(object)] { state_access::reader(before).read(object); });
      }
      object.restore(part);
    } else {
      state_access::defer(part, [&object, value = std::make_shared<T>(part.read<T>())] { object = std::move(*value); });
    }
    expect_state(state_access::bytes(part).empty());
  }

  void commit() {
    undo_.clear();
    for (state_reader& part : parts_) state_access::commit(part);
  }

private:
  state_reader in_;
  std::vector<state_reader> parts_;
  std::vector<std::function<void()>> undo_;
};

template <class... Objects>
[[nodiscard]] std::string encode_checkpoint(const Objects&... objects) {
  state_writer out;
  write_count(out, sizeof...(objects));
  (out.write(type_name<Objects>(), state_of(objects)), ...);
  return seal_checkpoint(state_access::bytes(out));
}

template <class... Objects>
void decode_checkpoint(std::string_view bytes, Objects&... objects) {
  restoration all(unseal_checkpoint(bytes), sizeof...(objects));
  (all.add(objects), ...);
  all.commit();
}

/// The header is checked first, so that a large file of another kind is not read.
[[nodiscard]] inline std::string read_checkpoint(const file& source) {
  std::string bytes(checkpoint_header_size, '\0');
  bytes.resize(source.read(bytes.data(), bytes.size()));
  const std::uint64_t size = source.size().value_or(bytes.size());
  check_checkpoint_header(bytes, size);
  bytes.resize(size);
  bytes.resize(checkpoint_header_size + source.read(&bytes[checkpoint_header_size], size - checkpoint_header_size));
  return bytes;
}

/// Throws the exception in flight again, with `prefix` before its message if it is one of ours.
[[noreturn]] SLUICE_COLD inline void rethrow_with(const std::string& prefix) {
  try {
    throw;
  } catch (const data_loss& e) {
    throw data_loss(prefix + e.what());
  } catch (const invalid_argument& e) {
    throw invalid_argument(prefix + e.what());
  } catch (const failed_precondition& e) {
    throw failed_precondition(prefix + e.what());
  }
}

template <class... Objects>
using saving_check = check_all<check<saveable<Objects>, diagnostic::cannot_be_saved<Objects>>...>;

}  // namespace detail

/// Writes iterators, other stateful objects and plain values to one file. If the call fails or the
/// process dies, an earlier file at `path` stays whole.
template <class... Objects>
  requires(saveable<Objects> && ...)
void save(const detail::path& path, const Objects&... objects) {
  const std::string bytes = detail::encode_checkpoint(objects...);
  detail::replacement_file out("save", path);
  out.write(bytes);
  out.commit();
}
template <class... Objects>
  requires(!detail::passes<detail::saving_check<Objects...>>)
auto save(const detail::path&, const Objects&...) -> detail::saving_check<Objects...>;

/// Reads what `save` wrote into the same kinds of object, in the same order: all of them or none.
template <class... Objects>
  requires(saveable<Objects> && ...)
void restore(const detail::path& path, Objects&... objects) {
  const detail::file source("restore", path);
  try {
    detail::decode_checkpoint(detail::read_checkpoint(source), objects...);
  } catch (...) {
    detail::rethrow_with(source.where());
  }
}
template <class... Objects>
  requires(!detail::passes<detail::saving_check<Objects...>>)
auto restore(const detail::path&, Objects&...) -> detail::saving_check<Objects...>;

}  // namespace sluice
