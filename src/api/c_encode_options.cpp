// The defaults of the C structs that describe an encode or a recode, and their C++ forms.
#include "api/c_encode_options.hpp"

#include "api/c_support.hpp"

namespace wavelane {
namespace {

static_assert(WAVELANE_HEADERS_MAIN == int(HeaderPlace::main));
static_assert(WAVELANE_WAVELET_IRREVERSIBLE == int(Wavelet::irreversible));
static_assert(WAVELANE_UNIT_PSNR == int(Unit::psnr));
static_assert(WAVELANE_PRESET_SENTINEL2 == int(Preset::sentinel2));
static_assert(WAVELANE_METHOD_PIXELS == int(Method::pixels));
static_assert(WAVELANE_STYLE_SEGMENTATION == block_style::segmentation);

constexpr wavelane_packet_options kDefaultPackets{.progression = WAVELANE_UNSET,
                                                  .tile_parts = WAVELANE_UNSET,
                                                  .headers = WAVELANE_UNSET,
                                                  .sop = WAVELANE_UNSET,
                                                  .eph = WAVELANE_UNSET,
                                                  .tlm = WAVELANE_UNSET,
                                                  .plt = WAVELANE_UNSET};

constexpr Growing<wavelane_encode_options> kEncodeOptions{
    {.struct_size = sizeof(wavelane_encode_options),
     .frame_rate = 24,
     .ht = WAVELANE_UNSET,
     .boxed = WAVELANE_UNSET,
     .quality = WAVELANE_UNSET,
     .layers = WAVELANE_UNSET,
     .wavelet = WAVELANE_UNSET,
     .color_transform = WAVELANE_UNSET,
     .levels = WAVELANE_UNSET,
     .block_style = WAVELANE_UNSET,
     .packets = kDefaultPackets,
     .max_box_depth = Limits{}.max_box_depth,
     .max_box_size = Limits{}.max_box_size,
     .max_memory = Limits{}.max_memory,
     .max_samples = Limits{}.max_samples},
    offsetof(wavelane_encode_options, max_samples) + sizeof(uint64_t),
    "wavelane_encode_options_init"};

constexpr Growing<wavelane_recode_options> kRecodeOptions{
    {.struct_size = sizeof(wavelane_recode_options),
     .ht = WAVELANE_UNSET,
     .boxed = WAVELANE_UNSET,
     .packets = kDefaultPackets,
     .max_box_depth = Limits{}.max_box_depth,
     .max_box_size = Limits{}.max_box_size,
     .max_memory = Limits{}.max_memory,
     .max_samples = Limits{}.max_samples},
    offsetof(wavelane_recode_options, max_samples) + sizeof(uint64_t),
    "wavelane_recode_options_init"};

constexpr Growing<wavelane_picture> kPicture{
    {.struct_size = sizeof(wavelane_picture), .sample_type = WAVELANE_SAMPLE_AUTO},
    offsetof(wavelane_picture, density) + sizeof(wavelane_density),
    "wavelane_picture_init"};

std::optional<int> if_set(int32_t value) {
  return value == WAVELANE_UNSET ? std::nullopt : std::optional(value);
}

template <class Enum>
std::optional<Enum> if_set(int32_t value, Enum last, const char* name) {
  return value == WAVELANE_UNSET ? std::nullopt : std::optional(to_enum(value, last, name));
}

Size from_c(const wavelane_size& in) { return {in.width, in.height}; }
Point from_c(const wavelane_point& in) { return {in.x, in.y}; }
double from_c(double in) { return in; }

std::optional<Size> if_set(const wavelane_size& in) {
  return in.width == 0 && in.height == 0 ? std::nullopt : std::optional(from_c(in));
}

template <class Container = std::string>
Container from_c(const wavelane_bytes& in) {
  const auto bytes =
      required(static_cast<const uint8_t*>(in.data), in.size, "the data of some bytes");
  return Container(bytes.begin(), bytes.end());
}

UuidBox from_c(const wavelane_uuid_box& in) {
  UuidBox box{.data = from_c<std::vector<uint8_t>>(in.content)};
  std::copy_n(required(in.id, "the id of a UUID box"), box.id.size(), box.id.begin());
  return box;
}

Channel from_c(const wavelane_channel& in) {
  return {in.width, in.height, in.precision, in.is_signed, to_enum(in.role, Role::other, "role")};
}

ProgressionChange from_c(const wavelane_progression_change& in) {
  return {in.first_resolution, in.end_resolution,
          in.first_component,  in.end_component,
          in.end_layer,        to_enum(in.order, Progression::cprl, "progression")};
}

template <class Item>
auto from_c(const Item* first, size_t count, const char* name) {
  std::vector<decltype(from_c(*first))> items;
  for (const Item& item : required(first, count, name)) items.push_back(from_c(item));
  return items;
}

PacketOptions from_c(const wavelane_packet_options& in) {
  constexpr int kAll = WAVELANE_BY_RESOLUTION | WAVELANE_BY_LAYER | WAVELANE_BY_COMPONENT;
  PacketOptions out{.progression = if_set(in.progression, Progression::cprl, "progression"),
                    .changes = from_c(in.changes, in.change_count, "changes"),
                    .headers = if_set(in.headers, HeaderPlace::main, "place for headers"),
                    .sop = if_set(in.sop, true, "sop setting"),
                    .eph = if_set(in.eph, true, "eph setting"),
                    .tlm = if_set(in.tlm, true, "tlm setting"),
                    .plt = if_set(in.plt, true, "plt setting")};
  if (const std::optional<int> by = if_set(in.tile_parts, kAll, "division into tile-parts")) {
    out.tile_parts = TileParts{(*by & WAVELANE_BY_RESOLUTION) != 0, (*by & WAVELANE_BY_LAYER) != 0,
                               (*by & WAVELANE_BY_COMPONENT) != 0};
  }
  return out;
}

}  // namespace

EncodeOptions to_options(const wavelane_encode_options* given) {
  const wavelane_encode_options in = kEncodeOptions.complete(given);
  return {
      .preset = to_enum(in.preset, Preset::sentinel2, "preset"),
      .frame_rate = in.frame_rate,
      .ht = if_set(in.ht, true, "ht setting"),
      .boxed = if_set(in.boxed, true, "boxed setting"),
      .targets = from_c(in.targets, in.target_count, "targets"),
      .unit = to_enum(in.unit, Unit::psnr, "unit"),
      .quality = in.quality == double{WAVELANE_UNSET} ? std::nullopt : std::optional(in.quality),
      .lossless = in.lossless,
      .layers = if_set(in.layers),
      .visual_weights = in.visual_weights,
      .roi = to_region(in.roi),
      .wavelet = if_set(in.wavelet, Wavelet::irreversible, "wavelet"),
      .color_transform = if_set(in.color_transform, true, "color_transform setting"),
      .levels = if_set(in.levels),
      .block = if_set(in.block),
      .block_style = if_set(in.block_style, uint8_t{UINT8_MAX}, "block style"),
      .precincts = from_c(in.precincts, in.precinct_count, "precincts"),
      .tile = if_set(in.tile),
      .offset = from_c(in.offset),
      .tile_offset = from_c(in.tile_offset),
      .subsampling = from_c(in.subsampling, in.subsampling_count, "subsampling"),
      .packets = from_c(in.packets),
      .comments = from_c(in.comments, in.comment_count, "comments"),
      .metadata = {from_c(in.xml_boxes, in.xml_box_count, "xml_boxes"),
                   from_c(in.uuid_boxes, in.uuid_box_count, "uuid_boxes")},
      .verify = in.verify,
      .threads = in.threads,
      .device = to_enum(in.device, Device::metal, "device"),
      .device_index = in.device_index,
      .profile = in.profile,
      .limits = to_limits(in),
      .progress = to_progress(in)};
}

RecodeOptions to_options(const wavelane_recode_options* given) {
  const wavelane_recode_options in = kRecodeOptions.complete(given);
  return {.ht = if_set(in.ht, true, "ht setting"),
          .boxed = if_set(in.boxed, true, "boxed setting"),
          .layers = in.layers,
          .reduce = in.reduce,
          .packets = from_c(in.packets),
          .verify = in.verify,
          .threads = in.threads,
          .device = to_enum(in.device, Device::metal, "device"),
          .device_index = in.device_index,
          .profile = in.profile,
          .limits = to_limits(in),
          .progress = to_progress(in)};
}

Shape to_shape(const wavelane_picture* given) {
  const wavelane_picture in = kPicture.complete(required(given, "picture"));
  Shape shape{
      .channels = from_c(in.channels, in.channel_count, "channels"),
      .color_space = to_enum(in.color_space, ColorSpace::lab, "color space"),
      .icc_profile = from_c<std::vector<uint8_t>>(in.icc_profile),
      .lab = {std::to_array(in.lab_range), std::to_array(in.lab_offset), in.lab_illuminant}};
  shape.sample_type = in.sample_type == WAVELANE_SAMPLE_AUTO
                          ? narrowest_type(shape.channels)
                          : to_enum(in.sample_type, SampleType::f32, "sample type");
  if (in.density.x != 0 || in.density.y != 0) shape.density = Density{in.density.x, in.density.y};
  return shape;
}

}  // namespace wavelane

using namespace wavelane;

wavelane_status wavelane_picture_init(wavelane_picture* picture, size_t size) {
  return kPicture.init(picture, size);
}

wavelane_status wavelane_encode_options_init(wavelane_encode_options* options, size_t size) {
  return kEncodeOptions.init(options, size);
}

wavelane_status wavelane_recode_options_init(wavelane_recode_options* options, size_t size) {
  return kRecodeOptions.init(options, size);
}
