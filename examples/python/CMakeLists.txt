cmake_minimum_required(VERSION 3.23)
project(loader LANGUAGES CXX)

# In a project of your own, use find_package(sluice REQUIRED COMPONENTS image python), or FetchContent.
set(SLUICE_COMPONENTS image python)
add_subdirectory(../.. sluice)

sluice_add_python_module(loader loader.cpp)
target_link_libraries(loader PRIVATE sluice::image)
