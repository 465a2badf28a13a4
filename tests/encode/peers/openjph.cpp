// Decodes with OpenJPH.
#include <ojph_codestream.h>
#include <ojph_file.h>
#include <ojph_mem.h>
#include <ojph_params.h>

#include "encode/peers.hpp"

namespace wavelane::test {

writer::Pixels decode_with_openjph(std::span<const uint8_t> codestream) {
  ojph::mem_infile file;
  file.open(codestream.data(), codestream.size());
  ojph::codestream decoder;
  decoder.read_headers(&file);
  decoder.set_planar(!decoder.access_cod().is_using_color_transform());
  decoder.create();

  const ojph::param_siz size = decoder.access_siz();
  writer::Pixels pixels;
  int64_t rows = 0;
  for (ojph::ui32 c = 0; c < size.get_num_components(); ++c) {
    pixels.push_back({{0, 0, size.get_recon_width(c), size.get_recon_height(c)}});
    rows += size.get_recon_height(c);
  }
  for (; rows > 0; --rows) {
    ojph::ui32 c = 0;  // The decoder picks the component of each row.
    const ojph::line_buf* line = decoder.pull(c);
    // It leaves clipping to its caller, and gives unsigned values of 32 bits as they wrap.
    const int64_t count = int64_t{1} << size.get_bit_depth(c);
    const int64_t lowest = size.is_signed(c) ? -count / 2 : 0;
    for (const int32_t value : std::span(line->i32, pixels[c].area.width())) {
      const bool wraps = lowest == 0 && size.get_bit_depth(c) == 32;
      pixels[c].values.push_back(wraps ? uint32_t(value)
                                       : std::clamp<int64_t>(value, lowest, lowest + count - 1));
    }
  }
  return pixels;
}

}  // namespace wavelane::test
