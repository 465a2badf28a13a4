// Sizes reads to the headers that they find.
#include "packets/body_reader.hpp"

#include "packets/header_bits.hpp"

namespace wavelane {
namespace {

constexpr uint64_t kLeastRead = 1 << 10;
constexpr uint64_t kMostRead = 1 << 20;
// A read that serves this many peeks holds several packets, so that little of it is passed over.
constexpr uint64_t kPeeksOfADenseRead = 16;

}  // namespace

void BodyReader::read(ByteRange range, uint8_t* out) {
  source_.read(range.begin, {out, range.size()});
  check_for_zero_fill(range, out);
}

std::span<const uint8_t> BodyReader::peek(ByteRange range, size_t least, bool continues) {
  if (range.size() == 0) return {};
  const uint64_t needed_end = range.begin + std::min<uint64_t>(least, range.size());
  if (range.begin < held_offset_ || needed_end > held_offset_ + held_.size()) {
    if (const uint8_t* memory = source_.data()) {
      check_for_zero_fill(range, memory + range.begin);
      lend({memory + range.begin, range.size()}, range.begin);
    } else {
      const bool dense = continues || peeks_ >= kPeeksOfADenseRead;
      read_size_ = std::clamp(dense ? 4 * read_size_ : read_size_ / 16, kLeastRead, kMostRead);
      const uint64_t size = std::min(read_size_, range.size());
      lend({}, 0);
      charge_.grow(buffer_, size - std::min<uint64_t>(size, buffer_.size()));
      read({range.begin, range.begin + size}, buffer_.data());
      lend({buffer_.data(), size}, range.begin);
    }
  }
  ++peeks_;
  const auto rest = held_.subspan(range.begin - held_offset_);
  return rest.first(std::min<uint64_t>(rest.size(), range.size()));
}

void BodyReader::lend(std::span<const uint8_t> bytes, uint64_t offset) {
  held_ = bytes;
  held_offset_ = offset;
  peeks_ = 0;
}

// Such zeros run on over the next marker, so the last byte that was read of a part is one of them.
void BodyReader::check_for_zero_fill(ByteRange range, const uint8_t* bytes) {
  checked_.resize(bodies_.size());
  for (size_t i = 0; i < bodies_.size(); ++i) {
    const uint64_t end = std::min(range.end, bodies_[i].bytes.end);
    if (checked_[i] || end <= std::max(range.begin, bodies_[i].bytes.begin) ||
        bytes[end - 1 - range.begin] != 0) {
      continue;
    }
    const TilePart& part = bodies_[i].part;
    if ((part.cut && !part.has_length) || zeros_follow(source_, part)) {
      throw PacketFault{"a tile-part ends in zeros"};
    }
    checked_[i] = true;
  }
}

}  // namespace wavelane
