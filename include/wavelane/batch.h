/* The C ABI for decoding many images in one call, to host or device memory. The conventions of
 * wavelane.h hold. Later releases may add fields at the end of wavelane_batch_options and
 * wavelane_batch_result.
 *
 *   wavelane_batch_create(items, count, &options, &batch, &error);
 *   wavelane_batch_submit(decoder, batch, &error);
 *   wavelane_batch_wait(decoder, &error);
 *   if (wavelane_batch_item_result(batch, 0, &error)) ...
 */
#ifndef WAVELANE_BATCH_H
#define WAVELANE_BATCH_H

#include "wavelane/wavelane.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t wavelane_memory;
enum { WAVELANE_MEMORY_HOST, WAVELANE_MEMORY_DEVICE };

/* Zeros, but for `image`, ask for what the batch's options say, in the batch's own memory. */
typedef struct wavelane_batch_item {
  const wavelane_image* image; /* It may be freed before the batch, but what it borrows may not. */
  const wavelane_region* region;
  const uint32_t* tile;
  const int32_t* reduce;
  const wavelane_plane* planes; /* As for wavelane_decode_planes, in the batch's kind of memory. */
  size_t plane_count;
} wavelane_batch_item;

/* Start from wavelane_batch_options_init, then change what you need. */
typedef struct wavelane_batch_options {
  size_t struct_size;
  /* For every item, or NULL. The threads and the memory limit are shared between them. */
  const wavelane_options* decode;
  wavelane_memory memory; /* Where the output is. Device memory makes DEVICE_AUTO a GPU. */
  void* stream; /* For device memory: the cudaStream_t on which the batch takes its turn. */
  /* Float output becomes sample * scale + offset. No value, one for all channels, or one for each.
   */
  const float* scale;
  size_t scale_count;
  const float* offset;
  size_t offset_count;
} wavelane_batch_options;

WAVELANE_API wavelane_status wavelane_batch_options_init(wavelane_batch_options* options,
                                                         size_t size);

/* Images to decode together, and how each one fared. It can be decoded any number of times. */
typedef struct wavelane_batch wavelane_batch;

/* Fails for options that can fit no item. What is wrong with one item is that item's error. */
WAVELANE_API wavelane_status wavelane_batch_create(const wavelane_batch_item* items, size_t count,
                                                   const wavelane_batch_options* options,
                                                   wavelane_batch** batch, wavelane_error* error);

WAVELANE_API void wavelane_batch_free(wavelane_batch* batch);

/* Reads the items' packets now and keeps them, so that no decode of this batch parses anything. */
WAVELANE_API wavelane_status wavelane_batch_prepare(wavelane_batch* batch, wavelane_error* error);

/* Keeps working memory and devices from one batch to the next. One call at a time. */
typedef struct wavelane_batch_decoder wavelane_batch_decoder;

WAVELANE_API wavelane_status wavelane_batch_decoder_create(wavelane_batch_decoder** decoder,
                                                           wavelane_error* error);

/* Waits first. */
WAVELANE_API void wavelane_batch_decoder_free(wavelane_batch_decoder* decoder);

/* Waits for the batch before, and then starts this one. With device memory, what the caller puts on
 * the stream from then on sees the samples. Fails only if no item can be decoded. */
WAVELANE_API wavelane_status wavelane_batch_submit(wavelane_batch_decoder* decoder,
                                                   wavelane_batch* batch, wavelane_error* error);

/* Returns when the submitted batch is done, and its results are final. */
WAVELANE_API wavelane_status wavelane_batch_wait(wavelane_batch_decoder* decoder,
                                                 wavelane_error* error);

/* The samples of the items that came with no planes, one item after another, from the first submit
 * to the end of the batch. Items of one shape make an array: NHWC, or if planar NCHW. */
WAVELANE_API void* wavelane_batch_data(const wavelane_batch* batch);

typedef struct wavelane_batch_result {
  const wavelane_shape* shape;
  const wavelane_plane* planes; /* Where its samples go. Known from the first submit. */
  size_t plane_count;
  const wavelane_report* report; /* Its warnings and incomplete tiles. */
} wavelane_batch_result;

/* How an item has fared so far; NULL, and its error, if it has failed. The result lives until the
 * next call for that item, or the end of the batch. */
WAVELANE_API const wavelane_batch_result* wavelane_batch_item_result(wavelane_batch* batch,
                                                                     size_t index,
                                                                     wavelane_error* error);

/* The device, the profile and the peak memory. It lives until this is called again. */
WAVELANE_API const wavelane_report* wavelane_batch_report(wavelane_batch* batch);

#ifdef __cplusplus
}
#endif

#endif
