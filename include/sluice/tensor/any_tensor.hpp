#pragma once
#include <sluice/tensor/dtype.hpp>
#include <sluice/tensor/tensor.hpp>

#include <span>

// A tensor whose element type and shape are known only at run time.
namespace sluice::inline SLUICE_ABI::detail {

struct any_access;
/// Lets argument-dependent lookup find the operators, which tell the user to call `as`.
struct finds_operators {};

}  // namespace sluice::inline SLUICE_ABI::detail

namespace sluice {

/// A tensor whose element type and shape are known only at run time. Like `tensor`, it is a shared
/// handle. `as<T, Extents...>` gives the typed tensor back.
class SLUICE_ABI_TAG any_tensor : detail::finds_operators {
public:
  static constexpr std::size_t max_rank = 8;

  /// An empty vector of floats.
  any_tensor() = default;

  template <class T, index_t... Extents>
    requires(detail::has_dtype<T> && sizeof...(Extents) <= max_rank)
  any_tensor(tensor<T, Extents...> typed)
      : owner_(detail::tensor_access::owner(std::move(typed))),
        data_(typed.data()),  // NOLINT(bugprone-use-after-move): only the owner was moved
        dtype_(dtype_of<T>),
        read_only_(std::is_const_v<T>) {
    // NOLINTNEXTLINE(bugprone-use-after-move): only the owner was moved
    set_shape(typed.shape().extents());
  }
  /// Evaluates an expression, or copies a view.
  template <detail::dense X>
    requires(!detail::owning<X> && detail::has_dtype<detail::value_of<X>> && X::rank <= max_rank)
  any_tensor(const X& x) : any_tensor(detail::materialize(x)) {}

  [[nodiscard]] sluice::dtype dtype() const { return dtype_; }
  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] std::span<const index_t> shape() const { return {extents_.data(), rank_}; }
  SLUICE_ON_DEMAND
  [[nodiscard]] index_t extent(detail::integer axis) const {
    if (detail::to_size(axis) >= rank_)
      detail::fail<out_of_range>("extent: the shape ", shape(), " has no axis ", axis.value);
    return extents_[detail::to_size(axis)];
  }
  [[nodiscard]] index_t size() const { return size_; }
  [[nodiscard]] const void* data() const { return data_; }
  /// True if it came from a `tensor<const T, ...>`; then only `as<const T, ...>` succeeds.
  [[nodiscard]] bool read_only() const { return read_only_; }

  /// Row `i`, sharing this tensor's storage.
  SLUICE_ON_DEMAND
  [[nodiscard]] any_tensor operator[](detail::integer i) const {
    detail::check_index(i, extent(0), 0);
    any_tensor row = *this;
    row.set_shape(shape().subspan(1));
    row.data_ = static_cast<const char*>(data_) + (detail::to_size(i * row.size_) * detail::facts_of(dtype_).size);
    return row;
  }

  SLUICE_ON_DEMAND
  [[nodiscard]] any_tensor clone() const;

private:
  friend detail::any_access;

  SLUICE_ON_DEMAND
  void set_shape(std::span<const index_t> all) {
    if (all.size() > max_rank) detail::fail("any_tensor: expected at most ", max_rank, " axes, got the shape ", all);
    size_ = detail::checked_size("any_tensor", all);
    rank_ = all.size();
    std::copy(all.begin(), all.end(), extents_.begin());
  }

  detail::storage owner_;
  const void* data_ = nullptr;
  std::array<index_t, max_rank> extents_{};
  std::size_t rank_ = 1;
  index_t size_ = 0;
  sluice::dtype dtype_ = dtype::float32;
  bool read_only_ = false;
};

}  // namespace sluice

namespace sluice::inline SLUICE_ABI::detail {

template <class X>
concept untyped = std::same_as<plain<X>, any_tensor>;

/// The extents in a typed tensor's shape, or in an `any_tensor`'s.
template <class Shape>
auto extents_of(const Shape& shape) {
  if constexpr (requires { shape.extents(); }) {
    return shape.extents();
  } else {
    return shape;
  }
}

/// Such as `float32[2, 3]`.
SLUICE_ON_DEMAND
inline std::string describe(const any_tensor& x) { return join(name_of(x.dtype()), x.shape()); }

struct any_access {
  SLUICE_ON_DEMAND
  static any_tensor wrap(storage owner, const void* data, dtype type, std::span<const index_t> shape,
                         bool read_only = false) {
    any_tensor made;
    made.set_shape(shape);
    made.owner_ = std::move(owner);
    made.data_ = data;
    made.dtype_ = type;
    made.read_only_ = read_only;
    return made;
  }
  /// The caller writes every value.
  SLUICE_ON_DEMAND
  static any_tensor allocate(dtype type, std::span<const index_t> shape, pool* from = nullptr) {
    const index_t size = checked_size("any_tensor", shape);
    if (type == dtype::string) {
      auto [owner, values] = detail::allocate<std::string>(size, from);
      return wrap(std::move(owner), values, type, shape);
    }
    const index_t bytes = checked_size("any_tensor", std::array{size, static_cast<index_t>(facts_of(type).size)});
    auto [owner, values] = detail::allocate<char>(bytes, from);
    return wrap(std::move(owner), values, type, shape);
  }
  static const storage& owner(const any_tensor& x) { return x.owner_; }
  static any_tensor frozen(any_tensor x) {
    x.read_only_ = true;
    return x;
  }
  template <class T>
  static T* values(const any_tensor& x) {
    return static_cast<T*>(const_cast<void*>(x.data_));  // NOLINT(*-const-cast): `read_only_` tracks constness
  }

  /// Not for strings.
  static std::string_view bytes(const any_tensor& x) {
    return {values<const char>(x), to_size(x.size_) * facts_of(x.dtype_).size};
  }

  /// Writes all of `from` into `to`, which has its type, from value number `offset` on.
  SLUICE_ON_DEMAND
  static void copy(const any_tensor& from, const any_tensor& to, index_t offset) {
    if (from.dtype_ == dtype::string) {
      std::copy_n(values<const std::string>(from), from.size_, values<std::string>(to) + offset);
    } else {
      const std::size_t width = facts_of(from.dtype_).size;
      std::copy_n(values<const char>(from), to_size(from.size_) * width, values<char>(to) + (to_size(offset) * width));
    }
  }
  SLUICE_ON_DEMAND
  static any_tensor clone(const any_tensor& x, pool* from) {
    any_tensor made = allocate(x.dtype_, x.shape(), from);
    copy(x, made, 0);
    return made;
  }

  template <class T, class Shape>
  static tensor_of<T, Shape> typed(const char* operation, const any_tensor& x) {
    extents<Shape::rank> all{};
    for (std::size_t axis = 0; axis != all.size() && axis != x.shape().size(); ++axis) all[axis] = x.shape()[axis];
    if (x.dtype_ != dtype_of<T> || x.rank_ != Shape::rank || !trailing_axes_agree(Shape::static_extents, all)) {
      fail(operation, ": expected ", name_of(dtype_of<T>), axes_text(Shape::axes), ", got ", describe(x));
    }
    if (x.read_only_ && !std::is_const_v<T>)
      fail(operation, ": the tensor is read-only: ask for const values, or clone it");
    return tensor_access::wrap(x.owner_, values<T>(x), Shape(unchecked{}, all));
  }
};
SLUICE_PRECOMPILE(any_access::allocate);
SLUICE_PRECOMPILE(any_access::clone);

}  // namespace sluice::inline SLUICE_ABI::detail

namespace sluice {

template <class>
any_tensor any_tensor::clone() const {
  return detail::any_access::clone(*this, nullptr);
}

}  // namespace sluice
