// A small lossless picture with known pixels, opened through the C ABI.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "wavelane/encode.h"
#include "writer/codestream.hpp"
#include "writer/generate.hpp"

namespace wavelane::writer {

class CApi : public testing::Test {
 protected:
  static constexpr uint32_t kWidth = 40;
  static constexpr uint32_t kHeight = 24;
  static constexpr size_t kSamples = kWidth * kHeight * 3;

  void SetUp() override {
    ASSERT_EQ(wavelane_options_init(&options, sizeof options), WAVELANE_OK);
    ASSERT_EQ(wavelane_decoder_create(&decoder, &error), WAVELANE_OK);
    ASSERT_EQ(open(codestream.bytes()), WAVELANE_OK) << error.message;
  }

  void TearDown() override {
    wavelane_shape_free(shape);
    wavelane_decoder_free(decoder);
    wavelane_image_free(image);
  }

  /// Closes `image`, and gives its address for the next one.
  wavelane_image** next_image() {
    wavelane_image_free(image);
    return &image;
  }

  wavelane_status open(Bytes bytes) {
    file = std::move(bytes);
    return wavelane_open_memory(file.data(), file.size(), &options, next_image(), &error);
  }

  wavelane_status find_shape() {
    wavelane_shape_free(shape);
    return wavelane_image_shape(image, &options, &shape, &error);
  }

  wavelane_status decode() {
    if (const wavelane_status status = find_shape()) return status;
    output.assign(shape->packed_size, 0);
    return wavelane_decode_packed(decoder, image, &options, output.data(), output.size(), &error);
  }

  /// The true samples of `area`, interleaved.
  Bytes expected(const Area& area = {0, 0, kWidth, kHeight},
                 const std::vector<int>& components = {0, 1, 2}) const {
    Bytes bytes;
    area.for_each([&](int64_t x, int64_t y) {
      for (const int c : components) bytes.push_back(pixels[c].at(x, y));
    });
    return bytes;
  }

  bool mentions(const char* word) const {
    return std::string(error.message).find(word) != std::string::npos;
  }

  /// Two tiles, side by side.
  const Settings settings{.area = {0, 0, kWidth, kHeight},
                          .first_tile = {0, 0, 32, 32},
                          .components = {{}, {}, {}},
                          .coding = {.order = Order::rpcl, .layers = 2, .color_transform = true},
                          .comment = "A comment"};
  const Pixels pixels = random_pixels(settings);
  Codestream codestream = write_codestream(settings, pixels);

  Bytes file;
  Bytes output;
  wavelane_options options{};
  wavelane_error error{};
  wavelane_image* image = nullptr;
  const wavelane_shape* shape = nullptr;
  wavelane_decoder* decoder = nullptr;
};

}  // namespace wavelane::writer
