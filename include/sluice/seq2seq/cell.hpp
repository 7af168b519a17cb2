#pragma once
#include <sluice/seq2seq/steps.hpp>

// What the decoders ask of a recurrent cell.
namespace sluice::inline SLUICE_ABI {

/// `cell(inputs, state)` returns a pair or tuple of outputs and the new state. Either may hold expressions, and the
/// state may be any element; its tensors have a row for each sequence.
template <class F, class Inputs, class State>
concept cell = std::invocable<F&, const Inputs&, const State&> &&
               detail::tuple_like<std::invoke_result_t<F&, const Inputs&, const State&>> &&
               std::tuple_size_v<detail::plain<std::invoke_result_t<F&, const Inputs&, const State&>>> == 2;

namespace detail {

template <class Cell, class Inputs, class State>
using cell_result = std::invoke_result_t<Cell&, const Inputs&, const State&>;

template <class Cell, class Inputs, class State>
using cell_outputs = kept_t<member_t<0, cell_result<Cell, Inputs, State>>>;

template <class Cell, class Layer, class Inputs, class State>
using layer_outputs = kept_t<std::invoke_result_t<Layer&, const cell_outputs<Cell, Inputs, State>&>>;

template <class Cell, class Layer, class Inputs, class State>
consteval auto find_cell_fault() {
  if constexpr (!std::invocable<Cell&, const Inputs&, const State&>) {
    return type<argument_fault<plain<Cell>, Inputs, State>>;
  } else if constexpr (!cell<Cell, Inputs, State>) {
    return type<diagnostic::function_returns<cell_result<Cell, Inputs, State>, diagnostic::pair_of_outputs_and_state>>;
  } else if constexpr (!std::invocable<Layer&, const cell_outputs<Cell, Inputs, State>&>) {
    return type<argument_fault<plain<Layer>, cell_outputs<Cell, Inputs, State>>>;
  } else {
    return type<conformity_check<State, member_t<1, cell_result<Cell, Inputs, State>>>>;
  }
}

template <class Cell, class Layer, class Inputs, class State>
using cell_check = typename decltype(find_cell_fault<Cell, Layer, Inputs, State>())::type;

/// The layer's outputs and the new state, computed.
template <class Cell, class Layer, class Inputs, class State>
auto run_cell(Cell& step, Layer& layer, const Inputs& inputs, const State& state) {
  const auto& [outputs, next] = step(inputs, state);
  const auto computed = keep(outputs);
  return std::pair(keep(layer(computed)), conform<State>("cell", next));
}

/// A leaf of a state that has a row for each sequence. Others, such as a counter, belong to all rows.
template <class Leaf>
concept has_rows = owning<Leaf> && plain<Leaf>::rank > 0;

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
