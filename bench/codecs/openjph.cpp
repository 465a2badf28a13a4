// OpenJPH as a contender, and as the encoder of the HT workloads. It has no threads.
#include <ojph_codestream.h>
#include <ojph_file.h>
#include <ojph_mem.h>
#include <ojph_params.h>
#include <ojph_version.h>

#include <cmath>

#include "contenders.hpp"
#include "samples.hpp"

namespace wavelane::bench {
namespace {

/// OpenJPH hands over rows of 32-bit samples. Copying them as they are is the least work, and
/// narrowing them the least memory traffic; either may win.
class OpenJph : public Codec {
 public:
  OpenJph(const Job& job, bool narrow)
      : bytes_(job.bytes),
        picture_(planar_picture(job.shape, narrow ? job.shape.sample_type : SampleType::i32)) {}

  void decode() override {
    codestream_.restart();  // Keeps its memory.
    file_.close();
    file_.open(bytes_.data(), bytes_.size());
    codestream_.read_headers(&file_);
    codestream_.set_planar(!codestream_.access_cod().is_using_color_transform());
    codestream_.create();

    const std::vector<Plane>& planes = picture_.view().planes;
    std::vector<uint32_t> rows_done(planes.size());
    for (const Plane& plane : planes) {
      for (uint32_t i = 0; i < plane.height; ++i) {
        ojph::ui32 c = 0;  // The codestream picks the component of each row.
        const ojph::line_buf* line = codestream_.pull(c);
        store_row(line->i32, planes[c], rows_done[c]++);
      }
    }
  }

  ImageView pixels() const override { return picture_.view(); }

 private:
  std::span<const uint8_t> bytes_;
  Picture picture_;
  ojph::mem_infile file_;
  ojph::codestream codestream_;
};

/// Lossless, or 9/7 with a base step size of `step`.
std::vector<uint8_t> encode(const Picture& picture, std::optional<double> step) {
  const std::vector<Channel>& channels = picture.shape().channels;
  ojph::codestream codestream;
  ojph::param_siz siz = codestream.access_siz();
  siz.set_image_extent(ojph::point(channels[0].width, channels[0].height));
  siz.set_num_components(channels.size());
  for (ojph::ui32 c = 0; c < channels.size(); ++c) {
    siz.set_component(c, ojph::point(1, 1), channels[c].precision, channels[c].is_signed);
  }
  ojph::param_cod cod = codestream.access_cod();
  cod.set_num_decomposition(5);
  cod.set_block_dims(64, 64);
  cod.set_color_transform(channels.size() == 3);
  cod.set_reversible(!step);
  if (step) codestream.access_qcd().set_irrev_quant(static_cast<float>(*step));
  codestream.set_planar(false);

  ojph::mem_outfile file;
  file.open();
  codestream.write_headers(&file);
  ojph::ui32 next = 0;
  ojph::line_buf* line = codestream.exchange(nullptr, next);
  for (uint32_t y = 0; y < channels[0].height; ++y) {
    for (const Plane& plane : picture.view().planes) {
      load_row(plane, y, line->i32);
      line = codestream.exchange(line, next);
    }
  }
  codestream.flush();
  return {file.get_data(), file.get_data() + file.tell()};
}

}  // namespace

Contender openjph() {
  return {"OpenJPH " + std::to_string(OPENJPH_VERSION_MAJOR) + "." +
              std::to_string(OPENJPH_VERSION_MINOR),
          {configuration<OpenJph>(false), configuration<OpenJph>(true)}};
}

std::vector<uint8_t> openjph_encode(const Picture& picture, std::optional<double> ratio) {
  if (!ratio) return encode(picture, {});
  // There is no rate control, so bisect on the logarithm of the step size.
  const Shape& shape = picture.shape();
  const double bits = static_cast<double>(sample_count(shape)) * shape.channels[0].precision;
  double fine = -16;
  double coarse = 0;
  std::vector<uint8_t> bytes;
  for (int i = 0; i < 10; ++i) {
    const double middle = (fine + coarse) / 2;
    bytes = encode(picture, std::exp2(middle));
    (8 * static_cast<double>(bytes.size()) > bits / *ratio ? fine : coarse) = middle;
  }
  return bytes;
}

}  // namespace wavelane::bench
