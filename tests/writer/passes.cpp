// Chooses a block's passes: for HT, the placeholders and sets of T.814 annex B.
#include "writer/passes.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace wavelane::writer {
namespace {

void append_passes(std::vector<Pass>& passes, const CodedBlock& coded) {
  auto end = coded.pass_ends.begin();
  for (size_t segment = 0; segment < coded.segments.size(); ++segment) {
    const uint8_t* bytes = coded.segments[segment].data();
    size_t start = 0;
    for (int left = coded.segment_passes[segment]; left > 0; --left, start = *end++) {
      passes.push_back({Bytes(bytes + start, bytes + *end), left == 1});
    }
  }
}

void deal_to_layers(std::vector<Pass>& passes, int layer_count, Random& random) {
  std::vector<int> layers(passes.size());
  for (int& layer : layers) layer = random.between(0, layer_count - 1);
  std::sort(layers.begin(), layers.end());
  for (size_t i = 0; i < passes.size(); ++i) passes[i].layer = layers[i];
}

// B.3: the packet that has the first cleanup pass may have no other.
void separate_first_set(std::vector<Pass>& passes, size_t first_cleanup, int layers) {
  for (size_t i = 0; i < passes.size(); ++i) {
    int& layer = passes[i].layer;
    if (i <= first_cleanup) layer = std::min(layer, layers - 2);
    if (i >= first_cleanup + 3) layer = std::max(layer, passes[first_cleanup].layer + 1);
  }
}

// A set of three passes, of which only the first `coded_passes` have bytes.
void append_set(std::vector<Pass>& passes, const Block& block, int plane, int coded_passes,
                bool causal) {
  if (coded_passes == 0) {
    passes.push_back({.ends_segment = true});
  } else {
    append_passes(passes, encode_ht(block, plane, coded_passes, causal));
  }
  if (coded_passes < 3) passes.insert(passes.end(), {{}, {.ends_segment = true}});
}

LayeredBlock code_ht(const Block& block, int planes, bool causal, const HtExtras& extras,
                     int layers, Random& random) {
  const bool refined = extras.refinement && planes > 1 && ht_refinement_is_exact(block, causal);
  const int last_plane = refined ? 1 : 0;
  const int spare_planes = planes - 1 - last_plane;
  const int early_sets =
      extras.several_sets && layers > 1 ? random.between(0, std::min(spare_planes, 4)) : 0;
  const int placeholder_sets =
      extras.placeholders ? random.between(0, spare_planes - early_sets) : 0;

  LayeredBlock coded{spare_planes - early_sets - placeholder_sets};
  coded.passes.resize(3 * placeholder_sets);
  for (int set = 0; set < early_sets; ++set) {
    const bool skipped = set > 0 && random.one_in(3);
    const int coded_passes = extras.refinement && !random.one_in(3) ? 3 : 1;
    append_set(coded.passes, block, last_plane + early_sets - set, skipped ? 0 : coded_passes,
               causal);
  }
  append_passes(coded.passes, encode_ht(block, last_plane, refined ? 3 : 1, causal));
  deal_to_layers(coded.passes, layers, random);
  if (early_sets > 0) separate_first_set(coded.passes, 3 * placeholder_sets, layers);
  return coded;
}

}  // namespace

LayeredBlock code_block(const Block& block, int planes, const Style& style, const HtExtras& extras,
                        int layers, Random& random) {
  uint64_t all_bits = 0;
  for (const int64_t sample : block.samples) all_bits |= std::abs(sample);
  const int used_planes = std::bit_width(all_bits);
  LayeredBlock coded{planes - used_planes};
  if (used_planes == 0) return coded;

  if (style.coder == Coder::ht || (style.coder == Coder::mixed && random.one_in(2))) {
    coded = code_ht(block, planes, (style.flags & kStyleCausal) != 0, extras, layers, random);
    coded.marked_ht = style.coder == Coder::mixed;
  } else {
    append_passes(coded.passes,
                  encode_classic(block, used_planes, 3 * used_planes - 2, style.flags));
    deal_to_layers(coded.passes, layers, random);
  }
  return coded;
}

}  // namespace wavelane::writer
