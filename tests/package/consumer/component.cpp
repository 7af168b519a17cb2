// Needs one component's library, to compile and to link.
#if defined(WITH_torch)
#include <sluice/interop/torch.hpp>
#elif defined(WITH_mpi)
#include <sluice/interop/mpi.hpp>
#elif defined(WITH_image)
#include <sluice/image.hpp>
#elif defined(WITH_image_codecs)
#include <sluice/image_codecs.hpp>
#elif defined(WITH_archive)
#include <sluice/archive.hpp>
#elif defined(WITH_audio)
#include <sluice/audio.hpp>
#elif defined(WITH_cuda)
#include <sluice/interop/cuda.hpp>
#elif defined(WITH_arrow)
#include <sluice/interop/arrow.hpp>
#elif defined(WITH_parquet)
#include <sluice/interop/parquet.hpp>
#elif defined(WITH_json)
#include <sluice/json.hpp>
#elif defined(WITH_remote)
#include <sluice/remote.hpp>
#include <sluice/tensor.hpp>
#elif defined(WITH_tokenizer)
#include <sluice/tokenizer.hpp>
#else
#include <sluice/interop/dlpack.hpp>
#endif

int main() try {
  const sluice::tensor<float, 2> x{1, 2};
#if defined(WITH_torch)
  return sluice::from_torch(sluice::to_torch(x)).data() == x.data() ? 0 : 1;
#elif defined(WITH_mpi)
  int started = 0;
  return MPI_Initialized(&started);
#elif defined(WITH_image)
  sluice::write_png("a.png", sluice::zeros<std::uint8_t, 3, 2>());
  return sluice::decode_image<1>(sluice::read_file("a.png"))(2, 1, 0);
#elif defined(WITH_image_codecs)
  return sluice::decode_image<3>(sluice::read_file(SOURCE "/../../image_codecs/cases/lossy.webp")).size() > 0 ? 0 : 1;
#elif defined(WITH_archive)
  return sluice::tar_dataset("/dev/null", sluice::column<"cls", int>()).pass().next() ? 1 : 0;
#elif defined(WITH_audio)
  sluice::write_wav("a.wav", x, 8000);
  return sluice::eval(sluice::decode_audio(sluice::read_file("a.wav"), {.rate = 16'000})).size() == 4 ? 0 : 1;
#elif defined(WITH_cuda)
  int version = 0;
  return cudaRuntimeGetVersion(&version) == cudaSuccess && version > 0 ? 0 : 1;
#elif defined(WITH_arrow)
  ArrowArray array;
  ArrowSchema schema;
  sluice::to_arrow(x, &array, &schema);
  return array.buffers[1] == x.data() ? 0 : 1;
#elif defined(WITH_parquet)
  return sluice::parquet_dataset(SOURCE "/../../parquet/cases/polars_zstd.parquet", sluice::column<"id", int>())
                     .size() == 10
             ? 0
             : 1;
#elif defined(WITH_json)
  return sluice::jsonl_dataset("/dev/null", sluice::column<"id", int>()).pass().next() ? 1 : 0;
#elif defined(WITH_remote)
  sluice::configure_remote({.connections = 1});
  return 0;
#elif defined(WITH_tokenizer)
  return sluice::bpe_tokenizer(SOURCE "/../../tokenizer/cases/gpt2.json").decode({0}).empty() ? 1 : 0;
#else
  return sluice::from_dlpack(sluice::to_dlpack(x)).data() == x.data() ? 0 : 1;
#endif
} catch (...) {
  return 1;
}
