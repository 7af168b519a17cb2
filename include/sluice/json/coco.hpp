#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/node/digest.hpp>
#include <sluice/io/patterns.hpp>
#include <sluice/io/read_file.hpp>
#include <sluice/json/value.hpp>

// `coco_dataset`: images with their objects' boxes, from an annotation file in COCO's format.
namespace sluice::inline SLUICE_ABI {

struct coco_options {
  /// Whether to give the boxes that are marked `iscrowd`, each of which holds many objects.
  bool keep_crowds = false;
};

namespace detail {

template <class Later>
class coco_listing {
public:
  static constexpr const char* operation = "coco_dataset";

  struct image {
    std::string name;
    std::array<std::int64_t, 2> size;
    std::vector<deferred<float, Later>> boxes{};
    std::vector<deferred<std::int64_t, Later>> labels{};
  };

  SLUICE_COLD coco_listing(const path& folder, const path& annotations, const coco_options& options)
      : root(with_final_slash(folder.name)) {
    file_bytes json = read_whole(operation, annotations, index_t{4'000'000'000});
    where_ = join(operation, ": ", json.path, ": ");
    digest = combine_hashes(fingerprint64(json), options.keep_crowds ? 1 : 0);
    simdjson::dom::parser parser;
    json_value file;
    if (json.starts_with("\xEF\xBB\xBF")) json.erase(0, 3);
    if (const auto fault = parser.parse(json).get(file); fault != simdjson::SUCCESS)
      fail<data_loss>(where_, "it is not JSON. ", simdjson::error_message(fault));
    std::map<deferred<std::int64_t, Later>, image> by_id;
    for (const json_value each : list_at(file, "images")) {
      const auto id = value_at<std::int64_t>(each, "id");
      const auto side = [&](std::string_view key) {
        return each[key].error() == simdjson::SUCCESS ? value_at<std::int64_t>(each, key) : -1;
      };
      if (!by_id.emplace(id, image{value_at<std::string>(each, "file_name"), {side("height"), side("width")}}).second)
        fail<data_loss>(where_, "two images have the id ", id);
    }
    if (file["annotations"].error() == simdjson::SUCCESS) {  // A test set has none.
      for (const json_value each : list_at(file, "annotations")) {
        const auto owner = by_id.find(value_at<std::int64_t>(each, "image_id"));
        if (owner == by_id.end())
          fail<data_loss>(where_, "an annotation is of image ", value_at<std::int64_t>(each, "image_id"),
                          ", which is not listed");
        const bool is_crowd = each["iscrowd"].error() == simdjson::SUCCESS && value_at<bool>(each, "iscrowd");
        if (!is_crowd || options.keep_crowds) add_object(each, owner->second);
      }
    }
    for (auto& [id, each] : by_id) images.push_back(std::move(each));
  }

  std::string root;
  /// In the order of their ids.
  std::vector<image> images;
  std::uint64_t digest = 0;

private:
  [[noreturn]] void refuse(json_value object, std::string_view key, std::string_view wanted) const {
    fail<data_loss>(where_, "expected ", wanted, " as \"", key, "\" in ", excerpt(simdjson::minify(object)));
  }
  [[nodiscard]] simdjson::dom::array list_at(json_value object, std::string_view key) const {
    simdjson::dom::array found;
    if (object[key].get(found) != simdjson::SUCCESS) refuse(object, key, "an array");
    return found;
  }
  template <class T>
  [[nodiscard]] T value_at(json_value object, std::string_view key) const {
    json_value found;
    T value{};
    if (object[key].get(found) != simdjson::SUCCESS || !convert_json(found, value)) refuse(object, key, type_name<T>());
    return value;
  }

  void add_object(json_value annotation, image& owner) const {
    const simdjson::dom::array given = list_at(annotation, "bbox");
    std::array<double, 4> box{};
    for (std::size_t i = 0; i < 4; ++i) {
      if (given.size() != 4 || given.at(i).get(box[i]) != simdjson::SUCCESS || std::abs(box[i]) > 1e30 ||
          (i >= 2 && box[i] < 0))
        refuse(annotation, "bbox", "x, y, width and height");
    }
    for (const double corner : {box[0], box[1], box[0] + box[2], box[1] + box[3]})
      owner.boxes.push_back(static_cast<float>(corner));
    owner.labels.push_back(value_at<std::int64_t>(annotation, "category_id"));
  }

  std::string where_;
};

template <class Later>
struct coco_node : indexed_node {
  using boxes = tensor<detail::deferred<float, Later>, dyn, 4>;
  using labels = tensor<detail::deferred<std::int64_t, Later>, dyn>;
  using item = record<field<"image", file_bytes>, field<"boxes", boxes>, field<"labels", labels>>;
  static constexpr bool deferred = true;

  std::shared_ptr<const coco_listing<Later>> listing;

  [[nodiscard]] index_t size() const { return std::ssize(listing->images); }
  [[nodiscard]] std::string path_of(index_t i) const { return listing->root + listing->images[to_size(i)].name; }
  void visit(index_t i, const auto& sink) const {
    const auto& found = listing->images[to_size(i)];
    const boxes corners = tensor_access::allocate<float>(shape<dyn, 4>(found.labels.size()), scratch());
    const labels categories = tensor_access::allocate<std::int64_t>(shape<dyn>(found.labels.size()), scratch());
    std::copy(found.boxes.begin(), found.boxes.end(), corners.data());
    std::copy(found.labels.begin(), found.labels.end(), categories.data());
    file_bytes file = read_whole(listing->operation, path_of(i), read_file_options{}.max_bytes);
    file.labelled_size = found.size;
    sink(item{field<"image", file_bytes>{std::move(file)}, field<"boxes", boxes>{corners},
              field<"labels", labels>{categories}});
  }
  void describe(stage_info& out) const {
    out.set(listing->operation, {{"% images", size()}});
    out.addresses.push_back(listing.get());
    out.sources.push_back(listing->digest);
  }
  /// A checkpoint knows the annotations, and the contents of a few images.
  void digest(digester& out) const {
    out.add(listing->digest);
    for (index_t i = 0; i < size(); i += ceil_div(size(), 8)) out.add_files(std::array{path_of(i)}, 1);
  }
};

}  // namespace detail

/// For each image, in the order of their ids: its file's bytes as "image", "boxes" as x0, y0, x1 and y1, and the
/// categories' ids as "labels". The annotations are read at once, and an image when it is needed.
template <class Later = void>
[[nodiscard]] auto coco_dataset(const detail::path& folder, const detail::path& annotations,
                                const coco_options& options = {}) {
  return detail::make_dataset(
      detail::coco_node<Later>{{}, std::make_shared<const detail::coco_listing<Later>>(folder, annotations, options)});
}

}  // namespace sluice::inline SLUICE_ABI
