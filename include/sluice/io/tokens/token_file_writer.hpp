#pragma once
#include <sluice/core/files/replacement_file.hpp>
#include <sluice/io/tokens/token_index.hpp>
#include <sluice/tensor/expr/elementwise.hpp>

// Writes documents as Megatron's `.bin` and `.idx`.
namespace sluice::inline SLUICE_ABI {

struct token_file_options {
  /// Ids must be below it. Under 65,500 they take two bytes, as in Megatron, and else four.
  detail::integer vocabulary_size = index_t{1} << 31U;
};

/// Nothing appears before `close`.
class token_file_writer {
public:
  /// For `web.bin` and `web.idx`, give `"web"`.
  SLUICE_ON_DEMAND
  explicit token_file_writer(const detail::path& prefix, const token_file_options& options = {})
      : stem_(prefix.name.substr(0, prefix.name.size() - (prefix.name.ends_with(".bin") ? 4 : 0))),
        limit_(std::min<index_t>(detail::positive(operation, "vocabulary_size", options.vocabulary_size),
                                 index_t{1} << 31U)),
        ids_(operation, stem_ + ".bin") {}

  /// One document. If an id does not fit, it throws and nothing of that document is written.
  template <tensor_like Ids = tensor<index_t, dyn>>
    requires(detail::whole_number<detail::input_value<Ids>> && detail::input_shape<Ids>::rank == 1)
  void write(const Ids& document) {
    check_open();
    const auto ids = detail::readable(document);
    if (ids.size() > INT32_MAX) detail::fail(operation, ": expected under 2^31 ids in a document, got ", ids.size());
    for (const auto id : ids) {
      if (std::cmp_less(+id, 0) || std::cmp_greater_equal(+id, limit_))
        detail::fail(operation, ": expected ids in [0, ", limit_, "), got ", +id, " in document ", lengths_.size() / 4);
    }
    for (const auto id : ids) {
      is_short() ? detail::append_little(pending_, static_cast<std::uint16_t>(+id))
                 : detail::append_little(pending_, static_cast<std::int32_t>(+id));
    }
    detail::append_little(lengths_, static_cast<std::int32_t>(ids.size()));
    if (pending_.size() >= std::size_t{1} << 20U) flush();
  }

  SLUICE_ON_DEMAND
  void close() {
    check_open();
    flush();
    is_open_ = false;
    const std::uint64_t count = lengths_.size() / 4;
    std::string index(detail::token_index_start);
    index += is_short() ? '\10' : '\4';
    for (const std::uint64_t each : {count, count + 1}) detail::append_little(index, each);
    index += lengths_;
    for (std::uint64_t i = 0, byte = 0; i < count; ++i) {
      detail::append_little(index, byte);
      byte += std::uint64_t{detail::load_little<std::uint32_t>(&lengths_[4 * i])} * (is_short() ? 2 : 4);
    }
    for (std::uint64_t i = 0; i <= count; ++i) detail::append_little(index, i);
    detail::replacement_file out(operation, stem_ + ".idx");
    out.write(index);
    ids_.commit();
    out.commit();
  }

private:
  static constexpr const char* operation = "token_file_writer";

  [[nodiscard]] bool is_short() const { return limit_ < 65'500; }
  void check_open() const {
    if (!is_open_) detail::fail<failed_precondition>(operation, ": it is closed, or a write has failed");
  }
  SLUICE_ON_DEMAND
  void flush() {
    is_open_ = false;  // Unless the write succeeds: a file with a gap must never be committed.
    ids_.write(pending_);
    pending_.clear();
    is_open_ = true;
  }

  std::string stem_;
  index_t limit_;
  detail::replacement_file ids_;
  std::string pending_;
  /// As the index has them.
  std::string lengths_;
  bool is_open_ = true;
};

}  // namespace sluice::inline SLUICE_ABI
