# Builds the examples against an installed Wavelane: cmake -B build -DCMAKE_PREFIX_PATH=<prefix>
cmake_minimum_required(VERSION 3.22)
project(wavelane_examples LANGUAGES C CXX)

set(LIBRARY wavelane::wavelane CACHE STRING "wavelane::wavelane or wavelane::static")
find_package(wavelane 0.1 REQUIRED)

foreach(example IN ITEMS decode encode)
  foreach(language IN ITEMS c cpp)
    add_executable(${example}_${language} ${example}.${language})
    target_link_libraries(${example}_${language} PRIVATE ${LIBRARY})
  endforeach()
endforeach()
