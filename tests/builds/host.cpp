// host [LIBRARY LIBRARY]: runs two builds of side.cpp in one process, linked in or loaded as Python loads modules.
#include "side.hpp"

#include <dlfcn.h>

#include <cstdio>

namespace {

side load(const char* path) {
  void* const library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* const first = dlsym(library, "first_side");
  return reinterpret_cast<side (*)()>(first != nullptr ? first : dlsym(library, "second_side"))();
}

}  // namespace

int main(int count, char** arguments) {
  const side a = count == 3 ? load(arguments[1]) : first_side();
  const side b = count == 3 ? load(arguments[2]) : second_side();
  int wrong = a.compute();
  wrong += b.compute();
  wrong += a.compute();
  wrong += a.unpack(b.pack());
  wrong += b.unpack(a.pack());
  std::printf("%d wrong values\n", wrong);
  return wrong == 0 ? 0 : 1;
}
