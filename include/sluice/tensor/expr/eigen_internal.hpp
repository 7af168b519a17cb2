#pragma once
#include <sluice/core/intrinsics.hpp>

#include <sluice/tensor/eigen_core.hpp>

// Every use of `Eigen::internal`, which may change between Eigen's releases.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA::eigen {

/// Eigen 5 has mended `exp`, `log`, `floor` and `ceil`. Its major version follows 3.4's "4".
inline constexpr bool has_mended_functions = EIGEN_MAJOR_VERSION >= 5;

/// The widest vector that Eigen computes with.
template <class T>
using packet = typename Eigen::internal::packet_traits<T>::type;

template <class Functor>
inline constexpr bool has_packet_form = Eigen::internal::functor_traits<Functor>::PacketAccess != 0;

// Each has `operator()` on a value, and may have `packetOp`.
using Eigen::internal::scalar_ceil_op;
using Eigen::internal::scalar_cos_op;
using Eigen::internal::scalar_exp_op;
using Eigen::internal::scalar_expm1_op;
using Eigen::internal::scalar_floor_op;
using Eigen::internal::scalar_log1p_op;
using Eigen::internal::scalar_log_op;
using Eigen::internal::scalar_logistic_op;
using Eigen::internal::scalar_sin_op;
using Eigen::internal::scalar_tan_op;
using Eigen::internal::scalar_tanh_op;

/// The packet of as many `float16` as `packet<float>` has floats, where the processor converts between them.
#if defined(EIGEN_HAS_FP16_C) && defined(EIGEN_VECTORIZE_AVX)
using half_packet = packet<Eigen::half>;
#else
using half_packet = void;
#endif
using Eigen::internal::pcast;
using Eigen::internal::ploadu;
using Eigen::internal::pstoreu;

/// `product += a * b`. Eigen's operator takes another path for small sizes, whose rounding depends on the address.
template <class Product, class A, class B>
void add_product(Product& product, const A& a, const B& b) {
  Eigen::internal::generic_product_impl<A, B>::scaleAndAddTo(product, a, b, typename A::Scalar(1));
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA::eigen
