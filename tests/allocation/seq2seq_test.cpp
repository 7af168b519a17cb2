#include "allocation/heap.hpp"
#include "support/test.hpp"

TEST_CASE("initialize copies no sequence, and a step allocates nothing") {
  using step = sl::tensor<float, dyn, 8>;
  const auto sequences = sl::zeros<float, 16, 1000, 8>();
  const auto outputs = counting<float, dyn, 8>(16);
  sl::scheduled_output_training_sampler<step, step> scheduled(0.5f, {.seed = 1});
  CHECK(test::peak_of([&] { scheduled.initialize(sequences, sl::full<int, 16>(1000), sequences); }) < 10'000);
  sl::sample_embedding_sampler<step> drawing({.seed = 1, .top_k = 3});
  drawing.initialize(outputs, sl::zeros<int, 16>(), 99);

  const auto run = [&](int time) {
    (void)scheduled.next_inputs(time, outputs, outputs, scheduled.sample(time, outputs, outputs));
    (void)drawing.next_inputs(time, outputs, outputs, drawing.sample(time, outputs, outputs));
  };
  run(0);
  const test::heap_use heap;
  for (int time = 1; time < 50; ++time) run(time);
  CHECK(heap.allocations() == 0);
}
