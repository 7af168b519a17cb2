#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// `to_cuda`, which copies batches to a GPU while the model works. Link with CUDA's runtime. There is no device code.
#include <sluice/data.hpp>
#include <sluice/interop/cuda/uploader.hpp>

namespace sluice::inline SLUICE_ABI {

struct cuda_options {
  int device = 0;
  /// The stream that will use the batches. It must outlive them.
  cudaStream_t stream = nullptr;
  /// How many batches are copied ahead.
  detail::integer depth = 2;
};

namespace detail {

/// Its places and its saved state are its input's, so a checkpoint fits with this stage or without it.
template <class Input, class Element = with_leaves<element_of<Input>, device_leaf_t>>
struct upload_node : producer_node<Element, Input> {
  static constexpr bool resumable = Input::resumable;
  static constexpr int state_version = no_state;

  Input input;
  cuda_options options;

  [[nodiscard]] index_t size() const { return input.size(); }
  void describe(stage_info& out) const {
    out.set("to_cuda");
    out.is_transparent = true;
  }

  class cursor {
  public:
    cursor(const upload_node& node, const context& where)
        : copier_(node.options.device, node.options.depth), input_(node.input, with_pinned_batches(where)) {}

    bool next(std::optional<Element>& out) {
      out.reset();
      std::optional<element_of<Input>> batch;
      if (!input_.next(batch)) return false;
      out.emplace(copier_.upload(*std::move(batch)));
      return true;
    }
    void save(stage_state& out) const { input_.save(out); }
    void restore(stage_reader& in) { input_.restore(in); }

  private:
    /// So that a batch is written where the device can read it, and is not copied on the host.
    context with_pinned_batches(context where) {
      where.batch_buffers = copier_.pinned_buffers();
      return where;
    }

    uploader copier_;

    element_reader<Input> input_;
  };
};

/// Makes the consumer's stream wait for a batch's copies only when that batch is handed out, and not for later ones.
template <class Input>
struct hand_over_node : adaptor_node<Input> {
  static constexpr int state_version = no_state;

  cudaStream_t stream;

  template <class Token>
  void visit(Token&& held, const auto& sink) const {
    const auto hand_over = [&](const auto& leaf) {
      if constexpr (requires { leaf.use_on(stream); }) leaf.use_on(stream);
    };
    for_each_leaf(hand_over, *held);
    this->input.visit(std::forward<Token>(held), sink);
  }

  struct cursor : cursor_t<Input> {
    cursor(const hand_over_node& node, const context& where) : cursor_t<Input>(node.input, where) {}
  };
};

template <class Leaf>
struct has_static_type : std::bool_constant<!untyped<Leaf> && !named_tensors<Leaf> && !sparse<Leaf>> {};

}  // namespace detail

/// Each tensor of numbers becomes a `cuda_tensor` of the same shape, which `.stream` may use at once. Other fields stay
/// on the host. With no such device it throws `failed_precondition`.
[[nodiscard]] inline auto to_cuda(const cuda_options& options = {}) {
  (void)detail::positive("to_cuda", "a depth", options.depth);
  int devices = 0;
  detail::check_cuda(cudaGetDeviceCount(&devices), "find a device");
  if (options.device < 0 || options.device >= devices)
    detail::fail<failed_precondition>("to_cuda: there is no device ", options.device, " among the ", devices, " found");
  return detail::node_stage([options]<class Input>(const Input& input) {
    using element = detail::element_of<Input>;
    if constexpr (detail::all_leaves<element, detail::has_static_type>()) {
      using upload = detail::upload_node<Input>;
      using ahead = detail::evaluated_node<upload, detail::item_t<upload>, true>;
      return detail::hand_over_node<ahead>{{ahead{{}, upload{{}, input, options}, options.depth}}, options.stream};
    } else {
      return detail::refusal<diagnostic::wrong_element_type<element, diagnostic::dense_tensor>>{};
    }
  });
}

}  // namespace sluice::inline SLUICE_ABI
