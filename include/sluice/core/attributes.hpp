#pragma once
#include <sluice/core/instruction_set.hpp>
#include <sluice/core/version.hpp>

// A fused loop must not depend on the inliner's budget, which at -O2 runs out on nested expressions.
// GCC also deletes an out-of-line function that only prefetches, taking it to have no effect.
#ifdef __OPTIMIZE__
#define SLUICE_INLINE [[gnu::always_inline]] inline
#define SLUICE_INLINE_LAMBDA __attribute__((always_inline))
#define SLUICE_FLATTEN [[gnu::flatten]]
#else
#define SLUICE_INLINE inline
#define SLUICE_INLINE_LAMBDA
#define SLUICE_FLATTEN
#endif
#define SLUICE_NOINLINE [[gnu::noinline]]
#define SLUICE_COLD [[gnu::cold, gnu::noinline]]
// For loops over axes: unrolled, their arrays become registers and static extents become constants.
#define SLUICE_UNROLL _Pragma("GCC unroll 8")

// Goes before a function that needs no template. A compiler instantiates all that an inline function uses, called or
// not, but leaves a template alone until something calls it.
#define SLUICE_ON_DEMAND template <class = void>

// Goes after such a function, if it is not overloaded or inline. With `sluice::precompiled` it is then compiled once,
// in that library, along with all that only it calls.
#if defined(SLUICE_BUILDING_PRECOMPILED)
#define SLUICE_PRECOMPILE(function) template decltype(function<>) function<>
#elif defined(SLUICE_USING_PRECOMPILED)
#define SLUICE_PRECOMPILE(function) extern template decltype(function<>) function<>
#else
#define SLUICE_PRECOMPILE(function) static_assert(true)
#endif
