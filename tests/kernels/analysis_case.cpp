// Builds the job, and gathers the blocks that it gives out into whole bands.
#include "kernels/analysis_case.hpp"

#include <gtest/gtest.h>

#include "cpu/block_job.hpp"

namespace wavelane::test {
namespace {

Rect rect_of(const writer::Area& area) { return {area.x0, area.y0, area.x1, area.y1}; }

StreamSpec spec_of(const writer::Settings& settings) {
  const writer::Style& style = settings.coding.style;
  StreamSpec spec{{0, rect_of(settings.area), rect_of(settings.nominal_tile())}};
  spec.settings.tile = {.color_transform = settings.coding.color_transform};
  ComponentCoding coding{uint8_t(style.levels),
                         {uint8_t(style.block.x), uint8_t(style.block.y)},
                         style.flags,
                         style.reversible()};
  for (int r = 0; r <= style.levels; ++r) {
    coding.precincts[r] = {uint8_t(style.precinct(r).x), uint8_t(style.precinct(r).y)};
  }
  spec.settings.coding.common = coding;
  spec.settings.quantization.common.emplace();
  for (const writer::Component& component : settings.components) {
    Quantization& own = spec.settings.quantization.special[uint16_t(spec.size.components.size())];
    for (const writer::Step step : writer::steps_of(style, component)) {
      own.steps.push_back({uint8_t(step.exponent), uint16_t(step.mantissa)});
    }
    spec.size.components.push_back({uint8_t(component.precision), component.is_signed,
                                    uint8_t(component.step_x), uint8_t(component.step_y)});
  }
  return spec;
}

struct Destination {
  writer::Samples* band;
  Rect rect;
  Orientation orientation;
  uint8_t last_plane;
  float weight;
  int visits = 0;
};
using Destinations = std::map<const CodedBlock*, Destination>;

class Gatherer final : public BlockEncoder {
 public:
  explicit Gatherer(Destinations& destinations) : destinations_(destinations) {}

  void encode(std::span<const BlockInput> blocks) override {
    for (const BlockInput& block : blocks) {
      Destination& to = destinations_.at(block.out);
      const Rect& rect = to.rect;
      ASSERT_TRUE(block.width == rect.width() && block.height == rect.height() &&
                  block.orientation == to.orientation && block.last_plane == to.last_plane &&
                  block.weight == to.weight);
      visit_samples(const_cast<uint8_t*>(block.samples), block.size, [&](const auto* row) {
        for (int64_t y = rect.y0; y < rect.y1; ++y, row += block.stride) {
          std::copy_n(row, block.width, &to.band->at(rect.x0, y));
        }
      });
      pending_.push_back(&to);
    }
  }

  void finish() override {
    for (Destination* to : pending_) ++to->visits;
  }

 private:
  Destinations& destinations_;
  std::vector<Destination*> pending_;
};

}  // namespace

AnalysisCase::AnalysisCase(const writer::Settings& settings, const writer::Pixels& pixels,
                           const Storage& storage)
    : image(spec_of(settings), budget) {
  for (uint32_t i = 0; i < image.spec.size.tile_count(); ++i) image.add_tile();
  for (size_t band = 0; band < image.tiles[0].bands.size(); ++band) {
    rules.push_back({1 + float(band) / 3, float(band % 7) / 4});
  }
  store(settings, pixels, storage);
}

// Each array ends with its last sample, so that a sanitizer sees any read beyond.
void AnalysisCase::store(const writer::Settings& settings, const writer::Pixels& pixels,
                         const Storage& storage) {
  bool interleaved = storage.interleaved;
  for (size_t c = 0; c < pixels.size(); ++c) {
    const writer::Component& component = settings.components[c];
    const int spare = storage.signed_type && !component.is_signed ? 1 : 0;
    view_.planes.push_back({nullptr,
                            integer_type(std::max(storage.least_bits, component.precision + spare),
                                         component.is_signed || storage.signed_type),
                            uint32_t(pixels[c].area.width()), uint32_t(pixels[c].area.height())});
    interleaved &= view_.planes[c].type == view_.planes[0].type &&
                   rect_of(pixels[c].area) == rect_of(pixels[0].area);
  }
  const size_t channels = interleaved ? pixels.size() : 1;
  for (size_t c = 0; c < pixels.size(); ++c) {
    Plane& plane = view_.planes[c];
    const writer::Area& area = pixels[c].area;
    if (area.empty()) continue;
    const size_t size = size_of(plane.type);
    plane.sample_stride = ptrdiff_t((channels + storage.padding) * size);
    plane.row_stride = plane.width * plane.sample_stride;
    if (c % channels == 0) {
      memory_.emplace_back(plane.height * plane.row_stride - storage.padding * size,
                           std::byte{0x9B});
    }
    const size_t slot = storage.reversed ? channels - 1 - c % channels : c % channels;
    plane.data = memory_.back().data() + slot * size;
    plane.data =
        plane.at(storage.mirrored ? plane.width - 1 : 0, storage.bottom_up ? plane.height - 1 : 0);
    plane.sample_stride *= storage.mirrored ? -1 : 1;
    plane.row_stride *= storage.bottom_up ? -1 : 1;
    visit(plane.type, [&]<class T>(T) {
      area.for_each([&](int64_t x, int64_t y) {
        *reinterpret_cast<T*>(plane.at(x - area.x0, y - area.y0)) = T(pixels[c].at(x, y));
      });
    });
  }
}

EncodeJob AnalysisCase::job(int threads) {
  return {image, view_, rules, roi, true, threads, pool_, budget, profile_};
}

Coefficients AnalysisCase::analyse(Isa isa, int threads) {
  Coefficients result;
  Destinations destinations;
  for (const CodedTile& tile : image.tiles) {
    std::vector<writer::Samples>& bands = result.emplace_back(tile.bands.size());
    for (const Resolution& resolution : tile.layout.resolutions) {
      for (uint32_t b = resolution.first_band; b < resolution.end_band(); ++b) {
        const Band& band = tile.layout.bands[b];
        const Rect cells = tile.bands[b].cells;
        bands[b] = {{band.rect.x0, band.rect.y0, band.rect.x1, band.rect.y1},
                    std::vector<int64_t>(band.rect.area())};
        writer::Area{cells.x0, cells.y0, cells.x1, cells.y1}.for_each([&](int64_t x, int64_t y) {
          const size_t index = tile.bands[b].index_of(x, y);
          destinations[&tile.blocks[index]] = {
              &bands[b], resolution.blocks.cell(x, y) & band.rect, band.orientation,
              uint8_t(roi ? 0 : rules[b].last_plane(index)), rules[b].weight};
        });
      }
    }
  }
  wavelane::analyse(job(threads), isa, threads, BlockUse::coding,
                    [&] { return std::make_unique<Gatherer>(destinations); });
  EXPECT_TRUE(std::all_of(destinations.begin(), destinations.end(),
                          [](const auto& entry) { return entry.second.visits == 1; }));
  return result;
}

Coefficients expected_coefficients(writer::Settings settings, const writer::Pixels& pixels) {
  settings.coding.style.fraction_bits += kFractionBits;
  Coefficients result;
  for (writer::Tile& tile : writer::transform(settings, pixels)) {
    result.emplace_back();
    for (std::vector<writer::Band>& bands : tile.components) {
      for (writer::Band& band : bands) result.back().push_back(std::move(band.coefficients));
    }
  }
  return result;
}

}  // namespace wavelane::test
