// Everyday pipelines that together use every operation, each beside the loops that an expert would write for it.
#include "data/everyday/compare.hpp"

void bench::define_workload() {
  add_images();
  add_audio();
  add_tables();
  add_tokens();
  add_series();
  add_layouts();
  add_functions();
  add_reductions();
  add_model_code();
}
