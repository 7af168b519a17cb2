#pragma once

/// The instruction set and the definitions that the library was built with.
extern "C" const char* checked_level();
