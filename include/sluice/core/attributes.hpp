#pragma once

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
