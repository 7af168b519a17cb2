#pragma once
#include <sluice/data/node/node.hpp>
#include <sluice/data/node/saved_tokens.hpp>
#include <sluice/data/runtime/any_node.hpp>

// The walks that turn a tree of nodes into plain values for the runtime.
namespace sluice::inline SLUICE_ABI::detail {

template <class Node>
concept erases_types = requires(const Node& node) { node.erased(); };
template <class Node>
concept makes_lanes = requires(const Node& node) { node.layout.lane_at(0); };

/// Calls `visit(input, its lane)`.
template <class Node>
void for_each_input([[maybe_unused]] const Node& node, [[maybe_unused]] index_t lane,
                    [[maybe_unused]] const auto& visit) {
  if constexpr (makes_lanes<Node>) {
    for (std::size_t turn = 0; turn < node.inputs.size(); ++turn) visit(node.inputs[turn], node.layout.lane_at(turn));
  } else if constexpr (Node::input_kind == input_count::several) {
    node.for_each_input([&](const auto& input) { visit(input, lane); });
  } else if constexpr (Node::input_kind == input_count::one) {
    visit(node.input, lane);
  }
}

template <class Node>
void find_carryovers([[maybe_unused]] const Node& node, [[maybe_unused]] carryover_uses& uses,
                     [[maybe_unused]] index_t lane) {
  if constexpr (erases_types<Node>) {
    node.erased().find_carryovers(uses, lane);
  } else if constexpr (Node::carries_over) {
    for_each_input(node, lane, [&](const auto& input, index_t its) { find_carryovers(input, uses, its); });
    if constexpr (requires { node.carries.get(); }) {
      if (node.carries) uses.push_back({node.carries.get(), lane});
    }
  }
}

/// Gives `table` a copy of the part of the context's table that a node uses, and returns the context for that node.
template <class Node>
context with_own_epochs(const Node& node, epoch_table& table, context where) {
  carryover_uses uses;
  find_carryovers(node, uses, where.lane);
  copy_epochs(table, uses, where.epochs);
  where.epochs = &table;
  return where;
}

template <class Node>
bool has_lanes([[maybe_unused]] const Node& node) {
  bool is_found = makes_lanes<Node>;
  if constexpr (erases_types<Node>) {
    is_found = node.erased().has_lanes;
  } else if constexpr (Node::may_have_lanes && !makes_lanes<Node>) {
    for_each_input(node, -1, [&](const auto& input, index_t) { is_found = is_found || has_lanes(input); });
  }
  return is_found;
}

/// `Node::resumable`, but also looks behind each `any_dataset`.
template <class Node>
bool has_saveable_cursor([[maybe_unused]] const Node& node) {
  bool is_saveable = Node::resumable;
  if constexpr (erases_types<Node>) {
    is_saveable = node.erased().has_saveable_cursor;
  } else if constexpr (Node::resumable && Node::may_have_lanes) {
    for_each_input(node, -1,
                   [&](const auto& input, index_t) { is_saveable = is_saveable && has_saveable_cursor(input); });
  }
  return is_saveable;
}

template <class Node>
typed_calls typed_calls_of(const Node& node) {
  typed_calls calls{&node};
  [[maybe_unused]] static constexpr auto as_node = [](const void* erased) -> auto& {
    return *static_cast<const Node*>(erased);
  };
  if constexpr (requires(digester& out) { node.digest(out); })
    calls.digest = [](const void* self, digester& out) { as_node(self).digest(out); };
  if constexpr (requires { node.opens_file(std::string()); })
    calls.opens_file = [](const void* self, const std::string& name) { return as_node(self).opens_file(name); };
  if constexpr (Node::resumable) {
    if constexpr (requires { typename Node::held; }) {
      calls.copy_held = [](const void*, state_reader& in, state_writer& out) {
        out.write(in.read<typename Node::held>());
      };
      calls.held_form = token_form<typename Node::held>();
    }
    if constexpr (requires(state_reader& in, state_writer& out) { node.copy_element(in, out); })
      calls.copy_element = [](const void* self, state_reader& in, state_writer& out) {
        as_node(self).copy_element(in, out);
      };
    if constexpr (requires { &Node::copy_state; })
      calls.copy_state = [](const void* self, state_reader& in, state_writer& out) {
        as_node(self).copy_state(in, out);
      };
    if constexpr (requires { &Node::describe_part; }) {
      calls.describe_part = [](const void* self, state_reader& in, std::shared_ptr<const void>& owner) {
        return as_node(self).describe_part(in, owner);
      };
    }
    if constexpr (requires(state_writer& out) { node.write_window(0, out); })
      calls.write_window = [](const void* self, index_t i, state_writer& out) {
        return as_node(self).write_window(i, out);
      };
  }
  return calls;
}

/// The tree of a node's stages. A whole one refers to the node.
template <detail_level Depth, class Node>
SLUICE_COLD stage_info describe_tree(const Node& node, index_t lane = -1) {
  stage_info out;
  if constexpr (erases_types<Node>) out.inputs.push_back(node.erased().describe(Depth, lane));
  for_each_input(node, lane,
                 [&](const auto& input, index_t its) { out.inputs.push_back(describe_tree<Depth>(input, its)); });
  if constexpr (Node::role == stage_role::mover && !requires { node.describe(out); }) {
    return std::move(out.inputs.front());
  } else {
    out.size = node.size();
    out.role = Node::role;
    out.has_positions = Node::positional || Node::indexable;
    out.is_deferred = Node::deferred;
    out.is_resumable = Node::resumable;
    out.threads = node.threads();
    out.own_threads = node.own_threads();
    out.lane = lane;
    node.describe(out);
    if constexpr (Depth == detail_level::whole) {
      out.set_element(type_name<element_of<Node>>(), type_name<element_of<Node>, true>());
      out.typed = typed_calls_of(node);
    }
    return out;
  }
}

template <class Node>
stage_info outline_of(const Node& node) {
  return describe_tree<detail_level::outline>(node);
}
template <class Node>
stage_info description_of(const Node& node, index_t lane = -1) {
  return describe_tree<detail_level::whole>(node, lane);
}

}  // namespace sluice::inline SLUICE_ABI::detail
