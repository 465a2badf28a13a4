// Moves XMP, Exif and georeferencing into and out of their boxes.
#include "pictures/annotations.hpp"

#include <algorithm>

#include "pictures/georeference.hpp"
#include "pictures/text.hpp"
#include "pictures/tiff_directory.hpp"

namespace wavelane::pictures {
namespace {

struct Kind {
  std::string Annotations::*content;
  std::string_view id;
};

constexpr std::array<Kind, 3> kKinds = {{
    {&Annotations::xmp, "\xbe\x7a\xcf\xcb\x97\xa9\x42\xe8\x9c\x71\x99\x94\x91\xe3\xaf\xac"},
    {&Annotations::exif, "JpgTiffExif->JP2"},
    {&Annotations::georeference,
     "\xb1\x4b\xf8\xbd\x08\x3d\x4b\x43\xa5\xae\x8c\xd7\xd5\xa6\xce\x03"},
}};

bool is_xmp(std::string_view xml) {
  constexpr size_t kOpeningSize = 512;
  const std::string_view opening = xml.substr(0, kOpeningSize);
  return opening.find("<?xpacket") != std::string_view::npos ||
         opening.find("adobe:ns:meta/") != std::string_view::npos;
}

/// Returns whether `box` was the first of a known kind.
bool take(const UuidBox& box, Annotations& annotations) {
  const std::string id(box.id.begin(), box.id.end());
  const auto kind = std::ranges::find(kKinds, id, &Kind::id);
  if (kind == kKinds.end() || !(annotations.*kind->content).empty()) return false;
  (annotations.*kind->content).assign(box.data.begin(), box.data.end());
  return true;
}

/// Damaged metadata costs only itself, not the picture.
template <class Action>
void unless_damaged(std::string& content, std::string_view what, Notes& notes, Action action) {
  try {
    if (!content.empty()) action();
  } catch (const Error&) {
    notes.push_back(text("the ", what, " box is damaged, and is left out"));
    content.clear();
  }
}

}  // namespace

Metadata to_boxes(const Annotations& annotations) {
  Metadata metadata;
  for (const Kind& kind : kKinds) {
    const std::string& content = annotations.*kind.content;
    if (content.empty()) continue;
    UuidBox& box = metadata.uuids.emplace_back();
    std::ranges::copy(kind.id, box.id.begin());
    box.data.assign(content.begin(), content.end());
  }
  return metadata;
}

Metadata metadata_of(const Image& image, const DecodeOptions& options, Notes& notes) {
  std::vector<Warning> losses;
  Metadata metadata = image.metadata(options, &losses);
  for (Warning& loss : losses) notes.push_back(std::move(loss.message));
  return metadata;
}

Annotations annotations_of(const Image& image, const DecodeOptions& options, Notes& notes) {
  const Metadata metadata = metadata_of(image, options, notes);
  Annotations found;
  size_t others = 0;
  for (const UuidBox& box : metadata.uuids) others += take(box, found) ? 0 : 1;
  for (const std::string& xml : metadata.xml) {
    if (found.xmp.empty() && is_xmp(xml)) found.xmp = xml;
    if (xml != found.xmp) ++others;
  }
  if (others > 0) {
    notes.push_back(text("picture files have no place for ", others, " of the XML and UUID boxes"));
  }

  found.xmp.erase(found.xmp.find_last_not_of('\0') + 1);
  if (found.exif.starts_with(kExifPrefix)) found.exif.erase(0, kExifPrefix.size());
  unless_damaged(found.exif, "Exif", notes,
                 [&] { TiffDirectory::read(found.exif, kDescriptiveTags); });
  unless_damaged(found.georeference, "GeoJP2", notes,
                 [&] { TiffDirectory::read(found.georeference, kGeoTags); });
  return found;
}

void note_orientation(const Annotations& annotations, Notes& notes) {
  std::vector<uint16_t> orientation;
  try {
    orientation = TiffDirectory::read(annotations.exif, kDescriptiveTags)
                      .values<uint16_t>(TIFFTAG_ORIENTATION, TIFF_SHORT);
  } catch (const Error&) {
    notes.push_back("the Exif data is damaged, and is kept as it is");
  }
  if (orientation.empty() || orientation[0] <= ORIENTATION_TOPLEFT) return;
  notes.push_back(text("the picture is coded as it is stored; its orientation (", orientation[0],
                       ") goes in an Exif box, which few JPEG 2000 viewers apply"));
}

}  // namespace wavelane::pictures
