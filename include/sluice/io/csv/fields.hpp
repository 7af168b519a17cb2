#pragma once
#include <sluice/io/csv/row.hpp>

// CSV with a schema that is known only at run time.
namespace sluice::inline SLUICE_ABI {

struct csv_field {
  /// The key in each row's `tensor_map`.
  std::string name{};
  dtype type = dtype::float32;
  /// A header, or a position from 0. By default, the header is the name.
  detail::column_source source{};
  /// If given, this many neighbouring columns make a vector.
  std::optional<index_t> count{};
  /// What a missing cell gives, written as in a file. With none, a missing cell throws.
  std::optional<std::string> default_value{};
  /// If given, the key of a bool tensor that is false where a cell is missing. The value there is the default,
  /// or else NaN, 0 or empty.
  std::string present{};
};

namespace detail {

/// A template, so that only its users compile it.
template <std::same_as<csv_field> Field>
class field_schema {
public:
  explicit field_schema(std::vector<Field> fields) : fields_(std::move(fields)) {
    tensor_map keys;
    if (fields_.empty()) fail("csv_dataset: expected at least one field");
    for (Field& field : fields_) {
      if (!field.source.header && field.source.position < 0) field.source = field.name;
      if (field.type == dtype::float16 || field.type == dtype::bfloat16)
        fail("csv_dataset: \"", field.name, "\" is ", name_of(field.type), ": read float32, and cast");
      if (!keys.try_emplace(field.name).second || (!field.present.empty() && !keys.try_emplace(field.present).second)) {
        fail("csv_dataset: the field \"", field.name, "\" repeats a key");
      }
      fallbacks_.push_back(any_access::allocate(field.type, {}));
      with_values(fallbacks_.back(), [&](auto* value) { set_fallback(field, *value); });
    }
  }

  [[nodiscard]] std::vector<csv_request> requests() const {
    std::vector<csv_request> all;
    all.reserve(fields_.size());
    for (const Field& f : fields_)
      all.push_back({f.name, f.source, to_size(f.count.value_or(1)), f.type == dtype::string});
    return all;
  }

  [[nodiscard]] std::string describe() const {
    std::string text;
    for (const Field& f : fields_) {
      text += join(f.name, ' ', name_of(f.type), ' ', f.count.value_or(0),
                   f.default_value ? " or " + *f.default_value : "", ' ', f.present, "; ");
    }
    return text;
  }

  [[nodiscard]] tensor_map read(const csv_row& row) const {
    tensor_map out;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      const Field& field = fields_[i];
      const index_t count = field.count.value_or(1);
      const std::span shape(&count, field.count ? 1 : 0);
      const bool required = !field.default_value && field.present.empty();
      bool* present =
          field.present.empty()
              ? nullptr
              : any_access::values<bool>(out[field.present] = any_access::allocate(dtype::boolean, shape, scratch()));
      with_values(out[field.name] = any_access::allocate(field.type, shape, scratch()), [&]<class T>(T* values) {
        for (std::size_t at = 0; at < to_size(count); ++at) {
          const bool found = row.read(row.start(i) + at, values[at], required);
          if (!found && required)
            row.refuse(row.start(i) + at, "the cell is missing: give the field a default_value, or present");
          if (!found) values[at] = *any_access::values<const T>(fallbacks_[i]);
          if (present != nullptr) present[at] = found;
        }
      });
    }
    return out;
  }

private:
  static void with_values(const any_tensor& x, const auto& f) {
    visit_dtype(x.dtype(), [&]<class T>(std::type_identity<T>) {
      if constexpr (!short_float<T>) f(any_access::values<T>(x));
    });
  }

  template <class T>
  static void set_fallback(const Field& field, T& value) {
    if constexpr (arithmetic<T>) {
      value = std::numeric_limits<T>::quiet_NaN();
      const std::errc fault = field.default_value ? parse_number(*field.default_value, value) : std::errc{};
      if (fault != std::errc{})
        fail("csv_dataset: the default of \"", field.name, "\": ", number_fault<T>(fault, *field.default_value));
    } else {
      value = field.default_value.value_or("");
    }
  }

  std::vector<Field> fields_;
  std::vector<any_tensor> fallbacks_;
};

}  // namespace detail

/// A `tensor_map` for each row.
template <std::same_as<csv_field> Field = csv_field>
[[nodiscard]] auto csv_dataset(detail::file_list files, std::vector<Field> fields, const csv_options& options = {}) {
  return detail::make_csv_dataset(std::move(files), options, detail::field_schema<Field>(std::move(fields)));
}

}  // namespace sluice::inline SLUICE_ABI
