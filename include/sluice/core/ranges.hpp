#pragma once
#include <iterator>
#include <span>

// Only the range concepts are needed. libstdc++ has them in <span>, at a fraction of <ranges>' compile time.
#ifndef __GLIBCXX__
#include <ranges>
#endif
