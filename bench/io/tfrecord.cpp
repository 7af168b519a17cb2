// Fashion-MNIST from a TFRecord file of Examples to batches, and the same at ten times the size.
#include "support/scratch_file.hpp"
#include "support/workloads.hpp"

void bench::define_workload() {
  const fashion_mnist data;
  for (const sl::index_t times : {1, 10}) {
    const auto file = scratch_file(std::to_string(times) + ".tfrecord");
    sl::tfrecord_writer writer(file);
    for (const auto& [image, label] : sl::from_tensor_slices(data.images, data.labels) | sl::repeat(times)) {
      writer.write(sl::serialize_example(sl::record{"image"_f = sl::to_bytes(image), "label"_f = label}));
    }
    writer.close();

    const auto digest = [](const auto& batch) {
      return static_cast<double>(sl::sum(sl::sum<1>(batch["image"_f]) * (batch["label"_f] + 1)));
    };
    const auto examples =
        sl::tfrecord_dataset(file, sl::raw_feature<"image", std::uint8_t, 784>(), sl::feature<"label", std::int64_t>());
    add_dataset({times == 1 ? "tfrecord" : "tfrecord_x10", "sluice", times * 60'000}, examples | sl::batch(256),
                digest);
    if (times == 1) add_dataset({"tfrecord", "sluice", 60'000, 2}, examples | sl::batch(256, {.threads = 2}), digest);
  }
}
