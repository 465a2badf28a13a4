# A plain generator of valid streams for the tests. It shares only the CxtVLC table with the decoder.
add_library(wavelane_writer STATIC
  bits.cpp boxes.cpp classic_block.cpp codestream.cpp generate.cpp headers.cpp ht_block.cpp
  mq_encoder.cpp passes.cpp precinct.cpp tile_packets.cpp transform.cpp)
target_include_directories(wavelane_writer
  PUBLIC ${PROJECT_SOURCE_DIR}/tests
  PRIVATE ${PROJECT_SOURCE_DIR}/src)

add_executable(wavelane_make_sample EXCLUDE_FROM_ALL make_sample.cpp)
target_link_libraries(wavelane_make_sample PRIVATE wavelane_writer)
