// The images workload into libtorch tensors: through sluice, and through libtorch's own data loader.
#include <sluice/interop/torch.hpp>

#include "support/workloads.hpp"

#include <ATen/Parallel.h>
#include <torch/data.h>

namespace {

using bench::fashion_mnist;

/// As libtorch's own MNIST data set is written, with this workload's map on each example.
struct examples : torch::data::Dataset<examples> {
  at::Tensor images;
  at::Tensor labels;

  explicit examples(const fashion_mnist& data)
      : images(sl::to_torch(data.images)), labels(sl::to_torch(sl::cast<std::int64_t>(data.labels))) {}

  torch::data::Example<> get(std::size_t index) override {
    const auto row = static_cast<std::int64_t>(index);
    return {images[row].to(at::kFloat).mul_(fashion_mnist::scale).add_(fashion_mnist::shift),
            at::one_hot(labels[row], 10).to(at::kFloat)};
  }
  [[nodiscard]] c10::optional<std::size_t> size() const override { return images.size(0); }
};

/// Tuned: each batch is gathered and mapped whole.
struct whole_batches : torch::data::datasets::BatchDataset<whole_batches, torch::data::Example<>> {
  examples all;

  explicit whole_batches(const fashion_mnist& data) : all(data) {}

  torch::data::Example<> get_batch(c10::ArrayRef<std::size_t> request) override {
    const at::Tensor rows = torch::tensor(std::vector<std::int64_t>(request.begin(), request.end()));
    return {all.images.index_select(0, rows).to(at::kFloat).mul_(fashion_mnist::scale).add_(fashion_mnist::shift),
            at::one_hot(all.labels.index_select(0, rows), 10).to(at::kFloat)};
  }
  [[nodiscard]] c10::optional<std::size_t> size() const override { return all.size(); }
};

double digest(const std::pair<at::Tensor, at::Tensor>& batch) {
  return bench::one_hot_digest(
      std::pair(sl::from_torch<float, sl::dyn, 784>(batch.first), sl::from_torch<float, sl::dyn, 10>(batch.second)));
}

void add_loader(const bench::label& row, const auto& dataset) {
  const auto pass = [=](const auto& consume) {
    const auto loader =
        torch::data::make_data_loader(dataset, torch::data::DataLoaderOptions(256).workers(row.threads > 1 ? 2 : 0));
    for (const auto& batch : *loader) consume(std::pair(batch.data, batch.target));
  };
  bench::add_batches(row, pass, digest);
}

}  // namespace

void bench::define_workload() {
  at::set_num_threads(1);
  const fashion_mnist data;
  const std::int64_t count = data.labels.size();
  for (const int threads : {1, 2}) {
    const auto pass = [batches = data.prepared() | sl::batch(256, {.threads = threads})](const auto& consume) {
      for (const auto& [x, y] : batches) consume(std::pair(sl::to_torch(x), sl::to_torch(y)));
    };
    add_batches({"images_torch", "sluice", count, threads}, pass, digest);
    add_loader({"images_torch", "libtorch_usual", count, threads},
               examples(data).map(torch::data::transforms::Stack<>()));
    add_loader({"images_torch", "libtorch_tuned", count, threads}, whole_batches(data));
  }
}
