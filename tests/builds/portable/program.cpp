// Prints the level that the loader picked.
#include "kernels.hpp"

#include <cstdio>

int main() { std::puts(checked_level()); }
