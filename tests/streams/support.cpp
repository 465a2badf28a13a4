// Compares decoded pictures and errors with what a test expects.
#include "streams/support.hpp"

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <string>

namespace wavelane::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionSuccess;

class CallbackSource : public Source {
 public:
  CallbackSource(uint64_t size, Reader read) : size_(size), read_(std::move(read)) {}

  uint64_t size() const override { return size_; }
  void read(uint64_t offset, std::span<uint8_t> out) const override {
    ASSERT_TRUE(offset <= size_ && out.size() <= size_ - offset) << "a read passes the end";
    read_(offset, out);
  }

 private:
  uint64_t size_;
  Reader read_;
};

AssertionResult unexpected(const Error& error) {
  return AssertionFailure() << name(error.kind()) << " error: " << error.what();
}

AssertionResult decodes(const Bytes& bytes, const Pixels& expected, const DecodeOptions& options,
                        int tolerance, bool warns) try {
  const Picture picture = decode_bytes(bytes, options);
  const std::vector<Warning>& warnings = picture.report.warnings;
  if (!picture.report.complete()) return AssertionFailure() << "the picture is incomplete";
  if (warns && warnings.empty()) return AssertionFailure() << "there is no warning";
  if (!warns && !warnings.empty()) return AssertionFailure() << "warning: " << warnings[0].message;
  return same(samples_of(picture), expected, tolerance);
} catch (const Error& error) {
  return unexpected(error);
}

DecodeOptions strictly(DecodeOptions options) {
  options.strict = true;
  return options;
}

bool contains(std::string_view message, std::string_view words) {
  const auto alike = [](uint8_t a, uint8_t b) { return std::tolower(a) == std::tolower(b); };
  return std::search(message.begin(), message.end(), words.begin(), words.end(), alike) !=
         message.end();
}

}  // namespace

Case::Case(const Settings& chosen, Pixels given)
    : settings(chosen), pixels(std::move(given)), stream(write_codestream(chosen, pixels)) {}

Segment& Case::segment(Marker marker) {
  for (Segment& candidate : stream.header) {
    if (candidate.marker == marker) return candidate;
  }
  throw std::logic_error("the main header lacks the marker");
}

void for_random_cases(uint64_t first_seed, int count,
                      const std::function<void(const Case&, Random&)>& check) {
  for (uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    const Case image(
        random_settings(random, seed % 4 == 3 ? Wavelet::irreversible : Wavelet::reversible));
    try {
      check(image, random);
    } catch (const Error& error) {
      ADD_FAILURE() << unexpected(error).message();
    }
    if (testing::Test::HasFailure()) return;
  }
}

Pixels samples_of(const ImageView& view) {
  Pixels pixels;
  for (const Plane& plane : view.planes) {
    const auto value = [&](int64_t x, int64_t y) { return plane.value(x, y); };
    pixels.push_back(make_grid<int64_t>({0, 0, plane.width, plane.height}, value));
  }
  return pixels;
}

Samples crop(const Samples& samples, const Area& area) { return upsample(samples, 1, 1, area); }

Samples upsample(const Samples& samples, int ratio_x, int ratio_y, const Area& area) {
  return make_grid<int64_t>(area, [&](int64_t x, int64_t y) {
    return samples.at(std::max(x / ratio_x, samples.area.x0),
                      std::max(y / ratio_y, samples.area.y0));
  });
}

AssertionResult same(const Pixels& actual, const Pixels& expected, int tolerance) {
  if (actual.size() != expected.size()) {
    return AssertionFailure() << actual.size() << " channels, not " << expected.size();
  }
  for (size_t c = 0; c < actual.size(); ++c) {
    const Area& got = actual[c].area;
    const Area& wanted = expected[c].area;
    if (got.width() != wanted.width() || got.height() != wanted.height()) {
      return AssertionFailure() << "channel " << c << " is " << got.width() << "x" << got.height()
                                << ", not " << wanted.width() << "x" << wanted.height();
    }
    for (size_t i = 0; i < actual[c].values.size(); ++i) {
      if (std::abs(actual[c].values[i] - expected[c].values[i]) <= tolerance) continue;
      return AssertionFailure() << "channel " << c << " at " << i % got.width() << ","
                                << i / got.width() << " is " << actual[c].values[i] << ", not "
                                << expected[c].values[i];
    }
  }
  return AssertionSuccess();
}

AssertionResult decodes_cleanly(const Bytes& bytes, const Pixels& expected,
                                const DecodeOptions& options, int tolerance) {
  const AssertionResult result = decodes(bytes, expected, options, tolerance, false);
  return result ? decodes(bytes, expected, strictly(options), tolerance, false) : result;
}

AssertionResult round_trips(const Case& image) {
  const int tolerance = image.settings.coding.style.reversible() ? 0 : 1;
  return decodes(image.bytes(), image.pixels, strictly(kRaw), tolerance, false);
}

AssertionResult decodes_leniently(const Bytes& bytes, const Pixels& expected,
                                  const DecodeOptions& options) {
  const AssertionResult result = decodes(bytes, expected, options, 0, true);
  return result ? is_refused(ErrorKind::invalid, bytes, strictly(options)) << " with strict"
                : result;
}

AssertionResult throws(ErrorKind kind, const std::function<void()>& action,
                       std::string_view words) try {
  action();
  return AssertionFailure() << "there is no error";
} catch (const Error& error) {
  return error.kind() == kind && contains(error.what(), words) ? AssertionSuccess()
                                                               : unexpected(error);
}

AssertionResult is_refused(ErrorKind kind, const Bytes& bytes, const DecodeOptions& options,
                           std::string_view words) {
  const auto action = [&] { decode_bytes(bytes, options); };
  return throws(kind, action, words);
}

std::shared_ptr<const Source> callback_source(uint64_t size, Reader read) {
  return std::make_shared<CallbackSource>(size, std::move(read));
}

Reader reader_of(const Bytes& bytes) {
  return [&bytes](uint64_t offset, std::span<uint8_t> out) {
    std::copy_n(bytes.begin() + offset, out.size(), out.begin());
  };
}

}  // namespace wavelane::test
