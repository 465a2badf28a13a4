// Finds the public test files, reads their tables, and decodes them on every target.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "wavelane/wavelane.hpp"

namespace wavelane::test {

std::filesystem::path corpus_path(const std::filesystem::path& relative);

std::vector<uint8_t> read_file(const std::filesystem::path& path);

using Row = std::map<std::string, std::string>;

/// A tab-separated table with a header line. Empty if the corpus is absent.
std::vector<Row> read_table(const std::filesystem::path& relative);

/// The distinct values of a column; or one empty name, for a test that skips, if there are none.
std::vector<std::string> distinct(const std::vector<Row>& rows, const std::string& column);

/// One test for each file. It skips without the corpus, or fails if WAVELANE_REQUIRE_CORPUS is set.
class CorpusTest : public ::testing::TestWithParam<std::string> {
 public:
  static std::string test_name(const ::testing::TestParamInfo<std::string>& file);

 protected:
  void SetUp() override;
};

/// Checks that every target gives the same bytes, and returns them. The emulated GPU is slow, so it
/// takes only pictures of up to WAVELANE_EMULATED_SAMPLES samples, a million by default.
Picture decode_everywhere(const Image& image, const DecodeOptions& options);

/// Row by row.
std::vector<int32_t> samples_of(const Plane& plane);

}  // namespace wavelane::test
