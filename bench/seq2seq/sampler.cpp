// Scheduled sampling of a cell's outputs, with auxiliary inputs.
#include "support/workloads.hpp"

void bench::define_workload() {
  const auto inputs = uniform_tensor<256, 100, 256>(9);
  const auto auxiliary = uniform_tensor<256, 100, 32>(10);
  const auto outputs = uniform_tensor<256, 256>(11);
  const auto lengths = sl::full<int, 256>(100);
  using sampler_type =
      sl::scheduled_output_training_sampler<sl::tensor<float, sl::dyn, 256>, sl::tensor<float, sl::dyn, 32>>;
  const auto sampler = std::make_shared<sampler_type>(0.5f, sl::scheduled_output_options{.seed = 0});

  const auto pass = [=](const auto& consume) {
    sampler->initialize(inputs, lengths, auxiliary);
    for (int time = 0; time < 100; ++time) {
      const auto ids = sampler->sample(time, outputs, 0);
      consume(std::tuple(time + 1, ids, sampler->next_inputs(time, outputs, 0, ids).inputs));
    }
  };
  add_batches({"sampler", "sluice", 25'600}, pass, [=](const auto& step) {
    const auto& [time, ids, found] = step;
    double right = 0;
    for (int row = 0; row < 256; ++row) {
      sl::tensor<float, 288> expected;
      if (time < 100) expected = sl::concat(ids(row) != 0 ? outputs[row] : inputs[row][time], auxiliary[row][time]);
      right += sl::all(found[row] == expected) ? 1 : 0;
    }
    return right;
  });
}
