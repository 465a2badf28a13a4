# Tests of windows on a shared image: what they give, what they read, and what hints cannot break.
add_executable(wavelane_viewport_tests reads_test.cpp windows_test.cpp)
target_link_libraries(wavelane_viewport_tests PRIVATE wavelane_stream_support GTest::gtest_main)
add_test(NAME viewports COMMAND wavelane_viewport_tests)
