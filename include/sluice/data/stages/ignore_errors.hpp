#pragma once
#include <sluice/core/error_kinds.hpp>
#include <sluice/data/engine/skipped_records.hpp>
#include <sluice/data/stage.hpp>

// `ignore_errors`, which passes over elements that throw.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// Throws again what is no fault of one element, since skipping it would lose good ones unnoticed.
SLUICE_COLD inline std::string fault_of_element(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const pipeline_fault&) {
    throw;
  } catch (const abandoned&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const out_of_threads&) {
    throw;
  } catch (...) {
    return report_of(thrown).message;
  }
}

template <class Input>
struct ignore_errors_node : adaptor_node<Input> {
  static constexpr bool replayable = false;
  static constexpr bool shares_state = true;

  skipped_records skipped;
  std::uint64_t key = next_serial();

  [[nodiscard]] index_t size() const {
    const index_t count = this->input.size();
    return count > 0 ? unknown : count;
  }
  void describe(summary& out) const {
    this->input.describe(out);
    out.place_keeping_stage("ignore_errors");
    out.skippers.push_back({key});
  }

  class cursor {
  public:
    cursor(const ignore_errors_node& node, const context& where)
        : node_(node), where_(where), input_(node.input, where) {}

    filled fill(std::span<token_t<Input>> out) {
      for (index_t count = 0;;) {
        const filled got = pull(input_, out.subspan(to_size(count)));
        count += got.count;
        if (!got.error) return {count};
        try {
          where_.check_wanted();
          skip_record(node_.skipped, where_, node_.key, fault_of_element(got.error));
        } catch (...) {
          return {count, std::current_exception()};
        }
      }
    }
    void save(state_writer& out) const { input_.save(out); }
    void restore(state_reader& in) { input_.restore(in); }

  private:
    const ignore_errors_node& node_;
    context where_;
    cursor_t<Input> input_;
  };
};

}  // namespace detail

/// Leaves out each element that throws in an earlier stage, and counts it in `skipped`. Running out of memory or of
/// threads still throws.
[[nodiscard]] inline auto ignore_errors(const skipped_records& skipped = {}) {
  return detail::node_stage([skipped]<class Input>(const Input& input) {
    return detail::ignore_errors_node<detail::settled_t<Input>>{{detail::settle(input)}, skipped};
  });
}

}  // namespace sluice::inline SLUICE_ABI
