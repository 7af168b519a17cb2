#pragma once

// The library's version. It is part of every symbol's name, so two versions can share a process.
// NOLINTBEGIN(modernize-macro-to-enum): for the preprocessor
#define SLUICE_VERSION_MAJOR 0
#define SLUICE_VERSION_MINOR 2
#define SLUICE_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)
#define SLUICE_ABI v0_2
// For the types that compile errors show, which are in plain `sluice`: GCC prints an inline namespace, but not a tag.
#define SLUICE_ABI_TAG [[gnu::abi_tag("v0_2")]]

/// Once it is declared here, `namespace sluice::detail` opens this namespace.
namespace sluice::inline SLUICE_ABI::detail {}
