cmake_minimum_required(VERSION 3.23)
project(loader LANGUAGES CXX)

# In a project of your own, use find_package(sluice REQUIRED COMPONENTS image python), or FetchContent.
set(SLUICE_COMPONENTS image python)
add_subdirectory(../.. sluice)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# Without NOMINSIZE, nanobind would compile the pipelines for size and not for speed.
nanobind_add_module(loader NOMINSIZE loader.cpp)
target_link_libraries(loader PRIVATE sluice::image sluice::python)
install(TARGETS loader LIBRARY DESTINATION .)
