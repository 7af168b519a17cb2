# What the library and each component need. Both the build and the installed package use this file, and each defines
# sluice_find_package in its own way first.

set(sluice_known_components archive arrow cuda dlpack image json mpi parquet python tokenizer torch)

set(sluice_libraries Eigen3::Eigen Boost::headers range-v3::range-v3 ZLIB::ZLIB Threads::Threads)
set(sluice_archive_libraries LibArchive::LibArchive)
set(sluice_cuda_libraries sluice::cudart)
set(sluice_dlpack_libraries dlpack::dlpack)
set(sluice_image_libraries JPEG::JPEG PNG::PNG)
set(sluice_json_libraries simdjson::simdjson)
set(sluice_mpi_libraries MPI::MPI_CXX)
set(sluice_parquet_libraries Parquet::parquet_shared Arrow::arrow_shared)
set(sluice_tokenizer_libraries simdjson::simdjson sluice::pcre2 sluice::utf8proc)
set(sluice_torch_libraries torch)

# For a library that often comes without a CMake package. Further arguments are places to look.
function(sluice_import name header library)
  if(NOT TARGET sluice::${name})
    find_path(SLUICE_${name}_HEADERS ${header} HINTS ${ARGN} PATH_SUFFIXES include REQUIRED)
    find_library(SLUICE_${name}_LIBRARY ${library} HINTS ${ARGN} PATH_SUFFIXES lib64 lib REQUIRED)
    add_library(sluice::${name} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(sluice::${name} PROPERTIES IMPORTED_LOCATION ${SLUICE_${name}_LIBRARY}
                                                     INTERFACE_INCLUDE_DIRECTORIES ${SLUICE_${name}_HEADERS})
  endif()
endfunction()

macro(sluice_find_libraries)
  # Eigen's package refuses a request for 3.4 when it is 5, so the headers check that version themselves.
  sluice_find_package(Eigen3 CONFIG)
  sluice_find_package(range-v3 CONFIG)
  sluice_find_package(ZLIB)
  sluice_find_package(Threads)
  # Boost's headers often come without its CMake package.
  find_package(Boost 1.81 CONFIG QUIET)
  if(NOT TARGET Boost::headers)
    find_path(SLUICE_BOOST_HEADERS boost/unordered/unordered_flat_map.hpp REQUIRED)
    add_library(Boost::headers INTERFACE IMPORTED)
    target_include_directories(Boost::headers INTERFACE ${SLUICE_BOOST_HEADERS})
  endif()
endmacro()

macro(sluice_find_component component)
  if("${component}" STREQUAL "archive")
    sluice_find_package(LibArchive)
  elseif("${component}" STREQUAL "cuda")  # CMake's own search wants the whole toolkit.
    sluice_import(cudart cuda_runtime_api.h cudart ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_PATH} /usr/local/cuda)
  elseif("${component}" STREQUAL "dlpack")
    sluice_find_package(dlpack CONFIG)
  elseif("${component}" STREQUAL "image")
    sluice_find_package(JPEG)
    sluice_find_package(PNG)
  elseif("${component}" STREQUAL "json")
    sluice_find_package(simdjson CONFIG)
  elseif("${component}" STREQUAL "mpi")
    sluice_find_package(MPI COMPONENTS CXX)
  elseif("${component}" STREQUAL "parquet")
    sluice_find_package(Arrow CONFIG)
    sluice_find_package(Parquet CONFIG)
  elseif("${component}" STREQUAL "python")  # nanobind_add_module links the rest.
    sluice_find_package(Python 3.9 COMPONENTS Interpreter Development.Module)
    execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE sluice_nanobind_dir
                    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    sluice_find_package(nanobind CONFIG HINTS ${sluice_nanobind_dir})
  elseif("${component}" STREQUAL "tokenizer")
    sluice_find_package(simdjson CONFIG)
    sluice_import(pcre2 pcre2.h pcre2-8)
    sluice_import(utf8proc utf8proc.h utf8proc)
  elseif("${component}" STREQUAL "torch")
    sluice_find_package(Torch CONFIG)
  endif()
endmacro()
