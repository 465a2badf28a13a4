// The info command: what the headers say, and the picture that a decode would give.
#include <array>
#include <sstream>

#include "commands.hpp"
#include "console.hpp"
#include "json.hpp"
#include "pictures/formats.hpp"
#include "pictures/pictures.hpp"
#include "pictures/text.hpp"
#include "unicode.hpp"

namespace wavelane::cli {
namespace {

using pictures::counted;
using pictures::text;
using Rows = std::vector<std::vector<std::string>>;

/// For a component or a channel.
template <class Samples>
std::string describe_samples(const Samples& samples) {
  return text(samples.width, "x", samples.height, ", ", samples.precision, "-bit ",
              samples.is_signed ? "signed" : "unsigned");
}

std::string describe(const ComponentInfo& component) {
  const bool dense = component.step_x == 1 && component.step_y == 1;
  return describe_samples(component) +
         (dense ? "" : text(", subsampled ", component.step_x, "x", component.step_y));
}

std::string describe(const Channel& channel) {
  return text(describe_samples(channel), ", ", name(channel.role));
}

std::string describe(const Density& density) {
  return text(density.x / pictures::kInchesInMetre, " x ", density.y / pictures::kInchesInMetre,
              " dpi");
}

/// A row for each run of like items, since there may be thousands.
template <class Item>
void add_runs(Rows& rows, std::string_view noun, const std::vector<Item>& items) {
  for (size_t first = 0, end = 1; first < items.size(); first = end++) {
    const std::string description = describe(items[first]);
    while (end < items.size() && describe(items[end]) == description) ++end;
    rows.push_back(
        {end == first + 1 ? text(noun, " ", first) : text(noun, "s ", first, "-", end - 1),
         description});
  }
}

std::string describe_blocks(const CodingInfo& coding) {
  // The flags of T.800 table A.19, from the lowest bit.
  constexpr std::array kStyles = {"bypass", "reset contexts",          "terminate each pass",
                                  "causal", "predictable termination", "segmentation symbols"};
  std::string description =
      text(name(coding.coder), ", ", coding.block_width, "x", coding.block_height);
  for (size_t bit = 0; bit < kStyles.size(); ++bit) {
    if ((coding.block_style >> bit & 1) != 0) description += text(", ", kStyles[bit]);
  }
  return description;
}

void add_codestream(Rows& rows, const Info& info) {
  const Region& grid = info.grid;
  const CodingInfo& coding = info.coding;
  rows.push_back({"format", text(name(info.format))});
  rows.push_back({"size", text(info.width, "x", info.height)});
  if (grid.x != 0 || grid.y != 0 || grid.width != info.width || grid.height != info.height) {
    rows.push_back(
        {"reference grid", text(grid.width, "x", grid.height, " at ", grid.x, ",", grid.y)});
  }
  add_runs(rows, "component", info.components);
  rows.push_back({"tiles", text(info.tiles_across, " across, ", info.tiles_down, " down, each ",
                                info.tile_width, "x", info.tile_height)});
  rows.push_back({"wavelet", text(coding.reversible ? "5/3 reversible, " : "9/7 irreversible, ",
                                  counted(coding.levels, "level"),
                                  coding.color_transform ? ", colour transform" : "")});
  rows.push_back({"blocks", describe_blocks(coding)});
  rows.push_back(
      {"packets", text(counted(coding.layers, "layer"), ", ", name(coding.progression))});
  if (coding.profile != 0) rows.push_back({"profile", text("Rsiz 0x", std::hex, coding.profile)});
}

void add_metadata(Rows& rows, const Info& info) {
  const std::optional<uint32_t>& number = info.enumerated_color_space;
  rows.push_back({"colour space",
                  text(name(info.color_space), number ? text(" (enumerated ", *number, ")") : "")});
  if (!info.icc_profile.empty())
    rows.push_back({"ICC profile", counted(info.icc_profile.size(), "byte")});
  if (info.palette_entries != 0)
    rows.push_back({"palette", counted(info.palette_entries, "colour")});
  if (info.capture_density) rows.push_back({"capture resolution", describe(*info.capture_density)});
  if (info.display_density) rows.push_back({"display resolution", describe(*info.display_density)});
  for (const std::string& xml : info.xml) rows.push_back({"XML box", counted(xml.size(), "byte")});
  for (const UuidBox& box : info.uuids) {
    rows.push_back({"UUID box", text(uuid_text(box), ", ", counted(box.data.size(), "byte"))});
  }
  for (const std::string& comment : info.comments) {
    std::istringstream lines(comment_text(comment));
    const char* label = "comment";
    for (std::string line; std::getline(lines, line); label = "") rows.push_back({label, line});
  }
}

std::string info_table(const Info& info, const Shape& shape) {
  Rows rows;
  add_codestream(rows, info);
  add_metadata(rows, info);
  rows.push_back(
      {"picture", text(counted(shape.channels.size(), "channel"), " of ", name(shape.sample_type),
                       ", colour space ", name(shape.color_space),
                       shape.ycc_guessed ? ", from assumed YCbCr" : "")});
  add_runs(rows, "channel", shape.channels);
  for (const Warning& warning : info.warnings) rows.push_back({"warning", cli::describe(warning)});
  return table(rows);
}

// The headers are worth showing even where the boxes rule a picture out.
Shape decodable_shape(const std::filesystem::path& input, const Image& image,
                      DecodeOptions options) {
  try {
    return image.shape(options);
  } catch (const Error& error) {
    options.color = Color::raw;
    Shape shape = image.shape(options);
    warn(input, error.what());
    return shape;
  }
}

}  // namespace

bool run_info(const Arguments& arguments, Profile& profile) {
  const std::filesystem::path& input = arguments.operands[0];
  const DecodeOptions& options = arguments.options;
  print(blaming(input, [&] {
    const Image image =
        profile.time("open", [&] { return pictures::open_image(input, options.limits); });
    const Shape shape = decodable_shape(input, image, options);
    return arguments.json ? info_json(image.info(), shape) : info_table(image.info(), shape);
  }));
  return true;
}

}  // namespace wavelane::cli
