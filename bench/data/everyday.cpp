// Everyday pipelines over images, audio, tables, tokens and series, each beside the plain loop for it.
#include "data/everyday/compare.hpp"

void bench::define_workload() {
  add_images();
  add_audio();
  add_tables();
  add_tokens();
  add_series();
}
