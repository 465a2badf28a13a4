// Files from real producers: against their recorded hash, or for the 9/7 wavelet against OpenJPEG.
#include <openssl/sha.h>

#include <array>

#include "corpus/corpus.hpp"
#include "support/openjpeg.hpp"

namespace wavelane::test {
namespace {

const std::vector<Row> kFiles = read_table("field/files.tsv");

std::string hash_of(const ImageView& view) {
  std::vector<int32_t> all;
  for (const Plane& plane : view.planes) {
    const std::vector<int32_t> samples = samples_of(plane);
    all.insert(all.end(), samples.begin(), samples.end());
  }
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const uint8_t*>(all.data()), all.size() * sizeof(int32_t), digest.data());
  std::string hex;
  for (const uint8_t byte : digest)
    hex += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  return hex;
}

// Two implementations may round apart by one step. OpenJPEG also takes the high band's gain to five
// digits only, which is worth one more step in 16-bit samples.
void expect_near(const Plane& plane, const opj_image_comp_t& peer) {
  ASSERT_EQ(plane.width, peer.w);
  ASSERT_EQ(plane.height, peer.h);
  const std::vector<int32_t> samples = samples_of(plane);
  int32_t peak = 0;
  for (size_t i = 0; i < samples.size(); ++i)
    peak = std::max(peak, std::abs(samples[i] - peer.data[i]));
  EXPECT_LE(peak, peer.prec < 16 ? 1 : 2);
}

// Windows of such a source go by TLM and PLT wherever a file has them.
class RemoteFile : public Source {
 public:
  explicit RemoteFile(const std::filesystem::path& path) : file_(file_source(path)) {}

  uint64_t size() const override { return file_->size(); }
  void read(uint64_t offset, std::span<uint8_t> out) const override { file_->read(offset, out); }

 private:
  std::shared_ptr<const Source> file_;
};

using Field = CorpusTest;

TEST_P(Field, MatchesItsHashOrAPeer) {
  const Row& row = *std::find_if(kFiles.begin(), kFiles.end(),
                                 [](const Row& r) { return r.at("file") == GetParam(); });
  const std::filesystem::path path = corpus_path("field") / GetParam();
  const Image image = Image::open(path);
  EXPECT_EQ(std::to_string(image.info().grid.width), row.at("width"));
  EXPECT_EQ(std::to_string(image.info().grid.height), row.at("height"));
  const Picture picture = decode_everywhere(image, {.color = Color::raw});
  const std::vector<Plane>& planes = picture.view().planes;
  if (row.at("lossless") != "no") {
    EXPECT_EQ(hash_of(picture.view()), row.at("sha256"));
    return;
  }
  const PeerImage peer = open_with_openjpeg(read_file(path));
  ASSERT_NE(peer, nullptr) << "OpenJPEG does not decode this file";
  ASSERT_EQ(planes.size(), peer->numcomps);
  for (size_t c = 0; c < planes.size(); ++c) expect_near(planes[c], peer->comps[c]);
}

TEST_P(Field, HasARegionThatIsACropOfItsPicture) {
  const Image image = Image::open(corpus_path("field") / GetParam());
  const Info& info = image.info();
  const Region region{info.width / 3, info.height / 2, std::min(info.width / 2, 301U),
                      std::min((info.height + 1) / 2, 173U)};
  const Picture whole = decode(image);
  const Picture part = decode_everywhere(image, {.region = region});
  const Image remote = Image::open(std::make_shared<RemoteFile>(corpus_path("field") / GetParam()));
  EXPECT_TRUE(std::ranges::equal(decode(remote, {.region = region}).bytes(), part.bytes()));
  for (size_t c = 0; c < whole.view().planes.size(); ++c) {
    Plane crop = whole.view().planes[c];
    crop.data = crop.at(region.x, region.y);
    crop.width = region.width;
    crop.height = region.height;
    EXPECT_TRUE(samples_of(part.view().planes.at(c)) == samples_of(crop)) << "channel " << c;
  }
}

// Its encoder started each block's length indicator again in the second layer. Read by the
// standard, that layer is noise; read its way, the packets end exactly where the data does.
TEST(FieldRecovery, ALengthIndicatorThatRestartsInEachLayer) {
  const std::filesystem::path path = corpus_path("pictures/cinema.j2c");
  if (kFiles.empty()) GTEST_SKIP() << "no corpus at " << path;
  const Image image = Image::open(path);
  const Picture picture = decode(image);
  EXPECT_TRUE(picture.report.complete());
  ASSERT_EQ(picture.report.warnings.size(), 1);
  EXPECT_NE(picture.report.warnings[0].message.find("length indicator"), std::string::npos);
  EXPECT_THROW(decode(image, {.strict = true}), Error);
}

INSTANTIATE_TEST_SUITE_P(Corpus, Field, ::testing::ValuesIn(distinct(kFiles, "file")),
                         CorpusTest::test_name);

}  // namespace
}  // namespace wavelane::test
