cmake_minimum_required(VERSION 3.23)
project(portable LANGUAGES CXX)
find_package(sluice REQUIRED)

sluice_add_portable_library(kernels kernels.cpp)
# What is said afterwards must reach every level.
add_library(settings INTERFACE)
target_compile_definitions(settings INTERFACE FROM_LIBRARY=1)
target_link_libraries(kernels PRIVATE settings)
target_compile_definitions(kernels PRIVATE FROM_TARGET=1)
set_target_properties(kernels PROPERTIES SOVERSION 3)

add_executable(program program.cpp)
target_link_libraries(program PRIVATE kernels)
set_target_properties(program PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
install(TARGETS program)
