// Turns a ratio into an order that one encoder can carry out, and has orders carried out.
#pragma once

#include <optional>
#include <vector>

#include "writer.hpp"

namespace wavelane::bench {

/// A copy of `picture` in the layout and type of `diet`.
Picture prepare(const Picture& picture, Diet diet);

/// The order for `picture`: lossless without a `ratio`, or else to a byte target or at the step
/// that comes closest to it, as `control` says. `picture` must have been prepared for `maker`.
Order order_for(const Picture& picture, const Style& style, std::optional<double> ratio,
                const WriterMaker& maker, Control control, int threads);

/// Encodes once, with an encoder of its own.
std::vector<uint8_t> write_once(const Picture& picture, const WriterMaker& maker,
                                const Order& order);

}  // namespace wavelane::bench
