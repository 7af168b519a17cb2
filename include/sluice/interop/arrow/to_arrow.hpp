#pragma once
#include <sluice/core/time.hpp>
#include <sluice/data/node/element.hpp>
#include <sluice/interop/arrow/abi.hpp>
#include <sluice/io/text/unicode.hpp>

#include <list>
#include <numeric>

// `to_arrow`, which hands a batch to any library that takes Arrow's C structs.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// An array or a schema that owns its children. A consumer may move any child out, and release it by itself.
template <class Struct>
struct arrow_parts {
  std::list<arrow_owned<Struct>> children;
  std::vector<Struct*> pointers;
  std::string format;
  std::string name;
  std::vector<const void*> buffers;
  std::vector<storage> memory;

  static arrow_owned<Struct> finish(std::unique_ptr<arrow_parts> parts) {
    for (arrow_owned<Struct>& child : parts->children) parts->pointers.push_back(&child.value);
    arrow_owned<Struct> made;
    made.value.n_children = std::ssize(parts->pointers);
    made.value.children = parts->pointers.data();
    made.value.release = [](Struct* self) {
      delete static_cast<arrow_parts*>(self->private_data);
      self->release = nullptr;
    };
    made.value.private_data = parts.release();
    return made;
  }
};

/// One array and its schema in the making.
class arrow_export {
public:
  arrow_export(std::string format, index_t length) : length_(length) {
    schema_->format = std::move(format);
    array_->buffers.push_back(nullptr);
  }

  [[nodiscard]] index_t length() const { return length_; }

  template <owning Values>
  void add_buffer(const Values& values) {
    static constexpr std::int64_t nothing = 0;  // Some consumers refuse a null buffer, even an empty one.
    array_->buffers.push_back(values.empty() ? static_cast<const void*>(&nothing) : values.data());
    array_->memory.push_back(tensor_access::owner(values));
  }
  void set_validity(const tensor<std::uint8_t, dyn>& bits, index_t nulls) {
    array_->buffers[0] = bits.data();
    array_->memory.push_back(tensor_access::owner(bits));
    nulls_ = nulls;
  }
  void add_child(std::string_view name, arrow_export child) {
    child.schema_->name = name;
    auto [array, schema] = std::move(child).finish();
    array_->children.push_back(std::move(array));
    schema_->children.push_back(std::move(schema));
  }

  std::pair<arrow_owned<ArrowArray>, arrow_owned<ArrowSchema>> finish() && {
    arrow_parts<ArrowArray>& buffers = *array_;
    const arrow_parts<ArrowSchema>& names = *schema_;
    auto array = arrow_parts<ArrowArray>::finish(std::move(array_));
    array.value.length = length_;
    array.value.null_count = nulls_;
    array.value.n_buffers = std::ssize(buffers.buffers);
    array.value.buffers = buffers.buffers.data();
    auto schema = arrow_parts<ArrowSchema>::finish(std::move(schema_));
    schema.value.format = names.format.c_str();
    schema.value.name = names.name.c_str();
    schema.value.flags = ARROW_FLAG_NULLABLE;
    return {std::move(array), std::move(schema)};
  }

private:
  index_t length_;
  index_t nulls_ = 0;
  std::unique_ptr<arrow_parts<ArrowArray>> array_ = std::make_unique<arrow_parts<ArrowArray>>();
  std::unique_ptr<arrow_parts<ArrowSchema>> schema_ = std::make_unique<arrow_parts<ArrowSchema>>();
};

tensor<std::uint8_t, dyn> pack_bits(const auto& values) {
  auto bits = zeros<std::uint8_t, dyn>(ceil_div(values.size(), 8));
  for (index_t i = 0; i < values.size(); ++i) {
    if (values.data()[i]) bits.data()[i / 8] |= static_cast<std::uint8_t>(1 << (i % 8));
  }
  return bits;
}

/// Text is a large string, and bytes that are not UTF-8 make a large binary.
arrow_export export_strings(const auto& values) {
  auto offsets = zeros<std::int64_t, dyn>(values.size() + 1);
  for (index_t i = 0; i < values.size(); ++i) offsets(i + 1) = offsets(i) + std::ssize(values.data()[i]);
  auto bytes = tensor_access::allocate<char>(shape<dyn>(offsets(values.size())));
  for (index_t i = 0; i < values.size(); ++i) values.data()[i].copy(bytes.data() + offsets(i), values.data()[i].size());
  arrow_export made(std::all_of(values.begin(), values.end(), is_utf8) ? "U" : "Z", values.size());
  made.add_buffer(offsets);
  made.add_buffer(bytes);
  return made;
}

/// Days are dates. Any other unit becomes the longest of Arrow's four that holds it.
template <owning Values>
arrow_export export_times(const Values& values) {
  using T = value_of<Values>;
  using unit = typename T::period;
  static_assert(nanoseconds_per_second % unit::den == 0, "to_arrow: a time's unit must be whole nanoseconds");
  constexpr bool is_date = is_instant<T> && unit::den == 1 && unit::num % seconds_per_day == 0;
  constexpr int thousands = int{unit::den > 1} + int{1000 % unit::den != 0} + int{1'000'000 % unit::den != 0};
  constexpr std::int64_t factor =
      is_date ? unit::num / seconds_per_day
              : unit::num * std::array{1, 1000, 1'000'000, 1'000'000'000}[thousands] / unit::den;
  auto counts =
      tensor_access::allocate<std::conditional_t<is_date, std::int32_t, std::int64_t>>(shape<dyn>(values.size()));
  for (index_t i = 0; i < values.size(); ++i) {
    if (__builtin_mul_overflow(count_of(values.data()[i]), factor, counts.data() + i))
      fail("to_arrow: ", time_text(values.data()[i]), " is beyond Arrow's times");
  }
  const std::string format = is_instant<T> ? join("ts", "smun"[thousands], ":UTC") : join("tD", "smun"[thousands]);
  arrow_export made(is_date ? "tdD" : format, values.size());
  made.add_buffer(counts);
  return made;
}

/// All values of a tensor, as one flat array.
template <owning Values>
arrow_export export_values(const Values& values) {
  using T = value_of<Values>;
  if constexpr (instance_of<T, std::optional>) {
    auto present = tensor_access::allocate<typename T::value_type>(shape<dyn>(values.size()));
    std::transform(values.begin(), values.end(), present.begin(),
                   [](const T& each) { return each.value_or(typename T::value_type{}); });
    arrow_export made = export_values(present);
    made.set_validity(pack_bits(values), std::count(values.begin(), values.end(), std::nullopt));
    return made;
  } else if constexpr (text<T>) {
    return export_strings(values);
  } else if constexpr (time_value<T>) {
    return export_times(values);
  } else if constexpr (std::same_as<T, bool>) {
    arrow_export made("b", values.size());
    made.add_buffer(pack_bits(values));
    return made;
  } else {
    static_assert(number<T>, "to_arrow: a column must hold numbers, text, times, or optionals of these");
    if (std::same_as<T, bfloat16>) fail("to_arrow: Arrow has no bfloat16: cast it to float");
    constexpr std::string_view integers = std::is_signed_v<T> ? "csil" : "CSIL";
    constexpr std::string_view formats = std::integral<T> ? integers : "-efg";
    arrow_export made(std::string(1, formats[std::countr_zero(sizeof(T))]), values.size());
    made.add_buffer(values);
    return made;
  }
}

/// Each axis after the first is a list of a fixed size.
inline arrow_export nest_in_lists(arrow_export values, std::span<const index_t> all) {
  if (all.empty()) fail("to_arrow: expected a batch, got a value with no axes");
  for (; all.size() > 1; all = all.first(all.size() - 1)) {
    if (!fits<std::int32_t>(all.back())) fail("to_arrow: expected extents below 2^31, got ", all.back());
    arrow_export lists(join("+w:", all.back()),
                       std::accumulate(all.begin(), all.end() - 1, index_t{1}, std::multiplies<>()));
    lists.add_child("item", std::move(values));
    values = std::move(lists);
  }
  return values;
}

template <class Batch>
arrow_export export_batch(const Batch& batch) {
  if constexpr (structure<Batch> || named_tensors<Batch>) {
    std::optional<arrow_export> table;
    const auto add = [&](const std::string& name, const auto& member) {
      arrow_export column = export_batch(member);
      if (!table) table.emplace("+s", column.length());
      if (column.length() != table->length())
        fail("to_arrow: expected ", table->length(), " rows, got ", column.length(), " in ", name);
      table->add_child(name, std::move(column));
    };
    if constexpr (named_tensors<Batch>) {
      for (const auto& [name, member] : batch) add(name, member);
    } else {
      [&]<std::size_t... I>(std::index_sequence<I...>) {
        (add(join(member_label<I, Batch>()), member<I>(batch)), ...);
      }(members_of<Batch>{});
    }
    return table ? *std::move(table) : arrow_export("+s", 0);
  } else if constexpr (untyped<Batch>) {
    return visit_dtype(batch.dtype(), [&]<class T>(std::type_identity<T>) {
      const auto flat =
          tensor_access::wrap(any_access::owner(batch), any_access::values<const T>(batch), shape<dyn>(batch.size()));
      return nest_in_lists(export_values(flat), batch.shape());
    });
  } else if constexpr (owning<Batch>) {
    return nest_in_lists(export_values(batch), batch.shape().extents());
  } else {
    return export_batch(to_tensor(batch));
  }
}

template <class Leaf>
struct is_tensor_column : std::bool_constant<tensor_like<Leaf> || named_tensors<Leaf>> {};

template <class Batch>
using exporting_check =
    check<all_leaves<Batch, is_tensor_column>(), diagnostic::wrong_element_type<Batch, diagnostic::dense_tensor>>;

}  // namespace detail

/// Fills both structs, which the caller or the library that imports them must release. A record, tuple or `tensor_map`
/// becomes a struct array, which is how Arrow passes a record batch. Numbers are shared, not copied.
template <class Batch>
  requires detail::passes<detail::exporting_check<Batch>>
void to_arrow(const Batch& batch, ArrowArray* array, ArrowSchema* schema) {
  if (array == nullptr || schema == nullptr) detail::fail("to_arrow: expected an array and a schema to fill, got null");
  auto [values, type] = detail::export_batch(batch).finish();
  *array = std::exchange(values.value, {});
  *schema = std::exchange(type.value, {});
}
template <class Batch>
  requires(!detail::passes<detail::exporting_check<Batch>>)
auto to_arrow(const Batch&, ArrowArray*, ArrowSchema*) -> mistake<detail::exporting_check<Batch>>;

}  // namespace sluice::inline SLUICE_ABI
