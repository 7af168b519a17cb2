#pragma once
#include <sluice/core/bytes.hpp>
#include <sluice/io/stream/record_input.hpp>

// The little of the protocol buffer encoding that `tf.train.Example` uses:
//
//   Example { 1: Features }   Features { 1: repeated Entry }   Entry { 1: key, 2: Feature }
//   Feature { 1: bytes list, 2: float list, or 3: int64 list }   list { 1: repeated value, packed or not }
//   SequenceExample { 1: Features, 2: FeatureLists }   FeatureLists { 1: repeated { 1: key, 2: a Feature a step } }
namespace sluice::inline SLUICE_ABI::detail {

enum class list_kind : std::uint8_t { unset, bytes, floats, integers };

constexpr const char* name_of_list(list_kind kind) {
  return std::array{"no list", "a bytes list", "a float list", "an int64 list"}[static_cast<std::size_t>(kind)];
}

template <class T>
inline constexpr list_kind list_kind_for = [] {
  if (text<T>) return list_kind::bytes;
  return std::integral<T> ? list_kind::integers : list_kind::floats;
}();

/// Walks the fields of one message.
class wire_reader {
public:
  static constexpr std::uint64_t varint_type = 0;
  static constexpr std::uint64_t bytes_type = 2;
  static constexpr std::uint64_t fixed32_type = 5;

  SLUICE_INLINE wire_reader(std::string_view message, const record_place& place) : rest_(message), place_(place) {}

  /// Moves to the next field. Its `bytes` are its value as stored, without a length.
  SLUICE_INLINE bool next() {
    if (done()) return false;
    const std::uint64_t tag = varint();
    number = tag >> 3U;
    type = tag & 7U;
    if (number == 0) malformed();
    if (type == bytes_type) {
      bytes = take(varint());
    } else if (type == varint_type) {
      const std::string_view before = rest_;
      (void)varint();
      bytes = before.substr(0, before.size() - rest_.size());
    } else {
      if (type != 1 && type != fixed32_type) malformed();
      bytes = take(type == 1 ? 8 : 4);
    }
    return true;
  }

  /// Whether this is field `wanted`, which must then hold bytes or a message.
  [[nodiscard]] SLUICE_INLINE bool is(std::uint64_t wanted) const {
    if (number == wanted && type != bytes_type) malformed();
    return number == wanted;
  }

  [[nodiscard]] bool done() const { return rest_.empty(); }

  SLUICE_INLINE std::uint64_t varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 70; shift += 7) {
      const std::uint64_t byte = static_cast<unsigned char>(take(1)[0]);
      value |= (byte & 0x7FU) << shift;
      if (byte < 0x80) return value;
    }
    malformed();
  }

  SLUICE_INLINE std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) malformed();
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  [[noreturn]] SLUICE_INLINE void malformed() const { place_.refuse({"it is not a well-formed tf.train.Example"}); }

  std::uint64_t number = 0;
  std::uint64_t type = 0;
  std::string_view bytes;

private:
  std::string_view rest_;
  const record_place& place_;
};

/// Calls `visit(key, value)` for each entry of a Features or FeatureLists message, in order.
template <class Visit>
SLUICE_INLINE void for_each_entry(std::string_view message, const record_place& place, const Visit& visit) {
  for (wire_reader entries(message, place); entries.next();) {
    if (!entries.is(1)) continue;
    std::string_view key;
    std::string_view value;
    for (wire_reader entry(entries.bytes, place); entry.next();) {
      if (entry.is(1)) key = entry.bytes;
      if (entry.is(2)) value = entry.bytes;
    }
    visit(key, value);
  }
}

/// Calls `visit(key, feature)` for each feature. Returns whether there are also a SequenceExample's lists.
template <class Visit>
SLUICE_INLINE bool for_each_feature(std::string_view example, const record_place& place, const Visit& visit) {
  bool has_lists = false;
  for (wire_reader top(example, place); top.next();) {
    if (top.is(1)) for_each_entry(top.bytes, place, visit);
    has_lists = has_lists || top.number == 2;
  }
  return has_lists;
}

/// Throws if `key` is one of those lists, which would otherwise pass for an absent feature.
SLUICE_COLD inline void refuse_feature_list(std::string_view example, std::string_view key, const record_place& place) {
  for (wire_reader top(example, place); top.next();) {
    if (top.number != 2 || top.type != wire_reader::bytes_type) continue;
    for_each_entry(top.bytes, place, [&](std::string_view found, std::string_view) {
      if (found == key)
        place.refuse({"feature \"", key, "\": it is one of a SequenceExample's feature lists, which are not read"});
    });
  }
}

/// The values of a Feature message.
class feature_values {
public:
  SLUICE_INLINE feature_values(std::string_view feature, const record_place& place) : place_(place) {
    // The last kind wins, and its lists merge.
    const char* start = feature.data();
    for (wire_reader field(feature, place); field.next(); start = field.bytes.data() + field.bytes.size()) {
      if (field.number > 3 || !field.is(field.number) || kind == static_cast<list_kind>(field.number)) continue;
      kind = static_cast<list_kind>(field.number);
      lists_ = feature.substr(static_cast<std::size_t>(start - feature.data()));
    }
  }

  /// Calls `visit` with each string view, float or int64.
  template <list_kind Kind, class Visit>
  SLUICE_INLINE void each(const Visit& visit) const {
    for (wire_reader list(lists_, place_); list.next();) {
      for (wire_reader field(list.number == static_cast<std::uint64_t>(Kind) ? list.bytes : "", place_);
           field.next();) {
        if (field.number != 1) continue;
        if constexpr (Kind == list_kind::bytes) {
          if (field.is(1)) visit(field.bytes);
        } else {
          constexpr bool floats = Kind == list_kind::floats;
          if (field.type != (floats ? wire_reader::fixed32_type : wire_reader::varint_type)) (void)field.is(1);
          for (wire_reader packed(field.bytes, place_); !packed.done();) {
            if constexpr (floats) {
              visit(load_little<float>(packed.take(4).data()));
            } else {
              visit(static_cast<std::int64_t>(packed.varint()));
            }
          }
        }
      }
    }
  }

  list_kind kind = list_kind::unset;

private:
  std::string_view lists_;
  const record_place& place_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
