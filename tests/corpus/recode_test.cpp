// Public files, recoded: they must keep their pixels, for Wavelane and for OpenJPEG.
#include <algorithm>
#include <regex>

#include "corpus/corpus.hpp"
#include "support/openjpeg.hpp"
#include "wavelane/encode.hpp"

namespace wavelane::test {
namespace {

std::vector<std::string> all_files() {
  std::vector<std::string> files;
  const auto add = [&](const std::string& folder, const char* table, const char* column) {
    for (const std::string& file : distinct(read_table(folder + table), column)) {
      if (!file.empty()) files.push_back(folder + file);
    }
  };
  add("field/", "files.tsv", "file");
  add("conformance/", "cases.tsv", "stream");
  if (files.empty()) files.emplace_back();
  return files;
}

// Returns the samples, having checked that `result` has the same and needs no new leniency.
Picture expect_same_pixels(const Image& input, const Encoded& result, int reduce = 0,
                           int layers = 0) {
  const Picture before = decode(input, {.reduce = reduce, .layers = layers, .color = Color::raw});
  Picture after = decode(Image::open(result.bytes), {.color = Color::raw});
  EXPECT_TRUE(std::ranges::equal(before.bytes(), after.bytes()));
  EXPECT_LE(after.report.warnings.size(), input.info().warnings.size());
  return after;
}

// The 9/7 may round apart, as in the test of field files.
void expect_peer_agrees(const PeerImage& peer, const Picture& picture, bool reversible) {
  const std::vector<Plane>& planes = picture.view().planes;
  ASSERT_EQ(planes.size(), peer->numcomps);
  for (size_t c = 0; c < planes.size(); ++c) {
    const opj_image_comp_t& theirs = peer->comps[c];
    const std::vector<int32_t> ours = samples_of(planes[c]);
    ASSERT_EQ(ours.size(), size_t{theirs.w} * theirs.h);
    const int tolerance = reversible ? 0 : theirs.prec < 16 ? 1 : 2;
    const auto near = [&](int32_t a, int32_t b) { return std::abs(a - b) <= tolerance; };
    EXPECT_TRUE(std::equal(ours.begin(), ours.end(), theirs.data, near)) << "component " << c;
  }
}

// It does not read HT blocks with an ROI shift, placeholder passes or mixed coders.
void check_with_peer(const Encoded& result, const Picture& picture, const std::string& file) {
  const CodingInfo coding = Image::open(result.bytes).info().coding;
  const PeerImage peer = open_with_openjpeg(result.bytes);
  if (!peer && coding.coder != BlockCoder::classic && file.starts_with("conformance")) return;
  ASSERT_NE(peer, nullptr);
  // Under these streams' ROI, T.803 lets decoders differ by hundreds, and OpenJPEG does.
  if (std::regex_search(file, std::regex("(p0|ds0_h.)_06"))) return;
  expect_peer_agrees(peer, picture, coding.reversible);
}

using Recode = CorpusTest;

TEST_P(Recode, GoesToTheOtherCoderWithTheSamePixels) {
  const Image input = Image::open(corpus_path(GetParam()));
  const BlockCoder coder = input.info().coding.coder;
  for (const bool ht : {false, true}) {
    if (coder == (ht ? BlockCoder::ht : BlockCoder::classic)) continue;
    const Encoded result = recode(input, {.ht = ht});
    EXPECT_EQ(result.report.method, Method::coefficients);
    const Info info = Image::open(result.bytes).info();
    EXPECT_EQ(info.coding.coder, ht ? BlockCoder::ht : BlockCoder::classic);
    std::vector<std::string> comments = info.comments;
    comments.resize(input.info().comments.size());  // Those of tiles follow.
    EXPECT_EQ(comments, input.info().comments);
    EXPECT_EQ(info.xml, input.info().xml);
    check_with_peer(result, expect_same_pixels(input, result), GetParam());
  }
}

TEST_P(Recode, DropsLayersAndResolutionsAndChangesTheOrder) {
  const Image input = Image::open(corpus_path(GetParam()));
  const Info& info = input.info();
  const int layers = (info.coding.layers + 1) / 2;
  RecodeOptions options{.layers = layers,
                        .reduce = std::min(info.coding.levels, 2),
                        .packets = {.progression = Progression::rpcl, .tlm = true, .plt = true}};
  Encoded result;
  while (result.bytes.empty()) {
    try {
      result = recode(input, options);
    } catch (const Error& error) {
      // Georeferencing in GML, odd tiles, or a tile with fewer levels.
      ASSERT_TRUE(std::string_view(error.what()).starts_with("cannot reduce")) << error.what();
      --options.reduce;
    }
  }
  EXPECT_LE(result.report.method, Method::packets);
  check_with_peer(result, expect_same_pixels(input, result, options.reduce, layers), GetParam());
}

// Its packet headers mean something else to other decoders after the first layer.
TEST(RecodeLeniently, PacketsThatCannotBeCopiedAreCodedAgain) {
  const std::filesystem::path path = corpus_path("pictures/cinema.j2c");
  if (all_files()[0].empty()) GTEST_SKIP() << "no corpus at " << path;
  const Image input = Image::open(path);
  for (const int layers : {0, 1}) {
    const Encoded result = recode(input, {.layers = layers, .reduce = 2});
    EXPECT_EQ(result.report.method, layers == 1 ? Method::packets : Method::coefficients);
    const PeerImage peer = open_with_openjpeg(result.bytes);
    ASSERT_NE(peer, nullptr);
    expect_peer_agrees(peer, expect_same_pixels(input, result, 2, layers), false);
  }
}

INSTANTIATE_TEST_SUITE_P(Corpus, Recode, ::testing::ValuesIn(all_files()), CorpusTest::test_name);

}  // namespace
}  // namespace wavelane::test
