# Programs that use sluice::precompiled. The first two have the same flags, and so share a header.
add_compile_options(-Wall -Wextra -Werror)
file(CONFIGURE OUTPUT second.cpp CONTENT "int main() { return sluice::sum(sluice::zeros<float, 64>() + 1.F) != 64; }\n")

add_executable(first ../main.cpp)
add_executable(second ${CMAKE_CURRENT_BINARY_DIR}/second.cpp own_flags.cpp)
add_executable(other ../main.cpp)
foreach(program first second other)
  target_link_libraries(${program} PRIVATE sluice::precompiled)
endforeach()
target_compile_definitions(other PRIVATE EIGEN_DONT_VECTORIZE)
set_source_files_properties(own_flags.cpp PROPERTIES COMPILE_OPTIONS -O2)
