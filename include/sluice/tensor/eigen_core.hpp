#pragma once
// Includes Eigen as a system header, so that its warnings stay out of a build that finds it with -I.
#include <sluice/core/intrinsics.hpp>

#pragma GCC system_header
#if defined(SLUICE_UNSET_) && defined(__AVX512F__)
// Eigen asks for unset lanes too, of which GCC 12 warns: see intrinsics.hpp.
#define _mm512_undefined_ps _mm512_setzero_ps
#define _mm512_undefined_pd _mm512_setzero_pd
#include <Eigen/Core>
#undef _mm512_undefined_ps
#undef _mm512_undefined_pd
#else
#include <Eigen/Core>
#endif
