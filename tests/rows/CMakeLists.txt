# Pictures that pass in bands of rows, and calls that are followed or cancelled.
add_executable(wavelane_row_tests rows_test.cpp)
target_link_libraries(wavelane_row_tests PRIVATE wavelane_stream_support GTest::gtest_main)
add_test(NAME rows COMMAND wavelane_row_tests)
