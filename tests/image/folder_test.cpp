#include "formats/parts.hpp"
#include "image/cases.hpp"
#include "support/suite.hpp"

namespace {

void write_files(std::initializer_list<std::filesystem::path> names, const std::string& bytes = "") {
  for (const auto& name : names) {
    std::filesystem::create_directories(name.parent_path());
    test::write_file(name, bytes.empty() ? name.filename().string() : bytes);
  }
}

auto augmented(const char* folder) {
  const auto augment = [](const auto& row, auto& random) {
    const auto crop = sl::random_resized_crop<4, 4>(sl::decode_image<3>(row["image"_f]), random);
    return sl::transpose<2, 0, 1>(sl::cast<float>(sl::flip<1>(crop, sl::bernoulli(random, 0.5))));
  };
  return sl::image_folder_dataset(folder) | sl::permute({.seed = 1}) | sl::random_map(augment, {.seed = 1});
}

}  // namespace

TEST_CASE("classes and files come in torchvision's order") {
  const test::working_folder folder;
  write_files({"a[1]/dog/10.JPG", "a[1]/dog/2.png", "a[1]/dog/b-c/y.jpeg", "a[1]/dog/b/c/z.jpg", "a[1]/dog/b/x.jpg",
               "a[1]/dog/z.jpg", "a[1]/Zebra/_1.jpg", "a[1]/cat/1.webp", "a[1]/cat/notes.txt", "a[1]/cat/._1.jpg",
               "a[1]/.ipynb_checkpoints/1.jpg", "a[1]/loose.jpg"});
  CHECK(sl::image_folder_classes("a[1]") == std::vector<std::string>{"Zebra", "cat", "dog"});
  const auto rows = sl::image_folder_dataset("a[1]/");
  CHECK_READS(R"({image: ["_1.jpg", "1.webp", "10.JPG", "2.png", "z.jpg", "x.jpg", "y.jpeg", "z.jpg"], )"
              "label: [0, 1, 2, 2, 2, 2, 2, 2]}",
              rows | sl::batch(8));
  CHECK((*rows.begin())["image"_f].path == "a[1]/Zebra/_1.jpg");
  test::check_source([](const test::setup& given) -> test::text_dataset {
    return sl::image_folder_dataset("a[1]") | sl::map(test::as_text{}, {.threads = given.threads});
  });

  CHECK_FAILS("io_error: *a[1]/Zebra holds no image*", sl::image_folder_dataset("a[1]", {.extensions = {"PNG"}}));
  CHECK_READS(R"({image: "2.png", label: 2})",
              sl::image_folder_dataset("a[1]", {.extensions = {"PNG"}, .allow_empty = true}));
  CHECK_FAILS("io_error: *expected a folder for each class*", sl::image_folder_dataset("a[1]/cat"));
  CHECK_FAILS("io_error: *there is no folder b/", sl::image_folder_dataset("b"));
  CHECK_MATCHES(read_with_errors(sl::image_folder_dataset("a[1]", {.max_bytes = 5})),
                "<data_loss: *_1.jpg: *max_bytes*");
}

TEST_CASE("a damaged image names its file and costs only itself, on any number of threads") {
  const test::working_folder folder;
  const std::string photo = test::image_file("baseline_420.jpg");
  write_files({"train/a/1.jpg", "train/a/2.jpg", "train/b/3.jpg", "train/b/4.png", "train/b/5.jpg"}, photo);
  write_files({"train/a/cut.jpg"}, photo.substr(0, photo.size() - 10));
  write_files({"train/b/hole.jpg"}, std::string(photo).erase(photo.find("\xFF\xDA") + 20, 900));

  const std::string alone = read_with_errors(augmented("train") | sl::batch(5, {.threads = 1}));
  CHECK_MATCHES(alone, "*<data_loss: decode_image: train/a/cut.jpg: the JPEG file is cut>*");
  CHECK_MATCHES(alone, "*<data_loss: decode_image: train/b/hole.jpg: the JPEG file is damaged*");
  CHECK(read_with_errors(augmented("train") | sl::batch(5, {.threads = 3})) == alone);

  const sl::skipped_records skipped;
  const std::string kept = test::read(augmented("train") | sl::ignore_errors(skipped) | sl::batch(5, {.threads = 3}));
  CHECK(alone.find(kept) != std::string::npos);
  CHECK(skipped.count() == 2);
}

TEST_CASE("checkpoints of an image folder resume, wherever it has moved, but not on other files") {
  check_fixtures("image", {{"image_folder",
                            [] {
                              write_files({"train/a/1.jpg", "train/a/2.jpg", "train/b/3.jpg"});
                              return iterate(sl::image_folder_dataset("train") | sl::shuffle(2, {.seed = 1}));
                            },
                            2}});

  const test::working_folder folder;
  write_files({"train/a/1.jpg", "train/b/2.jpg"});
  sl::save("it.ckpt", sl::image_folder_dataset("train").create_initializable_iterator());
  std::filesystem::rename("train", "moved");
  auto moved = sl::image_folder_dataset("moved").create_initializable_iterator();
  CHECK_NOTHROW(sl::restore("it.ckpt", moved));
  std::filesystem::rename("moved/b/2.jpg", "moved/b/3.jpg");
  auto other = sl::image_folder_dataset("moved").create_initializable_iterator();
  CHECK_FAILS("*image_folder_dataset*", sl::restore("it.ckpt", other));
}

TEST_CASE("a folder that lacks a class takes its labels from another") {
  const test::working_folder folder;
  write_files({"train/a/1.png", "train/b/1.png", "train/c/1.png", "val/c/2.png"});
  CHECK_READS(R"({image: "2.png", label: 2})",
              sl::image_folder_dataset("val", {.classes = sl::image_folder_classes("train")}));
  CHECK_FAILS("invalid_argument: *train/a is not among .classes*",
              sl::image_folder_dataset("train", {.classes = sl::image_folder_classes("val")}));
}
