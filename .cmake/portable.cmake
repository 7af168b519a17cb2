# A shared library that is built for each level of x86-64, of which glibc's loader picks the best that the processor runs.
include_guard(GLOBAL)

# sluice_add_portable_library(name [DESTINATION folder] sources...)
# `name` is the library for any processor, and the one to link and to set up. All levels are installed, by default in
# the usual folder for libraries. The property SLUICE_LEVELS lists the targets of the others.
function(sluice_add_portable_library name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" DESTINATION "")
  if(NOT DEFINED given_DESTINATION)
    include(GNUInstallDirs)
    set(given_DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
  add_library(${name} SHARED ${given_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE sluice::sluice)
  install(TARGETS ${name} LIBRARY DESTINATION ${given_DESTINATION})
  if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64"
     OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
    return()
  endif()

  # Or the program's own, slower copy of an inline function would replace the library's.
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic-functions)
  foreach(level x86-64-v2 x86-64-v3 x86-64-v4)
    add_library(${name}_${level} SHARED)
    set_target_properties(${name}_${level} PROPERTIES
      SLUICE_LEVEL ${level} LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:${name}>/glibc-hwcaps/${level})
    set_property(TARGET ${name} APPEND PROPERTY SLUICE_LEVELS ${name}_${level})
    install(TARGETS ${name}_${level} LIBRARY DESTINATION ${given_DESTINATION}/glibc-hwcaps/${level})
  endforeach()
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]] CALL sluice_complete_levels ${name})")
endfunction()

# Runs last, when the user has said all about `name`, and says the same of each level.
function(sluice_complete_levels name)
  foreach(property INSTALL_RPATH BUILD_RPATH MANUALLY_ADDED_DEPENDENCIES SLUICE_LEVELS)
    get_target_property(its_${property} ${name} ${property})
  endforeach()
  string(MAKE_C_IDENTIFIER ${name}_EXPORTS symbol)
  set(copied
      BUILD_RPATH_USE_ORIGIN BUILD_WITH_INSTALL_RPATH COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_FLAGS COMPILE_OPTIONS
      COMPILE_WARNING_AS_ERROR CXX_EXTENSIONS CXX_STANDARD CXX_STANDARD_REQUIRED CXX_VISIBILITY_PRESET C_STANDARD
      C_VISIBILITY_PRESET DEFINE_SYMBOL DISABLE_PRECOMPILE_HEADERS EXCLUDE_FROM_ALL INCLUDE_DIRECTORIES
      INSTALL_RPATH_USE_LINK_PATH INTERPROCEDURAL_OPTIMIZATION LIBRARY_OUTPUT_NAME LINK_DEPENDS LINK_DIRECTORIES LINK_FLAGS
      LINK_LIBRARIES LINK_OPTIONS OUTPUT_NAME PRECOMPILE_HEADERS PREFIX SOURCES SOVERSION SUFFIX UNITY_BUILD VERSION
      VISIBILITY_INLINES_HIDDEN)
  foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER ${configuration} configuration)
    list(APPEND copied ${configuration}_POSTFIX OUTPUT_NAME_${configuration} INTERPROCEDURAL_OPTIMIZATION_${configuration})
  endforeach()

  foreach(target IN LISTS its_SLUICE_LEVELS)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} DEFINE_SYMBOL ${symbol})
    foreach(property IN LISTS copied)
      get_property(is_set TARGET ${name} PROPERTY ${property} SET)
      if(is_set)
        get_property(value TARGET ${name} PROPERTY ${property})
        set_property(TARGET ${target} PROPERTY ${property} "${value}")
      endif()
    endforeach()
    # A level lies two folders further down.
    foreach(property INSTALL_RPATH BUILD_RPATH)
      if(its_${property})
        string(REGEX REPLACE "\\$(ORIGIN|{ORIGIN})" "$ORIGIN/../.." path "${its_${property}}")
        set_property(TARGET ${target} PROPERTY ${property} "${path}")
      endif()
    endforeach()
    if(its_MANUALLY_ADDED_DEPENDENCIES)
      add_dependencies(${target} ${its_MANUALLY_ADDED_DEPENDENCIES})
    endif()
    get_property(level TARGET ${target} PROPERTY SLUICE_LEVEL)
    target_compile_options(${target} PRIVATE -march=${level})
  endforeach()
  target_compile_options(${name} PRIVATE -march=x86-64)
  add_dependencies(${name} ${its_SLUICE_LEVELS})
endfunction()
