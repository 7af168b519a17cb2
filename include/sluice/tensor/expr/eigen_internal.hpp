#pragma once
#include <sluice/core/intrinsics.hpp>

#include <Eigen/Core>

// Every use of `Eigen::internal`, which may change between Eigen's releases.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA::eigen {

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

/// `product += a * b`. Eigen's operator takes another path for small sizes, whose rounding depends on the address.
template <class Product, class A, class B>
void add_product(Product& product, const A& a, const B& b) {
  Eigen::internal::generic_product_impl<A, B>::scaleAndAddTo(product, a, b, typename A::Scalar(1));
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA::eigen
