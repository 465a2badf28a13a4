// Reads and moves the RectifiedGrid of a GMLJP2 box (OGC 05-047r3 and 08-085r8).
#include <expat.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <iomanip>
#include <memory>
#include <sstream>

#include "container/georeference.hpp"

namespace wavelane {
namespace {

using Pair = std::array<double, 2>;

bool has(std::string_view xml, std::string_view word) {
  return xml.find(word) != std::string_view::npos;
}

// Finds where the numbers of a grid stand, so that they can be replaced and the rest kept.
class GridText {
 public:
  enum Field { kLow, kHigh, kOrigin, kColumnStep, kRowStep, kFieldCount };

  explicit GridText(std::string_view xml) : xml_(xml.substr(0, xml.find_last_not_of('\0') + 1)) {
    const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr),
                                                                         XML_ParserFree);
    if (!parser) throw std::bad_alloc();
    parser_ = parser.get();
    XML_SetUserData(parser_, this);
    XML_SetElementHandler(parser_, on_start, on_end);
    // Entities could grow without end, and would hide where the text is.
    plain_ = xml_.size() <= INT_MAX && !has(xml_, "<!DOCTYPE");
    plain_ = plain_ && XML_Parse(parser_, xml_.data(), int(xml_.size()), 1) == XML_STATUS_OK;
    // GDAL marks files whose vectors are in the other order.
    plain_ &= !nested_too_deep_ && grids_ == 1 && !has(xml_, "ALT_OFFSETVECTOR_ORDER") &&
              counts_ == std::array{1, 1, 1, 2, 0};
    for (size_t i = 0; plain_ && i < kFieldCount; ++i) plain_ = parse(texts_[i], pairs_[i]);
  }

  /// One grid, with two numbers in each field.
  bool is_plain() const { return plain_; }
  const Pair& operator[](size_t field) const { return pairs_[field]; }

  /// 0 if there is none.
  int epsg_code() const {
    int code = 0;
    const std::string_view name = system_.data();
    const std::string_view digits = name.substr(name.find_last_of(":/#") + 1);
    if (has(name, "EPSG")) std::from_chars(digits.data(), digits.data() + digits.size(), code);
    return code;
  }

  std::string with(const std::array<Pair, kFieldCount>& pairs) const {
    std::array<size_t, kFieldCount> order = {kLow, kHigh, kOrigin, kColumnStep, kRowStep};
    std::ranges::sort(order, {}, [&](size_t field) { return texts_[field].data(); });
    std::ostringstream out;
    out.imbue(std::locale::classic());
    const char* done = xml_.data();
    for (const size_t field : order) {
      const std::string_view old = texts_[field];
      out << std::string_view(done, old.data()) << std::setprecision(17) << pairs[field][0]
          << (has(old, ",") ? ',' : ' ') << pairs[field][1];
      done = old.data() + old.size();
    }
    out << std::string_view(done, xml_.data() + xml_.size());
    return out.str();
  }

 private:
  static bool parse(std::string_view text, Pair& pair) {
    std::string spaced(text);
    std::ranges::replace(spaced, ',', ' ');
    std::istringstream in(spaced);
    in.imbue(std::locale::classic());
    return in >> pair[0] >> pair[1] && (in >> std::ws).eof();
  }

  static std::string_view local(std::string_view name) { return name.substr(name.find(':') + 1); }

  // The handlers are called from C, so they allocate nothing.
  static void on_start(void* self, const char* name, const char** attributes) {
    static_cast<GridText*>(self)->start(local(name), attributes);
  }
  static void on_end(void* self, const char* name) {
    static_cast<GridText*>(self)->end(local(name));
  }

  void start(std::string_view name, const char** attributes) {
    constexpr int kDeepest = 256;
    nested_too_deep_ |= ++depth_ > kDeepest;
    if (nested_too_deep_) XML_StopParser(parser_, XML_FALSE);
    grids_ += name == "RectifiedGrid" ? 1 : 0;
    in_grid_ |= name == "RectifiedGrid";
    content_ = size_t(XML_GetCurrentByteIndex(parser_) + XML_GetCurrentByteCount(parser_));
    for (; in_grid_ && *attributes != nullptr; attributes += 2) {
      if (local(attributes[0]) != "srsName" || system_[0] != '\0') continue;
      std::string_view(attributes[1]).copy(system_.data(), system_.size() - 1);
    }
  }

  void end(std::string_view name) {
    --depth_;
    in_grid_ &= name != "RectifiedGrid";
    if (!in_grid_) return;
    if (name == "low") take(kLow);
    if (name == "high") take(kHigh);
    if (name == "pos" || name == "coordinates") take(kOrigin);
    if (name == "offsetVector") take(kColumnStep);
  }

  void take(Field field) {
    const size_t end = std::max(content_, size_t(XML_GetCurrentByteIndex(parser_)));
    const bool second_step = counts_[field]++ == 1 && field == kColumnStep;
    texts_[second_step ? kRowStep : field] = {xml_.data() + content_, end - content_};
  }

  std::string_view xml_;
  XML_Parser parser_ = nullptr;  ///< Only during construction.
  int depth_ = 0;
  int grids_ = 0;
  bool in_grid_ = false;
  bool nested_too_deep_ = false;
  bool plain_ = false;
  size_t content_ = 0;  ///< Where the last start tag ended.
  std::array<char, 128> system_{};
  std::array<int, kFieldCount> counts_{};
  std::array<std::string_view, kFieldCount> texts_;
  std::array<Pair, kFieldCount> pairs_{};
};

// GML gives coordinates in the order of the system's axes, which only EPSG's database knows for
// most codes; and writers disagree on that of latitude and longitude.
bool is_east_then_north(int code) {
  constexpr std::array<std::array<int, 2>, 6> kRanges = {{
      {3857, 3857},    // Web Mercator.
      {25828, 25837},  // UTM on ETRS89,
      {26701, 26722},  // on NAD27,
      {26901, 26923},  // on NAD83,
      {32601, 32660},  // and on WGS 84, north
      {32701, 32760},  // and south.
  }};
  return std::ranges::any_of(
      kRanges, [&](const auto& range) { return code >= range[0] && code <= range[1]; });
}

}  // namespace

bool has_gml_grid(std::string_view xml) {
  return has(xml, "RectifiedGrid") || has(xml, "ReferenceableGrid");
}

// The origin is the centre of the first pixel, whatever the limits say: Sentinel-2's start at 1.
std::optional<MapGrid> read_gml_grid(std::string_view xml) {
  const GridText grid(xml);
  if (!grid.is_plain() || !is_east_then_north(grid.epsg_code())) return std::nullopt;
  return MapGrid{uint16_t(grid.epsg_code()),
                 grid[GridText::kOrigin],
                 {grid[GridText::kColumnStep], grid[GridText::kRowStep]}};
}

void move_xml_box(std::string& xml, const Resampling& to) {
  if (has(xml, "LINE_NUM_COEFF")) refuse_georeference("rational polynomials");
  if (!has_gml_grid(xml)) return;
  const GridText grid(xml);
  if (!grid.is_plain()) refuse_georeference("GML that is not one plain RectifiedGrid");
  std::array<Pair, GridText::kFieldCount> pairs = {grid[GridText::kLow], Pair{},
                                                   grid[GridText::kOrigin]};
  for (const size_t axis : {0, 1}) {
    pairs[GridText::kHigh][axis] = grid[GridText::kLow][axis] + double(to.axes[axis].size - 1);
    for (const size_t i : {0, 1}) {
      const double step = grid[GridText::kColumnStep + axis][i];
      pairs[GridText::kOrigin][i] += step * to.axes[axis].centre_shift();
      pairs[GridText::kColumnStep + axis][i] = step * to.axes[axis].scale;
    }
  }
  xml = grid.with(pairs);
}

}  // namespace wavelane
