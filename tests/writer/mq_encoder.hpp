// The MQ arithmetic encoder of T.800 C.2.
#pragma once

#include <cstddef>
#include <cstdint>

#include "writer/bits.hpp"

namespace wavelane::writer {

struct MqContext {
  int state = 0;
  bool likely = false;  ///< The more probable symbol.
};

/// Writes one codeword segment.
class MqEncoder {
 public:
  void encode(MqContext& context, bool symbol);
  /// A length that is sure to cover the symbols so far, once the segment has grown to it.
  size_t safe_length() const { return bytes_.size() + 4; }
  /// Ends the segment as in C.2.9, or as in D.4.2 if `predictable`.
  Bytes finish(bool predictable);

 private:
  void emit_byte();

  uint32_t interval_ = 0x8000;  // A
  uint32_t code_ = 0;           // C
  int countdown_ = 12;          // CT
  Bytes bytes_{0};              // Starts with the byte before the segment.
};

}  // namespace wavelane::writer
