// Judges what encoders write.
#include "outputs.hpp"

#include "contenders.hpp"
#include "difference.hpp"
#include "wavelane/encode_options.hpp"

namespace wavelane::bench {

double psnr(const Picture& decoded, const Picture& original) {
  return cli::compare(decoded, original).overall.psnr;
}

bool follows(const Info& info, const Order& order) {
  const CodingInfo& coding = info.coding;
  const Style& style = order.style;
  const bool bypass = (coding.block_style & block_style::bypass) != 0;
  return info.format == Format::codestream && info.tiles_across * info.tiles_down == 1 &&
         (coding.coder == BlockCoder::ht) == style.ht && coding.levels == kLevels &&
         coding.layers == 1 && coding.reversible == order.lossless() &&
         coding.color_transform == order.color_transform() && bypass == style.bypass &&
         coding.block_width == style.block && coding.block_height == style.block;
}

bool peer_agrees(std::span<const uint8_t> bytes, Reference& decoded) {
  const std::optional<Contender> peer =
      standard_peer(decoded.info().coding.coder == BlockCoder::ht);
  if (!peer) return true;
  const std::unique_ptr<Codec> codec = peer->configurations.front()({bytes, decoded.shape()});
  codec->decode();
  return decoded.matches(codec->pixels());
}

}  // namespace wavelane::bench
