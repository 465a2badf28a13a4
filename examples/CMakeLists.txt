# Builds the examples against an installed Wavelane: cmake -B build -DCMAKE_PREFIX_PATH=<prefix>
cmake_minimum_required(VERSION 3.22)
project(wavelane_examples LANGUAGES C CXX)

set(LIBRARY wavelane::wavelane CACHE STRING "wavelane::wavelane or wavelane::static")
find_package(wavelane 0.1 REQUIRED)

add_executable(decode_c decode.c)
target_link_libraries(decode_c PRIVATE ${LIBRARY})

add_executable(decode_cpp decode.cpp)
target_link_libraries(decode_cpp PRIVATE ${LIBRARY})
