#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/runtime/parts.hpp>

// One inner dataset of a `flat_map` or `interleave`, and its reader.
namespace sluice::inline SLUICE_ABI::detail {

template <class Input, class F>
struct part_maker {
  using inner = node_t<result_t<F, item_t<Input>>>;

  const char* name;
  Input input;
  box<F> function;

  /// The token must outlive the dataset, which may hold views of its item.
  [[nodiscard]] shared_dataset make(const token_t<Input>& held) const {
    shared_dataset made;
    input.visit(held, [&](const auto& item) {
      call_into(*function, item, [&](const auto& part) { made = dataset_access::body(part); });
    });
    return made;
  }
};

/// What all the parts of one pass are read with.
struct part_setting {
  context where;
  /// The `flat_map`'s.
  carryover_use owner;
  part_keys keys;
  bool is_in_doubt = false;
  bool has_threads = false;
};

/// If it is `Threaded`, its reader may use the threads of the `interleave`.
template <class Input, class F, bool Threaded>
class part {
public:
  using inner = typename part_maker<Input, F>::inner;
  using reader_type = element_reader<inner, element_of<inner>, Threaded>;

  part(const part_maker<Input, F>& maker, const part_setting& setting, token_t<Input> origin, index_t ordinal)
      : maker_(maker), setting_(setting), origin_(std::move(origin)), ordinal_(ordinal) {}

  [[nodiscard]] const inner& node() const { return node_in<inner>(body_); }

  /// Calls the function, unless that has succeeded before. True if the part captures nothing, and so may begin at any
  /// time and on any thread.
  bool make() {
    if (body_) return !captures_;
    if constexpr (inner::carries_over) {
      part_keys keys = setting_.keys;
      keys.ordinal = ordinal_;
      keys_ = std::make_shared<const part_keys>(keys);
      const making_part scope(keys_);
      body_ = maker_.make(origin_);
      carryover_uses uses;
      find_carryovers(node(), uses, setting_.where.lane);
      captures_ = start_part_epochs(epochs_, uses, *keys_, setting_.is_in_doubt);
    } else {
      body_ = maker_.make(origin_);
    }
    epochs_.parent = setting_.where.epochs;
    epochs_.owner = setting_.owner;
    return !captures_;
  }

  void begin() {
    if (!make()) count_captured(epochs_, stages(), *keys_);
    open_reader();
  }
  void start_reading() {
    if (reader && reader->ahead() != nullptr) reader->ahead()->start();
  }

  /// It is saved as the element that it came from, and is made again on restoring.
  void save(stage_state& out) {
    write_tokens<token_t<Input>>(out, std::span(&std::as_const(origin_), 1));
    write_count(out, ordinal_);
    out.add_input(reader);
    if (reader) complete_state(out.inputs.back(), stages(), &epochs_, true);
  }
  static std::shared_ptr<part> restore(const part_maker<Input, F>& maker, const part_setting& setting,
                                       stage_reader& in) {
    std::vector<token_t<Input>> origin = read_tokens<token_t<Input>>(in, maker.name);
    expect_state(origin.size() == 1);
    auto made = std::make_shared<part>(maker, setting, std::move(origin[0]), read_at_most(in, max_index));
    stage_reader state = in.next_input();
    if (!state.saved.is_open) return made;
    if (!made->make()) count_captured(made->epochs_, made->stages(), *made->keys_);
    accept_state(state.saved, made->stages(), join("a dataset in ", maker.name), made->epochs_, nullptr);
    made->open_reader().restore(state);
    return made;
  }

private:
  reader_type& open_reader() {
    context where = setting_.where;
    if constexpr (inner::carries_over) {
      if (where.order.checks_skip) where.order.checks_skip = check_can_skip(stages());
      if (where.order.checks_cache) check_can_cache(stages());
    }
    where.epochs = &epochs_;
    where.part = keys_.get();
    return reader.emplace(node(), where, reading_plan{.borrows = setting_.has_threads});
  }
  stage_info& stages() {
    if (!stages_) stages_ = std::make_unique<stage_info>(description_of(node(), setting_.where.lane));
    return *stages_;
  }

  const part_maker<Input, F>& maker_;
  const part_setting& setting_;
  token_t<Input> origin_;
  index_t ordinal_;
  std::shared_ptr<const part_keys> keys_;
  shared_dataset body_;
  std::unique_ptr<stage_info> stages_;
  epoch_table epochs_;
  bool captures_ = false;

public:
  /// Last, since it refers to the rest. It is empty while the function meets a system fault.
  std::optional<reader_type> reader;
};

}  // namespace sluice::inline SLUICE_ABI::detail
