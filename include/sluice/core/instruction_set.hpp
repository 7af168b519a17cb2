#pragma once
#include <sluice/core/version.hpp>

// SLUICE_ISA names the instruction set that this file is compiled for, such as `for_avx2_f16c_fma`. Code whose body or
// layout follows the flags goes in `inline namespace SLUICE_ISA`, so that no linker or loader swaps it for another's.

#if defined(__AVX512F__)
#define SLUICE_ISA_VECTORS avx512
#elif defined(__AVX2__)
#define SLUICE_ISA_VECTORS avx2
#elif defined(__AVX__)
#define SLUICE_ISA_VECTORS avx
#elif defined(__SSE4_2__)
#define SLUICE_ISA_VECTORS sse42
#elif defined(__SSE4_1__)
#define SLUICE_ISA_VECTORS sse41
#elif defined(__SSSE3__)
#define SLUICE_ISA_VECTORS ssse3
#elif defined(__SSE3__)
#define SLUICE_ISA_VECTORS sse3
#elif defined(__SSE2__)
#define SLUICE_ISA_VECTORS sse2
#elif defined(__ARM_FEATURE_SVE)
#define SLUICE_ISA_VECTORS sve
#elif defined(__ARM_NEON)
#define SLUICE_ISA_VECTORS neon
#else
#define SLUICE_ISA_VECTORS generic
#endif

// The extensions that the above does not imply, and that we or Eigen branch on.
#ifdef __AVX512BW__
#define SLUICE_ISA_BW bw
#else
#define SLUICE_ISA_BW
#endif
#ifdef __AVX512DQ__
#define SLUICE_ISA_DQ dq
#else
#define SLUICE_ISA_DQ
#endif
#ifdef __AVX512VL__
#define SLUICE_ISA_VL vl
#else
#define SLUICE_ISA_VL
#endif
#ifdef __AVX512VBMI__
#define SLUICE_ISA_VBMI _vbmi
#else
#define SLUICE_ISA_VBMI
#endif
#ifdef __AVX512ER__
#define SLUICE_ISA_ER _er
#else
#define SLUICE_ISA_ER
#endif
#if defined(__AVX512BF16__) || defined(__ARM_FEATURE_BF16)
#define SLUICE_ISA_BF16 _bf16
#else
#define SLUICE_ISA_BF16
#endif
#if defined(__AVX512FP16__) || defined(__ARM_FEATURE_FP16_VECTOR_ARITHMETIC)
#define SLUICE_ISA_HALF _fp16
#elif defined(__F16C__)
#define SLUICE_ISA_HALF _f16c
#else
#define SLUICE_ISA_HALF
#endif
#ifdef __FMA__
#define SLUICE_ISA_FMA _fma
#else
#define SLUICE_ISA_FMA
#endif

// What the user has told Eigen. Its own headers define the alignment too, so only one that is not the default counts.
#if defined(EIGEN_DONT_VECTORIZE)
#define SLUICE_ISA_EIGEN _scalar
#elif defined(EIGEN_DONT_ALIGN) || (defined(EIGEN_MAX_ALIGN_BYTES) && EIGEN_MAX_ALIGN_BYTES == 0)
#define SLUICE_ISA_EIGEN _align0
#elif !defined(EIGEN_MAX_ALIGN_BYTES)
#define SLUICE_ISA_EIGEN
#elif EIGEN_MAX_ALIGN_BYTES == 16 && defined(__AVX__)
#define SLUICE_ISA_EIGEN _align16
#elif EIGEN_MAX_ALIGN_BYTES == 32 && (defined(__AVX512F__) || !defined(__AVX__))
#define SLUICE_ISA_EIGEN _align32
#elif EIGEN_MAX_ALIGN_BYTES == 64 && !defined(__AVX512F__)
#define SLUICE_ISA_EIGEN _align64
#elif EIGEN_MAX_ALIGN_BYTES > 64
#define SLUICE_ISA_EIGEN _align128
#else
#define SLUICE_ISA_EIGEN
#endif

#define SLUICE_ISA_PASTE(a, b, c, d, e, f, g, h, i, j) for_##a##b##c##d##e##f##g##h##i##j
#define SLUICE_ISA_NAME(...) SLUICE_ISA_PASTE(__VA_ARGS__)
#define SLUICE_ISA                                                                                                 \
  SLUICE_ISA_NAME(SLUICE_ISA_VECTORS, SLUICE_ISA_BW, SLUICE_ISA_DQ, SLUICE_ISA_VL, SLUICE_ISA_VBMI, SLUICE_ISA_ER, \
                  SLUICE_ISA_BF16, SLUICE_ISA_HALF, SLUICE_ISA_FMA, SLUICE_ISA_EIGEN)
