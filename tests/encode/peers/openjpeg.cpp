// Decodes with OpenJPEG.
#include "support/openjpeg.hpp"

#include <stdexcept>

#include "encode/peers.hpp"

namespace wavelane::test {

writer::Pixels decode_with_openjpeg(std::span<const uint8_t> file) {
  std::string errors = "OpenJPEG: ";
  const PeerImage image = open_with_openjpeg(file, &errors);
  if (!image) throw std::runtime_error(errors);
  writer::Pixels pixels;
  for (const opj_image_comp_t& component : std::span(image->comps, image->numcomps)) {
    pixels.push_back({{0, 0, component.w, component.h},
                      {component.data, component.data + size_t{component.w} * component.h}});
  }
  return pixels;
}

}  // namespace wavelane::test
