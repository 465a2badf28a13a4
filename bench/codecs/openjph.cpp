// OpenJPH as a contender. It has no threads.
#include <ojph_codestream.h>
#include <ojph_file.h>
#include <ojph_mem.h>
#include <ojph_params.h>
#include <ojph_version.h>

#include "codec.hpp"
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

/// It takes rows of 32-bit samples, which may be copied or widened from the caller's.
class OpenJphWriter : public Writer {
 public:
  explicit OpenJphWriter(Order order) : order_(std::move(order)) {}

  void load(const ImageView& pixels) override { pixels_ = pixels; }

  std::span<const uint8_t> write() override {
    codestream_.restart();
    describe();
    file_.close();
    file_.open();  // Keeps its memory too.
    codestream_.write_headers(&file_);
    ojph::ui32 next = 0;
    ojph::line_buf* line = codestream_.exchange(nullptr, next);
    for (uint32_t y = 0; y < pixels_.planes[0].height; ++y) {
      for (const Plane& plane : pixels_.planes) {
        load_row(plane, y, line->i32);
        line = codestream_.exchange(line, next);
      }
    }
    codestream_.flush();
    return {file_.get_data(), static_cast<size_t>(file_.tell())};
  }

 private:
  void describe() {
    const std::vector<Channel>& channels = order_.shape.channels;
    ojph::param_siz siz = codestream_.access_siz();
    siz.set_image_extent(ojph::point(channels[0].width, channels[0].height));
    siz.set_num_components(channels.size());
    for (ojph::ui32 c = 0; c < channels.size(); ++c) {
      siz.set_component(c, ojph::point(1, 1), channels[c].precision, channels[c].is_signed);
    }
    ojph::param_cod cod = codestream_.access_cod();
    cod.set_num_decomposition(kLevels);
    cod.set_block_dims(order_.style.block, order_.style.block);
    cod.set_color_transform(order_.color_transform());
    cod.set_reversible(order_.lossless());
    if (!order_.lossless()) {
      codestream_.access_qcd().set_irrev_quant(static_cast<float>(order_.step()));
    }
    codestream_.set_planar(false);
  }

  Order order_;
  ImageView pixels_;
  ojph::mem_outfile file_;
  ojph::codestream codestream_;
};

}  // namespace

Contender openjph() {
  return {.name = "OpenJPH " + std::to_string(OPENJPH_VERSION_MAJOR) + "." +
                  std::to_string(OPENJPH_VERSION_MINOR),
          .configurations = {configuration<OpenJph>(false), configuration<OpenJph>(true)},
          .encoding = {.ht = Control::step,
                       .configurations = {writer<OpenJphWriter>(Diet::planar),
                                          writer<OpenJphWriter>(Diet::planar_i32)}}};
}

}  // namespace wavelane::bench
