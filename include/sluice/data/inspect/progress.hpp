#pragma once
#include <sluice/core/columns.hpp>
#include <sluice/data/inspect/stopwatch.hpp>
#include <sluice/data/stage.hpp>

#include <sys/ioctl.h>
#include <unistd.h>

// `progress`, which reports how far a pass has come.
namespace sluice::inline SLUICE_ABI {

struct progress_options {
  /// Begins each line.
  std::string label{};
  /// Null for no output, as on all workers of a job but one.
  std::FILE* out = stderr;
  /// The least time between reports. By default 0.1 on a terminal, and 10 in a log.
  std::optional<double> seconds{};
};

namespace detail {

/// On a terminal one line is drawn again and again. A log gets whole lines, with no control characters.
class progress_line {
public:
  progress_line(const progress_options& options, index_t total)
      : options_(options),
        total_(total),
        is_terminal_(options.out != nullptr && ::isatty(::fileno(options.out)) != 0),
        interval_(options.seconds.value_or(is_terminal_ ? 0.1 : 10)) {}
  progress_line(const progress_line&) = delete;
  progress_line& operator=(const progress_line&) = delete;
  ~progress_line() {
    try {
      finish();
    } catch (...) {  // NOLINT(bugprone-empty-catch): with no memory, the last line is left out
    }
  }

  [[nodiscard]] index_t done() const { return done_; }
  /// A pass that was saved with no `progress` does not know how far it has come.
  void resume(std::optional<index_t> count) {
    done_ = before_ = count.value_or(0);
    if (!count) total_ = unknown;
  }

  /// Call before reading.
  void start() {
    if (state_ != state::fresh || options_.out == nullptr) return;
    state_ = state::running;
    began_ = shown_ = nanoseconds();
  }
  void advance(index_t count) {
    done_ += count;
    if (state_ == state::running && count > 0 && done_ != total_ && seconds_since(shown_) >= interval_) show(false);
  }
  void finish() {
    if (std::exchange(state_, state::over) == state::running) show(true);
  }

private:
  enum class state : std::uint8_t { fresh, running, over };

  static double seconds_since(index_t then) { return static_cast<double>(nanoseconds() - then) / 1e9; }
  static std::string clock_text(double seconds) {
    const long long whole = std::llround(std::min(seconds, 1e12));
    const auto two_digits = [](long long part) { return join(part < 10 ? ":0" : ":", part); };
    return (whole < 3600 ? join(whole / 60) : join(whole / 3600, two_digits(whole / 60 % 60))) + two_digits(whole % 60);
  }

  SLUICE_ON_DEMAND
  [[nodiscard]] std::string text(bool is_last) const {
    const double elapsed = seconds_since(began_);
    std::string line = join(options_.label, options_.label.empty() ? "" : "  ", done_);
    if (total_ > 0)
      line += join('/', total_, "  ", static_cast<int>(100 * static_cast<double>(done_) / static_cast<double>(total_)),
                   '%');
    line += join("  ", rate_text(done_ - before_, elapsed), "  ", clock_text(elapsed));
    if (total_ > done_ && !is_last)
      line +=
          join(", ", clock_text(elapsed * static_cast<double>(total_ - done_) / static_cast<double>(done_ - before_)),
               " left");
    return line;
  }

  SLUICE_COLD void show(bool is_last) {
    std::string line = text(is_last);
    if (is_terminal_) {
      winsize window{};
      // A line that wraps could not be drawn over.
      if (::ioctl(::fileno(options_.out), TIOCGWINSZ, &window) == 0 && window.ws_col > 0)
        line = line.substr(0, window.ws_col - 1U);
      line = join('\r', line, "\x1b[K");
    }
    if (is_last || !is_terminal_) line += '\n';
    // A full disk under the log must not stop the training.
    (void)std::fputs(line.c_str(), options_.out);
    (void)std::fflush(options_.out);
    shown_ = nanoseconds();
  }

  const progress_options& options_;
  index_t total_;
  bool is_terminal_;
  double interval_;
  state state_ = state::fresh;
  index_t done_ = 0;
  /// Those that were done before a restore.
  index_t before_ = 0;
  index_t began_ = 0;
  index_t shown_ = 0;
};

template <class Input>
struct progress_node : prefix_node<Input> {
  static constexpr int state_version = no_state;

  progress_options options;

  class cursor {
  public:
    cursor(const progress_node& node, const context& where)
        : pass_(*where.pass), input_(node.input, where), line_(node.options, node.size()) {}

    filled fill(std::span<token_t<Input>> out) {
      line_.start();
      filled got = pull(input_, out);
      line_.advance(places(got));
      if (got.count < std::ssize(out) && !got.error) line_.finish();
      return got;
    }
    index_t jump(index_t wanted)
      requires jumps<Input>
    {
      if (!pass_.is_restoring) line_.start();
      const index_t passed = input_.jump(wanted);
      line_.advance(passed);
      return passed;
    }
    void save(stage_state& out) const {
      input_.save(out);
      out.counted = std::max<index_t>(line_.done() - out.owed, 0);
    }
    void restore(stage_reader& in) {
      line_.resume(in.saved.counted ? std::optional(*in.saved.counted + in.saved.owed) : std::nullopt);
      input_.restore(in);
    }

  private:
    const pass_state& pass_;
    cursor_t<Input> input_;
    progress_line line_;
  };
};

}  // namespace detail

/// Passes elements on, and reports their count, their rate and, if the size is known, the time left. Each pass ends
/// with a whole line, even one that is left early. A checkpoint restores with or without it.
[[nodiscard]] inline auto progress(progress_options options = {}) {
  if (!(options.seconds.value_or(0) >= 0))
    detail::fail("progress: expected 0 or more seconds, got ", options.seconds.value_or(0));
  return detail::node_stage([kept = std::move(options)]<class Input>(const Input& input) {
    return detail::progress_node<Input>{{{input}}, kept};
  });
}

}  // namespace sluice::inline SLUICE_ABI
