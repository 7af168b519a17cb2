#pragma once
#include <sluice/tensor/memory/pool.hpp>
#include <sluice/tensor/view.hpp>

#include <initializer_list>

// A shared handle to a dense array.
namespace sluice::inline SLUICE_ABI::detail {

template <class T, std::size_t Rank>
struct nested_list {
  using type = std::initializer_list<typename nested_list<T, Rank - 1>::type>;
};
template <class T>
struct nested_list<T, 0> {
  using type = T;
};

/// The extents of a nested list, going by its first rows. Axes below an empty list keep `all`'s.
template <std::size_t Axis = 0, class List, std::size_t Rank>
void measure_list(const List& list, extents<Rank>& all) {
  all[Axis] = std::ssize(list);
  if constexpr (Axis + 1 < Rank) {
    if (list.size() > 0) measure_list<Axis + 1>(*list.begin(), all);
  }
}

template <std::size_t Axis = 0, class List, std::size_t Rank, class T>
void copy_list(const List& list, const extents<Rank>& all, T*& out) {
  if constexpr (Axis == Rank) {
    *out++ = list;
  } else {
    if (std::ssize(list) != all[Axis])
      fail("tensor: expected ", all[Axis], " values on axis ", Axis, " of ", all, ", got ", list.size());
    for (const auto& item : list) copy_list<Axis + 1>(item, all, out);
  }
}

struct tensor_access {
  /// The caller writes every value.
  template <class T, class Shape>
  SLUICE_INLINE static tensor_of<T, Shape> allocate(const Shape& shape, pool* from = nullptr) {
    auto [owner, values] = detail::allocate<T>(shape.size(), from);
    return {std::move(owner), values, shape};
  }
  /// With an empty `owner` the tensor borrows, and must not reach the user.
  template <class T, class Shape>
  SLUICE_INLINE static tensor_of<T, Shape> wrap(storage owner, T* data, const Shape& shape) {
    return {std::move(owner), data, shape};
  }
  template <class X>
  SLUICE_INLINE static auto&& owner(X&& x) {
    return std::forward<X>(x).owner_;
  }
};

/// A tensor that holds a copy of a dense thing's values.
template <dense X>
SLUICE_INLINE auto materialize(const X& x, pool* from = nullptr) {
  auto result = tensor_access::allocate<value_of<X>>(x.shape(), from);
  write_values(x, result.data());
  return result;
}

/// The same storage, borrowed or owned as `x` has it, from `offset` on and in another shape.
template <in_memory X, class Shape>
SLUICE_INLINE auto alias(X&& x, index_t offset, const Shape& shape) {
  auto* data = x.data() + offset;
  if constexpr (owning<X>) {
    return tensor_access::wrap(tensor_access::owner(std::forward<X>(x)), data, shape);
  } else {
    return view_of<typename plain<X>::element_type, Shape>(data, shape);
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail

namespace sluice {

/// A shared handle to row-major values on the heap. Copying the handle shares them and `clone()` copies
/// them; `tensor<const T, ...>` is read-only.
template <class T, index_t... Extents>
class SLUICE_ABI_TAG tensor : public detail::contiguous_values<T, shape<Extents...>> {
  using base = detail::contiguous_values<T, sluice::shape<Extents...>>;
  using access = detail::tensor_access;

public:
  using typename base::shape_type;
  using typename base::value_type;

  /// Empty if an extent is `dyn`, else all zeros.
  tensor() {
    if constexpr (shape_type{}.size() > 0) {
      auto zeros = access::allocate<value_type>(shape_type{});
      std::fill(zeros.begin(), zeros.end(), value_type{});
      *this = std::move(zeros);
    }
  }

  /// From nested braces. Rows of the wrong length throw `invalid_argument`.
  tensor(
      std::initializer_list<typename detail::nested_list<value_type, base::rank == 0 ? 0 : base::rank - 1>::type> rows)
    requires(base::rank > 0)
      : tensor(from_list(rows)) {}
  explicit tensor(const value_type& value)
    requires(base::rank == 0)
      : tensor(from_list(value)) {}

  /// Adds `const` or forgets static extents and names, and shares the values.
  template <detail::owning X>
    requires(detail::viewable_as<X, T, shape_type> && !std::same_as<detail::plain<X>, tensor>)
  SLUICE_INLINE tensor(X&& other)
      : base(other.data(), {detail::unchecked{}, other.shape().extents()}),
        owner_(access::owner(std::forward<X>(other))) {}

  /// Declared so that the error names both shapes, which GCC's own does not. `as` checks at run time.
  template <detail::owning X, class Why = detail::widening_check<detail::shape_of<X>, shape_type>>
    requires(!detail::viewable_as<X, T, shape_type>)
  tensor(const X&) = delete;

  /// Evaluates an expression, or copies a view.
  template <detail::dense X>
    requires(!detail::owning<X> && std::same_as<detail::value_of<X>, value_type> &&
             detail::widens_to<detail::shape_of<X>, shape_type>)
  tensor(const X& x) : tensor(detail::materialize(x)) {}

  tensor(const tensor&) = default;
  tensor(tensor&&) noexcept = default;
  /// Rebinds, so `a[0] = x` does not compile: `assign` writes values.
  tensor& operator=(const tensor&) & = default;
  tensor& operator=(tensor&&) & noexcept = default;
  ~tensor() = default;

  /// Row `i`, sharing this tensor's storage, or the value itself if there is one axis.
  SLUICE_INLINE decltype(auto) operator[](detail::integer i) const
    requires(base::rank > 0)
  {
    detail::check_index(i, this->extent(0), 0);
    if constexpr (base::rank == 1) {
      return detail::row_at(*this, i);
    } else {
      const auto row = detail::row_at(*this, i);
      return access::wrap(owner_, row.data(), row.shape());
    }
  }

  template <detail::dense X>
  auto operator[](const X&) const -> mistake<diagnostic::index_is_an_integer_use_gather_slice_or_where>;

  [[nodiscard]] tensor<value_type, Extents...> clone() const { return detail::materialize(*this); }

private:
  friend access;
  template <class, index_t...>
  friend class tensor_view;

  SLUICE_INLINE tensor(detail::storage owner, T* data, const shape_type& shape)
      : base(data, shape), owner_(std::move(owner)) {}

  template <class List>
  static tensor<value_type, Extents...> from_list(const List& list) {
    auto all = shape_type{}.extents();
    if constexpr (base::rank > 0) detail::measure_list(list, all);
    auto made = access::allocate<value_type>(shape_type(detail::unchecked{}, all));
    value_type* out = made.data();
    detail::copy_list(list, made.shape().extents(), out);
    return made;
  }

  detail::storage owner_;
};

}  // namespace sluice

namespace sluice::inline SLUICE_ABI {

/// A tensor with every value set: `full<float, dyn, 3>(0.5f, rows)`.
template <class T, index_t... Extents, detail::whole_number... Sizes>
  requires detail::passes<detail::extent_count_check<shape<Extents...>, Sizes...>>
[[nodiscard]] tensor<T, Extents...> full(const std::type_identity_t<T>& value, Sizes... sizes) {
  auto made = detail::tensor_access::allocate<T>(shape<Extents...>(sizes...));
  std::fill(made.begin(), made.end(), value);
  return made;
}
template <class T, index_t... Extents, detail::whole_number... Sizes>
  requires(!detail::passes<detail::extent_count_check<shape<Extents...>, Sizes...>>)
auto full(const std::type_identity_t<T>&, Sizes...) -> mistake<detail::extent_count_check<shape<Extents...>, Sizes...>>;

/// `zeros<float, dyn, 28, 28>(n)`: the arguments are the run-time extents.
template <class T, index_t... Extents, detail::whole_number... Sizes>
  requires detail::passes<detail::extent_count_check<shape<Extents...>, Sizes...>>
[[nodiscard]] tensor<T, Extents...> zeros(Sizes... sizes) {
  return full<T, Extents...>(T{}, sizes...);
}
template <class T, index_t... Extents, detail::whole_number... Sizes>
  requires(!detail::passes<detail::extent_count_check<shape<Extents...>, Sizes...>>)
auto zeros(Sizes...) -> mistake<detail::extent_count_check<shape<Extents...>, Sizes...>>;

}  // namespace sluice::inline SLUICE_ABI
