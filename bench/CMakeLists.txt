find_package(benchmark CONFIG REQUIRED)

add_library(bench_support OBJECT support/harness.cpp)
target_include_directories(bench_support PUBLIC .)
target_link_libraries(bench_support PUBLIC sluice_strict benchmark::benchmark)
target_compile_definitions(bench_support PRIVATE SLUICE_RELEASE="${PROJECT_VERSION}")

# One program a workload, so that running one compiles no other.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/(support|inputs)/[^/]*$")
foreach(source IN LISTS sources)
  sluice_add_program(bench ${source} bench_support)
endforeach()
file(GLOB sources CONFIGURE_DEPENDS data/everyday/*.cpp)
target_sources(bench_everyday PRIVATE ${sources})

# `compile` times the README's own program, beside the files of inputs/.
set(inputs ${CMAKE_CURRENT_BINARY_DIR}/inputs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md)
file(READ ${PROJECT_SOURCE_DIR}/README.md readme)
string(REGEX MATCH "```cpp\n([^`]*)```" program "${readme}")
file(WRITE ${inputs}/readme.cpp "${CMAKE_MATCH_1}")
foreach(name eigen_core.cpp include.cpp)
  configure_file(inputs/${name} ${inputs}/${name} COPYONLY)
endforeach()
set(includes "$<TARGET_PROPERTY:bench_support,INCLUDE_DIRECTORIES>")
target_compile_definitions(bench_compile PRIVATE
  "SLUICE_COMPILE=\"${CMAKE_CXX_COMPILER} -std=c++20 -O2 -I'$<JOIN:${includes},' -I'>'\""
  "SLUICE_INPUTS=\"${inputs}\"")
