#pragma once
#include <sluice/core/attributes.hpp>

// `deferred`, with which a template costs nothing until it is used.
namespace sluice::inline SLUICE_ABI::detail {

template <class T, class Parameter>
struct deferral {
  using type = T;
};

/// `T`, spelled so that it depends on a template's parameter. A compiler works out every expression of known types
/// where the template is written, and for one of tensors or datasets that means instantiating all its nodes.
template <class T, class Parameter>
using deferred = typename deferral<T, Parameter>::type;

}  // namespace sluice::inline SLUICE_ABI::detail
