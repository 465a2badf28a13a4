cmake_minimum_required(VERSION 3.22)
project(wavelane VERSION 0.1.0 DESCRIPTION "A JPEG 2000 and HTJ2K codec" LANGUAGES C CXX)

option(WAVELANE_CLI "Build the wavelane command" ON)
option(WAVELANE_TESTS "Build the tests" OFF)
option(WAVELANE_BENCH "Build the benchmark" OFF)
option(WAVELANE_CUDA "Build the CUDA device if a toolkit is found" ON)
option(WAVELANE_WERROR "Treat warnings as errors" OFF)
set(WAVELANE_SIMD_TARGETS "HWY_NEON|HWY_SSE4|HWY_AVX2|HWY_AVX3|HWY_AVX3_DL" CACHE STRING
  "The Highway targets to build besides the portable one; fewer build sooner")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
include(GNUInstallDirs)

# Options are structs with defaults, so initialisers that name only some fields are the norm.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
  "$<$<AND:$<COMPILE_LANGUAGE:C,CXX>,$<BOOL:${WAVELANE_WERROR}>>:-Werror>")

include(cmake/cuda.cmake)
include(cmake/peers.cmake)
add_subdirectory(src)
include(cmake/install.cmake)
if(WAVELANE_CLI OR WAVELANE_TESTS OR WAVELANE_BENCH)
  add_subdirectory(cli)
endif()
if(WAVELANE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(WAVELANE_BENCH)
  add_subdirectory(bench)
endif()
