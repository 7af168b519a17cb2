#pragma once
#include <sluice/core/error_kinds.hpp>
#include <sluice/data/runtime/skipped_records.hpp>
#include <sluice/data/stage.hpp>

// `ignore_errors`, which passes over elements that throw.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// When so many elements in a row are bad, it is not the data that is at fault.
inline constexpr index_t max_errors_in_a_row = 100'000;

/// Decides what becomes of each error.
struct error_skipper {
  index_t in_a_row = 0;
  std::string first_message;

  /// Null if it was skipped, or else what must be thrown.
  SLUICE_ON_DEMAND
  SLUICE_COLD std::exception_ptr skip(const std::exception_ptr& error, const skipped_records& skipped,
                                      const context& where, std::uint64_t key) try {
    if (!is_fault_of_element(error)) return error;
    where.check_wanted();
    const std::string message = report_of(error).message;
    if (in_a_row++ == 0) first_message = message;
    if (in_a_row > max_errors_in_a_row) {
      in_a_row = 0;
      fail<unskippable<data_loss>>("ignore_errors: ", max_errors_in_a_row,
                                   " elements in a row have failed. The first: ", first_message);
    }
    skip_record(skipped, where, key, message);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
};

template <class Input>
struct ignore_errors_node : adaptor_node<Input> {
  static constexpr bool replayable = false;
  static constexpr bool carries_over = true;

  skipped_records skipped;
  /// Its address tells this stage and its copies from others.
  std::shared_ptr<const char> mark = std::make_shared<char>();

  [[nodiscard]] std::uint64_t key() const { return std::bit_cast<std::uintptr_t>(mark.get()); }

  [[nodiscard]] index_t size() const {
    const index_t count = this->input.size();
    return count > 0 ? unknown : count;
  }
  void describe(stage_info& out) const {
    out.set("ignore_errors");
    out.keeps_places = true;
    out.skipper = key();
  }

  class cursor {
  public:
    cursor(const ignore_errors_node& node, const context& where)
        : node_(node), where_(where), input_(node.input, where) {}

    filled fill(std::span<token_t<Input>> out) {
      for (index_t count = 0;;) {
        const filled got = pull(input_, out.subspan(to_size(count)));
        count += got.count;
        if (got.count > 0) errors_.in_a_row = 0;
        if (!got.error) return {count};
        if (std::exception_ptr kept = errors_.skip(got.error, node_.skipped, where_, node_.key()))
          return {count, std::move(kept)};
      }
    }
    void save(stage_state& out) const { out.add_input(input_); }
    void restore(stage_reader& in) { in.restore_input(input_); }

  private:
    const ignore_errors_node& node_;
    context where_;
    cursor_t<Input> input_;
    error_skipper errors_;
  };
};

}  // namespace detail

/// Leaves out each element that throws in an earlier stage, and counts it in `skipped`. An `io_error` and running
/// out of memory still throw, and so does a run of more than 100,000 bad elements.
[[nodiscard]] inline auto ignore_errors(const skipped_records& skipped = {}) {
  return detail::node_stage([skipped]<class Input>(const Input& input) {
    return detail::ignore_errors_node<detail::settled_t<Input>>{{detail::settle(input)}, skipped};
  });
}

}  // namespace sluice::inline SLUICE_ABI
