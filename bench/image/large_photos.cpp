// Brings a camera's JPEG files of 8 megapixels to 224 by 224, beside decoding all of each.
#include "support/inputs.hpp"
#include "support/workloads.hpp"

#include <sluice/image.hpp>

void bench::define_workload() {
  std::vector<sl::file_bytes> files;
  for (const std::string& name : sl::list_files(input_folder())) files.push_back(sl::read_file(name));
  const auto add_side = [&](const char* side, const auto& prepare) {
    const auto brightness = [](const auto& image) { return sl::mean(sl::cast<double>(image)); };
    add_dataset({"large_photos", side, std::ssize(files)}, sl::from_range(files) | sl::map(prepare), brightness);
  };
  const auto small = [](bool draft) {
    return
        [=](const sl::file_bytes& file) { return sl::resize<224, 224>(sl::decode_image<3>(file, {.draft = draft})); };
  };
  add_side("sluice", small(true));
  add_side("without_draft", small(false));
  add_side("whole_decode", [](const sl::file_bytes& file) { return sl::decode_image<3>(file); });
}
