// Pipelines as a Python module. `pip install .` builds it, and train.py uses it.
#include <sluice/interop/python.hpp>
// It brings Python's header, which must come before any other.
#include <sluice/image.hpp>
#include <sluice/io/idx.hpp>

namespace sl = sluice;
using namespace sl::literals;
using namespace nanobind::literals;

namespace {

/// One rank's batches. A step of all ranks together holds the same examples on 1, 2 or 4 of them.
auto fashion(const std::string& part, int batch, int rank, int ranks) {
  const std::string files = "/usr/share/datasets/fashion-mnist/" + part;
  const auto rows = sl::from_tensor_slices(sl::read_idx<std::uint8_t, sl::dyn, 28, 28>(files + "-images-idx3-ubyte.gz"),
                                           sl::read_idx<std::uint8_t, sl::dyn>(files + "-labels-idx1-ubyte.gz")) |
                    sl::enumerate();
  const auto lane_of = [&](sl::index_t lane, sl::index_t lanes) {
    return rows | sl::permute({.seed = 1}) | sl::shard(lanes, lane);
  };
  const auto prepare = [](std::int64_t row, const auto& example) {
    const auto& [image, label] = example;
    return sl::record{"row"_f = row, "x"_f = (sl::cast<float>(image) - 73.f) / 90.f, "y"_f = std::int64_t{label}};
  };
  return sl::distribute(lane_of, {.lanes = 4, .ranks = ranks, .rank = rank}) | sl::map(prepare) |
         sl::batch(batch / ranks);
}

auto photos(const std::string& folder, int batch, int threads) {
  const auto mean = sl::eval(sl::tensor<float, 3>{0.485f, 0.456f, 0.406f} * 255.f);
  const auto scale = sl::eval(1 / 255.f / sl::tensor<float, 3>{0.229f, 0.224f, 0.225f});
  const auto augment = [=](const auto& row, auto& random) {
    const auto crop = sl::random_resized_crop<224, 224>(sl::decode_image<3>(row["image"_f]), random);
    const auto x = (sl::cast<float>(sl::flip<1>(crop, sl::bernoulli(random, 0.5))) - mean) * scale;
    return sl::record{"x"_f = sl::transpose<2, 0, 1>(x), "y"_f = row["label"_f]};
  };
  return sl::image_folder_dataset(folder) | sl::permute({.seed = 1}) | sl::random_map(augment, {.seed = 1}) |
         sl::batch(batch, {.threads = threads});
}

}  // namespace

NB_MODULE(loader, module) {
  sl::def_dataset(module, "fashion", fashion, "part"_a, "batch"_a = 128, "rank"_a = 0, "ranks"_a = 1);
  sl::def_dataset(module, "photos", photos, "folder"_a, "batch"_a = 64, "threads"_a = 2);
}
