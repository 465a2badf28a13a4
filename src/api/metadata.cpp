// Gives the boxes of a file as they hold for the picture of one decode.
#include <algorithm>

#include "api/request.hpp"
#include "base/guard.hpp"
#include "container/boxes.hpp"
#include "container/georeference.hpp"
#include "wavelane/wavelane.hpp"

namespace wavelane {
namespace {

// Raw components of unlike sizes are placed by the first.
Resampling resampling_of(const ImageState& image, const DecodeOptions& options) {
  make_request(image, options);  // Checks the options.
  const PixelGrid& grid = image.grid;
  int64_t step_x = 1;
  int64_t step_y = 1;
  if (options.color == Color::raw) {
    const Component& first =
        image.size().components[options.components.empty() ? 0 : options.components[0]];
    step_x = first.step_x / grid.step_x;
    step_y = first.step_y / grid.step_y;
  }
  return {grid.pixels, requested_area(image, options).subsampled(grid.step_x, grid.step_y),
          step_x << options.reduce, step_y << options.reduce};
}

// GMLJP2 is found by the labels around it, which `Metadata` has no place for.
void translate_gml(Metadata& metadata, Warnings& warnings) {
  const auto gml = std::ranges::find_if(metadata.xml, has_gml_grid);
  if (gml == metadata.xml.end() || std::ranges::count(metadata.uuids, kGeoJp2, &UuidBox::id) > 0) {
    return;
  }
  const bool alone = std::ranges::count_if(metadata.xml, has_gml_grid) == 1;
  if (const std::optional<MapGrid> grid = read_gml_grid(*gml); grid && alone) {
    metadata.uuids.push_back({kGeoJp2, write_geojp2(*grid)});
  } else {
    warnings.add(0,
                 "the georeferencing is lost: GMLJP2 is translated only from one plain grid in UTM "
                 "or Web Mercator; recode keeps it");
  }
}

template <class Box, class Move>
void move_or_drop(std::vector<Box>& boxes, Warnings& warnings, Move&& move) {
  std::vector<Box> moved;
  for (Box& box : boxes) {
    try {
      move(box);
      moved.push_back(std::move(box));
    } catch (const Error& error) {
      warnings.add(0, text(error.what(), ", so its box is left out"));
    }
  }
  boxes = std::move(moved);
}

Metadata metadata_of(const ImageState& image, const DecodeOptions& options, Warnings& warnings) {
  const Resampling to = resampling_of(image, options);
  Metadata metadata{image.info.xml, image.info.uuids};
  translate_gml(metadata, warnings);
  if (to.changes) {
    move_or_drop(metadata.xml, warnings, [&](std::string& xml) { move_xml_box(xml, to); });
    move_or_drop(metadata.uuids, warnings,
                 [&](UuidBox& box) { move_uuid_box(box.id, box.data, to); });
  }

  std::string others;
  for (const uint32_t type : image.container.metadata.other_boxes) {
    others += text(others.empty() ? "" : ", ", box_name(type));
  }
  if (const Info& info = image.info; info.capture_density && info.display_density &&
                                     (info.capture_density->x != info.display_density->x ||
                                      info.capture_density->y != info.display_density->y)) {
    others += text(others.empty() ? "" : ", ", "display resolution");
  }
  if (!others.empty()) warnings.add(0, text("left out, and kept only by recode: ", others));
  return metadata;
}

}  // namespace

Metadata Image::metadata(const DecodeOptions& options, std::vector<Warning>* losses) const {
  return guard([&] {
    Warnings warnings;
    Metadata metadata = metadata_of(*state_, options, warnings);
    if (losses != nullptr) *losses = warnings.list();
    return metadata;
  });
}

}  // namespace wavelane
