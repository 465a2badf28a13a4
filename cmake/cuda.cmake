# Turns CUDA on, and sets WAVELANE_HAS_CUDA, if it is wanted and a toolkit of version 12 or later works.
set(WAVELANE_HAS_CUDA OFF)
if(NOT WAVELANE_CUDA)
  return()
endif()
include(CheckLanguage)
check_language(CUDA)
find_package(CUDAToolkit 12 QUIET)
if(NOT CMAKE_CUDA_COMPILER OR NOT CUDAToolkit_FOUND)
  message(STATUS "Building without CUDA, which needs a toolkit of version 12 or later")
  return()
endif()

# Machine code for Turing, Ampere (which Ada runs too) and Hopper; PTX for anything newer.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
enable_language(CUDA)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)  # It is linked by name, for the installed package's sake.
# CMake learnt nvcc's flag for C++20 only in 3.25.2.
if(CMAKE_VERSION VERSION_LESS 3.25.2)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
set(WAVELANE_HAS_CUDA ON)
