#pragma once
#include <sluice/io/tfrecord/example_wire.hpp>
#include <sluice/io/tfrecord/tfrecord.hpp>
#include <sluice/tensor/ops/assign.hpp>
#include <sluice/tensor/ops/reshape.hpp>
#include <sluice/tensor/print.hpp>

// Parses `tf.train.Example` records by a schema.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class T>
concept feature_value = std::integral<T> || std::same_as<T, float> || std::same_as<T, std::string>;

/// One feature of a schema. With `Raw`, the values are the bytes of one string.
template <fixed_string Name, class T, class Shape, bool Raw>
class feature_spec {
  using value = typename without_optional<T>::type;
  using values = tensor_of<const value, Shape>;
  static constexpr list_kind kind = Raw ? list_kind::bytes : list_kind_for<value>;
  static_assert(Shape::dynamic_rank == 0 || inferable<Shape, shape<>>, "a feature has at most one dyn extent");

public:
  static constexpr auto name = Name;
  using result =
      std::conditional_t<Shape::rank == 0, std::conditional_t<std::same_as<T, std::string>, std::string_view, T>,
                         std::conditional_t<Raw && sizeof(T) == 1, view_of<const value, Shape>, values>>;

  explicit feature_spec(std::string_view stored_as) : key(stored_as) {}

  /// What an example without this feature gives: one value for all, or a tensor.
  template <tensor_like X = tensor_of<value, Shape>>
    requires(Shape::dynamic_rank == 0 && !instance_of<T, std::optional>)
  [[nodiscard]] feature_spec or_default(X&& x) const {
    const tensor_of<value, Shape> filled;
    assign(filled, std::forward<X>(x));
    feature_spec made = *this;
    made.default_ = filled;
    return made;
  }

  [[nodiscard]] std::string describe() const {
    return join(key, Raw ? " raw" : "", default_ ? " or " + sluice::to_string(*default_) : "", "; ");
  }

  [[nodiscard]] SLUICE_INLINE result read(std::string_view feature, const record_place& place) const {
    const feature_values found(feature, place);
    if (found.kind == list_kind::unset) return absent(place);
    if (found.kind != kind) refuse(place, {"expected ", name_of_list(kind), ", got ", name_of_list(found.kind)});
    index_t count = 0;
    std::conditional_t<kind == list_kind::bytes, std::string_view,
                       std::conditional_t<kind == list_kind::floats, float, index_t>>
        last{};
    found.each<kind>([&](auto x) { ++count, last = x; });
    if constexpr (Raw || Shape::rank == 0) {
      if (count != 1) refuse(place, {"expected 1 value, got ", count});
    }
    if constexpr (Raw) {
      return from_bytes(last, place);
    } else if constexpr (Shape::rank == 0) {
      return result(narrow(last, place));
    } else {
      auto made = tensor_access::allocate<value>(shape_for(count, place), scratch());
      value* out = made.data();
      found.each<kind>([&](auto x) { *out++ = narrow(x, place); });
      return made;
    }
  }

  std::string key;

private:
  [[noreturn]] SLUICE_COLD void refuse(const record_place& place, std::initializer_list<piece> reason) const {
    place.refuse({"feature \"", key, "\": ", join_pieces(reason)});
  }

  [[nodiscard]] result absent(const record_place& place) const {
    if constexpr (Shape::dynamic_rank > 0 || instance_of<T, std::optional>) {
      return {};
    } else {
      if (!default_) refuse(place, {"it is missing, and has no or_default"});
      if constexpr (Shape::rank == 0) {
        return *default_->data();
      } else {
        return *default_;
      }
    }
  }

  template <class Stored>
  [[nodiscard]] SLUICE_INLINE auto narrow(Stored x, [[maybe_unused]] const record_place& place) const {
    if constexpr (std::integral<Stored>) {
      if (!std::same_as<value, std::uint64_t> && !fits<value>(x))
        refuse(place, {x, " does not fit in ", type_name<value>()});
      return static_cast<value>(x);
    } else {
      return x;
    }
  }

  [[nodiscard]] SLUICE_INLINE Shape shape_for(index_t count, const record_place& place) const {
    const Shape shape(unchecked{}, filled_extents<Shape::rank>(count / std::max<index_t>(static_part<Shape>, 1)));
    if (shape.size() != count)
      refuse(place, {"expected the shape ", shape_text(Shape::static_extents), ", got ", count, " values"});
    return shape;
  }

  [[nodiscard]] SLUICE_INLINE result from_bytes(std::string_view bytes, const record_place& place) const {
    if (bytes.size() % sizeof(T) != 0) refuse(place, {bytes.size(), " bytes are no whole number of ", type_name<T>()});
    const Shape shape = shape_for(static_cast<index_t>(bytes.size() / sizeof(T)), place);
    if constexpr (sizeof(T) == 1) {
      return {reinterpret_cast<const T*>(bytes.data()), shape};
    } else {
      auto made = tensor_access::allocate<T>(shape, scratch());  // The bytes may not be aligned.
      bytes.copy(reinterpret_cast<char*>(made.data()), bytes.size());
      return made;
    }
  }

  std::optional<values> default_;
};

template <class T>
inline constexpr bool is_feature = false;
template <fixed_string Name, class T, class Shape, bool Raw>
inline constexpr bool is_feature<feature_spec<Name, T, Shape, Raw>> = true;

template <class T>
concept example_feature = is_feature<T>;

template <example_feature... Features>
struct example_parser {
  using result = record<field<Features::name, typename Features::result>...>;

  std::tuple<Features...> features;

  [[nodiscard]] std::string describe() const {
    return std::apply([](const auto&... each) { return (each.describe() + ...); }, features);
  }

  [[nodiscard]] SLUICE_INLINE result parse(std::string_view example, const record_place& place) const {
    return parse(example, place, std::index_sequence_for<Features...>{});
  }

  /// The result may refer to `example`, and to this parser's defaults.
  result operator()(std::string_view example) const { return parse(example, {"parse_example: ", nullptr, 0}); }

private:
  template <std::size_t... I>
  [[nodiscard]] SLUICE_INLINE result parse(std::string_view example, const record_place& place,
                                           std::index_sequence<I...>) const {
    std::array<std::string_view, sizeof...(I)> found{};
    const bool has_lists = for_each_feature(example, place, [&](std::string_view key, std::string_view feature) {
      ((key == std::get<I>(features).key ? void(found[I] = feature) : void()), ...);
    });
    if (has_lists) ((found[I].empty() ? refuse_feature_list(example, std::get<I>(features).key, place) : void()), ...);
    return result{field<Features::name, typename Features::result>{std::get<I>(features).read(found[I], place)}...};
  }
};

}  // namespace detail

/// A feature of a `tf.train.Example`, stored under the field's name or under `key`. `T` is an integer type,
/// `float` or `std::string`; with no extents it may be an optional. With a `dyn` extent the length may vary,
/// and an absent feature is empty. Otherwise it must be there, unless it has `.or_default(value)`.
template <fixed_string Name, class T, index_t... Extents>
  requires detail::feature_value<T> ||
           (sizeof...(Extents) == 0 && detail::feature_value<typename detail::without_optional<T>::type>)
[[nodiscard]] auto feature(std::string_view key = Name.view()) {
  return detail::feature_spec<Name, T, shape<Extents...>, false>(key);
}

/// A feature whose one string holds a tensor's little-endian bytes, as for `tf.io.decode_raw`.
template <fixed_string Name, detail::raw_bytes T, index_t First, index_t... Rest>
[[nodiscard]] auto raw_feature(std::string_view key = Name.view()) {
  return detail::feature_spec<Name, T, shape<First, Rest...>, true>(key);
}

/// Records with these features' names, from files of `tf.train.Example`s.
template <detail::example_feature First, detail::example_feature... Rest>
[[nodiscard]] auto tfrecord_dataset(detail::file_list files, const tfrecord_options& options, const First& first,
                                    const Rest&... rest) {
  return detail::make_tfrecord_dataset(std::move(files), options,
                                       detail::example_parser<First, Rest...>{{first, rest...}});
}
template <detail::example_feature First, detail::example_feature... Rest>
[[nodiscard]] auto tfrecord_dataset(detail::file_list files, const First& first, const Rest&... rest) {
  return tfrecord_dataset(std::move(files), {}, first, rest...);
}

/// A function from a serialized example to a record, for `map` or for serving. The record may hold views of
/// the bytes and of the function.
template <detail::example_feature First, detail::example_feature... Rest>
[[nodiscard]] auto parse_example(const First& first, const Rest&... rest) {
  return detail::example_parser<First, Rest...>{{first, rest...}};
}

}  // namespace sluice::inline SLUICE_ABI
