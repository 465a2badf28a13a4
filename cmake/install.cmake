# Installs the libraries and headers, with a CMake package and a pkg-config file. Both find the
# prefix from where they lie, so an installed tree can be moved.
include(CMakePackageConfigHelpers)

if(WAVELANE_HAS_CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()

install(DIRECTORY include/wavelane TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# The static library has an export of its own, so that only its users need its dependencies.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/wavelane)
foreach(kind shared static)
  install(TARGETS wavelane_${kind} EXPORT wavelane-${kind}
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT wavelane-${kind} NAMESPACE wavelane:: DESTINATION ${package_folder})
endforeach()
configure_file(cmake/wavelane-config.cmake.in package/wavelane-config.cmake @ONLY)
write_basic_package_version_file(package/wavelane-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/package/wavelane-config.cmake
  ${PROJECT_BINARY_DIR}/package/wavelane-config-version.cmake
  DESTINATION ${package_folder})

# A C program that links statically needs the libraries that only the C++ compiler would add.
set(private_libs ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER private_libs INCLUDE REGEX "^((std)?c\\+\\+|m)$")
list(TRANSFORM private_libs PREPEND -l)
if(WAVELANE_HAS_CUDA)
  list(PREPEND private_libs -L${CUDAToolkit_LIBRARY_DIR} -lcudart_static -ldl -lrt)
endif()
list(JOIN private_libs " " private_libs)

set(pkgconfig_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pkgconfig_to_headers ${pkgconfig_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/wavelane.pc.in package/wavelane.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/wavelane.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
