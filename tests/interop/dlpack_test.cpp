#include <sluice/interop/dlpack.hpp>

#include "support/test.hpp"

namespace {

/// Another library's [2, 3] matrix of floats, which counts its deletions.
struct foreign_matrix {
  std::vector<float> values{9, 0, 1, 2, 3, 4, 5};
  std::vector<std::int64_t> shape{2, 3};
  int deleted = 0;
  DLManagedTensor managed{{values.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape.data(), nullptr, sizeof(float)},
                          this,
                          [](DLManagedTensor* self) { ++static_cast<foreign_matrix*>(self->manager_ctx)->deleted; }};
};

}  // namespace

TEST_CASE("an exported batch is shared, and outlives its pass") {
  DLManagedTensor* managed = nullptr;
  for (const auto& batch : sl::from_tensor_slices(counting<float, 8, 3>()) | sl::batch(2)) {
    if (managed != nullptr) continue;
    managed = sl::to_dlpack(batch);
    CHECK(managed->dl_tensor.data == batch.data());
  }
  const DLTensor& seen = managed->dl_tensor;
  CHECK_SHOWS("([2, 3], [3, 1], 2, 32)",
              std::tuple(sl::borrow<2>(seen.shape), sl::borrow<2>(seen.strides), seen.dtype.code, seen.dtype.bits));
  CHECK_SHOWS("[[0, 1, 2], [3, 4, 5]]", sl::borrow<2, 3>(static_cast<const float*>(seen.data)));
  managed->deleter(managed);
}

TEST_CASE("what the receiver could spoil or outlive is copied") {
  const sl::tensor<const float, 2> read_only = counting<float, 2>();
  CHECK(sl::from_dlpack(sl::to_dlpack(read_only)).data() != read_only.data());
  CHECK_SHOWS("[1, 2]", sl::from_dlpack(sl::to_dlpack(read_only + 1)));
  CHECK_FAILS("invalid_argument: to_dlpack: expected numbers, got string[1]",
              sl::to_dlpack(sl::any_tensor(sl::tensor<std::string, 1>{"a"})));
}

TEST_CASE("every number type, a scalar and an empty tensor come back") {
  const auto round_trip = []<class T>(T value) {
    CHECK(sl::from_dlpack<T>(sl::to_dlpack(sl::tensor<T>(value)))() == value);
  };
  std::apply([&](auto... each) { (round_trip(each), ...); },
             std::tuple(true, std::int8_t{-1}, std::int16_t{-2}, -3, -4L, std::uint8_t{1}, std::uint16_t{2}, 3U, 4UL,
                        sl::float16(1), 2.f, 3.0));
  CHECK(sl::from_dlpack<int, 0, 3>(sl::to_dlpack(sl::zeros<int, dyn, 3>(0))).empty());
}

TEST_CASE("an imported tensor is deleted once, by its last handle") {
  foreign_matrix given;
  auto row = sl::from_dlpack<float, dyn, 3>(&given.managed)[1];
  CHECK((row.data() == &given.values[4] && given.deleted == 0));
  row = {};
  CHECK(given.deleted == 1);
}

TEST_CASE("a refused tensor is still the caller's") {
  const auto refuses = [](const char* pattern, const auto& spoil) {
    foreign_matrix given;
    spoil(given.managed.dl_tensor);
    CHECK_FAILS(std::string("invalid_argument: from_dlpack: ") + pattern,
                sl::from_dlpack<float, dyn, 3>(&given.managed));
    CHECK(given.deleted == 0);
  };
  ints column_major{1, 2};
  refuses("expected float32[?, 3], got float32[2, 2]", [](DLTensor& x) { x.shape[1] = 2; });
  refuses("expected float32[?, 3], got int32[2, 3]", [](DLTensor& x) { x.dtype.code = kDLInt; });
  refuses("*[-2, 3]*", [](DLTensor& x) { x.shape[0] = -2; });
  refuses("*strides [1, 2]*", [&](DLTensor& x) { x.strides = column_major.data(); });
  refuses("expected host memory*", [](DLTensor& x) { x.device.device_type = kDLCUDA; });
  refuses("no dtype*4 lanes", [](DLTensor& x) { x.dtype.lanes = 4; });
  refuses("*not aligned for float32", [](DLTensor& x) { x.byte_offset = 1; });
  refuses("*is null", [](DLTensor& x) { x.data = nullptr; });
}

#ifdef DLPACK_MAJOR_VERSION
TEST_CASE("a versioned tensor may be read-only") {
  auto* managed = sl::to_dlpack<DLManagedTensorVersioned>(counting<float, 2>());
  managed->flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
  CHECK_FAILS("*read-only*", sl::from_dlpack<float, 2>(managed));
  CHECK_SHOWS("[0, 1]", sl::from_dlpack<const float, 2>(managed));
}
#endif

TEST_CASE("bfloat16 has DLPack's code") {
  DLManagedTensor* managed = sl::to_dlpack(sl::cast<sl::bfloat16>(counting<float, 2>()));
  CHECK((managed->dl_tensor.dtype.code == kDLBfloat && managed->dl_tensor.dtype.bits == 16));
  CHECK_SHOWS("[0, 1]", sl::from_dlpack<sl::bfloat16, 2>(managed));
}
