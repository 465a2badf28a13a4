// Opens a file and describes it.
#include "api/image_state.hpp"
#include "api/request.hpp"
#include "base/guard.hpp"
#include "codestream/params.hpp"
#include "coding/block_code.hpp"
#include "plan/tile_loader.hpp"
#include "wavelane/wavelane.hpp"

namespace wavelane {
namespace {

/// Reads the start of a source once, since the boxes and the main header mostly lie within it.
class HeadSource final : public Source {
 public:
  explicit HeadSource(const Source& source) : source_(source) {
    constexpr uint64_t kHeadSize = 16 << 10;
    if (source.is_local()) return;
    head_.resize(std::min(source.size(), kHeadSize));
    if (!head_.empty()) source.read(0, head_);
  }

  uint64_t size() const override { return source_.size(); }
  const uint8_t* data() const override { return source_.data(); }

  void read(uint64_t offset, std::span<uint8_t> out) const override {
    const auto known = std::span(head_).subspan(std::min<uint64_t>(offset, head_.size()));
    const size_t count = std::min(known.size(), out.size());
    std::copy_n(known.begin(), count, out.begin());
    if (count < out.size()) source_.read(offset + count, out.subspan(count));
  }

 private:
  const Source& source_;
  std::vector<uint8_t> head_;
};

CodingInfo describe_coding(const ImageSize& size, const Params& params) {
  const ComponentCoding& first = *params.components().front().coding;
  CodingInfo coding;
  if ((first.style & kHt) != 0) {
    coding.coder = (first.style & kMixed) != 0 ? BlockCoder::mixed : BlockCoder::ht;
  }
  coding.reversible = first.reversible;
  coding.color_transform = params.tile().color_transform;
  coding.levels = first.levels;
  for (const ComponentParams& component : params.components()) {
    coding.levels = std::min<int>(coding.levels, component.coding->levels);
    if (((component.coding->style ^ first.style) & kHt) != 0) coding.coder = BlockCoder::mixed;
  }
  coding.layers = params.tile().layers;
  coding.progression = params.tile().order;
  coding.block_width = 1U << first.blocks.log_width;
  coding.block_height = 1U << first.blocks.log_height;
  coding.block_style = first.style & ~(kHt | kMixed);
  coding.profile = size.capabilities;
  return coding;
}

void describe_geometry(const ImageSize& size, const Rect& pixels, Info& info) {
  info.width = uint32_t(pixels.width());
  info.height = uint32_t(pixels.height());
  info.grid = {uint32_t(size.area.x0), uint32_t(size.area.y0), uint32_t(size.area.width()),
               uint32_t(size.area.height())};
  info.tile_width = uint32_t(size.first_tile.width());
  info.tile_height = uint32_t(size.first_tile.height());
  info.tiles_across = uint32_t(size.tiles().width());
  info.tiles_down = uint32_t(size.tiles().height());
  for (const Component& component : size.components) {
    const Rect samples = component.samples(size.area);
    info.components.push_back({uint32_t(samples.width()), uint32_t(samples.height()),
                               component.precision, component.is_signed, component.step_x,
                               component.step_y});
  }
}

void describe_boxes(Container& file, Info& info) {
  info.format = file.format;
  if (file.color) {
    info.color_space = file.color->space;
    info.enumerated_color_space = file.color->enumerated;
    info.icc_profile = std::move(file.color->icc_profile);
  }
  if (file.palette) info.palette_entries = file.palette->entries;
  info.capture_density = file.metadata.capture_density;
  info.display_density = file.metadata.display_density;
  info.xml = std::move(file.metadata.xml);
  info.uuids = std::move(file.metadata.uuids);
}

// The codestream is what gets decoded, so it is believed.
void check_image_header(const Container& file, const Info& info, std::span<const Depth> depths,
                        Warnings& warnings) {
  if (file.format == Format::codestream) return;
  if (!file.image_header) return warnings.add(0, "the file has no ihdr box");
  const ImageHeader& header = *file.image_header;
  const bool sized = (header.width == info.grid.width && header.height == info.grid.height) ||
                     (header.width == info.width && header.height == info.height);
  const auto is_declared = [&](const Depth& depth) {
    return depth == header.depth.value_or(depth);
  };
  if (!sized || header.components != depths.size() ||
      !std::all_of(depths.begin(), depths.end(), is_declared)) {
    warnings.add(0, "the ihdr box disagrees with the codestream's SIZ marker, which is used");
  }
}

}  // namespace

ImageState::ImageState(std::shared_ptr<const Source> source, const Limits& limits)
    : budget(limits.max_memory), charge(budget) {
  if (!source) fail(ErrorKind::invalid, "the source is null");
  Warnings warnings;
  const double start = Stopwatch::now();
  const HeadSource head(*source);
  container = read_container(head, limits, charge, warnings);
  SourceReader input(head, container.codestream.end);
  MainHeader header = read_main_header(input, container.codestream.begin, charge, warnings);
  const Params params(header.size, header.settings, {}, header.tile_parts.begin, warnings);
  info.coding = describe_coding(header.size, params);
  info.comments = std::move(header.comments);
  codestream.emplace(std::move(source), std::move(header), charge, limits.max_index);

  std::vector<Depth> depths;
  for (const Component& component : size().components) {
    depths.push_back({component.precision, component.is_signed});
  }
  picture = resolve_channels(container, depths, warnings);
  grid = PixelGrid(size());
  describe_geometry(size(), grid.pixels, info);
  describe_boxes(container, info);
  check_image_header(container, info, depths, warnings);
  info.warnings = warnings.list();
  opening = {start, Stopwatch::now() - start};
}

Image Image::open(std::shared_ptr<const Source> source, const Limits& limits) {
  return guard([&] { return Image(std::make_shared<ImageState>(std::move(source), limits)); });
}

Image Image::open(const std::filesystem::path& path, const Limits& limits) {
  return guard([&] { return open(file_source(path), limits); });
}

Image Image::open(std::span<const uint8_t> bytes, const Limits& limits) {
  return guard([&] { return open(memory_source(bytes), limits); });
}

const Info& Image::info() const { return state_->info; }

Shape Image::shape(const DecodeOptions& options) const {
  return guard([&] { return make_request(*state_, options).shape; });
}

std::vector<ByteRange> Image::ranges(const DecodeOptions& options) const {
  return guard([&] {
    const Request request = make_request(*state_, options);
    BufferPool pool;
    Budget budget(options.limits.max_memory);
    Warnings warnings(options.strict);
    return TileLoader(*state_->codestream, request.plan, options.partial, pool, budget, warnings)
        .ranges();
  });
}

bool is_jpeg2000(std::span<const uint8_t> start) {
  return has_codestream_signature(start) || has_box_signature(start);
}

}  // namespace wavelane
