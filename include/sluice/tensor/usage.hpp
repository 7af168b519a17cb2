#pragma once
#include <sluice/core/usage.hpp>
#include <sluice/tensor/view.hpp>

// How the operations on tensors are written, for the error of a call that is written otherwise.
namespace sluice::inline SLUICE_ABI {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SLUICE_REDUCTION_USAGE(name)                  \
  SLUICE_USAGE(name, #name "(x)", #name "<Axis>(x)"); \
  template <fixed_string>                             \
  auto name(detail::anything) -> mistake<diagnostic::write_it_as<#name "<axis<\"name\">>(x)">>
// NOLINTEND(bugprone-macro-parentheses)
SLUICE_REDUCTION_USAGE(sum);
SLUICE_REDUCTION_USAGE(prod);
SLUICE_REDUCTION_USAGE(mean);
SLUICE_REDUCTION_USAGE(variance);
SLUICE_REDUCTION_USAGE(logsumexp);
SLUICE_REDUCTION_USAGE(argmin);
SLUICE_REDUCTION_USAGE(argmax);
SLUICE_REDUCTION_USAGE(any);
SLUICE_REDUCTION_USAGE(all);
#undef SLUICE_REDUCTION_USAGE
SLUICE_USAGE(min, "min(x)", "min<Axis>(x)", "minimum(a, b)");
SLUICE_USAGE(max, "max(x)", "max<Axis>(x)", "maximum(a, b)");

SLUICE_USAGE(softmax, "softmax<Axis>(x)");
SLUICE_USAGE(log_softmax, "log_softmax<Axis>(x)");
SLUICE_USAGE(cumsum, "cumsum<Axis>(x)");
SLUICE_USAGE(argsort, "argsort<Axis>(x)");
SLUICE_USAGE(flip, "flip<Axis>(x)");
SLUICE_USAGE(expand_dims, "expand_dims<Axis>(x)");
SLUICE_USAGE(squeeze, "squeeze<Axis>(x)");
SLUICE_USAGE(concat, "concat<Axis>(a, b)");
SLUICE_USAGE(stack, "stack<Axis>(a, b)");
SLUICE_USAGE(transpose, "transpose(x)", "transpose<2, 0, 1>(x)");
SLUICE_USAGE(slice, "slice<Axis>(x, start, count)");
SLUICE_USAGE(pad, "pad<Axis>(x, before, after, value)");
SLUICE_USAGE(gather, "gather<Axis>(x, indices)");
SLUICE_USAGE(take_along, "take_along<Axis>(x, indices)");
SLUICE_USAGE(top_k, "top_k<Axis>(x, count)");
SLUICE_USAGE(reshape, "reshape<4, 3>(x)", "reshape<dyn, 3>(x)");
SLUICE_USAGE(zeros, "zeros<float, 2, 3>()", "zeros<float, dyn, 3>(rows)");
SLUICE_USAGE(full, "full<float, 2, 3>(value)");
SLUICE_USAGE(one_hot, "one_hot<Classes>(x)", "one_hot(x, classes)");
SLUICE_USAGE(einsum, "einsum<\"ij,jk->ik\">(a, b)");
SLUICE_USAGE(rearrange, "rearrange<\"a b -> b a\">(x)");
// NumPy's lists of tensors.
auto concat(std::initializer_list<detail::anything>, detail::anything = 0)
    -> mistake<diagnostic::write_it_as<"concat<Axis>(a, b)">>;
auto stack(std::initializer_list<detail::anything>, detail::anything = 0)
    -> mistake<diagnostic::write_it_as<"stack<Axis>(a, b)">>;

SLUICE_USAGE(uniform, "philox random(seed);", "uniform(random, low, high)");
SLUICE_USAGE(normal, "philox random(seed);", "normal(random)");
SLUICE_USAGE(bernoulli, "philox random(seed);", "bernoulli(random, probability)");
SLUICE_USAGE(beta, "philox random(seed);", "beta(random, a, b)");
SLUICE_USAGE(uniform_like, "philox random(seed);", "uniform_like(x, random)");
SLUICE_USAGE(normal_like, "philox random(seed);", "normal_like(x, random)");

namespace detail {

template <dense A, dense B>
auto operator&(const A&, const B&) -> mistake<diagnostic::write_it_as<"a && b">>;
template <dense A, dense B>
auto operator|(const A&, const B&) -> mistake<diagnostic::write_it_as<"a || b">>;

}  // namespace detail

}  // namespace sluice::inline SLUICE_ABI
