#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/engine/skipped_records.hpp>
#include <sluice/io/files.hpp>
#include <sluice/io/stream/record_input.hpp>

// The dataset behind every file of records. The cursor only finds where each record lies; `visit` parses it, so
// parsing fuses into a batch and runs on its threads. A `Format` has:
//
//   `layout open(record_input&)`, which takes any header, and `describe()`;
//   `optional<framed_record> frame(record_input&, layout)`, whose errors end the file;
//   `item parse(bytes, layout, record_place, storage& keep)`, whose errors cost one record.
namespace sluice::detail {

struct no_layout {};

template <class Format>
struct records_node : root_node {
  using layout = decltype(std::declval<const Format&>().open(std::declval<record_input&>()));
  using item = decltype(std::declval<const Format&>().parse(
      {}, std::declval<const layout&>(), std::declval<const record_place&>(), std::declval<storage&>()));
  static constexpr bool deferred = true;
  static constexpr bool resumable = true;
  static constexpr bool shares_state = true;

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
  };
  struct description {
    file_list files;
    input_settings settings;
    std::optional<skipped_records> skipped;
    Format format;
  };

  std::shared_ptr<const description> given;

  [[nodiscard]] static index_t size() { return unknown; }
  void describe(summary& out) const {
    out.stage(given->settings.operation, join(given->files.names.size(), " files"), type_name<owned_t<item>>(),
              given->format.describe(), static_cast<int>(given->settings.encoding), given->skipped.has_value());
    out.identities.push_back(given.get());
    out.sources.push_back(given->files.hash_of_names());
    if (given->skipped)
      out.skippers.push_back({combine_hashes(out.sources.back(), fingerprint64(out.stages.back().text))});
    given->files.digest(out);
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
        } catch (const data_loss& fault) {
          if (where_.branch != nullptr && skipper_ == 0) skipper_ = summarize(node_).skippers.front().key;
          skip_record(*given_.skipped, where_, skipper_, fault.what());
        }
      }
    }

    void save(state_writer& out) const {
      write_count(out, begun_);
      out.write(input_.has_value());
      if (input_) out.write(input_->offset(), input_->number);
    }
    void restore(state_reader& in) {
      begun_ = to_size(read_at_most(in, std::ssize(given_.files.names)));
      if (!in.read<bool>()) return;
      expect_state(begun_-- > 0);
      open_next();
      input_->skip_to(in.read<std::uint64_t>());
      in.read(input_->number);
      expect_state(input_->number >= 0 && input_->number < max_index / 2);
    }

  private:
    bool next_record(token& out) {
      try {
        for (; input_ || begun_ < given_.files.names.size(); input_.reset()) {
          if (!input_) open_next();
          if (const std::optional<framed_record> found = given_.format.frame(*input_, file_->found)) {
            if (held_ != input_->chunk().get()) hold_chunk();
            if (out.owner.get() != chunk_.get()) out.owner = chunk_;
            out.file = file_.get();
            out.record = *found;
            return true;
          }
        }
        return false;
      } catch (...) {
        input_.reset();
        throw;
      }
    }

    SLUICE_NOINLINE void open_next() {
      input_.emplace(given_.settings, given_.files.names[begun_++], where_.buffers(),
                     where_.ahead != nullptr ? &where_.ahead->signal() : nullptr);
      file_ = std::make_shared<const opened_file>(
          opened_file{std::string(input_->place().where), given_.format.open(*input_)});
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

}  // namespace sluice::detail
