/* Decodes a JPEG 2000 file to 8-bit sRGB through the C ABI, and prints its size and mean level. */
#include <stdio.h>
#include <stdlib.h>
#include <wavelane/wavelane.h>

static void check(wavelane_status status, const wavelane_error* error) {
  if (status == WAVELANE_OK) return;
  fprintf(stderr, "%s\n", error->message);
  exit(1);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s FILE\n", argv[0]);
    return 2;
  }
  wavelane_options options;
  wavelane_options_init(&options, sizeof options);
  options.color = WAVELANE_COLOR_SRGB;

  wavelane_error error;
  wavelane_image* image;
  const wavelane_shape* shape;
  wavelane_decoder* decoder;
  check(wavelane_open_file(argv[1], &options, &image, &error), &error);
  check(wavelane_image_shape(image, &options, &shape, &error), &error);
  check(wavelane_decoder_create(&decoder, &error), &error);

  const size_t size = shape->packed_size;
  uint8_t* pixels = malloc(size);
  if (pixels == NULL) {
    perror("malloc");
    return 1;
  }
  check(wavelane_decode_packed(decoder, image, &options, pixels, size, &error), &error);

  double sum = 0;
  for (size_t i = 0; i < size; ++i) sum += pixels[i];
  printf("%ux%u, %zu channels, mean %.4g\n", shape->channels[0].width, shape->channels[0].height,
         shape->channel_count, sum / (double)size);

  free(pixels);
  wavelane_decoder_free(decoder);
  wavelane_shape_free(shape);
  wavelane_image_free(image);
  return 0;
}
