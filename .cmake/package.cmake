# What is installed beside the CMake package, and the Debian package that `cpack` makes of it all.

# sluice.pc finds the headers from its own place, so the installed tree can be moved.
file(RELATIVE_PATH sluice_pc_to_headers ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/sluice.pc.in sluice.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/sluice.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)
install(FILES share/gdb/sluice_printers.py DESTINATION ${CMAKE_INSTALL_DATADIR}/sluice/gdb)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME libsluice-dev)
  set(CPACK_PACKAGE_CONTACT "The sluice developers")
  set(CPACK_PACKAGE_DESCRIPTION "A header-only C++20 library that gets data into machine-learning models.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE all)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
      "libeigen3-dev (>= 3.4), libboost1.81-dev | libboost-dev (>= 1.81), librange-v3-dev, zlib1g-dev")
  # For the components.
  string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS
         libarchive-dev libbz2-dev libcurl4-openssl-dev libdlpack-dev libgif-dev libjpeg-dev liblz4-dev liblzma-dev
         libopenmpi-dev libpcre2-dev libpng-dev libsimdjson-dev libsndfile1-dev libsoxr-dev libtiff-dev libutf8proc-dev
         libwebp-dev libzstd-dev)
  include(CPack)
endif()
