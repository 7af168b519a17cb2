#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/node/digest.hpp>
#include <sluice/io/patterns.hpp>
#include <sluice/io/read_file.hpp>
#include <sluice/io/text/number.hpp>

// A folder with a folder of images for each class, in the order of torchvision's `ImageFolder`.
namespace sluice::inline SLUICE_ABI {

struct image_folder_options {
  /// In any letter case. They are torchvision's, so that an image which cannot be decoded is an error and not a gap.
  std::vector<std::string> extensions{".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp"};
  /// Whether a class may have no images.
  bool allow_empty = false;
  /// Of one file.
  detail::integer max_bytes = read_file_options{}.max_bytes;
  /// The names that labels stand for, such as a training folder's. This folder may lack some. By default, its own.
  std::vector<std::string> classes{};
};

namespace detail {

SLUICE_COLD inline std::vector<std::string> find_classes(const char* operation, const std::string& root) {
  if (!is_url(root) && !file_finder::examine(root)) fail<io_error>(operation, ": there is no folder ", root);
  std::vector<std::string> classes = file_finder(false).folders_in(root);
  if (classes.empty()) fail<io_error>(operation, ": ", root, ": expected a folder for each class, but it holds none");
  for (std::string& name : classes) name = name.substr(root.size(), name.size() - root.size() - 1);
  return classes;
}

/// The names lie in one string, since there may be many millions.
class image_listing {
public:
  SLUICE_COLD image_listing(const path& folder, const image_folder_options& options)
      : root_(with_final_slash(folder.name)), max_bytes_(positive(operation, "max_bytes", options.max_bytes)) {
    std::vector<std::string> endings;
    endings.reserve(options.extensions.size());
    for (const std::string& each : options.extensions)
      endings.push_back(lower_case(each.starts_with('.') ? each : '.' + each));
    const std::vector<std::string> present = find_classes(operation, root_);
    if (!options.classes.empty()) check_classes(present, options.classes);
    for (const std::string& name : options.classes.empty() ? present : options.classes) {
      const index_t before = size();
      for (const std::string& found : images_under(root_ + name, endings)) {
        names_.append(found, root_.size());
        starts_.push_back(names_.size());
      }
      if (size() == before && !options.allow_empty && options.classes.empty())
        fail<io_error>(operation, ": ", root_, name, " holds no image: remove it, or see .extensions and .allow_empty");
      class_ends_.push_back(size());
    }
    identity_ = combine_hashes(fingerprint64(names_), fingerprint64(bytes_of(class_ends_.data(), class_ends_.size())));
  }

  [[nodiscard]] index_t size() const { return std::ssize(starts_) - 1; }
  /// Of the names below the folder, and their labels.
  [[nodiscard]] std::uint64_t identity() const { return identity_; }
  [[nodiscard]] std::string path_of(index_t i) const {
    return root_ + names_.substr(starts_[to_size(i)], starts_[to_size(i) + 1] - starts_[to_size(i)]);
  }
  [[nodiscard]] std::int64_t label_of(index_t i) const {
    return std::upper_bound(class_ends_.begin(), class_ends_.end(), i) - class_ends_.begin();
  }
  [[nodiscard]] file_bytes read(index_t i) const { return read_whole(operation, path_of(i), max_bytes_); }

  static constexpr const char* operation = "image_folder_dataset";

private:
  void check_classes(const std::vector<std::string>& present, std::vector<std::string> given) const {
    std::sort(given.begin(), given.end());
    const auto twice = std::adjacent_find(given.begin(), given.end());
    if (twice != given.end()) fail(operation, ": .classes has ", *twice, " twice");
    for (const std::string& name : present) {
      if (!std::binary_search(given.begin(), given.end(), name))
        fail(operation, ": ", root_, name, " is not among .classes, so its images would have no label");
    }
  }

  /// At any depth, sorted by their folders and then by their names.
  static std::vector<std::string> images_under(const std::string& folder, const std::vector<std::string>& endings) {
    std::vector<std::string> found = file_finder(false).find(escape_glob(folder) + "/**/*");
    std::erase_if(found, [&](const std::string& name) {
      const std::string lower = lower_case(name);
      return std::none_of(endings.begin(), endings.end(),
                          [&](const std::string& each) { return lower.ends_with(each); });
    });
    const auto key = [](std::string_view name) { return std::pair(name.substr(0, name.rfind('/')), name); };
    std::sort(found.begin(), found.end(), [&](const std::string& a, const std::string& b) { return key(a) < key(b); });
    return found;
  }

  std::string root_;
  index_t max_bytes_;
  std::string names_;
  std::vector<std::size_t> starts_{0};
  std::vector<index_t> class_ends_;
  std::uint64_t identity_ = 0;
};

struct image_folder_node : indexed_node {
  using item = record<field<"image", file_bytes>, field<"label", std::int64_t>>;
  static constexpr bool deferred = true;

  std::shared_ptr<const image_listing> listing;

  [[nodiscard]] index_t size() const { return listing->size(); }
  void visit(index_t i, const auto& sink) const {
    sink(item{field<"image", file_bytes>{listing->read(i)}, field<"label", std::int64_t>{listing->label_of(i)}});
  }
  void describe(auto& out) const {
    out.set(image_listing::operation, {{"% files", size()}});
    out.addresses.push_back(listing.get());
    out.sources.push_back(listing->identity());
  }
  /// A checkpoint knows the folder by all of its names, and by the contents of a few files.
  void digest(digester& out) const {
    constexpr index_t sampled = 8;
    out.add(listing->identity());
    for (index_t i = 0; i < size(); i += ceil_div(size(), sampled)) out.add_files(std::array{listing->path_of(i)}, 1);
  }
};

}  // namespace detail

/// The names of the folders in `folder`, sorted. A label is a place in this list.
[[nodiscard]] inline std::vector<std::string> image_folder_classes(const detail::path& folder) {
  return detail::find_classes("image_folder_classes", detail::with_final_slash(folder.name));
}

/// Records of "image", a file's bytes, and its int64 "label". The files are listed at once, and read when needed.
[[nodiscard]] inline auto image_folder_dataset(const detail::path& folder, const image_folder_options& options = {}) {
  return detail::make_dataset(
      detail::image_folder_node{{}, std::make_shared<const detail::image_listing>(folder, options)});
}

}  // namespace sluice::inline SLUICE_ABI
