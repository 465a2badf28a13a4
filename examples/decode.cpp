// Decodes a JPEG 2000 file to 8-bit sRGB through the C++ API, and prints its size and mean level.
#include <iostream>
#include <wavelane/wavelane.hpp>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: " << argv[0] << " FILE\n";
    return 2;
  }
  try {
    const auto image = wavelane::Image::open(argv[1]);
    const wavelane::Picture picture = wavelane::decode(image, {.color = wavelane::Color::srgb});

    double sum = 0;
    for (const std::byte sample : picture.bytes()) sum += std::to_integer<int>(sample);
    const auto& channels = picture.shape().channels;
    std::cout.precision(4);
    std::cout << channels[0].width << 'x' << channels[0].height << ", " << channels.size()
              << " channels, mean " << sum / double(picture.bytes().size()) << '\n';
  } catch (const wavelane::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
