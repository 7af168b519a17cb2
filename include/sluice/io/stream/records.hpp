#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/runtime/skipped_records.hpp>
#include <sluice/io/files.hpp>
#include <sluice/io/stream/record_input.hpp>

// The dataset behind every file of records. The cursor only finds where each record lies; `visit` parses it, so
// parsing fuses into a batch and runs on its threads. A `Format` has:
//
//   `layout open(record_input&)`, which takes any header, and `describe()`;
//   `optional<framed_record> frame(record_input&, layout)`, whose errors end the file;
//   `item parse(bytes, layout, record_place, storage& keep)`, whose errors cost one record.
namespace sluice::inline SLUICE_ABI::detail {

struct no_layout {};

template <class Format>
struct records_node : root_node {
  using layout = decltype(std::declval<const Format&>().open(std::declval<record_input&>()));
  using item = decltype(std::declval<const Format&>().parse(
      {}, std::declval<const layout&>(), std::declval<const record_place&>(), std::declval<storage&>()));
  static constexpr bool deferred = true;
  static constexpr bool resumable = true;
  static constexpr bool carries_over = true;

  struct opened_file {
    std::string where;
    layout found;
  };
  /// All that parsing a record needs, behind one reference.
  struct chunk {
    storage bytes;
    std::shared_ptr<const opened_file> file;
  };
  struct token {
    storage owner;
    const opened_file* file = nullptr;
    framed_record record;

    friend std::size_t held_bytes(const token& held) { return held.record.bytes.size(); }
  };
  struct description {
    file_list files;
    input_settings settings;
    std::optional<skipped_records> skipped;
    Format format;
  };

  std::shared_ptr<const description> given;

  [[nodiscard]] static index_t size() { return unknown; }
  void describe(stage_info& out) const {
    out.set(given->settings.operation, {{"% files", std::ssize(given->files.names())},
                                        its_element_type,
                                        given->format.describe(),
                                        static_cast<int>(given->settings.encoding),
                                        given->skipped.has_value()});
    out.reads_files = true;
    out.addresses.push_back(&given->files.names());
    out.sources.push_back(given->files.hash_of_names());
    if (given->skipped) out.skipper = skipper();
  }
  void digest(digester& out) const { out.add_files(given->files.names(), 1); }
  /// Two readers of the same columns of the same files skip the same records.
  [[nodiscard]] std::uint64_t skipper() const {
    return combine_hashes(
        given->files.hash_of_names(),
        fingerprint64(join(given->settings.operation, type_name<owned_t<item>>(), given->format.describe())));
  }
  SLUICE_INLINE void visit(const token& held, const auto& sink) const {
    storage keep;
    sink(given->format.parse(held.record.bytes, held.file->found,
                             {held.file->where, given->settings.unit, held.record.number}, keep));
  }

  class cursor {
  public:
    cursor(const records_node& node, const context& where) : node_(node), given_(*node.given), where_(where) {}

    bool next(token& out) {
      if (!given_.skipped) return next_record(out);
      for (;;) {
        where_.check_wanted();
        try {
          if (!next_record(out)) return false;
          node_.visit(out, [](const auto&) {});  // A bad record must not take a place, so it is parsed twice.
          return true;
        } catch (const unskippable<data_loss>&) {
          throw;
        } catch (const data_loss& fault) {
          if (where_.branch != nullptr && skipper_ == 0) skipper_ = node_.skipper();
          skip_record(*given_.skipped, where_, skipper_, fault.what());
        }
      }
    }

    void save(stage_state& out) const {
      write_count(out, begun_);
      out.write(input_ || resumes_at_);
      if (input_ || resumes_at_) out.write(input_ ? position{input_->offset(), input_->number} : *resumes_at_);
    }
    void restore(stage_reader& in) {
      begun_ = to_size(read_at_most(in, std::ssize(given_.files.names())));
      if (!in.read<bool>()) return;
      resumes_at_ = in.read<position>();
      expect_state(begun_ > 0 && resumes_at_->second >= 0 && resumes_at_->second < max_index / 2);
      open();
    }

  private:
    /// In a file: the bytes and the records that have been read.
    using position = std::pair<std::uint64_t, index_t>;

    bool next_record(token& out) {
      std::optional<position> before;
      try {
        for (; input_ || resumes_at_ || begun_ < given_.files.names().size(); input_.reset(), before.reset()) {
          if (!input_) open();
          before.emplace(input_->offset(), input_->number);
          if (const std::optional<framed_record> found = given_.format.frame(*input_, file_->found)) {
            if (held_ != input_->chunk().get()) hold_chunk();
            if (out.owner.get() != chunk_.get()) out.owner = chunk_;
            out.file = file_.get();
            out.record = *found;
            return true;
          }
        }
        return false;
      } catch (const io_error&) {
        input_.reset();
        if (before) resumes_at_ = before;
        throw;
      } catch (...) {
        input_.reset();
        if (!before && !resumes_at_) ++begun_;
        resumes_at_.reset();
        throw;
      }
    }

    /// The file that was being read, or else the next.
    SLUICE_NOINLINE void open() {
      const std::vector<std::string>& names = given_.files.names();
      const std::size_t place = begun_ - (resumes_at_ ? 1U : 0U);
      const read_hint this_file = resumes_at_ ? nullptr : open_early(names[place], where_.read_ahead_bytes);
      next_file_ = place + 1 == names.size() ? nullptr : open_early(names[place + 1], where_.read_ahead_bytes);
      record_input& input = input_.emplace(given_.settings, names[place], where_.buffers(), where_.stop);
      input.will_stream(where_.read_ahead_bytes, resumes_at_.has_value());
      file_ =
          std::make_shared<const opened_file>(opened_file{std::string(input.place().where), given_.format.open(input)});
      if (!resumes_at_) return void(++begun_);
      input.skip_to(resumes_at_->first);
      input.number = resumes_at_->second;
      resumes_at_.reset();
    }

    SLUICE_NOINLINE void hold_chunk() {
      auto [owner, made] = allocate<chunk>(1, where_.buffers());
      *made = {input_->chunk(), file_};
      held_ = input_->chunk().get();
      chunk_ = std::move(owner);
    }

    const records_node& node_;
    const description& given_;
    context where_;
    std::size_t begun_ = 0;
    std::optional<record_input> input_;
    read_hint next_file_;
    /// Where the last file that was begun must be opened again, after a system fault.
    std::optional<position> resumes_at_;
    std::shared_ptr<const opened_file> file_;
    storage chunk_;
    const block* held_ = nullptr;
    std::uint64_t skipper_ = 0;
  };
};

template <class Format>
auto records_dataset(file_list files, const input_settings& settings, const std::optional<skipped_records>& skipped,
                     Format format) {
  using description = typename records_node<Format>::description;
  (void)positive(settings.operation, "max_record_bytes", settings.max_record_bytes);
  return make_dataset(records_node<Format>{
      {}, std::make_shared<const description>(description{std::move(files), settings, skipped, std::move(format)})});
}

}  // namespace sluice::inline SLUICE_ABI::detail
