/* Encodes a grey ramp as lossless HTJ2K through the C ABI, and writes it to a file. */
#include <stdio.h>
#include <wavelane/encode.h>

enum { WIDTH = 256, HEIGHT = 64 };

static wavelane_status write_to(void* file, const void* data, size_t size) {
  return fwrite(data, 1, size, file) == size ? WAVELANE_OK : WAVELANE_IO;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s FILE.jph\n", argv[0]);
    return 2;
  }
  uint8_t pixels[WIDTH * HEIGHT];
  for (size_t i = 0; i < sizeof pixels; ++i) pixels[i] = (uint8_t)(i % WIDTH);

  const wavelane_channel grey = {WIDTH, HEIGHT, 8, false, WAVELANE_ROLE_COLOR};
  wavelane_picture picture;
  wavelane_picture_init(&picture, sizeof picture);
  picture.channels = &grey;
  picture.channel_count = 1;
  picture.color_space = WAVELANE_SPACE_GRAY;

  wavelane_encode_options options;
  wavelane_encode_options_init(&options, sizeof options);
  options.ht = true;

  FILE* file = fopen(argv[1], "wb");
  if (file == NULL) {
    perror(argv[1]);
    return 1;
  }
  wavelane_error error;
  wavelane_encoder* encoder;
  if (wavelane_encoder_create(&encoder, &error) == WAVELANE_OK) {
    wavelane_encode_packed(encoder, &picture, &options, pixels, sizeof pixels, write_to, file,
                           &error);
  }
  wavelane_encoder_free(encoder);
  if (fclose(file) != 0) {
    perror(argv[1]);
    return 1;
  }
  if (error.status != WAVELANE_OK) fprintf(stderr, "%s\n", error.message);
  return error.status == WAVELANE_OK ? 0 : 1;
}
