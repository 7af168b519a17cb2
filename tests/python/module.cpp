// The pipelines that test_pipelines.py reads.
#include <sluice/interop/python.hpp>
// It brings Python's header, which must come before any other.
#include <sluice/io/text/text_lines.hpp>

#include <filesystem>
#include <thread>

namespace sl = sluice;
using namespace sl::literals;

NB_MODULE(pipelines, module) {
  sl::def_dataset(
      module, "shuffled",
      [](int count, std::optional<std::int64_t> seed) {
        return sl::range(count) | sl::shuffle(count, {.seed = seed}) | sl::batch(4);
      },
      nanobind::arg("count"), nanobind::arg("seed") = nanobind::none());

  sl::def_dataset(module, "lanes", [](int rank, int ranks) {
    const auto lane_of = [](sl::index_t lane, sl::index_t lanes) {
      return sl::range(48) | sl::permute({.seed = 1}) | sl::shard(lanes, lane);
    };
    return sl::distribute(lane_of, {.lanes = 4, .ranks = ranks, .rank = rank}) | sl::batch(8 / ranks);
  });

  sl::def_dataset(module, "kinds", [] {
    return sl::range(1) | sl::map([](std::int64_t) {
             const sl::tensor<float, 2> x{1, 2};
             return std::tuple(sl::record{"x"_f = sl::as<float, sl::axis<"time">>(x),
                                          "half"_f = sl::cast<sl::bfloat16>(x), "flags"_f = x > 1},
                               sl::tensor<std::string, 2>{"é", "\xFF"}, std::optional<int>(), std::int8_t{-3},
                               sl::sparse_tensor<float, 1>({{1}}, {5}, {3}));
           });
  });

  sl::def_dataset(module, "lines", [](const std::string& file) { return sl::text_line_dataset(file); });

  // Each number but the first waits until a file is there.
  sl::def_dataset(module, "gated", [](const std::string& file) {
    return sl::range(3) | sl::filter([=](std::int64_t i) {
             while (i > 0 && !std::filesystem::exists(file)) std::this_thread::sleep_for(std::chrono::milliseconds(2));
             return true;
           });
  });

  sl::def_dataset(module, "never",
                  [] { return sl::range(3) | sl::repeat() | sl::filter([](std::int64_t) { return false; }); });

  sl::def_dataset(module, "failing", [] {
    return sl::range(3) | sl::map([](std::int64_t i) { return sl::tensor<int, 2>{7, 8}(i == 1 ? 2 : i / 2); });
  });
}
