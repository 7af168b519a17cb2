#include <sluice/interop/dlpack.hpp>
#include <sluice/interop/torch.hpp>

#include <ATen/DLConvertor.h>

#include "support/test.hpp"  // Last, so that its CHECK replaces libtorch's.

TEST_CASE("libtorch shares a batch, which is not reused while it is held") {
  std::vector<at::Tensor> kept;
  for (const auto& batch :
       sl::from_tensor_slices(sl::record{"x"_f = counting<float, 6, 2>(), "y"_f = counting<int, 6>()}) | sl::batch(2)) {
    const auto [x, y] = sl::to_torch(batch);
    CHECK((x.data_ptr() == batch["x"_f].data() && y.scalar_type() == at::kInt));
    kept.push_back(x);
  }
  CHECK_SHOWS("[[0, 1], [2, 3], [4, 5], [6, 7], [8, 9], [10, 11]]", sl::from_torch<float, 6, 2>(at::cat(kept)));
}

TEST_CASE("scalars, expressions, read-only tensors and dictionaries go to libtorch") {
  const sl::tensor<const float, 2> read_only = counting<float, 2>();
  sl::to_torch(read_only).add_(5);
  CHECK_SHOWS("[0, 1]", read_only);
  CHECK_SHOWS("[false, true]", sl::from_torch(sl::to_torch(read_only > 0)));
  CHECK(sl::to_torch(2.5).item<double>() == 2.5);
  CHECK(sl::to_torch(sl::tensor_map{{"a", sl::zeros<int, 0, 3>()}}).at("a").size(1) == 3);
  CHECK_FAILS("invalid_argument: to_torch: libtorch has no uint32*", sl::to_torch(sl::zeros<unsigned, 1>()));
}

TEST_CASE("a tensor from libtorch keeps its storage alive") {
  at::Tensor theirs = at::arange(6.f).reshape({2, 3}).requires_grad_();
  const c10::weak_intrusive_ptr<c10::StorageImpl> storage = theirs.storage().getWeakStorageImpl();
  auto row = sl::from_torch<float, dyn, 3>(theirs)[1];
  CHECK(row.data() == theirs.data_ptr<float>() + 3);
  theirs.reset();
  CHECK_SHOWS("[3, 4, 5]", row);
  CHECK(!storage.expired());
  row = {};
  CHECK(storage.expired());
}

TEST_CASE("what comes from libtorch is checked") {
  const at::Tensor x = at::zeros({2, 3});
  CHECK_FAILS("invalid_argument: from_torch: expected float32[?, 4], got float32[2, 3]",
              sl::from_torch<float, dyn, 4>(x));
  CHECK_FAILS("*expected float64[2, 3], got float32[2, 3]", sl::from_torch<double, 2, 3>(x));
  CHECK_FAILS("*the shape [3, 2] with the strides [1, 3]*", sl::from_torch(x.t()));
  CHECK_FAILS("*ComplexFloat*", sl::from_torch(x.to(at::kComplexFloat)));
  CHECK(sl::from_torch(x.to(at::kBFloat16)).dtype() == sl::dtype::bfloat16);
  CHECK_FAILS("*on the CPU, got one on meta", sl::from_torch(x.to(at::kMeta)));
  CHECK_FAILS("*undefined", sl::from_torch(at::Tensor()));
  CHECK_FAILS("*use sparse_from_torch", sl::from_torch(x.to_sparse()));
  CHECK_FAILS("*expected a sparse COO tensor", sl::sparse_from_torch<float, 2>(x));
  CHECK_FAILS("*expected 3 sparse axes, got 2 in the shape [2, 3]", sl::sparse_from_torch<float, 3>(x.to_sparse()));
  CHECK_FAILS("*call coalesce() first",
              sl::sparse_from_torch<float, 1>(at::sparse_coo_tensor(at::zeros({1, 2}, at::kLong), at::ones({2}), {3})));
}

TEST_CASE("a sparse tensor's values are shared both ways") {
  const sl::sparse_tensor<float, 2> ours({{0, 2}, {1, 0}, {1, 1}}, {1, 2, 3}, {2, 3});
  const at::Tensor theirs = sl::to_torch(ours);
  CHECK((theirs.values().data_ptr() == ours.values().data() && theirs.indices().is_contiguous()));
  CHECK_SHOWS("[[0, 0, 1], [2, 3, 0]]", sl::from_torch(theirs.to_dense()));
  CHECK_SHOWS("[[2], [3]]", sl::from_torch(at::mm(theirs, at::arange(3.f).reshape({3, 1}))));

  const auto back = sl::sparse_from_torch<float, 2>(theirs);
  CHECK((back.values().data() == ours.values().data() && to_string(back) == to_string(ours)));
  CHECK(to_string(sl::sparse_from_torch<float, 2>(theirs.to_dense().to_sparse())) == to_string(ours));
  CHECK(sl::sparse_from_torch<float, 2>(sl::to_torch(sl::sparse_tensor<float, 2>())).nnz() == 0);
}

TEST_CASE("libtorch's kernels read a sparse tensor's indices rightly") {
  const sl::sparse_tensor<float, 2> ours({{0, 1}, {0, 3}, {2, 0}, {3, 2}, {3, 3}}, {1, 2, 3, 4, 5}, {4, 4});
  CHECK_SHOWS("[7, 0, 0, 23]", sl::from_torch(sl::to_torch(ours).to_sparse_csr().matmul(at::arange(4.f))));
}

TEST_CASE("libtorch's DLPack tensors and ours are the same") {
  const auto ours = counting<std::int64_t, 2, 2>();
  const at::Tensor theirs = at::fromDLPack(sl::to_dlpack(ours));
  CHECK((theirs.data_ptr() == ours.data() && theirs[1][0].item<int>() == 2));
  CHECK(sl::from_dlpack<std::int64_t, 2, 2>(at::toDLPack(theirs)).data() == ours.data());
}

TEST_CASE("bfloat16 is libtorch's") {
  const at::Tensor shared = sl::to_torch(sl::cast<sl::bfloat16>(counting<float, 2>()));
  CHECK(shared.scalar_type() == at::kBFloat16);
  CHECK_SHOWS("[0, 2]", sl::from_torch<sl::bfloat16, 2>(shared + shared));
}
