#pragma once
#include <sluice/lookup/hash_table.hpp>

#include <charconv>

// A table that hashes unknown keys into extra buckets.
namespace sluice::inline SLUICE_ABI {

/// A vocabulary of `V` keys followed by buckets: an absent key gives `V + fingerprint64(key) % buckets`, as in
/// TensorFlow. An integer is hashed as its decimal text. Like `hash_table`, it is a shared handle.
template <class Key>
class vocabulary_table : public detail::looks_up<vocabulary_table<Key>, Key, index_t> {
  static_assert(detail::whole_number<Key> || std::same_as<Key, std::string>, "buckets take integer or string keys");
  using vocabulary = hash_table<Key, index_t>;
  using contents = detail::table_contents<Key, index_t>;

public:
  using key_type = Key;
  using mapped_type = index_t;

  /// Shares the entries that `table` has now. With no buckets, absent keys give its default.
  vocabulary_table(const vocabulary& table, detail::integer buckets)
      : known_(table.default_value()), buckets_(buckets) {
    check(table.filled("vocabulary_table"));
    known_.state_->offer(table.state_->share(), true);
  }

  /// Buckets alone, or a table to restore into.
  explicit vocabulary_table(detail::integer buckets)
      : known_(-1), buckets_(detail::positive("vocabulary_table", "a number of buckets", buckets)) {
    detail::fill_table<Key, index_t>(known_, "", {}, {}, [](std::size_t, std::size_t) { return ""; });
  }

  /// Keys and buckets together: one more than the largest id.
  [[nodiscard]] index_t size() const { return known_.size() + buckets_; }
  [[nodiscard]] index_t buckets() const { return buckets_; }
  /// The vocabulary's keys and ids.
  [[nodiscard]] auto export_entries() const { return known_.export_entries(); }

  /// Restoring needs the same number of buckets.
  void save(state_writer& out) const { out.write(label(), known_); }
  void restore(state_reader& in) {
    detail::expect_label(in, label());
    const auto read = vocabulary::read_contents(in);
    detail::expect_state(static_cast<bool>(read));
    check(*read);
    detail::state_access::defer(in, [to = known_.state_, read] { to->offer(read, true); });
  }

private:
  friend detail::looks_up<vocabulary_table, Key, index_t>;

  [[nodiscard]] std::string label() const { return detail::join("vocabulary_table with ", buckets_, " buckets"); }

  void check(const contents& held) const {
    if (buckets_ < 0 || buckets_ > detail::max_index - held.size())
      detail::fail("vocabulary_table: cannot have ", buckets_, " buckets");
    if (buckets_ == 0) return;
    const auto [keys, ids] = held.entries();
    for (index_t i = 0; i < ids.size(); ++i) {
      if (ids(i) >= ids.size())
        detail::fail("vocabulary_table: the key ", sluice::to_string(keys(i)), " has the id ", ids(i),
                     ", but buckets begin at ", ids.size());
    }
  }

  static std::uint64_t fingerprint(const auto& key) {
    if constexpr (detail::text<Key>) {
      return fingerprint64(key);
    } else {
      std::array<char, 24> digits{};
      return fingerprint64({digits.data(), std::to_chars(digits.data(), &digits.back(), +key).ptr});
    }
  }

  static shape<> value_shape() { return {}; }
  void fill_values(auto keys, index_t* out) const {
    if (buckets_ == 0) return known_.fill_values(keys, out);
    const contents& held = known_.filled("lookup");
    held.find_all(keys, [&](std::size_t i, const index_t* id) {
      out[i] =
          id != nullptr ? *id : held.size() + static_cast<index_t>(fingerprint(keys[i]) % detail::to_size(buckets_));
    });
  }

  vocabulary known_;
  index_t buckets_;
};

template <class Key, class Buckets>
vocabulary_table(hash_table<Key, index_t>, Buckets) -> vocabulary_table<Key>;

template <class Key>
inline constexpr bool detail::defers_restore<vocabulary_table<Key>> = true;

}  // namespace sluice::inline SLUICE_ABI
