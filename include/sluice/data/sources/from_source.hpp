#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/engine/digest.hpp>
#include <sluice/data/sources/stop_request.hpp>

// `from_source`, a source from a user's class.
namespace sluice::inline SLUICE_ABI {

namespace detail {

template <class Source>
auto start_source(const Source& source, stop_request&) -> decltype(source.start()) {
  return source.start();
}
template <class Source>
  requires(!requires(const Source& source) { source.start(); })
auto start_source(const Source& source, stop_request& stop) -> decltype(source.start(stop.token())) {
  return source.start(stop.token());
}

}  // namespace detail

/// A user's source that can give any element by its position, from any thread.
template <class S>
concept indexable_source = requires(const S& source, index_t position) {
  { source.size() } -> detail::whole_number;
  source.at(position);
};

/// A user's source whose `start()` returns a pass, whose `next()` returns a `std::optional` of an element.
/// It can be resumed if the pass is `stateful`. `start` may take a `std::stop_token`, which tells when the pass is
/// abandoned.
template <class S>
concept streaming_source = requires(const S& source) {
  { detail::start_source(source, std::declval<detail::stop_request&>()).next() } -> detail::instance_of<std::optional>;
};

namespace detail {

/// A user's source or stage may say in `describe()` what a checkpoint should compare.
template <class Element, class Custom>
void describe_custom(summary& out, const char* name, const box<Custom>& custom) {
  if constexpr (requires { (*custom).describe(); }) {
    out.stage(name, (*custom).describe(), type_name<Element>());
  } else {
    out.stage(name, type_name<Element>());
  }
  out.add_source(custom.identity());
}

template <class Source>
struct indexable_source_node : indexed_node {
  using item = plain<decltype(std::declval<const Source&>().at(index_t{}))>;
  static constexpr bool deferred = true;

  box<Source> source;

  [[nodiscard]] index_t size() const {
    const integer count = (*source).size();
    if (count < 0) fail("from_source: expected a size of 0 or more, got ", count.value);
    return count;
  }
  SLUICE_INLINE void visit(index_t i, const auto& sink) const {
    const auto position = static_cast<plain<decltype((*source).size())>>(i);
    if constexpr (refers_to_matrix<item>) {
      pass_on_unless_dangling([&]() -> decltype(auto) { return (*source).at(position); }, sink);
    } else {
      sink((*source).at(position));
    }
  }
  void describe(summary& out) const {
    describe_custom<owned_t<item>>(out, "from_source", source);
    out.mix(to_size(size()));
  }
};

/// Runs a user's pass: keeps it ended once ended, and owns what it yields.
template <class Pass>
struct custom_pass {
  Pass pass;
  context where;
  bool ended = false;

  template <class Element, class... Inputs>
  bool next(std::optional<Element>& out, Inputs&... inputs) {
    if (ended) return false;
    auto item = pass.next(inputs...);
    where.check_wanted();  // A pass that was told to stop has not ended.
    ended = !item;
    if (item) out = own(*std::move(item), where.buffers());
    return !ended;
  }
  void save(state_writer& out) const {
    out.write(ended);
    if constexpr (stateful<Pass>) out.write(pass);
  }
  void restore(state_reader& in) {
    in.read(ended);
    if constexpr (stateful<Pass>) read_at_once(in, pass);
  }
};

template <class Source,
          class Pass = decltype(start_source(std::declval<const Source&>(), std::declval<stop_request&>())),
          class Element = owned_t<typename decltype(std::declval<Pass&>().next())::value_type>>
struct streaming_source_node : producer_node<Element> {
  static constexpr bool resumable = stateful<Pass>;
  static constexpr int state_version = state_version_of<Pass>;

  box<Source> source;
  const char* name;

  [[nodiscard]] index_t size() const {
    if constexpr (requires { integer((*source).size()); }) {
      return integer((*source).size());
    } else {
      return unknown;
    }
  }
  void describe(summary& out) const {
    describe_custom<Element>(out, name, source);
    out.mix(to_size(size()));
  }

  class cursor {
  public:
    cursor(const streaming_source_node& node, const context& where)
        : stop_(where), pass_{start_source(*node.source, stop_), where} {}
    cursor(const cursor&) = delete;
    cursor& operator=(const cursor&) = delete;
    /// The pass may have threads of its own to wait for.
    ~cursor() { stop_.request(); }

    bool next(std::optional<Element>& out) { return pass_.next(out); }
    void save(state_writer& out) const { pass_.save(out); }
    void restore(state_reader& in) { pass_.restore(in); }

  private:
    stop_request stop_;
    custom_pass<Pass> pass_;
  };
};

}  // namespace detail

/// A dataset of a user's source. An indexable one shuffles, shards and resumes by position.
template <class Source>
  requires indexable_source<Source> || streaming_source<Source>
[[nodiscard]] auto from_source(Source source) {
  detail::box<Source> kept(std::move(source));
  if constexpr (indexable_source<Source>) {
    return detail::make_dataset(detail::indexable_source_node<Source>{{}, std::move(kept)});
  } else {
    return detail::make_dataset(detail::streaming_source_node<Source>{{}, std::move(kept), "from_source"});
  }
}
template <class Source>
  requires(!indexable_source<Source> && !streaming_source<Source>)
auto from_source(Source) -> diagnostic::source_needs_const_size_and_at_or_const_start<Source>;

}  // namespace sluice::inline SLUICE_ABI
