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

set(includes "$<TARGET_PROPERTY:bench_support,INCLUDE_DIRECTORIES>")
target_compile_definitions(bench_compile PRIVATE
  "SLUICE_COMPILE=\"${CMAKE_CXX_COMPILER} -std=c++20 -O2 -I'$<JOIN:${includes},' -I'>' -c -o /dev/null\""
  "SLUICE_INPUTS=\"${CMAKE_CURRENT_SOURCE_DIR}/inputs\"")
