#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/io/files.hpp>
#include <sluice/io/tokens/token_index.hpp>

// `token_documents` and `token_windows`: ids that were stored by Megatron, nanoGPT or llm.c, read in any order.
namespace sluice::inline SLUICE_ABI {

struct token_window_options {
  /// From the start of one window to that of the next. By default, their length.
  std::optional<index_t> stride{};
  /// Of the ids in a file that does not say.
  std::optional<dtype> type{};
};

namespace detail {

template <class Later>
class token_file {
public:
  token_file(const char* operation, const std::string& name, std::optional<dtype> stated, bool stays_open)
      : operation_(operation),
        name_(name),
        open_(std::make_shared<file>(operation, name)),
        version_(version_of(*open_)) {
    const std::uint64_t bytes = open_->size().value_or(0);
    std::optional<dtype> found;
    std::optional<index_t> count;
    const std::string index_name = name.substr(0, name.rfind(".bin")) + ".idx";
    if (file_exists(index_name)) {
      token_index<Later> index(operation, index_name);
      found = index.type;
      count = index.starts.back();
      starts = std::move(index.starts);
    } else if (const std::string header = open_->read_at(0, 12); header.size() == 12) {
      // llm.c writes 256 int32s first: a magic number, a version and the count.
      const auto magic = load_little<std::int32_t>(header.data());
      if (magic == 20240520 || magic == 20240801) {
        found = magic == 20240520 ? dtype::uint16 : dtype::uint32;
        count = load_little<std::uint32_t>(&header[8]);
        first_byte_ = 1024;
      }
    }
    if (found && stated && found != stated)
      fail(open_->where(), "its ids are ", facts_of(*found).name, ", but .type is ", facts_of(*stated).name);
    if (!found && !stated)
      fail(open_->where(), "it has no .idx file beside it. For token_windows, give .type, such as sl::dtype::uint16");
    type_ = found ? *found : stated.value();
    const dtype_facts facts = facts_of(type_);
    if (facts.kind != dtype_kind::signed_integer && facts.kind != dtype_kind::unsigned_integer)
      fail(open_->where(), "expected an integer .type, got ", facts.name);
    size = count.value_or(static_cast<index_t>(bytes / facts.size));
    if (bytes != first_byte_ + (to_size(size) * facts.size))
      fail<data_loss>(open_->where(), "it is cut, or is not the file that was indexed: it has ", bytes, " bytes for ",
                      size, " ids of ", facts.name);
    if (!stays_open && !is_url(name)) open_.reset();
  }

  void read(index_t first, std::span<std::int32_t> out) const {
    const std::shared_ptr<const file> in = open_ ? open_ : std::make_shared<file>(operation_, name_);
    if (!open_ && version_of(*in) != version_)
      fail<unskippable<failed_precondition>>(in->where(), "it has been replaced since the dataset was made");
    visit_dtype(type_, [&]<class Stored>(std::type_identity<Stored>) {
      if constexpr (whole_number<Stored>) {
        scratch_space space;
        auto* const stored = space.take<Stored>(std::ssize(out));
        in->read_exactly(first_byte_ + (to_size(first) * sizeof(Stored)),
                         {reinterpret_cast<char*>(stored), out.size() * sizeof(Stored)});
        std::uint64_t all_bits = 0;
        for (std::size_t i = 0; i < out.size(); ++i) {
          all_bits |= static_cast<std::uint64_t>(+stored[i]);
          out[i] = static_cast<std::int32_t>(+stored[i]);
        }
        if (all_bits > INT32_MAX)
          fail<data_loss>(in->where(), "an id from number ", first, " on is negative or above 2^31: is its type ",
                          facts_of(type_).name, '?');
      }
    });
  }

  index_t size = 0;
  /// As `token_index` has them, if there is one.
  std::vector<deferred<index_t, Later>> starts;

private:
  const char* operation_;
  std::string name_;
  std::shared_ptr<const file> open_;
  std::string version_;
  dtype type_{};
  std::uint64_t first_byte_ = 0;
};

/// The files of a corpus, which the lanes of a job share. With a `length` of 0, its elements are the documents.
template <class Later>
struct token_corpus {
  token_corpus(const char* operation, const std::string& given, index_t length, index_t stride,
               std::optional<dtype> type) {
    const std::string stem = given.ends_with(".idx") ? given.substr(0, given.size() - 4) : given;
    names = list_files(!stem.ends_with(".bin") && file_exists(stem + ".bin") ? stem + ".bin" : stem);
    std::erase_if(names, [](const std::string& name) { return name.ends_with(".idx"); });
    if (names.empty()) fail<io_error>(operation, ": no .bin file matches ", shown_name(given));
    for (const std::string& name : names) {
      const token_file<Later>& added = files.emplace_back(operation, name, type, names.size() <= 64);
      if (length == 0 && added.starts.empty())
        fail(operation, ": ", shown_name(name), ": it has no .idx file beside it, so use token_windows");
      const index_t windows = length > 0 && added.size >= length ? ((added.size - length) / stride) + 1 : 0;
      ends.push_back((ends.empty() ? 0 : ends.back()) + (length == 0 ? std::ssize(added.starts) - 1 : windows));
    }
  }

  std::vector<deferred<std::string, Later>> names;
  std::vector<token_file<Later>> files;
  /// The number of elements up to the end of each file.
  std::vector<deferred<index_t, Later>> ends;
};

template <index_t Length, class Later>
struct token_node : indexed_node {
  using item = tensor<detail::deferred<std::int32_t, Later>, Length>;
  static constexpr bool deferred = true;

  const char* operation;
  std::shared_ptr<const token_corpus<Later>> corpus;
  index_t length;
  index_t stride;

  [[nodiscard]] index_t size() const { return corpus->ends.back(); }
  void visit(index_t i, const auto& sink) const {
    const auto place = to_size(std::upper_bound(corpus->ends.begin(), corpus->ends.end(), i) - corpus->ends.begin());
    const token_file<Later>& from = corpus->files[place];
    const auto own = to_size(i - (place > 0 ? corpus->ends[place - 1] : 0));
    const index_t count = length > 0 ? length : from.starts[own + 1] - from.starts[own];
    item ids = tensor_access::allocate<std::int32_t>(shape<Length>(unchecked{}, {count}), scratch());
    from.read(length > 0 ? static_cast<index_t>(own) * stride : from.starts[own], {ids.data(), to_size(count)});
    sink(std::move(ids));
  }
  void describe(stage_info& out) const {
    out.set(operation, {{"% elements", size()}, length, stride});
    out.reads_files = true;
    out.addresses.push_back(corpus.get());
    out.sources.push_back(fingerprint64(join(corpus->names.front(), corpus->names.back(), size())));
  }
  void digest(digester& out) const { out.add_files(corpus->names, 1); }
};

template <index_t Length, class Later>
auto token_dataset(const char* operation, const path& files, index_t length, const token_window_options& options) {
  const index_t stride = length > 0 ? positive(operation, "a stride", options.stride.value_or(length)) : 0;
  const std::string key =
      join(files.name, ' ', length, ' ', stride, ' ', options.type ? facts_of(*options.type).name : "");
  const auto corpus = shared_by_lanes<token_corpus<Later>>(
      key, [&] { return std::make_shared<token_corpus<Later>>(operation, files.name, length, stride, options.type); });
  return make_dataset(token_node<Length, Later>{{}, operation, corpus, length, stride});
}

}  // namespace detail

/// The documents of `web.bin` and `web.idx`, given `"web"`, or of the `.bin` files in a pattern or a folder.
template <class Later = void>
[[nodiscard]] auto token_documents(const detail::path& files) {
  return detail::token_dataset<dyn, Later>("token_documents", files, 0, {});
}

/// Runs of `Length` ids, which pay no heed to documents. What is left at the end of each file is not read.
template <index_t Length, class Later = void>
  requires(Length > 0)
[[nodiscard]] auto token_windows(const detail::path& files, const token_window_options& options = {}) {
  return detail::token_dataset<Length, Later>("token_windows", files, Length, options);
}
template <class Later = void>
[[nodiscard]] auto token_windows(const detail::path& files, detail::integer length,
                                 const token_window_options& options = {}) {
  return detail::token_dataset<dyn, Later>("token_windows", files,
                                           detail::positive("token_windows", "a length", length), options);
}

}  // namespace sluice::inline SLUICE_ABI
