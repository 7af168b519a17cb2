# Turns each page's C++ into a test, and lists the files in `page_sources`. A page's blocks run in order
# in one function. A block that starts with `struct`, `template` or `#include` stands outside it.
# A page that includes a component's header is listed in `page_sources_<component>` instead, for the last of them,
# and `page_components_<component>` has the others. It is left out unless all of them are built.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
set(page_sources)
foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  string(MAKE_C_IDENTIFIER ${name} name)
  file(READ ${page} rest)
  set(outside "")
  set(inside "")
  while(rest MATCHES "```cpp\n(.*)")
    set(rest "${CMAKE_MATCH_1}")
    string(FIND "${rest}" "```" end)
    string(SUBSTRING "${rest}" 0 ${end} block)
    if(block MATCHES "^(struct|template|#include)")
      string(APPEND outside "${block}")
    else()
      string(APPEND inside "${block}")
    endif()
  endwhile()
  if(outside MATCHES "int main\\(\\)")
    string(REPLACE "int main()" "void ${name}_main()" outside "${outside}")
    string(PREPEND inside "${name}_main();\n")
  endif()
  if(NOT inside STREQUAL "")
    set(source ${CMAKE_CURRENT_BINARY_DIR}/docs/${name}_page_test.cpp)
    file(CONFIGURE OUTPUT ${source} CONTENT [[
#include "support/files.hpp"
#include "support/test.hpp"
#include <fstream>
#include <iostream>
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
@outside@
TEST_CASE("the code in @name@ runs") {
  const test::working_folder folder;
  const auto page = [] {
@inside@
  };
  CHECK_NOTHROW(page());
}
]] @ONLY)
    sluice_components_of(${source} needed)
    set(absent ${needed})
    list(REMOVE_ITEM absent ${SLUICE_COMPONENTS} "")
    if(absent)
      continue()
    elseif(needed)
      list(GET needed -1 component)
      list(APPEND page_sources_${component} ${source})
      list(APPEND page_components_${component} ${needed})
    else()
      list(APPEND page_sources ${source})
    endif()
  endif()
endforeach()
