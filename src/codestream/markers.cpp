// Walks marker segments.
#include "codestream/markers.hpp"

#include <utility>

namespace wavelane {
namespace {

constexpr std::pair<uint16_t, std::string_view> kPart2Markers[] = {
    {0xFF5A, "precinct-dependent quantisation (QPD)"},
    {0xFF5B, "precinct-dependent quantisation (QPC)"},
    {0xFF70, "variable DC offset (DCO)"},
    {0xFF71, "visual masking (VMS)"},
    {0xFF72, "downsampling factor styles (DFS)"},
    {0xFF73, "arbitrary decomposition styles (ADS)"},
    {0xFF74, "multiple component transform (MCT)"},
    {0xFF75, "multiple component transform (MCC)"},
    {0xFF76, "non-linear point transform (NLT)"},
    {0xFF77, "multiple component transform (MCO)"},
    {0xFF78, "multiple component transform (CBD)"},
    {0xFF79, "arbitrary wavelet kernels (ATK)"},
};
constexpr uint16_t kSecurityMarker = 0xFF65;

std::string_view segment_name(uint16_t marker) {
  switch (marker) {
    case kCap: return "CAP marker segment";
    case kSiz: return "SIZ marker segment";
    case kCod: return "COD marker segment";
    case kCoc: return "COC marker segment";
    case kQcd: return "QCD marker segment";
    case kQcc: return "QCC marker segment";
    case kRgn: return "RGN marker segment";
    case kPoc: return "POC marker segment";
    case kPpm: return "PPM marker segment";
    case kPpt: return "PPT marker segment";
    case kSot: return "SOT marker segment";
    default: return "marker segment";
  }
}

// T.800 A.1.3 reserves these for markers that have no parameters, which decoders pass over.
bool is_bare(uint16_t marker) { return marker >= 0xFF30 && marker <= 0xFF3F; }

}  // namespace

void refuse_part2(uint64_t offset, std::string_view feature) {
  fail_at(offset, ErrorKind::unsupported, "unsupported JPEG 2000 Part 2 feature: ", feature);
}

uint16_t MarkerCursor::peek() {
  uint16_t marker = 0;
  while (is_bare(marker = input_.at(offset_, 2, header_).u16())) offset_ += 2;
  if (marker < 0xFF30) {
    fail_at(offset_, ErrorKind::invalid, "the ", header_, " is damaged: expected a marker");
  }
  for (const auto& [code, feature] : kPart2Markers) {
    if (marker == code) refuse_part2(offset_, feature);
  }
  if (marker == kSecurityMarker) {
    fail_at(offset_, ErrorKind::unsupported, "unsupported JPEG 2000 Part 8 feature: JPSEC");
  }
  return marker;
}

ByteReader MarkerCursor::take() {
  ByteReader start = input_.at(offset_, 4, header_);
  const uint16_t marker = start.u16();
  const uint16_t length = start.u16();
  if (length < 2 || marker == kSoc || marker == kSod || marker == kEoc) {
    fail_at(offset_, ErrorKind::invalid, "the ", header_, " is damaged: a marker is out of place");
  }
  const uint64_t parameters = offset_ + 4;
  offset_ = parameters + length - 2;
  return input_.at(parameters, length - 2, segment_name(marker));
}

}  // namespace wavelane
