# The same tests run against a stand-in for the runtime, and against the real one. With no device, those that
# need one are reported as skipped.
add_library(cuda_cases OBJECT cuda/cuda_test.cpp ${page_sources_cuda})
target_link_libraries(cuda_cases PUBLIC test_support sluice::cuda)
add_executable(cuda_stand_in cuda/stand_in.cpp cuda/stand_in_test.cpp)
add_executable(cuda_device cuda/no_device.cpp)
foreach(runtime stand_in device)
  target_link_libraries(cuda_${runtime} PRIVATE cuda_cases test_main test_support)
  add_script_test(cuda ${runtime} $<TARGET_FILE:cuda_${runtime}>)
  add_dependencies(tests_cuda cuda_${runtime})
endforeach()
add_script_test(cuda no_device $<TARGET_FILE:cuda_device> "with no device*")
set_tests_properties(cuda.device PROPERTIES SKIP_RETURN_CODE 77)
add_script_test(cuda package ${here}/package/check installed ${CMAKE_CXX_COMPILER} cuda)
