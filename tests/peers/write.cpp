// Writes files into the current folder for read.py to check.
#include <sluice/io.hpp>

namespace sl = sluice;
using namespace sl::literals;

int main() {  // NOLINT(bugprone-exception-escape)
  const sl::tensor<float, 2, 2> x{{1.5f, -2}, {3, 4}};
  sl::write_npy("float32.npy", x);
  sl::write_npy("float16.npy", sl::cast<sl::float16>(x));
  sl::write_npy("bool.npy", x[0] > 0);
  sl::write_npy("scalar.npy", std::int64_t{-7});
  sl::write_npy("empty.npy", sl::zeros<std::uint8_t, sl::dyn, 3>(0));
  sl::write_npy("text.npy", sl::tensor<std::string, 2>{"", "水門🌊"});
  for (const bool gzip : {false, true}) {
    sl::tfrecord_writer writer(gzip ? "a.tfrecord.gz" : "a.tfrecord", {.gzip = gzip});
    for (std::int64_t id = -1; id < 2; ++id) {
      writer.write(sl::serialize_example(
          sl::record{"id"_f = id, "x"_f = x, "raw"_f = sl::to_bytes(x), "none"_f = std::vector<int>{}}));
    }
    writer.close();
  }
}
