# Uses the installed library as an outside project would. A sanitized library needs its flags there.
add_test(NAME install.examples
  COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/use_installed.sh
    ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/examples ${CMAKE_INSTALL_LIBDIR})
set_property(TEST install.examples PROPERTY ENVIRONMENT
  "CMAKE=${CMAKE_COMMAND}" "CMAKE_GENERATOR=${CMAKE_GENERATOR}"
  "CC=${CMAKE_C_COMPILER}" "CFLAGS=${CMAKE_C_FLAGS}"
  "CXX=${CMAKE_CXX_COMPILER}" "CXXFLAGS=${CMAKE_CXX_FLAGS}")

# The examples get the project's warnings and lint too.
add_library(wavelane_examples OBJECT
  ${PROJECT_SOURCE_DIR}/examples/decode.c ${PROJECT_SOURCE_DIR}/examples/decode.cpp
  ${PROJECT_SOURCE_DIR}/examples/encode.c ${PROJECT_SOURCE_DIR}/examples/encode.cpp)
target_link_libraries(wavelane_examples PRIVATE wavelane::wavelane)
set_target_properties(wavelane_examples PROPERTIES UNITY_BUILD OFF)
