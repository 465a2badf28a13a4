# Tests of the encoder's public API. OpenJPH, FFmpeg and jpylyzer are optional here.
add_executable(wavelane_encode_tests support.cpp sweep.cpp validator.cpp peers/openjpeg.cpp
  box_test.cpp preset_test.cpp rate_test.cpp refusal_test.cpp sweep_test.cpp)
target_link_libraries(wavelane_encode_tests
  PRIVATE wavelane_stream_support GTest::gtest_main PkgConfig::openjpeg PkgConfig::lcms2)

find_peer(openjph HEADER ojph_codestream.h FOLDER openjph LIBRARY openjph NEEDS "void restart")
pkg_check_modules(ffmpeg IMPORTED_TARGET libavcodec libavutil)
find_program(WAVELANE_JPYLYZER jpylyzer)
if(TARGET peer::openjph)
  target_sources(wavelane_encode_tests PRIVATE peers/openjph.cpp)
  target_link_libraries(wavelane_encode_tests PRIVATE peer::openjph)
endif()
if(TARGET PkgConfig::ffmpeg)
  target_sources(wavelane_encode_tests PRIVATE peers/ffmpeg.cpp)
  target_link_libraries(wavelane_encode_tests PRIVATE PkgConfig::ffmpeg)
endif()
set_property(SOURCE sweep_test.cpp PROPERTY COMPILE_DEFINITIONS
  HAVE_OPENJPH=$<TARGET_EXISTS:peer::openjph> HAVE_FFMPEG=$<TARGET_EXISTS:PkgConfig::ffmpeg>)
set_property(SOURCE validator.cpp PROPERTY COMPILE_DEFINITIONS JPYLYZER="${WAVELANE_JPYLYZER}")
# The tables of cases take long to optimise, and no time to run.
set_property(SOURCE box_test.cpp preset_test.cpp refusal_test.cpp PROPERTY COMPILE_OPTIONS -O0)

add_executable(wavelane_device_tests support.cpp sweep.cpp device_test.cpp wavelet_test.cpp)
target_link_libraries(wavelane_device_tests PRIVATE wavelane_stream_support GTest::gtest_main)
add_test(NAME encode.devices COMMAND wavelane_device_tests)

add_test(NAME encode COMMAND wavelane_encode_tests --gtest_filter=-*.OpenJph*:*.Ffmpeg*:*.Jpylyzer*)
foreach(peer OpenJph Ffmpeg Jpylyzer)
  add_test(NAME encode.${peer} COMMAND wavelane_encode_tests --gtest_filter=*.${peer}*)
  set_tests_properties(encode.${peer} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
endforeach()
