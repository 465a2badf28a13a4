// Finds the least changes that keep a file's boxes true when its codestream is rewritten.
#pragma once

#include <optional>
#include <vector>

#include "container/container.hpp"

namespace wavelane {

/// New bytes for a range of the input.
struct Splice {
  ByteRange range;
  std::vector<uint8_t> bytes;
};

struct BoxChanges {
  std::optional<bool> ht;  ///< The block coder that the brands are to name.
  bool new_codestream = false;
  bool drops_profile = false;
  int reduce = 0;
  Rect grid;    ///< Before reduction,
  Rect pixels;  ///< and the same area in pixels.
  /// For a JPH file that becomes JP2, which must have a colour box.
  EnumeratedSpace presumed_space = kGray;
};

struct BoxEdits {
  std::vector<Splice> splices;  ///< In order.
  ByteRange codestream_box;     ///< With its header.
};

BoxEdits edit_boxes(const Source& source, const Container& file, const BoxChanges& changes,
                    const Limits& limits, Charge& charge, Warnings& warnings);

/// Warns of each kind of box whose content a bare codestream does not have.
void warn_of_lost_boxes(const Source& source, const Container& file, Warnings& warnings);

}  // namespace wavelane
