#pragma once
#include <sluice/interop/arrow/types.hpp>
#include <sluice/io/folder_columns.hpp>

// Finds the columns that a field is read from in a schema, and checks their types.
namespace sluice::inline SLUICE_ABI::detail {

/// One column, perhaps within structs.
struct arrow_source {
  /// Its place among the children at each depth.
  std::vector<index_t> path;
  std::string name;
  std::string type;
  /// Whether it holds a whole tensor as nested lists. If not, it is one value of its field.
  bool is_list = false;
  /// Its field is a time in a unit below a microsecond.
  bool wants_nanoseconds = false;
  /// The steps of `path` before the first `*` of its pointer, and how many stars there are. A star is a step to child
  /// 0.
  std::size_t outer_steps = 0;
  std::size_t stars = 0;
  /// Set in place of the `path` if the column is in the name of a folder.
  std::optional<folder_value> in_folder{};
};

/// For each field, its one column or its run of neighbours.
using arrow_binding = std::vector<std::vector<arrow_source>>;

inline std::string_view name_in(const ArrowSchema& schema) { return schema.name != nullptr ? schema.name : ""; }

SLUICE_COLD inline index_t find_child(const ArrowSchema& parent, std::string_view name) {
  if (arrow_type(parent).layout != arrow_layout::fields)
    fail<data_loss>("expected a struct with the field ", excerpt(name), ", got ", arrow_type_name(parent));
  index_t found = -1;
  std::string names;
  for (index_t i = 0; i < parent.n_children; ++i) {
    if (i < 20) names += join(i == 0 ? "" : ", ", name_in(*parent.children[i]));
    if (name_in(*parent.children[i]) == name && std::exchange(found, i) >= 0)
      fail<data_loss>("two columns are called ", excerpt(name));
  }
  if (found < 0)
    fail<data_loss>("no column is called ", excerpt(name), ". There are: ", names,
                    parent.n_children > 20 ? ", ..." : "");
  return found;
}

/// The columns and their schemas, going on to `count` neighbours unless the first is a list.
SLUICE_COLD inline std::vector<std::pair<arrow_source, const ArrowSchema*>> find_sources(const ArrowSchema& root,
                                                                                         const column_source& wanted,
                                                                                         index_t count) {
  if (arrow_type(root).layout != arrow_layout::fields) fail<data_loss>("expected a table, got ", arrow_type_name(root));
  const ArrowSchema* parent = &root;
  std::vector<index_t> path;
  std::string prefix;
  index_t place = wanted.position;
  std::size_t stars = 0;
  std::size_t outer_steps = 0;
  for (const std::string& step : wanted.header ? pointer_steps(*wanted.header) : std::vector<std::string>()) {
    if (place >= 0) {
      path.push_back(place);
      parent = parent->children[place];
      prefix += join(name_in(*parent), '/');
    }
    const bool is_star = step == "*" && arrow_type(*parent).is_list;
    if (is_star && stars++ == 0) outer_steps = path.size();
    place = is_star ? 0 : find_child(*parent, step);
  }
  if (stars > 0 || (place < parent->n_children && arrow_type(*parent->children[place]).is_list)) count = 1;
  if (count > parent->n_children - place)
    fail<data_loss>("expected ", count, " columns from ", wanted.describe(), " on, but there are ", parent->n_children,
                    " in all");
  std::vector<std::pair<arrow_source, const ArrowSchema*>> found;
  for (const ArrowSchema* each : std::span(parent->children + place, to_size(count))) {
    found.emplace_back(
        arrow_source{path, stars > 0 ? wanted.describe() : join(prefix, name_in(*each)), arrow_type_name(*each),
                     stars > 0 || arrow_type(*each).is_list, false, stars > 0 ? outer_steps : path.size() + 1, stars},
        each);
    found.back().first.path.push_back(place++);
  }
  return found;
}

/// Throws `data_loss` if a column is not there, or its values would not all fit.
template <class Column>
SLUICE_COLD std::vector<arrow_source> bind_field(const ArrowSchema& root, const Column& wanted, std::string_view file) {
  using shape_type = typename Column::shape_type;
  const auto is_wanted = [&](const ArrowSchema* each) { return name_in(*each) == wanted.source().header; };
  if (auto value = find_folder_value(file, wanted.source());
      value && shape_type::rank == 0 && std::none_of(root.children, root.children + root.n_children, is_wanted)) {
    typename Column::value parsed{};
    if (const std::string fault = value->parse(parsed); !value->is_missing && !fault.empty())
      fail<data_loss>("the folder of column ", excerpt(wanted.source().describe()), ": ", fault);
    return {{.path = {}, .name = wanted.source().describe(), .type = "string", .in_folder = std::move(value)}};
  }
  std::vector<arrow_source> sources;
  for (auto [source, schema] : find_sources(root, wanted.source(), std::max<index_t>(wanted.shape().size(), 1))) {
    std::size_t depth = source.stars;
    for (; arrow_type(*schema).is_list; ++depth) schema = schema->children[0];
    const bool has_shape = depth == 0 ? !Column::is_ragged : depth == shape_type::rank && sources.empty();
    if (!has_shape || !arrow_type(*schema).fits_in<typename Column::value>()) {
      const char* hint = arrow_type(*schema).holds_instants() ? ": ask for a sys_time, such as std::chrono::sys_seconds"
                                                              : ": ask for a duration, such as std::chrono::seconds";
      fail<data_loss>("column ", excerpt(source.name), " is ", source.type, ", which cannot be read as ",
                      type_name<typename Column::value>(), shape_type::rank == 0 ? "" : axes_text(shape_type::axes),
                      has_shape && arrow_type(*schema).unit_nanoseconds > 0 ? hint : "");
    }
    if constexpr (time_value<typename Column::value>) source.wants_nanoseconds = Column::value::period::den > 1'000'000;
    sources.push_back(std::move(source));
  }
  return sources;
}

}  // namespace sluice::inline SLUICE_ABI::detail
