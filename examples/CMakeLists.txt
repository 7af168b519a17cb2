file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  sluice_add_program(example ${source} sluice_strict)
endforeach()
