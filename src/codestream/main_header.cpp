// Reads the main header.
#include "codestream/main_header.hpp"

#include "codestream/markers.hpp"

namespace wavelane {
namespace {

// Bit 32 - n of Pcap says that Part n is needed. Part 2 features are refused where they show.
void check_capabilities(ByteReader segment) {
  const uint32_t parts = segment.u32();
  for (int part = 3; part <= 32; ++part) {
    if (part != 15 && (parts >> (32 - part) & 1) != 0) {
      fail_at(segment.offset(), ErrorKind::unsupported, "unsupported: the codestream needs Part ",
              part, " of JPEG 2000");
    }
  }
}

}  // namespace

void PackedHeaders::read(ByteReader segment, Charge& charge) {
  const uint8_t index = segment.u8();
  const auto bytes = segment.rest();
  charge.add(bytes.size());
  pieces_.emplace(index, std::vector(bytes.begin(), bytes.end()));
}

void PackedHeaders::append_to(std::vector<uint8_t>& out, Charge& charge) const {
  for (const auto& [index, bytes] : pieces_) {
    charge.reserve_more(out, bytes.size());
    out.insert(out.end(), bytes.begin(), bytes.end());
  }
}

MainHeader read_main_header(SourceReader& input, uint64_t offset, Charge& charge,
                            Warnings& warnings) {
  if (input.at(offset, 4, "main header").u32() != (uint32_t{kSoc} << 16 | kSiz)) {
    fail_at(offset, ErrorKind::invalid, "the codestream does not begin with SOC and SIZ markers");
  }
  MarkerCursor markers(input, offset + 2, "main header");
  MainHeader header;
  header.size = read_image_size(markers.take());

  PackedHeaders packed;
  for (uint16_t marker = markers.peek(); marker != kSot && marker != kEoc;
       marker = markers.peek()) {
    ByteReader segment = markers.take();
    if (marker == kCap) {
      check_capabilities(segment);
    } else if (marker == kPpm) {
      packed.read(segment, charge);
    } else if (marker == kCom && segment.remaining() >= 2 && segment.u16() == kLatinText) {
      const auto bytes = segment.rest();
      charge.add(sizeof(std::string) + bytes.size());
      header.comments.emplace_back(bytes.begin(), bytes.end());
    } else {
      header.settings.read(marker, segment, header.size.components.size(), warnings);
    }
  }
  header.has_packed_headers = packed.present();
  packed.append_to(header.packed_headers, charge);
  header.tile_parts = {markers.offset(), input.end()};
  return header;
}

}  // namespace wavelane
