// Support for the tests on public files.
#include "corpus/corpus.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/targets.hpp"

namespace wavelane::test {
namespace {

std::vector<std::string> split_tabs(const std::string& line) {
  std::vector<std::string> fields;
  std::istringstream stream(line);
  for (std::string field; std::getline(stream, field, '\t');) fields.push_back(field);
  return fields;
}

}  // namespace

std::filesystem::path corpus_path(const std::filesystem::path& relative) {
  const char* root = std::getenv("WAVELANE_CORPUS");
  return (root != nullptr ? root : WAVELANE_DEFAULT_CORPUS) / relative;
}

std::vector<uint8_t> read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<Row> read_table(const std::filesystem::path& relative) {
  std::ifstream file(corpus_path(relative));
  std::string line;
  std::getline(file, line);
  const std::vector<std::string> columns = split_tabs(line);
  std::vector<Row> rows;
  while (std::getline(file, line)) {
    const std::vector<std::string> fields = split_tabs(line);
    Row& row = rows.emplace_back();
    for (size_t i = 0; i < fields.size(); ++i) row[columns.at(i)] = fields[i];
  }
  return rows;
}

std::vector<std::string> distinct(const std::vector<Row>& rows, const std::string& column) {
  std::vector<std::string> values;
  for (const Row& row : rows) {
    if (std::count(values.begin(), values.end(), row.at(column)) == 0)
      values.push_back(row.at(column));
  }
  if (values.empty()) values.emplace_back();
  return values;
}

std::string CorpusTest::test_name(const ::testing::TestParamInfo<std::string>& file) {
  return file.param.empty() ? "absent" : std::filesystem::path(file.param).stem().string();
}

void CorpusTest::SetUp() {
  if (!GetParam().empty()) return;
  ASSERT_EQ(std::getenv("WAVELANE_REQUIRE_CORPUS"), nullptr)
      << "the corpus is required, and is not in " << corpus_path("");
  GTEST_SKIP() << "no corpus at " << corpus_path("");
}

Picture decode_everywhere(const Image& image, const DecodeOptions& options) {
  const uint64_t most_emulated = emulated_samples(1 << 20);
  Picture first = targets().front().decode(image, options);
  for (const Target& target : std::span(targets()).subspan(1)) {
    if (target.is_emulated() &&
        first.bytes().size() / size_of(first.shape().sample_type) > most_emulated)
      continue;
    const Picture other = target.decode(image, options);
    EXPECT_TRUE(std::equal(first.bytes().begin(), first.bytes().end(), other.bytes().begin()))
        << target.name() << " differs from " << targets().front().name();
  }
  return first;
}

std::vector<int32_t> samples_of(const Plane& plane) {
  std::vector<int32_t> samples;
  samples.reserve(size_t{plane.width} * plane.height);
  for (uint32_t y = 0; y < plane.height; ++y) {
    for (uint32_t x = 0; x < plane.width; ++x) samples.push_back(int32_t(plane.value(x, y)));
  }
  return samples;
}

}  // namespace wavelane::test
