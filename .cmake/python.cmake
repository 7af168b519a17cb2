# A Python module that runs on any x86-64 processor, at the speed of that processor's level.
include_guard(GLOBAL)

# sluice_add_python_module(name sources...)
# `name` is the target to link with components. The module, its libraries and its type stubs are installed at the top.
function(sluice_add_python_module name)
  sluice_find_component(python)  # Its variables are otherwise only in the folder that found it.
  sluice_add_portable_library(${name} DESTINATION ${name}.libs ${ARGN})
  nanobind_build_library(nanobind-static AS_SYSINCLUDE)
  target_link_libraries(${name} PRIVATE nanobind-static sluice::python)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden OUTPUT_NAME ${name}_pipelines)

  # Python opens a module by its path, and so cannot pick a level. This one is empty, and needs the library by name.
  file(CONFIGURE OUTPUT ${name}_module.cpp CONTENT "")
  add_library(${name}_module MODULE ${CMAKE_CURRENT_BINARY_DIR}/${name}_module.cpp)
  nanobind_extension(${name}_module)
  # The older kind of search path leaves the interpreter's own in force. Without that, the module would load the
  # system's C++ library, which can be too old for a PyTorch that is imported after it.
  target_link_options(${name}_module PRIVATE "$<$<PLATFORM_ID:Linux>:LINKER:--no-as-needed$<COMMA>--disable-new-dtags>")
  target_link_libraries(${name}_module PRIVATE ${name})
  set_target_properties(${name}_module PROPERTIES OUTPUT_NAME ${name} INSTALL_RPATH $ORIGIN/${name}.libs)
  install(TARGETS ${name}_module LIBRARY DESTINATION .)

  nanobind_add_stub(${name}_stubs MODULE ${name} OUTPUT ${name}.pyi PYTHON_PATH $<TARGET_FILE_DIR:${name}_module>
                    DEPENDS ${name}_module)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pyi DESTINATION .)
endfunction()
