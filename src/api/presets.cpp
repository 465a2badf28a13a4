// The presets for still pictures, and the table of all presets.
#include "api/presets.hpp"

#include "api/video_presets.hpp"
#include "container/color_box.hpp"

namespace wavelane {
namespace {

// Archives validate their files as JP2, which has no HT and few colour spaces.
void fill_jp2(const PresetDraft& draft) {
  Warnings repeated_later;
  draft.needs(
      !choose_color_box(draft.shape, repeated_later).needs_jpx(false),
      "colours that JP2 can name: sRGB, grey, sYCC, or an ICC profile of curves and a matrix");
  draft.fix_boxed(true);
  draft.fix("HT", draft.options.ht, false);
}

// Layers below the caller's targets, up to the recipe's count.
void offer_layers(const PresetDraft& draft, int count) {
  const size_t made = draft.options.targets.size() + size_t{draft.options.lossless};
  if (made < size_t(count)) draft.offer(draft.options.layers, count);
}

// The Library of Congress's National Digital Newspaper Program.
void fill_ndnp(const PresetDraft& draft) {
  EncodeOptions& options = draft.options;
  const Channel& first = draft.shape.channels[0];
  draft.needs(draft.shape.channels.size() == 1 && first.precision == 8 && !first.is_signed,
              "an 8-bit grey picture");
  draft.needs(options.targets.empty() && !options.quality, "its own targets");
  fill_jp2(draft);
  draft.offer_lossy(
      {.015625, .01858, .0221, .025, .03125, .03716, .04419, .05, .0625, .07, .088, .1, .125,
       .15,     .18,    .21,   .25,  .3,     .35,    .4,     .5,  .6,    .7,  .84,  1},
      Unit::bits_per_pixel);
  draft.fix("layers", options.layers, int(options.targets.size()));
  draft.fix("the wavelet", options.wavelet, Wavelet::irreversible);
  draft.fix("levels", options.levels, 6);
  draft.fix("the tile size", options.tile, {1024, 1024});
  draft.fix("the block size", options.block, {64, 64});
  draft.fix("the block style", options.block_style, block_style::bypass);
  draft.fix_precincts({{32768, 32768}});
  draft.fix_order(Progression::rlcp);
  draft.offer(draft.packets.tlm, false);
  draft.offer(draft.packets.plt, false);
}

// The lowest rates leave a small page less than its headers. Such layers just follow the next one.
void limit_ndnp(const EncodeOptions& options, EncodePlan& plan) {
  constexpr uint64_t kMainHeader = 256;
  constexpr uint64_t kTileHeader = 32;
  const uint64_t tiles = plan.spec.size.tile_count();
  uint64_t headers = plan.box_bytes + kMainHeader + tiles * kTileHeader;
  for (const std::string& comment : options.comments) headers += comment.size() + 6;
  for (LayerTarget& layer : std::span(plan.layers).first(plan.layers.size() - 1)) {
    headers += tiles * (*options.levels + 1);  // An empty packet takes a byte.
    if (layer.bytes < headers) layer.bytes.reset();
  }
}

// What the recipes of libraries share.
void fill_library(const PresetDraft& draft, int levels, uint32_t tile_side) {
  draft.offer(draft.options.levels, levels);
  draft.offer(draft.options.tile, {tile_side, tile_side});
  draft.offer_precincts({{256, 256}, {256, 256}, {128, 128}});
  draft.offer(draft.packets.progression, Progression::rpcl);
  draft.offer(draft.packets.sop, true);
  draft.offer(draft.packets.eph, true);
}

// The two recipes of the KB, the national library of the Netherlands.
void fill_archive(const PresetDraft& draft) {
  fill_jp2(draft);
  fill_library(draft, 5, 1024);
  draft.offer(draft.options.block_style, block_style::segmentation);
  if (draft.options.preset == Preset::archive_master) {
    draft.fix_lossless();
    offer_layers(draft, 11);
  } else {
    draft.offer_lossy({20}, Unit::ratio);
    offer_layers(draft, 8);
  }
}

// The Bodleian Libraries' recipe for image servers, with TLM.
void fill_iiif(const PresetDraft& draft) {
  fill_library(draft, 6, 512);
  draft.offer(draft.packets.tile_parts, {.by_resolution = true});
  draft.offer(draft.packets.tlm, true);
  draft.offer(draft.packets.plt, true);
  if (draft.options.ht != true) offer_layers(draft, 6);
}

// DICOM PS3.5 10.18.1: transfer syntax 1.2.840.10008.1.2.4.202.
void fill_dicom(const PresetDraft& draft) {
  constexpr int64_t kBaseSide = 64;
  EncodeOptions& options = draft.options;
  const auto levels_for = [&](int64_t side) {
    int levels = 0;
    while (ceil_shift(side, levels) > kBaseSide) ++levels;
    return levels;
  };
  const Rect& area = draft.size.area;
  const size_t channels = draft.shape.channels.size();
  draft.needs(channels == 1 || channels == 3, "one channel or three, not ", channels);
  draft.needs(area.x0 == 0 && area.y0 == 0, "no offset");
  draft.fix_boxed(false);
  draft.fix("HT", options.ht, true);
  draft.fix_lossless();
  draft.fix_order(Progression::rpcl);
  draft.fix("TLM", draft.packets.tlm, true);
  draft.offer(draft.packets.tile_parts, {.by_resolution = true});
  draft.offer(options.levels, std::max(5, levels_for(std::max(area.x1, area.y1))));
  const int least = levels_for(std::min(area.x1, area.y1));
  draft.needs(*options.levels >= least, "at least ", least, " levels for this picture, not ",
              *options.levels);
}

// As the 10 m bands of Sentinel-2 products are coded, with TLM.
void fill_sentinel2(const PresetDraft& draft) {
  draft.fix("HT", draft.options.ht, false);
  draft.fix_lossless();
  draft.offer(draft.options.levels, 4);
  draft.offer(draft.options.tile, {1024, 1024});
  draft.offer_precincts({{256, 256}});
  draft.offer(draft.packets.progression, Progression::lrcp);
  draft.offer(draft.packets.tlm, true);
  draft.offer(draft.packets.plt, true);
}

struct Rules {
  void (*fill)(const PresetDraft&) = nullptr;
  void (*limit)(const EncodeOptions&, EncodePlan&) = nullptr;
};

Rules rules_of(Preset preset) {
  switch (preset) {
    case Preset::none: return {};
    case Preset::dci_2k:
    case Preset::dci_4k: return {fill_cinema, limit_cinema};
    case Preset::imf: return {fill_imf, limit_imf};
    case Preset::imf_ht: return {fill_imf_ht, limit_imf_ht};
    case Preset::ndnp: return {fill_ndnp, limit_ndnp};
    case Preset::archive_master:
    case Preset::archive_access: return {fill_archive};
    case Preset::iiif: return {fill_iiif};
    case Preset::dicom_ht_rpcl: return {fill_dicom};
    case Preset::sentinel2: return {fill_sentinel2};
  }
  fail(ErrorKind::invalid, "the preset has the unknown value ", int(preset));
}

}  // namespace

void fill_preset(const Shape& shape, const ImageSize& size, EncodeOptions& options) {
  if (const auto fill = rules_of(options.preset).fill) fill({shape, size, options});
}

void limit_to_preset(const EncodeOptions& options, EncodePlan& plan) {
  if (const auto limit = rules_of(options.preset).limit) limit(options, plan);
}

}  // namespace wavelane
