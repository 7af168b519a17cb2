#pragma once
#include <sluice/interop/arrow/binding.hpp>
#include <sluice/interop/arrow/column.hpp>

#include <deque>

// The arrays below a list column, one for each depth, with any structs between them left out.
namespace sluice::inline SLUICE_ABI::detail {

class list_levels {
public:
  SLUICE_COLD list_levels(const arrow_column& list, const arrow_source& source, std::size_t rank) : levels{list} {
    auto step = source.path.begin() + static_cast<std::ptrdiff_t>(source.outer_steps);
    while (levels.size() <= rank) {
      std::optional<arrow_column> items(levels.back().child(0));
      if (step != source.path.end()) ++step;
      for (; step != source.path.end() && items->type.layout == arrow_layout::fields; ++step) {
        const arrow_column member = field_of(*items, *step);
        items.emplace(member);
      }
      levels.push_back(*items);
    }
  }

  std::vector<arrow_column> levels;

private:
  /// A field as an array of its own: it starts where its struct does, and is null where that is.
  struct field_array {
    ArrowArray array;
    std::vector<const void*> buffers{};
    std::vector<std::uint8_t> validity{};
  };

  arrow_column field_of(const arrow_column& parent, index_t place) {
    const arrow_column child = parent.child(place);
    child.require(parent.offset(), parent.length());
    field_array& made = fields_.emplace_back(field_array{child.array()});
    made.array.offset += parent.offset();
    made.array.length = parent.length();
    if (parent.has_nulls() && made.array.n_buffers > 0) {
      made.validity.resize(to_size((made.array.offset + parent.length()) / 8) + 1);
      for (index_t i = 0, at = made.array.offset; i < parent.length(); ++i, ++at) {
        if (!parent.is_null(i) && !child.is_null(parent.offset() + i))
          made.validity[to_size(at / 8)] |= static_cast<std::uint8_t>(1U << (at % 8));
      }
      made.buffers.assign(made.array.buffers, made.array.buffers + made.array.n_buffers);
      made.buffers[0] = made.validity.data();
      made.array.buffers = made.buffers.data();
      made.array.null_count = -1;
    }
    return {child.schema(), made.array};
  }

  std::deque<field_array> fields_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
