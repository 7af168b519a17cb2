#pragma once
#include <sluice/lookup/keys.hpp>
#include <sluice/lookup/stores.hpp>

#include <mutex>

// A table that is filled once and then only read.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// NaN agrees with NaN.
template <class T>
bool same_value(const T& a, const T& b) {
  return a == b || (number<T> && !(a == a) && !(b == b));  // NOLINT(misc-redundant-expression)
}

/// What a static table holds. It never changes once built.
template <class Key, class Value>
class table_contents {
  /// A small value lies beside its key, and any other in `values_`.
  static constexpr bool beside = number<Value> && sizeof(Value) <= 8;
  using payload = std::conditional_t<beside, Value, std::uint64_t>;

public:
  /// `conflict(earlier, later)` must throw; it gets the positions of a key that has two values.
  table_contents(std::span<const Key> keys, std::span<const Value> values, const auto& conflict) : store_(keys) {
    if constexpr (!beside) values_.reserve(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (i + key_lead < keys.size()) store_.prefetch(keys[i + key_lead]);
      if (const payload* earlier = store_.insert(keys[i], payload_for(values[i]))) {
        if (!same_value(value_of(*earlier), values[i]))
          conflict(to_size(std::find(keys.begin(), keys.end(), keys[i]) - keys.begin()), i);
      } else {
        ++size_;
        if constexpr (!beside) values_.push_back(values[i]);
      }
    }
  }

  [[nodiscard]] index_t size() const { return size_; }

  /// Calls `found(i, value or null)`.
  SLUICE_INLINE void find_all(auto keys, const auto& found) const {
    store_.find_all(keys, [&](std::size_t i, const payload* held) {
      if constexpr (beside) {
        found(i, held);
      } else {
        found(i, held != nullptr ? &value_of(*held) : nullptr);
      }
    });
  }

  [[nodiscard]] auto entries() const {
    record all{"keys"_f = zeros<Key, dyn>(size_), "values"_f = zeros<Value, dyn>(size_)};
    index_t at = 0;
    store_.for_each([&](const auto& key, const payload& held) {
      all["keys"_f](at) = key;
      all["values"_f](at++) = value_of(held);
    });
    return all;
  }

  [[nodiscard]] bool equals(const table_contents& other) const {
    if (size_ != other.size_) return false;
    const auto mine = entries();
    bool same = true;
    other.find_all(std::span<const Key>(mine["keys"_f]), [&](std::size_t i, const Value* value) {
      same = same && value && same_value(*value, mine["values"_f](i));
    });
    return same;
  }

private:
  [[nodiscard]] payload payload_for([[maybe_unused]] const Value& value) const {
    if constexpr (beside) {
      return value;
    } else {
      return values_.size();
    }
  }
  [[nodiscard]] SLUICE_INLINE const Value& value_of(const payload& held) const {
    if constexpr (beside) {
      // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the table holds it
      return held;
    } else {
      return values_[held];
    }
  }

  store_for<Key, payload> store_;
  std::vector<Value> values_;
  index_t size_ = 0;
};

/// A pointer that readers follow without a lock. So whatever it has pointed to lives as long as it does.
template <class Contents>
class published {
public:
  [[nodiscard]] SLUICE_INLINE const Contents* get() const { return current_.load(std::memory_order_acquire); }
  [[nodiscard]] std::shared_ptr<const Contents> share() const {
    const std::lock_guard lock(mutex_);
    return get() != nullptr ? all_.back() : std::shared_ptr<const Contents>();
  }

  /// False, with no change, if there are other contents and `replace` is not set.
  bool offer(const std::shared_ptr<const Contents>& contents, bool replace) {
    const std::lock_guard lock(mutex_);
    if (get() != nullptr && contents && get()->equals(*contents)) return true;
    if (get() != nullptr && !replace) return false;
    all_.push_back(contents);
    current_.store(contents.get(), std::memory_order_release);
    return true;
  }

private:
  std::atomic<const Contents*> current_ = nullptr;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<const Contents>> all_;
};

struct table_access {
  static auto& state(const auto& table) { return *table.state_; }
};

}  // namespace detail

/// Something that fills `Table`, all at once or not at all.
template <class Initializer, class Table>
concept table_initializer = requires(const Initializer& initializer, Table& table) {
  initializer.initialize(table, "name");
  initializer.keys_data_type();
  initializer.values_data_type();
};

/// A table that an initializer fills once, and any number of threads then read without a lock. It is a shared
/// handle, so a pipeline that captures it copies nothing.
template <std::equality_comparable Key, std::equality_comparable Value>
class hash_table : public detail::looks_up<hash_table<Key, Value>, Key, Value> {
  using contents = detail::table_contents<Key, Value>;

public:
  using key_type = Key;
  using mapped_type = Value;

  /// Absent keys give `default_value`.
  explicit hash_table(Value default_value) : state_(std::make_shared<state>(std::move(default_value))) {}
  template <class Initializer>
  hash_table(const Initializer& initializer, Value default_value) : hash_table(std::move(default_value)) {
    initializer.initialize(*this);
  }

  [[nodiscard]] bool is_initialized() const { return state_->get() != nullptr; }
  /// The number of distinct keys.
  // NOLINTNEXTLINE(readability-redundant-smartptr-get): `get` is the state's own
  [[nodiscard]] index_t size() const { return is_initialized() ? state_->get()->size() : 0; }
  [[nodiscard]] const Value& default_value() const { return state_->default_value; }

  /// A record of `"keys"` and matching `"values"`, in no promised order.
  [[nodiscard]] auto export_entries() const { return filled("export_entries").entries(); }

  /// The entries, not the default. Restoring replaces them in every copy.
  void save(state_writer& out) const
    requires detail::encodable<Key> && detail::encodable<Value>
  {
    out.write(label(), is_initialized() ? std::optional(export_entries()) : std::nullopt);
  }
  void restore(state_reader& in) {
    detail::state_access::defer(in, [to = state_, read = read_contents(in)] { to->offer(read, true); });
  }

private:
  friend detail::table_access;
  friend detail::looks_up<hash_table, Key, Value>;
  template <class>
  friend class vocabulary_table;

  struct state : detail::published<contents> {
    explicit state(Value given) : default_value(std::move(given)) {}
    Value default_value;
  };

  static std::string label() {
    return detail::join("hash_table<", detail::type_name<Key>(), ", ", detail::type_name<Value>(), '>');
  }

  static std::shared_ptr<const contents> read_contents(state_reader& in) {
    detail::expect_label(in, label());
    const auto saved = in.read<std::optional<std::tuple<tensor<Key, dyn>, tensor<Value, dyn>>>>();
    if (!saved) return {};
    const auto& [keys, values] = *saved;
    detail::expect_state(keys.size() == values.size());
    return std::make_shared<const contents>(keys, values,
                                            [](std::size_t, std::size_t) { detail::expect_state(false); });
  }

  [[nodiscard]] const contents& filled(const char* operation) const {
    const contents* held = state_->get();
    if (held == nullptr) detail::fail<failed_precondition>(operation, ": the table is not initialized");
    return *held;
  }

  static shape<> value_shape() { return {}; }
  void fill_values(auto keys, Value* out) const {
    const Value* const otherwise = &default_value();
    filled("lookup").find_all(keys,
                              [=](std::size_t i, const Value* value) { out[i] = *detail::either(value, otherwise); });
  }

  std::shared_ptr<state> state_;
};

template <class Key, class Value>
inline constexpr bool detail::defers_restore<hash_table<Key, Value>> = true;

namespace detail {

/// What every initializer does. `places(earlier, later)` says where two entries came from.
template <class Key, class Value>
void fill_table(const hash_table<Key, Value>& table, const std::string& where, std::span<const Key> keys,
                std::span<const Value> values, const auto& places) {
  const auto conflict = [&](std::size_t earlier, std::size_t later) {
    fail<failed_precondition>(where, "the key ", sluice::to_string(keys[later]), " is repeated ",
                              places(earlier, later), ", with the values ", sluice::to_string(values[earlier]), " and ",
                              sluice::to_string(values[later]));
  };
  if (!table_access::state(table).offer(std::make_shared<const table_contents<Key, Value>>(keys, values, conflict),
                                        false)) {
    fail<failed_precondition>(where, "the table already holds other entries");
  }
}

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
