#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// Shapes, dense and sparse tensors, expressions and input concepts.
#include <sluice/core.hpp>
#include <sluice/tensor/any_tensor.hpp>
#include <sluice/tensor/apply.hpp>
#include <sluice/tensor/assign.hpp>
#include <sluice/tensor/broadcast.hpp>
#include <sluice/tensor/cast.hpp>
#include <sluice/tensor/codec.hpp>
#include <sluice/tensor/concat.hpp>
#include <sluice/tensor/eigen.hpp>
#include <sluice/tensor/flip.hpp>
#include <sluice/tensor/input.hpp>
#include <sluice/tensor/math.hpp>
#include <sluice/tensor/matmul.hpp>
#include <sluice/tensor/one_hot.hpp>
#include <sluice/tensor/operators.hpp>
#include <sluice/tensor/pad.hpp>
#include <sluice/tensor/print.hpp>
#include <sluice/tensor/reduce.hpp>
#include <sluice/tensor/reshape.hpp>
#include <sluice/tensor/slice.hpp>
#include <sluice/tensor/softmax.hpp>
#include <sluice/tensor/sparse.hpp>
#include <sluice/tensor/sparse_matrix.hpp>
#include <sluice/tensor/sparse_ops.hpp>
#include <sluice/tensor/tensor.hpp>
#include <sluice/tensor/transpose.hpp>
#include <sluice/tensor/where.hpp>
