#pragma once

// What one build of side.cpp offers to a program that knows nothing of sluice.
struct side {
  /// Computes with its own kernels, and counts the wrong values.
  int (*compute)();
  /// Makes tensors, a record and a dataset, for another build to read and destroy.
  void* (*pack)();
  int (*unpack)(void*);
};

// Weak, since a program that loads the builds links neither.
extern "C" [[gnu::weak]] side first_side();
extern "C" [[gnu::weak]] side second_side();
