// A Python module of one pipeline.
#include <sluice/interop/python.hpp>

NB_MODULE(numbers_of_sluice, module) {
  sluice::def_dataset(module, "below", [](int stop) { return sluice::range(stop); });
}
