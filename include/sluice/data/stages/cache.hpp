#pragma once
#include <sluice/data/stage.hpp>

// `cache`, which keeps a pass in memory for the next.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class Element>
class cache_store {
public:
  using contents = std::shared_ptr<const std::vector<Element>>;

  [[nodiscard]] std::uint64_t serial() const { return serial_; }

  /// Null until a pass has seen the end.
  [[nodiscard]] contents get() const {
    const std::lock_guard lock(mutex_);
    return contents_;
  }
  /// Under read-ahead, whether the cache is full is judged when the reader gets here.
  [[nodiscard]] contents get(const context& where) const {
    if (!get()) where.wait_for_readers(serial_);
    where.note_use(serial_);
    return get();
  }
  /// The first pass to finish fills it.
  void offer(std::vector<Element> elements, const context& where) {
    where.wait_for_readers(serial_);
    const std::lock_guard lock(mutex_);
    if (!contents_) contents_ = std::make_shared<const std::vector<Element>>(std::move(elements));
  }

  void save(state_writer& out, index_t) const {
    const contents full = get();
    out.write(static_cast<bool>(full));
    if constexpr (encodable<Element>) {
      if (full) out.write(*full);
    }
  }
  auto read_change(state_reader& in, index_t) {
    contents full;
    if constexpr (encodable<Element>) {
      if (in.read<bool>()) full = std::make_shared<const std::vector<Element>>(in.read<std::vector<Element>>());
    }
    return [this, full] {
      const std::lock_guard lock(mutex_);
      contents_ = full;
    };
  }

private:
  mutable fork_safe_mutex mutex_;
  contents contents_;
  std::uint64_t serial_ = next_serial();
};

/// Its tokens share the cache's tensors, and so are copied before anyone can write to them.
template <class Input, class Element = element_of<Input>>
struct cache_node : producer_node<Element, Input> {
  static constexpr bool shares_state = true;
  static constexpr bool resumable = Input::resumable && encodable<Element>;

  Input input;
  std::shared_ptr<cache_store<Element>> store;

  [[nodiscard]] index_t size() const {
    const auto full = store->get();
    return full ? std::ssize(*full) : input.size();
  }
  void describe(summary& out) const {
    input.describe(out);
    out.stage("cache");
    out.states.emplace_back(store, out.lane, false, 1);
    if (out.random.reorders || out.random.draws) {
      out.warn(join("cache follows a ", out.random.draws ? "random_map" : "shuffle",
                    ", so every pass repeats the first. Put the cache before it."));
    }
  }

  class cursor {
  public:
    cursor(const cache_node& node, const context& where)
        : node_(node), where_(where), full_(where.pass->restoring ? decltype(full_)() : node.store->get(where)) {
      if (!full_) input_.emplace(node.input, where);
    }

    bool next(std::optional<Element>& out) {
      if (input_) return record(*input_, out);
      if (ended_) return false;
      if (!full_) full_ = node_.store->get();  // After a restore, which fills the store last.
      if (!full_) fail<failed_precondition>("cache: another restore emptied the cache that this pass was reading");
      if (read_ >= full_->size()) return false;
      out = (*full_)[read_++];
      return true;
    }
    void save(state_writer& out) const {
      out.write(read_, ended_, spoiled_, recorded_);
      save_optional(out, input_);
    }
    void restore(state_reader& in) {
      in.read(read_, ended_, spoiled_, recorded_);
      input_.reset();
      if (in.read<bool>()) input_.emplace(node_.input, where_).restore(in);
    }

  private:
    /// A pass with an error stores nothing, or later passes would silently lack that element.
    bool record(element_reader<Input>& from, std::optional<Element>& out) {
      const filled got = pull(from, std::span(&out, 1));
      if (got.error) {
        spoiled_ = true;
        recorded_ = {};
        std::rethrow_exception(got.error);
      }
      if (out && !spoiled_) recorded_.push_back(*out);
      if (out) return true;
      input_.reset();
      ended_ = true;
      if (!spoiled_) node_.store->offer(std::exchange(recorded_, {}), where_);
      return false;
    }

    const cache_node& node_;
    context where_;
    typename cache_store<Element>::contents full_;
    std::optional<element_reader<Input>> input_;
    std::vector<Element> recorded_;
    std::size_t read_ = 0;
    bool ended_ = false;
    bool spoiled_ = false;
  };
};

}  // namespace detail

/// Once a pass has seen the input's end, later passes replay it from memory and leave the input alone.
[[nodiscard]] inline auto cache() {
  return detail::node_stage([]<class Input>(const Input& input) {
    return detail::cache_node<Input>{{}, input, std::make_shared<detail::cache_store<detail::element_of<Input>>>()};
  });
}

}  // namespace sluice::inline SLUICE_ABI
