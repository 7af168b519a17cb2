#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// Shapes, dense and sparse tensors, expressions and input concepts.
#include <sluice/core.hpp>
#include <sluice/tensor/any_tensor.hpp>
#include <sluice/tensor/codec.hpp>
#include <sluice/tensor/eigen.hpp>
#include <sluice/tensor/input.hpp>
#include <sluice/tensor/ops/apply.hpp>
#include <sluice/tensor/ops/assign.hpp>
#include <sluice/tensor/ops/broadcast.hpp>
#include <sluice/tensor/ops/cast.hpp>
#include <sluice/tensor/ops/concat.hpp>
#include <sluice/tensor/ops/flip.hpp>
#include <sluice/tensor/ops/math.hpp>
#include <sluice/tensor/ops/matmul.hpp>
#include <sluice/tensor/ops/one_hot.hpp>
#include <sluice/tensor/ops/operators.hpp>
#include <sluice/tensor/ops/pad.hpp>
#include <sluice/tensor/ops/reduce.hpp>
#include <sluice/tensor/ops/reshape.hpp>
#include <sluice/tensor/ops/slice.hpp>
#include <sluice/tensor/ops/softmax.hpp>
#include <sluice/tensor/ops/transpose.hpp>
#include <sluice/tensor/ops/where.hpp>
#include <sluice/tensor/print.hpp>
#include <sluice/tensor/sparse/matrix.hpp>
#include <sluice/tensor/sparse/operations.hpp>
#include <sluice/tensor/sparse/sparse_tensor.hpp>
#include <sluice/tensor/tensor.hpp>
