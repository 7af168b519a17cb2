#pragma once
#include <sluice/data/batching/leaf_builder.hpp>
#include <sluice/data/batching/padded_column.hpp>

// The typed face of a batch's columns. Each has `open(first leaf, rows, pool)`, `put(row, leaf, pool)`, and `take()`,
// which gives the stacked leaf once the column is closed.
namespace sluice::inline SLUICE_ABI::detail {

template <class Later>
inline constexpr column_calls dense_calls{&close_dense<Later>, &dense_mismatch<Later>, &stack_dense<Later>,
                                          &dense_bytes<Later>};

/// For values that each hold memory of their own, such as strings.
template <class T>
inline constexpr column_calls holding_calls{
    &close_dense<>, &dense_mismatch<>, &stack_dense<>, [](const column& of) {
      const auto& self = static_cast<const dense_column&>(of);
      std::size_t bytes = dense_bytes(self);
      for (const T& each :
           std::span(static_cast<const T*>(self.values),
                     self.values != nullptr ? to_size(self.rows * dense_column::count_of(self.extents)) : 0))
        bytes += bytes_held(each);
      return bytes;
    }};

template <class T, index_t... Extents>
class tensor_column : public dense_column {
  using row_shape = shape<Extents...>;

public:
  using result = tensor<T, dyn, Extents...>;

  tensor_column() {
    if constexpr (std::is_trivially_copyable_v<T>) {
      calls = &dense_calls<std::void_t<T>>;
    } else {
      calls = &holding_calls<T>;
    }
    kind = find_value_kind<T>();
    extents = row_;
  }

  SLUICE_INLINE void open([[maybe_unused]] const auto& first, index_t count, pool* from) {
    if constexpr (row_shape::dynamic_rank > 0) row_ = measure(first).extents();
    open_dense(*this, count, from);
  }
  template <class X>
  SLUICE_INLINE void put(index_t row, const X& x, [[maybe_unused]] pool* from) {
    T* to = static_cast<T*>(values) + (row * row_shape(unchecked{}, row_).size());
    if constexpr (row_shape::dynamic_rank > 0) {
      if (!(measure(x) == row_shape(unchecked{}, row_))) [[unlikely]] {
        const auto found = measure(x).extents();
        to = static_cast<T*>(place_stray(*this, row, found.data(), from));
      }
    }
    write(x, to);
  }
  /// For a padded column. It shares a tensor that nothing else will change, rather than copy it twice.
  template <class X>
  SLUICE_INLINE void put_padded(index_t row, const X& x, [[maybe_unused]] bool is_settled) {
    const auto found = measure(x).extents();
    if constexpr (owning<X>) {
      const storage& its = tensor_access::owner(x);
      if (values == nullptr && its.get() != nullptr && (is_settled || its.unique()))
        return padding->check(found.data(), boundary), note_stray(row, found.data(), its, x.data());
    }
    write(x, static_cast<T*>(place_padded(*this, row, found.data())));
  }

  result take() { return take_as<result>(); }
  template <class Result>
  Result take_as() {
    strays.clear();
    return tensor_access::wrap(std::move(owner), static_cast<T*>(std::exchange(values, nullptr)),
                               shape_of<Result>(unchecked{}, insert_axis(row_, 0, rows)));
  }

private:
  template <class X>
  SLUICE_INLINE static void write(const X& x, T* to) {
    if constexpr (dense<X>) {
      write_values(x, to);
    } else if constexpr (row_shape::rank == 0 && !tensor_like<X>) {
      *to = x;
    } else {
      copy_values(x, row_shape(unchecked{}, measure(x).extents()), to);
    }
  }

  detail::extents<row_shape::rank> row_ = row_shape::static_extents;
};

/// For a leaf without axes, which may be of any type.
template <class Leaf>
struct plain_column : tensor_column<Leaf> {
  SLUICE_INLINE void put(index_t row, const auto& x, pool*) { static_cast<Leaf*>(this->values)[row] = x; }
};

/// For the leaves that have a `leaf_builder`.
template <class Leaf>
class built_column : public column {
public:
  using result = typename leaf_builder<Leaf>::result;

  built_column() { calls = &own_calls; }

  void open(const auto& first, index_t count, pool* from) {
    rows_ = count;
    strays_.clear();
    builder_.open(first, count, from);
  }
  SLUICE_INLINE void put(index_t row, const auto& x, pool* from) {
    if (builder_.accepts(row, x)) [[likely]]
      return builder_.put(row, x);
    const std::lock_guard lock(strays_mutex);
    strays_.resize(to_size(rows_));
    strays_[to_size(row)] = own(x, from);
  }
  result take() { return std::exchange(whole_, std::nullopt).value(); }

private:
  static Leaf leaf_at(column_row at) {
    const auto& self = *static_cast<const built_column*>(at.from);
    const bool is_stray = !self.strays_.empty() && self.strays_[to_size(at.row)];
    return is_stray ? *self.strays_[to_size(at.row)] : self.builder_.row(*self.whole_, at.row);
  }
  static bool close(column& whole, bool, pool*) {
    auto& self = static_cast<built_column&>(whole);
    self.whole_ = self.builder_.close(self.rows_);
    return self.strays_.empty();
  }
  static std::string mismatch(column_row first, column_row other) {
    return leaf_builder<Leaf>::mismatch(leaf_at(first), leaf_at(other));
  }
  static void stack(column& into, std::span<const column_row> rows, pool* from) {
    auto& self = static_cast<built_column&>(into);
    self.open(leaf_at(rows[0]), std::ssize(rows), from);
    for (index_t i = 0; const column_row& each : rows) self.builder_.put(i++, leaf_at(each));
    close(self, true, from);
  }
  static std::size_t bytes(const column& of) { return bytes_held(static_cast<const built_column&>(of).whole_); }
  static constexpr column_calls own_calls{&close, &mismatch, &stack, &bytes};

  leaf_builder<Leaf> builder_;
  std::optional<result> whole_;
  std::vector<std::optional<Leaf>> strays_;
  index_t rows_ = 0;
};

template <class Leaf>
struct column_type : std::type_identity<plain_column<Leaf>> {};
template <class T, index_t... Extents>
struct column_type<tensor<T, Extents...>> : std::type_identity<tensor_column<T, Extents...>> {};
template <class Leaf>
  requires sparse<Leaf> || untyped<Leaf> || named_tensors<Leaf>
struct column_type<Leaf> : std::type_identity<built_column<Leaf>> {};

template <class Leaf>
using column_for = typename column_type<owned_t<Leaf>>::type;
template <class Leaf>
using stacked_leaf = typename column_for<Leaf>::result;

/// A batch of these elements. That of a struct is a record.
template <class Element>
using batch_t = with_leaves<Element, stacked_leaf>;

template <class X>
consteval std::size_t leaf_count() {
  if constexpr (structure<X>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (leaf_count<member_t<I, X>>() + ... + 0);
    }(members_of<X>{});
  } else {
    return 1;
  }
}

template <class Element>
struct batch_columns final : column_set {
  batch_columns() {
    std::size_t next = 0;
    for_each_leaf([&](column& each) { list[next++] = &each; }, leaves);
    all = list;
    field_of = &in_field<Element>;
  }

  with_leaves<Element, column_for> leaves;
  std::array<column*, leaf_count<Element>()> list;

  SLUICE_INLINE void open(const auto& first, index_t rows, pool* from) {
    for_each_leaf([&](auto& each, const auto& leaf) SLUICE_INLINE_LAMBDA { each.open(leaf, rows, from); }, leaves,
                  first);
  }
  SLUICE_INLINE void put(index_t row, const auto& item, pool* from) {
    for_each_leaf([&](auto& each, const auto& leaf) SLUICE_INLINE_LAMBDA { each.put(row, leaf, from); }, leaves, item);
  }
  batch_t<Element> take() {
    return transform_leaves([](auto& each) { return each.take(); }, leaves);
  }
};

/// One batch at once. `visit_row(row, sink)` hands the sink each row's item.
template <class Element>
SLUICE_NOINLINE batch_t<Element> stack_items(const char* operation, index_t rows, pool* from, const auto& visit_row) {
  batch_columns<Element> columns;
  for (index_t row = 0; row < rows; ++row) {
    visit_row(row, [&](const auto& item) {
      if (row == 0) columns.open(item, rows, from);
      columns.put(row, item, from);
    });
  }
  for (std::size_t i = 0; column * each : columns.all) {
    const bool is_regular = each->calls->close(*each, true, from);
    for (index_t row = 1; row < rows && !is_regular; ++row) {
      const std::string fault = each->calls->mismatch({each, 0}, {each, row});
      if (!fault.empty()) fail(operation, ": ", fault, columns.field_of(i));
    }
    ++i;
  }
  return columns.take();
}

}  // namespace sluice::inline SLUICE_ABI::detail
