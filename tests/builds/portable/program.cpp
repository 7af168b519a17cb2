// Prints the level that the loader picked.
#include <cstdio>

extern "C" const char* checked_level();

int main() { std::puts(checked_level()); }
