#include "support/suite.hpp"

#include <sluice/interop/cuda.hpp>
#include <sluice/interop/dlpack.hpp>

namespace {

/// CTest takes this exit code for a skip.
void require_device() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) std::_Exit(77);
}

constexpr auto batch_axis = sl::axis<"batch">;

auto number_batches(int threads = 1) { return sl::range(403) | sl::batch<batch_axis>(10, {.threads = threads}); }

/// Queues a copy to the host, as a model queues its work.
void read_later(const auto& x, std::int64_t* out, cudaStream_t stream) {
  const std::size_t bytes = sl::detail::to_size(x.size()) * sizeof *out;
  if (cudaMemcpyAsync(out, x.data(), bytes, cudaMemcpyDeviceToHost, stream) != cudaSuccess)
    throw std::runtime_error("no copy");
}

std::string read_now(const auto& x) {
  const auto values = sl::zeros<std::int64_t, dyn>(x.size());
  read_later(x, values.data(), nullptr);
  (void)cudaStreamSynchronize(nullptr);
  return to_string(values);
}

}  // namespace

TEST_CASE("the consumer's stream may use a batch at once, and work on it after it is dropped") {
  require_device();
  const sl::detail::cuda_stream own = sl::detail::make_stream();
  const sl::detail::cuda_stream other = sl::detail::make_stream();
  for (const int threads : {1, 3}) {
    // A map after the batch leaves pinned memory, and so needs the staging.
    const sl::any_dataset<sl::tensor<std::int64_t, batch_axis>> mapped =
        number_batches(threads) | sl::map([](const auto& x) { return x + 0; });
    for (const auto& input : {mapped, number_batches(threads).create_handle()}) {
      const auto found = sl::zeros<std::int64_t, 2, 403>();
      std::set<const void*> addresses;
      index_t row = 0;
      for (const auto& x : input | sl::to_cuda({.stream = own.get()})) {
        CHECK(is<sl::cuda_tensor<std::int64_t, batch_axis>>(x));
        x.use_on(other.get());
        read_later(x, &found(0, row), own.get());
        read_later(x, &found(1, row), other.get());
        row += x.template extent<batch_axis>();
        addresses.insert(x.data());
      }
      for (cudaStream_t stream : {own.get(), other.get()}) CHECK(cudaStreamSynchronize(stream) == cudaSuccess);
      CHECK(sl::all(found == sl::arange(403)));
      CHECK(addresses.size() <= 6);
    }
  }
}

TEST_CASE("a tensor outlives its pass, and other fields stay on the host") {
  require_device();
  const auto rows =
      sl::from_tensor_slices(sl::record{"x"_f = counting<std::int64_t, 5, 2>(), "none"_f = sl::zeros<float, 5, 0>(),
                                        "name"_f = sl::zeros<std::string, 5>()});
  const auto batches = rows | sl::batch(2) | sl::to_cuda();
  CHECK_MATCHES((std::ostringstream() << batches).str(),
                "*{x: cuda int64[?, 2], none: cuda float32[?, 0], name: string[?]}*");
  CHECK(batches.size() == 3);
  const auto first = batches.pass().next().value();
  CHECK(read_now(first["x"_f]) == "[0, 1, 2, 3]");

  DLManagedTensor* const managed = sl::to_dlpack(first["x"_f]);
  const DLTensor& shared = managed->dl_tensor;
  CHECK((shared.data == first["x"_f].data() && shared.device.device_type == kDLCUDA && shared.ndim == 2 &&
         shared.strides[0] == 2));
  managed->deleter(managed);
  CHECK_FAILS("failed_precondition: to_cuda: there is no device 99*", sl::to_cuda({.device = 99}));
}

TEST_CASE("it resumes like any stage, also from a checkpoint of the pipeline without it") {
  require_device();
  test::check_stage([](const test::setup& given) -> test::text_dataset {
    return test::indexable_input(given) | sl::batch(3) | sl::to_cuda() |
           sl::map([](const auto& x) { return read_now(x); });
  });

  auto on_host = number_batches().create_initializable_iterator();
  on_host.initialize();
  (void)test::places(on_host, 40);
  auto on_device = (number_batches() | sl::to_cuda()).create_initializable_iterator();
  sl::detail::decode_checkpoint(sl::detail::encode_checkpoint(on_host), on_device);
  CHECK(read_now(on_device.get_next()) == "[400, 401, 402]");
}
