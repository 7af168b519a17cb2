#pragma once

#include <sluice/core/deferred.hpp>
#include <sluice/core/field.hpp>
#include <sluice/core/state/checkpoint_format.hpp>
#include <sluice/core/state/codec.hpp>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// A checkpoint's payload, which is a list of objects that may have names.
namespace sluice::inline SLUICE_ABI::detail {

template <class T>
concept named_object = requires(T& given) {
  T::name.view();
  given.variable;
} || requires(T& given) {
  T::name.view();
  given.value;
};

/// The object that an argument of `save` or `restore` stands for.
template <class T>
auto& object_in(T& given) {
  if constexpr (!named_object<T>) {
    return given;
  } else if constexpr (requires { given.variable; }) {
    return *given.variable;
  } else {
    return std::as_const(given.value);
  }
}

template <class T>
using object_t = std::remove_reference_t<decltype(object_in(std::declval<T&>()))>;

/// Empty if it has none.
template <class T>
constexpr std::string_view object_name() {
  if constexpr (named_object<plain<T>>) return plain<T>::name.view();
  return {};
}

template <class T>
concept save_argument = saveable<object_t<T>>;

/// A variable that can be saved, with or without a name.
template <class T>
concept restore_argument =
    save_argument<T> && !std::is_const_v<object_t<T>> && (std::is_lvalue_reference_v<T> || named_object<T>);

using object_names = std::initializer_list<std::string_view>;

template <class T>
std::string state_of(const T& object, state_writer out = {}) {
  out.write(object);
  return std::move(state_access::bytes(out));
}

struct saved_object {
  std::string_view name;
  std::string_view type;
  int version = 1;
  /// Of its state. `restore_lanes` puts an iterator that it has upgraded beside objects as they were saved.
  std::uint32_t format = checkpoint_version;
  std::string_view state;

  /// All but the state, which follows as a section.
  void write_heading(state_writer& out) const {
    codec<std::string>::write(out, type);
    write_count(out, version);
    write_count(out, format);
    codec<std::string>::write(out, name);
  }

  static saved_object read(state_reader& in) {
    saved_object found{{}, read_raw(in, read_length(in)), 1, state_access::format(in), {}};
    if (found.format > 1) found.version = static_cast<int>(read_at_most(in, max_state_version));
    if (found.format > 2) {
      found.format = static_cast<std::uint32_t>(read_at_most(in, checkpoint_version));
      found.name = read_raw(in, read_length(in));
      found.state = skip_section(in);
    } else {
      found.state = read_raw(in, read_length(in));
    }
    return found;
  }
};

/// A writer that has room for the container's header.
SLUICE_ON_DEMAND
state_writer begin_objects(object_names names) {
  for (const std::string_view name : names) {
    if (!name.empty() && std::count(names.begin(), names.end(), name) > 1) fail("save: two objects are called ", name);
  }
  state_writer out;
  state_access::bytes(out).resize(checkpoint_header_size);
  return out;
}

SLUICE_ON_DEMAND
std::string encode_objects(std::span<const saved_object> objects) {
  state_writer out = begin_objects({});
  write_count(out, objects.size());
  for (const saved_object& each : objects) {
    each.write_heading(out);
    write_section(out, [&] { write_raw(out, each.state); });
  }
  return seal_in_place(std::move(state_access::bytes(out)));
}

/// Each state is written straight into the result, since it may be large.
template <class... Objects>
[[nodiscard]] std::string encode_checkpoint(const Objects&... objects) {
  state_writer out = begin_objects({object_name<Objects>()...});
  write_count(out, sizeof...(objects));
  [[maybe_unused]] const auto add = [&]<class T>(std::string_view name, const T& object) {
    saved_object{name, type_name<T>(), state_version_of<T>, checkpoint_version, {}}.write_heading(out);
    write_section(out, [&] { out.write(object); });
  };
  (add(object_name<Objects>(), object_in(objects)), ...);
  return seal_in_place(std::move(state_access::bytes(out)));
}

/// A checkpoint's objects in the order of `names`. Those without a name keep their order, as all do in a file that
/// has no names.
template <class Later = void>
std::vector<saved_object> read_objects(std::string_view checkpoint, object_names names) {
  const unsealed_checkpoint found = unseal_checkpoint(checkpoint);
  state_reader in = state_access::reader(found.payload, found.format);
  const std::size_t count = read_length(in);
  if (count != names.size()) fail("expected ", names.size(), " objects, but ", count, " were saved");
  std::vector<deferred<saved_object, Later>> saved;
  std::string saved_names;
  while (saved.size() < count) {
    const std::string_view name = saved.emplace_back(saved_object::read(in)).name;
    if (!name.empty()) saved_names += join(saved_names.empty() ? "" : ", ", name);
  }
  if (saved_names.empty()) return saved;
  auto next = saved.begin();
  for (const std::string_view name : names) {
    const auto match = std::find_if(next, saved.end(), [&](const auto& each) { return each.name == name; });
    if (match == saved.end())
      fail("expected an object ", name.empty() ? "without a name" : "called ", name, ", but the file has ", saved_names,
           ": restore each under the name that it was saved with");
    for (auto at = match; at != next; --at) std::swap(*at, *(at - 1));
    ++next;
  }
  return saved;
}
SLUICE_PRECOMPILE(read_objects);

}  // namespace sluice::inline SLUICE_ABI::detail
