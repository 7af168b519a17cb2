#pragma once
#include <sluice/core/error_kinds.hpp>
#include <sluice/data/dataset.hpp>
#include <sluice/data/runtime/skipped_records.hpp>
#include <sluice/interop/arrow/column_ids.hpp>

// The rows of converted record batches, as the sources over Arrow hand them out.
namespace sluice::inline SLUICE_ABI::detail {

/// Some rows of a table, in the form that they are yielded in.
template <table_column... Columns>
class table_chunk {
public:
  using columns = std::tuple<Columns...>;
  using row = record<field<Columns::name, decltype(std::declval<const arrow_field<Columns>&>().at(0))>...>;

  /// The folders around `file` may hold further columns.
  static arrow_binding bind(const columns& wanted, const ArrowSchema& schema, std::string_view file = {}) {
    return std::apply([&](const Columns&... each) { return arrow_binding{bind_field(schema, each, file)...}; }, wanted);
  }

  /// `where` begins its messages, which count rows from `first_row`.
  table_chunk(std::string where, index_t first_row, index_t rows)
      : where_(std::move(where)), first_row_(first_row), rows_(rows) {}

  /// Takes the array over. `wanted` and `binding` must outlive this.
  void convert(const columns& wanted, const arrow_binding& binding, const ArrowSchema& schema,
               arrow_owned<ArrowArray> array) {
    const arrow_column batch(schema, array.value);
    if (batch.length() != rows_) fail<data_loss>("expected ", rows_, " rows, got ", batch.length());
    faults_ = row_faults(rows_);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      ((std::get<I>(fields_) = {std::get<I>(wanted), binding[I], batch, faults_}), ...);
    }(std::index_sequence_for<Columns...>{});
    if constexpr ((arrow_field<Columns>::borrows_array || ...)) array_ = std::move(array);
  }
  /// Every row is then this error.
  void lose(error_report reason) { loss_ = std::move(reason); }

  [[nodiscard]] index_t rows() const { return rows_; }
  [[nodiscard]] std::size_t bytes() const {
    return std::apply([](const auto&... each) { return (each.bytes() + ...); }, fields_);
  }

  SLUICE_INLINE void check(index_t i) const {
    if (loss_ || faults_.find(i) != nullptr) [[unlikely]]
      refuse(i);
  }

  /// What the sink throws of a value, such as a damaged image, gains the place of its row.
  SLUICE_INLINE void visit(index_t i, const auto& sink) const {
    check(i);
    try {
      std::apply([&](const auto&... each) SLUICE_INLINE_LAMBDA { sink(row{{each.at(i)}...}); }, fields_);
    } catch (const data_loss& fault) {
      fail<data_loss>(where_, "row ", first_row_ + i, ": ", fault.what());
    }
  }

private:
  [[noreturn]] SLUICE_COLD void refuse(index_t i) const {
    const error_report fault = loss_ ? *loss_ : error_report{error_kinds::kind_of<data_loss>, *faults_.find(i)};
    error_kinds::raise(fault.kind, join(where_, "row ", first_row_ + i, ": ", fault.message));
  }

  std::string where_;
  index_t first_row_;
  index_t rows_;
  std::optional<error_report> loss_;
  row_faults faults_;
  arrow_owned<ArrowArray> array_;
  std::tuple<arrow_field<Columns>...> fields_;
};

/// A source whose tokens are rows of chunks. `Source` has `chunk`, `skip_bad`, `size()`, `describe(stage_info)`, and a
/// `reader` that is made from it and a context. The reader's `chunk_with(row)` is asked for rising rows, and gives that
/// chunk and the row's place in it. At the end it gives no chunk.
template <class Source>
struct table_node : root_node {
  using chunk = typename Source::chunk;
  using item = typename chunk::row;
  static constexpr bool deferred = true;
  static constexpr bool resumable = true;
  static constexpr bool carries_over = true;

  struct token {
    std::shared_ptr<const chunk> rows;
    index_t place = 0;
  };

  std::shared_ptr<const Source> source;

  [[nodiscard]] index_t size() const { return source->skip_bad ? unknown : source->size(); }
  void describe(stage_info& out) const {
    source->describe(out);
    if (out.addresses.empty()) out.addresses.push_back(source.get());
    if (source->skip_bad) out.skipper = skipper_key();
  }
  void digest(digester& out) const
    requires requires { &Source::digest; }
  {
    source->digest(out);
  }
  [[nodiscard]] std::uint64_t skipper_key() const { return std::bit_cast<std::uintptr_t>(source.get()); }
  SLUICE_INLINE static void visit(const token& held, const auto& sink) { held.rows->visit(held.place, sink); }

  class cursor {
  public:
    cursor(const table_node& node, const context& where) : node_(node), where_(where), reader_(*node.source, where) {}

    SLUICE_INLINE bool next(token& out) {
      while (has_row()) {
        if (out.rows.get() != chunk_.get()) out.rows = chunk_;
        out.place = row_++ - chunk_start_;
        if (!node_.source->skip_bad || is_sound(out)) return true;
      }
      return false;
    }

    /// With a known size, it reads nothing.
    index_t jump(index_t count) {
      const index_t size = node_.size();
      if (is_known(size)) {
        count = std::min(count, size - row_);
        row_ += count;
        return count;
      }
      index_t passed = 0;
      for (token skipped; passed < count && places(pull(*this, std::span(&skipped, 1))) > 0;) ++passed;
      return passed;
    }

    void save(stage_state& out) const {
      write_count(out, row_);
      out.write(has_ended_);
    }
    void restore(stage_reader& in) {
      row_ = read_at_most(in, is_known(node_.source->size()) ? node_.source->size() : max_index / 2);
      in.read(has_ended_);
    }

  private:
    SLUICE_INLINE bool has_row() { return row_ < chunk_end_ || read_chunk(); }

    SLUICE_NOINLINE bool read_chunk() {
      chunk_ = {};
      if (std::exchange(has_ended_, true)) return false;  // A reader cannot go on after damage.
      index_t place = 0;
      try {
        std::tie(chunk_, place) = reader_.chunk_with(row_);
      } catch (const io_error&) {
        has_ended_ = false;
        throw;
      }
      chunk_start_ = row_ - place;
      if (!chunk_) return false;
      const index_t size = node_.source->size();  // A lane may end inside a chunk.
      chunk_end_ = std::min(chunk_start_ + chunk_->rows(), is_known(size) ? size : max_index);
      has_ended_ = false;
      return true;
    }

    [[nodiscard]] SLUICE_NOINLINE bool is_sound(const token& held) const {
      try {
        where_.check_wanted();
        held.rows->check(held.place);
        return true;
      } catch (const data_loss& fault) {
        skip_record(node_.source->skip_bad.value(), where_, node_.skipper_key(), fault.what());
        return false;
      }
    }

    const table_node& node_;
    context where_;
    typename Source::reader reader_;
    std::shared_ptr<const chunk> chunk_;
    index_t chunk_start_ = 0;
    index_t chunk_end_ = 0;
    index_t row_ = 0;
    bool has_ended_ = false;
  };
};

template <class Source, class... Arguments>
auto table_dataset(Arguments&&... arguments) {
  return make_dataset(table_node<Source>{{}, std::make_shared<const Source>(std::forward<Arguments>(arguments)...)});
}

}  // namespace sluice::inline SLUICE_ABI::detail
