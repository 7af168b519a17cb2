#pragma once
#include <sluice/interop/arrow/rows.hpp>

// `from_arrow`, a dataset over any library's stream of record batches.
namespace sluice::inline SLUICE_ABI {

struct arrow_options {
  /// If given, bad rows are counted there instead of thrown.
  std::optional<skipped_records> skip_bad{};
};

/// Fills the `ArrowArrayStream` that it is given, by pointer or by reference. It may return 0 or an error's code.
template <class F>
concept arrow_stream_function =
    std::invocable<const F&, ArrowArrayStream*> || std::invocable<const F&, ArrowArrayStream&>;

namespace detail {

template <class Open, table_column... Columns>
struct arrow_stream_source {
  using chunk = table_chunk<Columns...>;
  static constexpr const char* prefix = "from_arrow: ";

  Open open;
  std::tuple<Columns...> columns;
  std::optional<skipped_records> skip_bad;

  [[nodiscard]] static index_t size() { return unknown; }
  void describe(stage_info& out) const {
    out.set("from_arrow", {its_element_type, describe_columns(columns), skip_bad.has_value()});
    out.sources.push_back(std::bit_cast<std::uintptr_t>(this));
  }

  class reader {
  public:
    reader(const arrow_stream_source& source, const context& where) : source_(source), where_(where) {}

    /// Batches before the row are passed over unconverted.
    std::pair<std::shared_ptr<const chunk>, index_t> chunk_with(index_t row) try {
      if (stream_.value.release == nullptr) start();
      for (;;) {
        where_.check_wanted();
        arrow_owned<ArrowArray> batch;
        check(stream_.value.get_next(&stream_.value, &batch.value));
        if (batch.value.release == nullptr) break;
        const index_t first = std::exchange(rows_, rows_ + batch.value.length);
        if (row >= rows_) continue;
        chunk made(prefix, first, batch.value.length);
        made.convert(source_.columns, binding_, schema_.value, std::move(batch));
        return {std::make_shared<const chunk>(std::move(made)), row - first};
      }
      if (row > rows_)
        fail<data_loss>("the stream has ", rows_, " rows, but ", row, " had been read when it was saved");
      return {};
    } catch (...) {
      // A stream that has failed cannot be trusted to go on, so another try opens a new one.
      stream_ = {};
      schema_ = {};
      rows_ = 0;
      rethrow_with(prefix);
    }

  private:
    void start() {
      const auto call = [&](auto&& stream) {
        if constexpr (std::same_as<decltype(source_.open(stream)), int>) {
          if (const int code = source_.open(stream); code != 0)
            fail<io_error>(prefix, "opening the stream gave the code ", code);
        } else {
          static_assert(std::is_void_v<decltype(source_.open(stream))>,
                        "from_arrow: the function must return void or an int");
          source_.open(stream);
        }
      };
      if constexpr (std::invocable<const Open&, ArrowArrayStream*>) {
        call(&stream_.value);
      } else {
        call(stream_.value);
      }
      if (stream_.value.release == nullptr) fail<failed_precondition>("the function did not fill the stream");
      check(stream_.value.get_schema(&stream_.value, &schema_.value));
      binding_ = chunk::bind(source_.columns, schema_.value);
    }

    void check(int code) {
      if (code == 0) return;
      const char* const reason = stream_.value.get_last_error(&stream_.value);
      fail<io_error>(prefix, "after ", rows_,
                     " rows: ", reason != nullptr ? reason : std::generic_category().message(code));
    }

    const arrow_stream_source& source_;
    context where_;
    arrow_owned<ArrowArrayStream> stream_;
    arrow_owned<ArrowSchema> schema_;
    arrow_binding binding_;
    index_t rows_ = 0;
  };
};

}  // namespace detail

/// A record for each row of the stream that `open` gives. Each pass calls it once. A pass that is restored reads a new
/// stream up to where it was saved, so the stream must give the same rows each time.
template <arrow_stream_function Open, detail::table_column First, detail::table_column... Rest>
[[nodiscard]] auto from_arrow(Open open, const arrow_options& options, const First& first, const Rest&... rest) {
  using source = detail::arrow_stream_source<Open, First, Rest...>;
  return detail::table_dataset<source>(source{std::move(open), {first, rest...}, options.skip_bad});
}
template <arrow_stream_function Open, detail::table_column First, detail::table_column... Rest>
[[nodiscard]] auto from_arrow(Open open, const First& first, const Rest&... rest) {
  return from_arrow(std::move(open), {}, first, rest...);
}

}  // namespace sluice::inline SLUICE_ABI
