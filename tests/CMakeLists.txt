find_package(Catch2 CONFIG REQUIRED)

add_library(test_main OBJECT support/main.cpp)
target_link_libraries(test_main PUBLIC Catch2::Catch2)
target_compile_features(test_main PUBLIC cxx_std_20)

add_library(test_support OBJECT support/files.cpp support/json.cpp support/suite.cpp support/test.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC sluice_strict Catch2::Catch2)
target_compile_definitions(test_support PUBLIC SLUICE_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
# GCC otherwise spends a tenth of its time collecting garbage, which frees little.
target_compile_options(test_support PUBLIC $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>)
target_precompile_headers(test_support PRIVATE support/test.hpp)

# A folder is a label and a program, `tests_<label>`, and each *_test.cpp in it is one CTest test.
# Files are compiled several at a time, because they instantiate much the same templates.
function(add_test_executable label)
  add_executable(tests_${label} ${ARGN})
  target_link_libraries(tests_${label} PRIVATE test_main test_support)
  target_precompile_headers(tests_${label} REUSE_FROM test_support)
  set_target_properties(tests_${label} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 4)
endfunction()
function(add_test_program label)
  add_test_executable(${label} ${ARGN})
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM stem)
    string(REGEX REPLACE "_test$" "" name ${label}.${stem})
    add_test(NAME ${name} COMMAND tests_${label} --filenames-as-tags "[#${stem}]" --warn NoAssertions)
    set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 600 FAIL_REGULAR_EXPRESSION "No test cases matched")
  endforeach()
endfunction()

foreach(label core tensor data io lookup feed seq2seq boosting operations allocation conformance samples formats fuzz)
  file(GLOB sources CONFIGURE_DEPENDS ${label}/*_test.cpp)
  add_test_program(${label} ${sources})
endforeach()
# These are large enough to keep a core busy each.
set_source_files_properties(conformance/datasets_test.cpp conformance/feeders_test.cpp conformance/lookup_test.cpp
                            conformance/samplers_test.cpp conformance/sparse_test.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_sources(tests_allocation PRIVATE allocation/heap.cpp)
# One unit, since its pipelines are made of the same few parts.
set_target_properties(tests_formats PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

include(docs/extract.cmake)
add_test_program(docs ${page_sources})

# These run the compiler or read the sources, so there is nothing to build first.
function(add_script_test label name)
  if(NOT TARGET tests_${label})
    add_custom_target(tests_${label})
  endif()
  add_test(NAME ${label}.${name} COMMAND ${ARGN} COMMAND_EXPAND_LISTS)
  set_tests_properties(${label}.${name} PROPERTIES LABELS ${label} TIMEOUT 600)
endfunction()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(compile ${CMAKE_CXX_COMPILER} -std=c++20 "-I$<JOIN:$<TARGET_PROPERTY:test_support,INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")
add_script_test(compile_fail cases ${here}/compile_fail/check ${compile})
add_script_test(package layers ${here}/package/check_layers)
foreach(route installed subdirectory fetched)
  add_script_test(package ${route} ${here}/package/check ${route} ${CMAKE_CXX_COMPILER})
endforeach()
add_script_test(package plain ${here}/package/check plain ${compile})

foreach(component ${SLUICE_COMPONENTS})
  if(component MATCHES "^(cuda|python)$")
    include(${component}/tests.cmake)
    continue()
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${component}/*_test.cpp interop/${component}*_test.cpp)
  list(APPEND sources ${page_sources_${component}})
  if(component STREQUAL mpi)
    add_test_executable(mpi ${sources})
    foreach(ranks 1 2 4)
      add_script_test(mpi ranks_${ranks} ${PROJECT_SOURCE_DIR}/.ci/ranks ${ranks} $<TARGET_FILE:tests_mpi>)
      set_tests_properties(mpi.ranks_${ranks} PROPERTIES PROCESSORS ${ranks})
    endforeach()
    add_script_test(mpi thread_level ${PROJECT_SOURCE_DIR}/.ci/ranks 1 $<TARGET_FILE:tests_mpi> [thread_level])
  else()
    add_test_program(${component} ${sources})
  endif()
  foreach(used ${component} ${page_components_${component}})
    target_link_libraries(tests_${component} PRIVATE sluice::${used})
  endforeach()
  if(component MATCHES "^(torch|mpi)$")  # Their flags differ from those of the precompiled header.
    set_target_properties(tests_${component} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  endif()
  add_script_test(${component} package ${here}/package/check installed ${CMAKE_CXX_COMPILER} ${component})
  if(component STREQUAL torch)  # Its targets need more of us in a subdirectory.
    add_script_test(torch fetched ${here}/package/check fetched ${CMAKE_CXX_COMPILER} torch)
  endif()
endforeach()
