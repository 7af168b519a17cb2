#pragma once
#include <sluice/data/batching/rows.hpp>
#include <sluice/data/stage.hpp>

// `unbatch`, which yields the rows of each element.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class Input, class Whole = element_of<Input>>
struct unbatch_node : producer_node<owned_t<slice_t<Whole>>, Input> {
  using held = std::optional<Whole>;
  static constexpr bool resumable = Input::resumable && encodable<Whole>;

  Input input;

  [[nodiscard]] index_t size() const {
    const index_t count = input.size();
    if constexpr (requires { input.row_total(); }) return input.row_total();
    if constexpr (constexpr index_t each = decltype(find_leaf_shapes<Whole>())::static_rows; each != dyn) {
      if (each > 0 && count == endless) return endless;
      if (is_known(count) && count <= max_index / std::max<index_t>(each, 1)) return count * each;
    }
    return count == 0 ? 0 : unknown;
  }
  void describe(stage_info& out) const { out.set("unbatch"); }

  class cursor {
  public:
    cursor(const unbatch_node& node, const context& where) : where_(where), input_(node.input, where) {}

    bool next(token_t<unbatch_node>& out) {
      while (row_ == rows_) {
        where_.check_wanted();
        row_ = rows_ = 0;
        if (!input_.next(whole_)) return false;
        rows_ = common_row_count("unbatch", *whole_);
      }
      out = own(slice_element(*whole_, row_++), where_.buffers());
      return true;
    }
    void save(stage_state& out) const {
      out.write(row_ < rows_ ? whole_ : std::nullopt);
      write_count(out, row_ < rows_ ? row_ : 0);
      out.add_input(input_);
    }
    void restore(stage_reader& in) {
      in.read(whole_);
      rows_ = whole_ ? common_row_count("unbatch", *whole_) : 0;
      row_ = read_at_most(in, rows_);
      in.restore_input(input_);
    }

  private:
    context where_;
    element_reader<Input> input_;
    std::optional<Whole> whole_;
    index_t row_ = 0;
    index_t rows_ = 0;
  };
};

}  // namespace detail

/// Each element's slices along axis 0.
[[nodiscard]] inline auto unbatch() {
  return detail::node_stage([]<class Input>(const Input& input) {
    using verdict = detail::slicing_check<detail::element_of<Input>>;
    if constexpr (detail::passes<verdict>) {
      return detail::unbatch_node<Input>{{}, input};
    } else {
      return detail::refusal<verdict>{};
    }
  });
}

}  // namespace sluice::inline SLUICE_ABI
