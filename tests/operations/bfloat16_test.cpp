#include "support/files.hpp"
#include "support/test.hpp"

TEST_CASE("the codes of dtypes, which checkpoints hold, are fixed") {
  const std::vector<std::string_view> names{"bool",   "int8",   "int16",   "int32",   "int64",   "uint8",  "uint16",
                                            "uint32", "uint64", "float16", "float32", "float64", "string", "bfloat16"};
  for (std::size_t code = 0; code < names.size(); ++code)
    CHECK(sl::name_of(static_cast<sl::dtype>(code)) == names[code]);
  static_assert(sl::dtype_of<sl::bfloat16> == sl::dtype::bfloat16 && sl::dtype_of<sl::float16> == sl::dtype::float16);
}

TEST_CASE("bfloat16 rounds to even, and is saved") {
  const auto x = sl::eval(sl::cast<sl::bfloat16>(sl::to_tensor({257.f, 259.f, 0x1p100f})));
  CHECK(sl::all(sl::cast<float>(x) == sl::to_tensor({256.f, 260.f, 0x1p100f})));
  CHECK_FAILS("invalid_argument: cast: * does not fit in int32", sl::eval(sl::cast<int>(x)));

  const test::working_folder folder;
  sl::save("state", x, sl::any_tensor(x));
  sl::tensor<sl::bfloat16, dyn> typed;
  sl::any_tensor any;
  sl::restore("state", typed, any);
  CHECK((to_string(typed) == to_string(x) && to_string(any) == to_string(x) && any.dtype() == sl::dtype::bfloat16));
  CHECK_FAILS("invalid_argument: write_npy: NumPy has no bfloat16*", sl::write_npy("x.npy", x));
}
