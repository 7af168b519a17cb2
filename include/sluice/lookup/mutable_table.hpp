#pragma once
#include <sluice/lookup/keys.hpp>
#include <sluice/lookup/stores.hpp>
#include <sluice/lookup/tensor_initializer.hpp>

#include <shared_mutex>

// A table whose entries can be added, changed and removed.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// A mutable table's value as a tensor of one axis, or of none.
template <class Value>
using value_tensor = std::conditional_t<owning<Value>, Value, tensor<Value>>;

}  // namespace detail

/// A table that starts empty and can change. `Value` is a scalar, or a vector such as `tensor<float, 8>`; every
/// value has the default's shape. It is a shared handle, and any thread may use it.
template <std::equality_comparable Key, class Value>
  requires(detail::value_tensor<Value>::rank <= 1)
class mutable_hash_table
    : public detail::looks_up<mutable_hash_table<Key, Value>, Key, detail::value_of<detail::value_tensor<Value>>> {
  using T = detail::value_of<detail::value_tensor<Value>>;
  using each = detail::shape_of<detail::value_tensor<Value>>;
  using base = detail::looks_up<mutable_hash_table, Key, T>;

  /// Of the values that go with these keys, as far as the compiler knows it.
  template <class Keys>
  using shape_for = detail::shape_with<detail::followed_by(detail::input_shape<Keys>::axes, each::axes)>;

  template <class Keys, class Values>
  using entries_check = detail::check_all<
      detail::keys_check<Key, Keys>,
      detail::check<!detail::sparse<Keys>, diagnostic::wrong_element_type<Keys, diagnostic::dense_tensor>>,
      std::conditional_t<detail::scalar_of<Values, T>, void, detail::holding_check<Values, T>>,
      std::conditional_t<detail::typed_input<Keys> && detail::typed_input<Values>,
                         detail::same_shape_check<detail::input_shape<Values>, shape_for<Keys>>, void>>;

public:
  using key_type = Key;
  using mapped_type = Value;

  explicit mutable_hash_table(const Value& default_value)
      : state_(std::make_shared<state>(detail::value_tensor<Value>(default_value).clone())) {}

  using base::lookup;

  /// With a default for each key.
  template <class Keys = tensor<Key, dyn>, class Values = detail::tensor_of<T, shape_for<Keys>>>
    requires detail::passes<entries_check<Keys, Values>>
  [[nodiscard]] auto lookup(Keys&& keys, Values&& defaults) const {
    return with_entries("lookup", keys, defaults, [&](auto all, const auto& shape, const T* otherwise) {
      return detail::make_values<T>(shape, value_shape(), [&](T* out) { fill_values(all, out, otherwise); });
    });
  }

  /// `values` has the keys' shape followed by the default's. Of a repeated key, the last wins.
  template <class Keys = tensor<Key, dyn>, class Values = detail::tensor_of<T, shape_for<Keys>>>
    requires detail::passes<entries_check<Keys, Values>>
  void insert(Keys&& keys, Values&& values) {
    with_entries("insert", keys, values, [&](auto all, const auto&, const T* rows) {
      const std::lock_guard lock(state_->mutex);
      state_->held.insert(all, rows, width());
    });
  }
  template <class Keys, class Values>
    requires(!detail::passes<entries_check<Keys, Values>>)
  auto insert(Keys&&, Values&&) -> mistake<entries_check<Keys, Values>>;

  /// Absent keys are ignored.
  template <class Keys = tensor<Key, dyn>>
    requires(detail::passes<detail::keys_check<Key, Keys>> && !detail::sparse<Keys>)
  void remove(Keys&& keys) {
    detail::with_keys<Key>("remove", keys, [&](auto all, const auto&) {
      const std::lock_guard lock(state_->mutex);
      for (const auto& key : all) state_->held.remove(key);
    });
  }

  [[nodiscard]] index_t size() const {
    const std::shared_lock lock(state_->mutex);
    return std::ssize(state_->held.rows);
  }

  /// A record of `"keys"` and matching `"values"`, in no promised order.
  [[nodiscard]] auto export_entries() const {
    const std::shared_lock lock(state_->mutex);
    const contents& held = state_->held;
    const auto keys = zeros<Key, dyn>(held.rows.size());
    const auto values = detail::make_values<T>(keys.shape(), value_shape(), [&](T* out) {
      for (index_t at = 0; const auto& [key, row] : held.rows) {
        keys(at++) = key;
        out = std::copy_n(held.values.data() + (row * width()), width(), out);
      }
    });
    return record{"keys"_f = keys, "values"_f = values};
  }

  /// The entries, not the default. Restoring replaces them in every copy.
  void save(state_writer& out) const
    requires detail::encodable<Key> && detail::encodable<T>
  {
    out.write(label(), export_entries());
  }
  void restore(state_reader& in) {
    detail::expect_label(in, label());
    const auto [keys, values] = in.read<decltype(export_entries())>();
    detail::expect_state(values.size() == keys.size() * width());
    const auto read = std::make_shared<contents>();
    read->insert(std::span<const Key>(keys), values.data(), width());
    detail::state_access::defer(in, [to = state_, read] {
      const std::lock_guard lock(to->mutex);
      to->held = std::move(*read);
    });
  }

private:
  friend base;

  struct contents {
    detail::key_map<Key, index_t> rows;
    tensor<T, dyn> values;
    /// Rows of `values` that removed keys left.
    std::vector<index_t> free;

    void insert(auto keys, const T* from, index_t width) {
      for (const auto& key : keys) {
        auto* place = rows.find(key);
        if (place == nullptr) {
          const index_t row = free.empty() ? std::ssize(rows) : free.back();
          if ((row + 1) * width > values.size()) values = pad<0>(values, 0, values.size() + (16 * width), T{});
          place = rows.add(key, row);
          if (!free.empty()) free.pop_back();
        }
        std::copy_n(std::exchange(from, from + width), width, values.data() + (place->second * width));
      }
    }
    void remove(const auto& key) {
      auto* const place = rows.find(key);
      if (place == nullptr) return;
      free.push_back(place->second);
      rows.erase(place);
    }
  };
  struct state {
    explicit state(detail::value_tensor<Value> given) : default_value(std::move(given)) {}
    detail::value_tensor<Value> default_value;
    std::shared_mutex mutex;
    contents held;
  };

  [[nodiscard]] each value_shape() const { return state_->default_value.shape(); }
  [[nodiscard]] index_t width() const { return value_shape().size(); }
  [[nodiscard]] std::string label() const {
    return detail::join("mutable_hash_table<", detail::type_name<Key>(), ", ", detail::type_name<T>(),
                        value_shape().extents(), '>');
  }

  /// Calls `use(keys, their shape, values)` once the shapes are seen to agree.
  template <class Keys, class Values>
  auto with_entries(const char* operation, Keys& keys, Values& values, const auto& use) const {
    return detail::with_keys<Key>(operation, keys, [&](auto all, const auto& shape) {
      const auto given = [&] {
        if constexpr (detail::scalar_of<Values, T>) {
          return tensor<T>(detail::scalar_as<T>(operation, values));
        } else {
          return detail::readable(values);
        }
      }();
      const auto of_keys = detail::extents_of(shape);
      const auto found = detail::extents_of(given.shape());
      if (found.size() != of_keys.size() + each::rank || !std::equal(of_keys.begin(), of_keys.end(), found.begin()) ||
          (each::rank > 0 && found.back() != width())) {
        detail::fail(operation, ": expected values in the keys' shape ", of_keys, " followed by ", value_shape(),
                     ", got ", found);
      }
      return use(all, shape, detail::flat_values<T>(detail::join(operation, ": "), "values", given).data());
    });
  }

  void fill_values(auto keys, T* out, const T* defaults = nullptr) const {
    const std::shared_lock lock(state_->mutex);
    const contents& held = state_->held;
    for (index_t at = 0; const auto& key : keys) {
      const auto* const place = held.rows.find(key);
      const T* otherwise = defaults != nullptr ? defaults + at : state_->default_value.data();
      std::copy_n(place != nullptr ? held.values.data() + (place->second * width()) : otherwise, width(), out + at);
      at += width();
    }
  }

  std::shared_ptr<state> state_;
};

template <class Key, class Value>
inline constexpr bool detail::defers_restore<mutable_hash_table<Key, Value>> = true;

}  // namespace sluice::inline SLUICE_ABI
