#pragma once
#include <sluice/data/runtime/faults.hpp>
#include <sluice/io/folder_columns.hpp>
#include <sluice/io/stream/record_input.hpp>
#include <sluice/json/value.hpp>

// Reads one column of a schema from a line's JSON.
namespace sluice::inline SLUICE_ABI::detail {

/// What a file as a whole says of one field.
struct json_field_layout {
  date_order dates{};
  /// For the lines that lack the field.
  std::optional<folder_value> in_folder{};
};

/// A line that has been parsed, as one field sees it.
struct json_line {
  json_value root;
  std::size_t bytes;
  const record_place& place;
  const json_field_layout& layout;
  /// While a file's first lines are looked at, dates are only noted here.
  date_evidence* evidence = nullptr;
};

/// Where a field is.
class json_location {
public:
  /// Each `*` in the pointer stands for an axis of a tensor of that `rank`.
  json_location(const column_source& source, std::size_t rank) : name_(source.describe()), steps_(1) {
    for (std::string& step : pointer_steps(name_))
      step == "*" && rank > 0 && name_ != "*" ? void(steps_.emplace_back()) : steps_.back().push_back(std::move(step));
    if (steps_.size() > rank + 1) fail("column: the pointer ", name_, " has more stars than its tensor has axes");
    steps_.resize(rank + 1);
  }

  [[nodiscard]] bool starts_with_key() const {
    return !steps_[0].empty() && !std::all_of(steps_[0][0].begin(), steps_[0][0].end(), is_digit);
  }

  /// From the line's root, or from an item on the axis before `depth`. Nothing if it is absent or null.
  [[nodiscard]] SLUICE_INLINE std::optional<json_value> find(const json_line& line, json_value from,
                                                             std::size_t depth) const {
    if (depth > 0 && from.is_null()) return std::nullopt;
    std::optional<json_value> at = from;
    for (const std::string& step : steps_[depth]) {
      at = child(line, *at, step);
      if (!at || at->is_null()) return std::nullopt;
    }
    return at;
  }

  template <class Error = data_loss>
  [[noreturn]] SLUICE_COLD void refuse(const json_line& line, std::initializer_list<piece> reason) const {
    line.place.refuse<Error>({"field ", excerpt(name_), ": ", join_pieces(reason)});
  }

private:
  [[nodiscard]] std::optional<json_value> child(const json_line& line, json_value parent, std::string_view key) const {
    std::optional<json_value> found;
    if (simdjson::dom::object members; parent.get(members) == simdjson::SUCCESS) {
      for (auto member = members.begin(); member != members.end(); ++member) {
        if (!member.key_equals(key)) continue;
        if (found) refuse(line, {"the key ", excerpt(key), " comes twice"});
        found = member.value();
      }
      return found;
    }
    std::size_t position = 0;
    if (!parent.is_array() || parse_number(key, position) != std::errc{})
      refuse(line, {"expected an object with the key ", excerpt(key), ", got ", shown_json(parent)});
    if (json_value item; parent.at(position).get(item) == simdjson::SUCCESS) found = item;
    return found;
  }

  std::string name_;
  /// Those before the first star, and those after each.
  std::vector<std::vector<std::string>> steps_;
};

template <any_column Column>
class json_field {
  using element = typename Column::element;
  using shape_type = typename Column::shape_type;
  static constexpr std::size_t rank = shape_type::rank;

public:
  using result = field<Column::name, std::conditional_t<rank == 0, element, tensor_of<element, shape_type>>>;

  explicit json_field(Column column) : column_(std::move(column)), location_(column_.source(), rank) {}

  [[nodiscard]] bool starts_with_key() const { return location_.starts_with_key(); }

  /// `each_line(visit)` calls `visit(root, bytes)` for the file's first lines.
  [[nodiscard]] json_field_layout find_layout(const record_input& in, date_order stated,
                                              [[maybe_unused]] const auto& each_line) const {
    json_field_layout layout{.in_folder = rank == 0 ? find_folder_value(in.name(), column_.source()) : std::nullopt};
    date_evidence evidence;
    if constexpr (is_instant<typename Column::value>)
      each_line([&](json_value root, std::size_t bytes) { (void)read({root, bytes, in.place(), layout, &evidence}); });
    layout.dates = evidence.settle(stated);
    return layout;
  }

  [[nodiscard]] result read(const json_line& line) const {
    const std::optional<json_value> found = location_.find(line, line.root, 0);
    if constexpr (rank == 0) {
      result made{};
      found ? convert(line, *found, made.value) : fill_missing(line, "it", made.value);
      return made;
    } else {
      const shape_type shape = Column::is_ragged && found ? measure_arrays(line, *found) : column_.shape();
      auto values = tensor_access::allocate<element>(shape, scratch());
      if (found) {
        element* out = values.data();
        read_arrays<0>(line, *found, shape.extents(), out);
      } else {
        element missing{};
        fill_missing(line, "the whole array", missing);
        std::fill(values.begin(), values.end(), missing);
      }
      return {std::move(values)};
    }
  }

private:
  static auto& value_in(element& out) {
    if constexpr (Column::is_optional) {
      return out.emplace();
    } else {
      return out;
    }
  }

  void fill_missing(const json_line& line, const char* what, element& out) const {
    if (const std::optional<folder_value>& given = line.layout.in_folder; given && !given->is_missing) {
      if (const std::string fault = given->parse(value_in(out)); !fault.empty()) location_.refuse(line, {fault});
      return;
    }
    if constexpr (!Column::is_optional) {
      if (!column_.fallback())
        location_.refuse(line, {what, " is missing or null: check the name, or use std::optional or or_default"});
      out = *column_.fallback();
    }
  }

  SLUICE_INLINE void convert(const json_line& line, json_value value, element& out) const {
    if (convert_json(value, value_in(out), line.layout.dates) && line.evidence == nullptr) return;
    if (is_instant<typename Column::value> && value.is_string()) {
      const std::string_view date = value.get_string().value_unsafe();
      if (line.evidence != nullptr) return add_evidence(*line.evidence, date);
      if (const std::string doubt = doubt_about_date(date, line.layout.dates); !doubt.empty())
        location_.refuse<unskippable<invalid_argument>>(line, {doubt});
    }
    location_.refuse(line, {json_fault<typename Column::value>(value, line.layout.dates)});
  }

  /// Going by the first row of each axis.
  [[nodiscard]] shape_type measure_arrays(const json_line& line, json_value value) const {
    extents<rank> all = column_.shape().extents();
    std::size_t total = 1;
    simdjson::dom::array items;
    for (std::size_t axis = 0; axis < rank && value.get(items) == simdjson::SUCCESS; ++axis) {
      const index_t count = std::distance(items.begin(), items.end());  // Its `size()` stops at 2^24.
      if (shape_type::static_extents[axis] == dyn) all[axis] = count;
      total *= to_size(count);
      if (total > line.bytes) location_.refuse(line, {"its rows differ in length"});
      if (count == 0) break;
      const std::optional<json_value> first = location_.find(line, *items.begin(), axis + 1);
      if (!first) break;
      value = *first;
    }
    return {unchecked{}, all};
  }

  template <std::size_t Axis>
  void read_arrays(const json_line& line, json_value value, const extents<rank>& all, element*& out) const {
    simdjson::dom::array items;
    if (value.get(items) != simdjson::SUCCESS)
      location_.refuse(line, {"expected an array on axis ", Axis, ", got ", shown_json(value)});
    index_t count = 0;
    for (const json_value item : items) {
      if (++count > all[Axis]) continue;
      const std::optional<json_value> found = location_.find(line, item, Axis + 1);
      if constexpr (Axis + 1 < rank) {
        read_arrays<Axis + 1>(line, found.value_or(item), all, out);
      } else {
        *out = {};
        found ? convert(line, *found, *out++) : fill_missing(line, "an item", *out++);
      }
    }
    if (count != all[Axis]) location_.refuse(line, {"expected ", all[Axis], " values on axis ", Axis, ", got ", count});
  }

  Column column_;
  json_location location_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
