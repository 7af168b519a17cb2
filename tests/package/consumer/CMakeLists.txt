cmake_minimum_required(VERSION 3.23)
project(consumer LANGUAGES CXX)

if(ROUTE STREQUAL installed)
  find_package(sluice 0.1 REQUIRED)
elseif(ROUTE STREQUAL subdirectory)
  add_subdirectory(${SLUICE} sluice)
else()
  include(FetchContent)
  FetchContent_Declare(sluice GIT_REPOSITORY file://${SLUICE} GIT_TAG main)
  FetchContent_MakeAvailable(sluice)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE sluice::sluice)

if(TARGET sluice_strict OR DEFINED Catch2_DIR OR DEFINED benchmark_DIR)
  message(FATAL_ERROR "sluice's own tests or flags reached a user's build")
endif()
