// The passes of the HT block encoder in vectors, for samples of two and four bytes.
#include <new>

#include "cpu/ht/encoder.hpp"
#include "cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/ht/fast_encoder.cpp"
#include <hwy/foreach_target.h>

#include "cpu/ht/cleanup-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {
namespace {

template <class Lane>
int largest_width(const BlockInput& block) {
  const Tag<Lane> d;
  auto all = hn::Zero(d);
  for_each_strip<Lane>(block, [&](size_t x, Vec<Lane> inside) HWY_ATTR {
    const Lane* from = reinterpret_cast<const Lane*>(block.samples) + x;
    auto strip = hn::Zero(d);
#pragma GCC unroll 4
    for (size_t y = 0; y < block.height; ++y, from += block.stride)
      strip |= absolute(hn::LoadU(d, from));
    all |= strip & inside;
  });
  V32 words = hn::BitCast(d32, all);
  if constexpr (sizeof(Lane) == 2) words = (words | hn::ShiftRight<16>(words)) & k32(0xFFFF);
  return int(std::bit_width(hn::GetLane(hn::MaxOfLanes(d32, words))));
}

// Swaps the bits of `mask` with those `kDistance` above them.
template <int kDistance>
WL_INLINE Vec<uint64_t> swap_bits(Vec<uint64_t> v, uint64_t mask) {
  const auto differing = (v ^ hn::ShiftRight<kDistance>(v)) & k64(mask);
  return v ^ differing ^ hn::ShiftLeft<kDistance>(differing);
}

// Each column of a stripe first gets 16 bits, a nibble for each mask. A group is then the transpose
// of its four columns' nibbles.
template <class Lane>
void find_groups(const BlockInput& block, int shift, BlockGroups groups) {
  const Tag<Lane> d;
  const auto one = hn::Set(d, 1);
  auto* columns = reinterpret_cast<uint16_t*>(groups.masks);
  for_each_strip<Lane>(block, [&](size_t x, Vec<Lane> inside) HWY_ATTR {
    const Lane* from = reinterpret_cast<const Lane*>(block.samples) + x;
    for (size_t top = 0; top < block.height; top += 4) {
      auto nibbles = hn::Zero(d);
      for (size_t y = std::min<size_t>(top + 4, block.height); y-- > top;) {
        const auto sample = hn::LoadU(d, from + y * block.stride);
        const auto planes = hn::ShiftRightSame(absolute(sample), shift - 1);
        nibbles = add_if(small_less(one, planes), nibbles + nibbles, one);
        nibbles = add_if(hn::TestBit(planes, one), nibbles, hn::Set(d, 0x10));
        nibbles = add_if(top_bit(sample), nibbles, hn::Set(d, 0x100));
      }
      store_as(nibbles & inside, columns + top * groups.across() + x);
    }
  });
  for (int i = 0; i < 4 * groups.across() * groups.down(); i += kLanes<uint16_t>) {
    const auto group = hn::BitCast(Tag<uint64_t>(), hn::LoadU(d16, columns + i));
    const auto turned = swap_bits<24>(swap_bits<12>(group, 0x0000F0F00000F0F0), 0xFF00FF00);
    hn::StoreU(hn::BitCast(d16, turned), d16, columns + i);
  }
}

class FastEncoder final : public HtEncoder {
 public:
  FastEncoder(Isa isa, Scratch& store, BufferPool& pool, Budget& budget)
      : HtEncoder(isa, store, pool, budget), cleanup_(*new (scratch_.take<Cleanup>(1)) Cleanup) {}

 private:
  int measure(const BlockInput& block) override {
    return block.size == 2   ? largest_width<uint16_t>(block)
           : block.size == 4 ? largest_width<uint32_t>(block)
                             : HtEncoder::measure(block);
  }

  void clean_up(const BlockInput& block, int shift, int bits, CleanupStreams& streams) override {
    if (block.size == 8) return HtEncoder::clean_up(block, shift, bits, streams);
    if (block.size == 2) {
      if (bits < 8) return cleanup_.run<uint16_t, uint8_t>(block, shift, streams);
      return cleanup_.run<uint16_t, uint16_t>(block, shift, streams);
    }
    if (bits < 8) return cleanup_.run<uint32_t, uint8_t>(block, shift, streams);
    if (bits < 16) return cleanup_.run<uint32_t, uint16_t>(block, shift, streams);
    cleanup_.run<uint32_t, uint32_t>(block, shift, streams);
  }

  void refine(const BlockInput& block, int shift, ForwardWriter& sigprop,
              BackwardWriter* magref) override {
    if (block.size == 8) return HtEncoder::refine(block, shift, sigprop, magref);
    const BlockGroups groups{room_.groups, block.width, block.height};
    (block.size == 2 ? find_groups<uint16_t> : find_groups<uint32_t>)(block, shift, groups);
    if (magref != nullptr) {
      SerialPacker packer(cleanup_.plain_room());
      encode_magref(groups, packer, QuickPick{});
      packer.finish(*magref);
    }
    SerialPacker packer(cleanup_.plain_room());
    encode_sigprop(groups, (block.style & kCausal) != 0, packer, QuickPick{});
    packer.finish(sigprop);
  }

  Cleanup& cleanup_;
};

std::unique_ptr<BlockEncoder> make_encoder(Isa isa, Scratch& store, BufferPool& pool,
                                           Budget& budget) {
  return std::make_unique<FastEncoder>(isa, store, pool, budget);
}

}  // namespace
}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavelane {
const PerIsa<EncoderMaker> kHtEncoders = WAVELANE_PER_ISA(make_encoder);
}  // namespace wavelane
#endif
