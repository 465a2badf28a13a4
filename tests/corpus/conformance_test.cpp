// The conformance streams of ITU-T T.803, against their reference images and error limits.
#include <lzma.h>

#include <regex>

#include "corpus/corpus.hpp"

namespace wavelane::test {
namespace {

const std::vector<Row> kCases = read_table("conformance/cases.tsv");

std::string read_xz(const std::filesystem::path& path) {
  const std::vector<uint8_t> packed = read_file(path);
  std::vector<uint8_t> bytes(size_t{16} << 20);
  uint64_t memory_limit = UINT64_MAX;
  size_t read = 0;
  size_t written = 0;
  EXPECT_EQ(lzma_stream_buffer_decode(&memory_limit, 0, nullptr, packed.data(), &read,
                                      packed.size(), bytes.data(), &written, bytes.size()),
            LZMA_OK)
      << path;
  return {bytes.begin(), bytes.begin() + ptrdiff_t(written)};
}

struct Reference {
  uint32_t width;
  uint32_t height;
  std::vector<int32_t> samples;
};

Reference read_reference(const std::filesystem::path& path) {
  const std::string bytes = read_xz(path);
  const std::string line = bytes.substr(0, bytes.find('\n'));
  std::smatch fields;
  EXPECT_TRUE(
      std::regex_search(line, fields, std::regex(R"(PG +(ML|LM) +([+-]?) *(\d+) +(\d+) +(\d+))")))
      << line;
  Reference reference{uint32_t(std::stoul(fields[4])), uint32_t(std::stoul(fields[5])), {}};
  const size_t size = std::stoi(fields[3]) > 8 ? 2 : 1;
  const size_t top = fields[1] == "ML" ? 0 : size - 1;
  const bool is_signed = fields[2] == "-";
  for (size_t i = line.size() + 1; i + size <= bytes.size(); i += size) {
    const int32_t high = is_signed ? int32_t{int8_t(bytes[i + top])} : uint8_t(bytes[i + top]);
    reference.samples.push_back(size == 1 ? high : high * 256 + uint8_t(bytes[i + 1 - top]));
  }
  return reference;
}

void compare(const Plane& plane, const Row& row) {
  SCOPED_TRACE("component " + row.at("component"));
  const Reference reference = read_reference(corpus_path("conformance") / row.at("reference"));
  ASSERT_EQ(plane.width, reference.width);
  ASSERT_EQ(plane.height, reference.height);
  const std::vector<int32_t> samples = samples_of(plane);
  ASSERT_LE(samples.size(), reference.samples.size());
  int32_t peak = 0;
  double squares = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    const int32_t error = std::abs(samples[i] - reference.samples[i]);
    peak = std::max(peak, error);
    squares += double(error) * error;
  }
  EXPECT_LE(peak, std::stoi(row.at("max_abs_error")));
  if (row.at("max_mse") != "-") {
    EXPECT_LE(squares / double(samples.size()), std::stod(row.at("max_mse")));
  }
}

using Conformance = CorpusTest;

TEST_P(Conformance, IsWithinItsLimits) {
  std::vector<Row> rows = kCases;
  std::erase_if(rows, [](const Row& row) { return row.at("stream") != GetParam(); });
  const Picture picture =
      decode_everywhere(Image::open(corpus_path("conformance") / GetParam()),
                        {.reduce = std::stoi(rows.at(0).at("reduce")),
                         .color = GetParam().ends_with(".jp2") ? Color::srgb : Color::raw});
  for (const Row& row : rows) {
    ASSERT_EQ(row.at("reduce"), rows[0].at("reduce"));
    compare(picture.view().planes.at(std::stoul(row.at("component"))), row);
  }
}

INSTANTIATE_TEST_SUITE_P(Corpus, Conformance, ::testing::ValuesIn(distinct(kCases, "stream")),
                         CorpusTest::test_name);

}  // namespace
}  // namespace wavelane::test
