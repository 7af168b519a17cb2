#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/node/digest.hpp>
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
template <class Custom>
void describe_custom(stage_info& out, const char* name, const box<Custom>& custom) {
  if constexpr (requires { (*custom).describe(); }) {
    out.set(name, {join((*custom).describe()), its_element_type});
  } else {
    out.set(name, {its_element_type});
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
  void describe(stage_info& out) const { describe_custom(out, "from_source", source); }
  void digest(digester& out) const { out.add(to_size(size())); }
};

/// Runs a user's pass, which `start()` makes. It stays ended once ended, and owns what it yields.
template <class Start>
class custom_pass {
  using pass_type = std::invoke_result_t<const Start&>;

public:
  custom_pass(Start start, const context& where) : start_(start), where_(where) {
    try {
      started();
    } catch (const io_error&) {  // NOLINT(bugprone-empty-catch): the first read tries again
    }
  }

  template <class Element, class... Inputs>
  bool next(std::optional<Element>& out, Inputs&... inputs) {
    if (ended_) return false;
    auto item = started().next(inputs...);
    where_.check_wanted();  // A pass that was told to stop has not ended.
    ended_ = !item;
    if (item) out = own(*std::move(item), where_.buffers());
    return !ended_;
  }
  void save(state_writer& out) const {
    if (!running_) refuse_to_save_in_fault();
    out.write(ended_);
    if constexpr (stateful<pass_type>) out.write(running_->pass);
  }
  void restore(state_reader& in) {
    in.read(ended_);
    if constexpr (stateful<pass_type>) read_at_once(in, started());
  }

private:
  /// Made in place, since a pass need not be movable.
  struct running {
    explicit running(const Start& start) : pass(start()) {}
    pass_type pass;
  };

  pass_type& started() { return (running_ ? *running_ : running_.emplace(start_)).pass; }

  Start start_;
  context where_;
  std::optional<running> running_;
  bool ended_ = false;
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
  void describe(stage_info& out) const { describe_custom(out, name, source); }
  void digest(digester& out) const { out.add(to_size(size())); }
  void copy_state(state_reader& in, state_writer&) const { cursor(*this, {}).restore(in); }

  class cursor {
  public:
    cursor(const streaming_source_node& node, const context& where)
        : stop_(where), pass_({*node.source, stop_}, where) {}
    cursor(const cursor&) = delete;
    cursor& operator=(const cursor&) = delete;
    /// The pass may have threads of its own to wait for.
    ~cursor() { stop_.request(); }

    bool next(std::optional<Element>& out) { return pass_.next(out); }
    void save(state_writer& out) const { pass_.save(out); }
    void restore(state_reader& in) { pass_.restore(in); }

  private:
    struct starter {
      const Source& source;
      stop_request& stop;
      Pass operator()() const { return start_source(source, stop); }
    };

    stop_request stop_;
    custom_pass<starter> pass_;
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
auto from_source(Source) -> mistake<diagnostic::source_needs_const_size_and_at_or_const_start<Source>>;

}  // namespace sluice::inline SLUICE_ABI
