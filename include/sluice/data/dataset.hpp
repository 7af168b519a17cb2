#pragma once
#include <sluice/data/iterator.hpp>
#include <sluice/data/node/common_element.hpp>
#include <sluice/data/node/pass.hpp>
#include <sluice/data/node/selection.hpp>
#include <sluice/data/node/spec.hpp>

#include <range/v3/range_fwd.hpp>

#include <iosfwd>

// The public face of a tree of nodes.
namespace sluice::inline SLUICE_ABI {

template <class Node>
class pipeline;
template <class Element>
class any_dataset;

namespace detail {

template <class Node>
auto node_type(const pipeline<Node>*) -> Node;

template <class D>
using node_t = decltype(detail::node_type(static_cast<plain<D>*>(nullptr)));

}  // namespace detail

/// A source, or a source with stages.
template <class D>
concept dataset = requires { typename detail::node_t<D>; };

/// What reading a dataset gives. It owns its values.
template <dataset D>
using element_t = detail::element_of<detail::node_t<D>>;

namespace detail {

struct dataset_access {
  template <class Node>
  static const shared_dataset& body(const pipeline<Node>& from) {
    if (!from.body_) fail<failed_precondition>("dataset: it is default-constructed and describes nothing");
    return from.body_;
  }
  template <class Node>
  static pipeline<Node> wrap(Node node) {
    return pipeline<Node>(std::move(node));
  }
};

template <dataset D>
const auto& node_of(const D& from) {
  return node_in<node_t<D>>(dataset_access::body(from));
}
template <dataset_node Node>
pipeline<Node> make_dataset(Node node) {
  if constexpr (Node::may_have_lanes) {
    if (has_lanes(node)) check_follows_lanes(outline_of(node));
  }
  return dataset_access::wrap(std::move(node));
}

}  // namespace detail

/// The type of every dataset: a cheap description, whose `Node` is the tree of its stages. Each `begin()`
/// or `pass()` starts a pass. Copies share only their epochs and caches.
template <class Node>
class pipeline : public std::ranges::view_base, public ::ranges::view_base {
  using element = detail::element_of<Node>;

public:
  /// Describes nothing, and can only be assigned to. range-v3 asks this of a view.
  pipeline() = default;

  [[nodiscard]] detail::pass_handle<Node> pass() const { return detail::pass_handle<Node>(body()); }
  [[nodiscard]] detail::pass_handle<Node> pass(const pass_options& options) const { return {body(), options}; }
  [[nodiscard]] detail::pass_iterator<Node> begin() const { return pass().begin(); }
  [[nodiscard]] std::default_sentinel_t end() const { return {}; }

  /// The number of elements in a pass, if it is finite and can be known without reading them.
  [[nodiscard]] std::optional<index_t> size() const {
    const index_t count = node().size();
    return detail::is_known(count) ? std::optional(count) : std::nullopt;
  }
  /// True if a pass is known never to end.
  [[nodiscard]] bool is_endless() const { return node().size() == detail::endless; }

  /// The number of the next loop, from 0.
  [[nodiscard]] index_t epoch() const { return detail::next_loop(detail::outline_of(node())).value_or(body()->loops); }
  /// Makes the next loop read what the loop of this number would. Copies, and datasets that share a random stage with
  /// this one, follow.
  void set_epoch(detail::integer epoch) const {
    detail::set_next_loop(detail::outline_of(node()), epoch);
    body()->loops = epoch;
  }

  /// Iterators with the same non-empty `shared_name` are one cursor. `label` is only what the iterator's `name()`
  /// gives.
  [[nodiscard]] dataset_iterator<element, Node::resumable> create_initializable_iterator(
      const std::string& shared_name = "", const std::string& label = "") const {
    return {{body(), detail::erase_types<element>(node())}, shared_name, label.empty() ? name() : label};
  }
  /// This dataset with its type erased. Reads no element.
  [[nodiscard]] any_dataset<element> create_handle() const { return *this; }

  /// The element's structure with a `dtype` for each leaf.
  [[nodiscard]] static constexpr auto output_data_types() { return detail::data_types_of<element>(); }
  /// The element's structure with a `std::array` of static extents for each leaf; `dyn` is -1.
  [[nodiscard]] static constexpr auto output_shapes() { return detail::shapes_of<element>(); }

  /// `*this | sluice::shard(count, index)`.
  [[nodiscard]] auto shard(detail::integer count, detail::integer index) const {
    return detail::make_dataset(detail::make_shard(node(), detail::shard_rule("shard", count, index)));
  }
  /// `f(*this)`, for a stage or any other function.
  template <class F>
  [[nodiscard]] auto transform(F&& f) const {
    return std::forward<F>(f)(*this);
  }

  /// A label, without effect on the elements. By default the last stage's name.
  [[nodiscard]] std::string name() const {
    return name_ ? *name_ : std::string(detail::last_kind(detail::outline_of(node())));
  }
  [[nodiscard]] pipeline with_name(std::string label) const {
    pipeline named = *this;
    named.name_ = std::make_shared<const std::string>(std::move(label));
    return named;
  }

  /// Equal names, and the same stages over the very same data, functions and counters, not equal contents.
  friend bool operator==(const pipeline& a, const pipeline& b) {
    if (!a.body_ || !b.body_) return !a.body_ && !b.body_;
    return a.name() == b.name() && detail::are_same_stages(detail::outline_of(a.node()), detail::outline_of(b.node()));
  }

  /// Such as `batch<{x: float32[?, 3], y: int64[?]}>`.
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const pipeline& shown) {
    return out << detail::join(shown.name(), '<', detail::type_name<element, true>(), '>');
  }

protected:
  explicit pipeline(Node node, std::shared_ptr<const std::string> label = {})
      : body_(detail::share_dataset(new detail::dataset_body<Node>(std::move(node)))), name_(std::move(label)) {}
  [[nodiscard]] const Node& node() const { return detail::node_of(*this); }

private:
  friend detail::dataset_access;
  template <class Element>
  friend class any_dataset;

  [[nodiscard]] const auto& body() const { return detail::dataset_access::body(*this); }

  detail::shared_dataset body_;
  std::shared_ptr<const std::string> name_;
};

/// Holds any dataset of these elements, or of ones with more static extents, at one virtual call an element.
template <class Element>
class any_dataset : public pipeline<detail::erased_node<Element>> {
  using erased = detail::erased_node<Element>;

public:
  any_dataset() = default;

  template <dataset D>
    requires std::same_as<detail::common_element_t<Element, element_t<D>>, Element>
  any_dataset(const D& from) : pipeline<erased>(erase(detail::node_of(from)), from.name_) {}

private:
  static erased erase(const erased& node) { return node; }
  static erased erase(const auto& node) { return {{}, detail::erase_types<Element>(node)}; }
};

template <dataset D>
any_dataset(const D&) -> any_dataset<element_t<D>>;

}  // namespace sluice::inline SLUICE_ABI

// An iterator keeps its pass alive, so it may outlive the dataset.
template <sluice::dataset D>
inline constexpr bool std::ranges::enable_borrowed_range<D> = true;
template <sluice::dataset D>
inline constexpr bool ranges::enable_borrowed_range<D> = true;
