// Edits the brands, the image header, the densities and the georeferencing of a file.
#include "container/box_editor.hpp"

#include <algorithm>

#include "base/byte_writer.hpp"
#include "container/boxes.hpp"
#include "container/georeference.hpp"

namespace wavelane {
namespace {

using Bytes = std::vector<uint8_t>;

constexpr uint32_t kJp2 = four_cc("jp2 ");
constexpr uint32_t kJph = four_cc("jph ");

// Calls `visit(box, where it starts)` for whole boxes, and the file's codestream whatever its fit.
template <class Visit>
void for_each_box(SourceReader& input, const Container& file, ByteRange space, Visit&& visit) {
  while (space.size() > 0) {
    Box box = read_box(input, space);
    if (box.content.begin == file.codestream.begin && box.type == four_cc("jp2c")) {
      box.content = file.codestream;
    } else if (box.fit != Box::Fit::whole) {
      return;
    }
    visit(box, std::exchange(space.begin, box.content.end));
  }
}

// A density is `numerator / denominator * 10^exponent`. Halving is exact while the fields allow.
void halve(uint64_t& numerator, uint64_t& denominator, int8_t& exponent) {
  if (numerator % 2 == 1 && 2 * denominator <= UINT16_MAX) {
    denominator *= 2;
  } else if (numerator % 2 == 1 && 5 * numerator <= UINT16_MAX && exponent > INT8_MIN) {
    numerator *= 5;
    --exponent;
  } else {
    numerator = (numerator + 1) / 2;
  }
}

class BoxEditor {
 public:
  BoxEditor(const Source& source, const Container& file, const BoxChanges& changes,
            const Limits& limits, Charge& charge, Warnings& warnings)
      : input_(source, source.size()),
        file_(file),
        changes_(changes),
        limits_(limits),
        charge_(charge),
        warnings_(warnings) {}

  BoxEdits run() {
    edit_all({0, input_.end()}, 0);
    std::ranges::stable_sort(edits_.splices, {}, [](const Splice& s) { return s.range.begin; });
    return std::move(edits_);
  }

 private:
  void edit_all(ByteRange space, uint32_t depth) {
    if (depth > limits_.max_box_depth) {
      fail_at(space.begin, ErrorKind::limit, "boxes are nested deeper than the limit of ",
              limits_.max_box_depth);
    }
    for_each_box(input_, file_, space, [&](const Box& box, uint64_t start) {
      const int64_t growth_before = growth_;
      if (box.content.begin == file_.codestream.begin)
        edits_.codestream_box = {start, box.content.end};
      if (depth == 0 && box.type == four_cc("ftyp")) edit(box, &BoxEditor::change_brands);
      if (depth == 0 && box.type == four_cc("jp2h") && becomes_jp2_) require_color(box, start);
      if (changes_.reduce > 0) reduce(box, depth);
      resize(box, start, box.content.size() + uint64_t(growth_ - growth_before));
      if (is_outdated(box.type)) {
        warnings_.add(start, text("the ", box_name(box.type),
                                  " is kept, but it describes the input's codestream"));
      }
    });
  }

  void reduce(const Box& box, uint32_t depth) {
    switch (box.type) {
      case four_cc("jpch"):
      case four_cc("jplh"):
        // Later ones belong to other codestreams.
        if (std::exchange(box.type == four_cc("jpch") ? seen_jpch_ : seen_jplh_, true)) return;
        [[fallthrough]];
      case four_cc("jp2h"):
      case four_cc("res "):
      case four_cc("asoc"): return edit_all(box.content, depth + 1);
      case four_cc("ihdr"): return edit(box, &BoxEditor::reduce_size);
      case four_cc("resc"):
      case four_cc("resd"): return edit(box, &BoxEditor::reduce_density);
      case four_cc("uuid"): return edit(box, &BoxEditor::reduce_uuid);
      case four_cc("xml "): return edit(box, &BoxEditor::reduce_xml);
      default: return;
    }
  }

  // JPX and JPIP boxes that hold requirements, positions or offsets.
  bool is_outdated(uint32_t type) const {
    switch (type) {
      case four_cc("rreq"): return changes_.ht && changes_.new_codestream;
      case four_cc("iptr"):
      case four_cc("fidx"):
      case four_cc("cidx"):
      case four_cc("ftbl"): return changes_.new_codestream;
      case four_cc("roid"):
      case four_cc("creg"):
      case four_cc("comp"): return changes_.reduce > 0;
      default: return false;
    }
  }

  void edit(const Box& box, void (BoxEditor::*change)(Bytes&)) {
    charge_.add(box.content.size());
    const auto old = input_.at(box.content.begin, box.content.size(), "box").rest();
    Bytes bytes(old.begin(), old.end());
    (this->*change)(bytes);
    if (!std::ranges::equal(bytes, old)) splice(box.content, std::move(bytes));
  }

  void splice(ByteRange range, Bytes bytes) {
    growth_ += int64_t(bytes.size() - range.size());
    edits_.splices[charge_.grow(edits_.splices, 1)] = {range, std::move(bytes)};
  }

  void resize(const Box& box, uint64_t start, uint64_t content_size) {
    if (content_size == box.content.size()) return;
    Bytes header;
    ByteWriter(header).u32(8 + content_size);
    ByteWriter(header).u32(box.type);
    splice({start, box.content.begin}, std::move(header));
  }

  // Returns 0 for a brand that no longer holds, and has no counterpart.
  uint32_t new_brand(uint32_t brand) const {
    const bool ht = changes_.ht.value_or(false);
    switch (brand) {
      case kJp2:
      case kJph: return !changes_.ht ? brand : ht ? kJph : kJp2;
      case four_cc("jpxb"): return ht ? four_cc("jpx ") : brand;
      case four_cc("J2P0"):
      case four_cc("J2P1"): return changes_.drops_profile ? 0 : brand;
      default: return brand;
    }
  }

  void change_brands(Bytes& content) {
    if (content.size() < 8) return;
    ByteReader old(content, 0, "ftyp box");
    const uint32_t brand = old.u32();
    Bytes bytes;
    ByteWriter out(bytes);
    out.u32(new_brand(brand) != 0 ? new_brand(brand) : brand);
    out.u32(old.u32());
    while (old.remaining() >= 4) {
      if (const uint32_t compatible = new_brand(old.u32()); compatible != 0) out.u32(compatible);
    }
    out.bytes(old.rest());
    becomes_jp2_ = brand == kJph && new_brand(brand) == kJp2;
    content = std::move(bytes);
  }

  // JPH may go without a colour box, or have only kinds that JP2 lacks (T.814 D.4).
  void require_color(const Box& header, uint64_t start) {
    bool has_any = false;
    bool has_plain = false;
    for_each_box(input_, file_, header.content, [&](const Box& box, uint64_t /*start*/) {
      if (box.type != four_cc("colr") || box.content.size() == 0) return;
      has_any = true;
      has_plain |= input_.at(box.content.begin, 1, "colr box").u8() <= kRestrictedIcc;
    });
    if (has_any && !has_plain) {
      warnings_.add(start, "the colr box is kept, but it is of a kind that JP2 readers may ignore");
    }
    if (has_any || file_.color) return;
    Bytes bytes = {0, 0, 0, 15, 'c', 'o', 'l', 'r', kEnumerated, 0, 0};
    ByteWriter(bytes).u32(changes_.presumed_space);
    splice({header.content.end, header.content.end}, std::move(bytes));
  }

  void reduce_size(Bytes& content) {
    if (content.size() < 8) return;
    const Rect grid = changes_.grid.reduced(changes_.reduce);
    ByteWriter(content).set(0, grid.height(), 4);
    ByteWriter(content).set(4, grid.width(), 4);
  }

  void reduce_density(Bytes& content) {
    if (content.size() < 10) return;
    ByteReader old(content, 0, "resolution box");
    for (const size_t axis : {0, 1}) {
      uint64_t numerator = old.u16();
      uint64_t denominator = old.u16();
      auto exponent = int8_t(content[8 + axis]);
      for (int i = 0; i < changes_.reduce; ++i) halve(numerator, denominator, exponent);
      ByteWriter(content).set(4 * axis, numerator << 16 | denominator, 4);
      content[8 + axis] = uint8_t(exponent);
    }
  }

  Resampling reduction() const {
    const int64_t step = int64_t{1} << changes_.reduce;
    return {changes_.pixels, changes_.pixels, step, step};
  }

  void reduce_uuid(Bytes& content) {
    if (content.size() < sizeof(Uuid)) return;
    const std::span bytes(content);
    move_uuid_box(bytes.first<sizeof(Uuid)>(), bytes.subspan(sizeof(Uuid)), reduction());
  }

  void reduce_xml(Bytes& content) {
    std::string xml(content.begin(), content.end());
    move_xml_box(xml, reduction());
    content.assign(xml.begin(), xml.end());
  }

  SourceReader input_;
  const Container& file_;
  const BoxChanges& changes_;
  const Limits& limits_;
  Charge& charge_;
  Warnings& warnings_;
  BoxEdits edits_;
  int64_t growth_ = 0;  ///< The bytes that all splices so far add.
  bool becomes_jp2_ = false;
  bool seen_jpch_ = false;
  bool seen_jplh_ = false;
};

}  // namespace

BoxEdits edit_boxes(const Source& source, const Container& file, const BoxChanges& changes,
                    const Limits& limits, Charge& charge, Warnings& warnings) {
  return BoxEditor(source, file, changes, limits, charge, warnings).run();
}

void warn_of_lost_boxes(const Source& source, const Container& file, Warnings& warnings) {
  // A file can have any number of kinds.
  constexpr size_t kMostNamed = 64;
  SourceReader input(source, source.size());
  const auto warn = [&](const Box& box, uint64_t start) {
    switch (box.type) {
      case four_cc("jP  "):
      case four_cc("ftyp"):
      case four_cc("ihdr"):
      case four_cc("bpcc"): return;
      default:
        const bool named = warnings.list().size() < kMostNamed;
        warnings.add(start, text("a bare codestream loses the ",
                                 named ? box_name(box.type) : "other boxes too"));
    }
  };
  for_each_box(input, file, {0, source.size()}, [&](const Box& box, uint64_t start) {
    if (box.type == four_cc("jp2h")) return for_each_box(input, file, box.content, warn);
    if (box.content.begin != file.codestream.begin) warn(box, start);
  });
}

}  // namespace wavelane
