// Test images with known pixels, and assertions on what decoding them gives.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string_view>

#include "streams/decode.hpp"
#include "writer/blocks.hpp"
#include "writer/boxes.hpp"
#include "writer/codestream.hpp"
#include "writer/generate.hpp"

namespace wavelane::test {

using namespace writer;
using testing::AssertionResult;

inline const DecodeOptions kRaw{.color = Color::raw};
inline const DecodeOptions kPartial{.color = Color::raw, .partial = true};
inline const std::vector<Component> kThreeComponents(3);
/// Cuts the default image into 2 x 2 tiles.
inline constexpr Area kQuarterTile{0, 0, 16, 12};

/// An image and its codestream.
struct Case {
  Case(const Settings& chosen, Pixels given);
  explicit Case(const Settings& chosen = {}) : Case(chosen, random_pixels(chosen)) {}

  Bytes bytes() const { return stream.bytes(); }
  /// As a JP2 file whose header box ends with `description`.
  Bytes jp2(const Bytes& description) const { return boxed(settings, description, bytes()); }
  /// The first segment of the main header with this marker.
  Segment& segment(Marker marker);

  Settings settings;
  Pixels pixels;
  Codestream stream;
};

/// Runs `check` on `count` random images, every fourth with the 9/7, up to the first failure.
void for_random_cases(uint64_t first_seed, int count,
                      const std::function<void(const Case&, Random&)>& check);

Pixels samples_of(const ImageView& view);
inline Pixels samples_of(const Picture& picture) { return samples_of(picture.view()); }
Samples crop(const Samples& samples, const Area& area);
/// Repeats each sample to cover `area`. Points before the first sample take its value.
Samples upsample(const Samples& samples, int ratio_x, int ratio_y, const Area& area);

/// Compares sizes and values, but not origins.
AssertionResult same(const Pixels& actual, const Pixels& expected, int tolerance = 0);
/// The decode is complete and gives `expected`, with no warning, with and without `strict`.
AssertionResult decodes_cleanly(const Bytes& bytes, const Pixels& expected,
                                const DecodeOptions& options = kRaw, int tolerance = 0);
/// As `decodes_cleanly` to the case's own pixels, which the 9/7 may miss by one.
AssertionResult round_trips(const Case& image);
/// The decode is complete and gives `expected` with a warning, and `strict` refuses it.
AssertionResult decodes_leniently(const Bytes& bytes, const Pixels& expected,
                                  const DecodeOptions& options = kRaw);
/// `action` throws an error of this kind whose message has `words`, in any letter case.
AssertionResult throws(ErrorKind kind, const std::function<void()>& action,
                       std::string_view words = {});
AssertionResult is_refused(ErrorKind kind, const Bytes& bytes, const DecodeOptions& options = {},
                           std::string_view words = {});

using Reader = std::function<void(uint64_t offset, std::span<uint8_t> out)>;
/// A source that is not in memory. It fails the test if a read passes its end.
std::shared_ptr<const Source> callback_source(uint64_t size, Reader read);
/// Copies from `bytes`, which must outlive it.
Reader reader_of(const Bytes& bytes);

}  // namespace wavelane::test
