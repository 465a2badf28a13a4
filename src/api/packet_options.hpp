// Puts a caller's choices of packet order and markers into a codestream's header.
#pragma once

#include "codestream/stream_spec.hpp"

namespace wavelane {

/// What is unset stays as `spec` has it, but a new progression ends its old changes. `spec` must
/// have its size, layers and levels already. Throws if the changes leave a packet out.
void apply_packet_options(const PacketOptions& options, StreamSpec& spec);

}  // namespace wavelane
