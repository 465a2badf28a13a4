// Encodes a grey ramp as lossless HTJ2K through the C++ API, and writes it to a file.
#include <fstream>
#include <iostream>
#include <wavelane/encode.hpp>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: " << argv[0] << " FILE.jph\n";
    return 2;
  }
  try {
    const wavelane::Channel grey{
        .width = 256, .height = 64, .precision = 8, .role = wavelane::Role::color};
    const wavelane::Picture picture({.channels = {grey}, .color_space = wavelane::ColorSpace::gray},
                                    wavelane::Layout::interleaved);
    for (size_t i = 0; i < picture.bytes().size(); ++i)
      picture.bytes()[i] = std::byte(i % grey.width);

    const wavelane::Encoded encoded = wavelane::encode(picture, {.ht = true});

    std::ofstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(argv[1], std::ios::binary);
    file.write(reinterpret_cast<const char*>(encoded.bytes.data()), std::ssize(encoded.bytes));
    file.close();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
