// Needs one component's library, to compile and to link.
#if defined(WITH_torch)
#include <sluice/interop/torch.hpp>
#elif defined(WITH_mpi)
#include <sluice/interop/mpi.hpp>
#else
#include <sluice/interop/dlpack.hpp>
#endif

int main() try {
  const sluice::tensor<float, 2> x{1, 2};
#if defined(WITH_torch)
  return sluice::from_torch(sluice::to_torch(x)).data() == x.data() ? 0 : 1;
#elif defined(WITH_mpi)
  int started = 0;
  return MPI_Initialized(&started);
#else
  return sluice::from_dlpack(sluice::to_dlpack(x)).data() == x.data() ? 0 : 1;
#endif
} catch (...) {
  return 1;
}
