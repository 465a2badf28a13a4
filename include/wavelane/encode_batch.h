/* The C ABI for encoding many pictures in one call, from and to host or device memory. The
 * conventions of wavelane.h hold. Later releases may add fields at the end of
 * wavelane_encode_batch_options.
 *
 *   wavelane_encode_batch_create(items, count, &options, &batch, &error);
 *   wavelane_encode_batch_run(encoder, batch, &error);
 *   if (wavelane_encode_batch_item_result(batch, 0, &error)) ...
 */
#ifndef WAVELANE_ENCODE_BATCH_H
#define WAVELANE_ENCODE_BATCH_H

#include "wavelane/batch.h"
#include "wavelane/encode.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As for wavelane_encode_planes. The planes are in the batch's kind of input memory. */
typedef struct wavelane_encode_item {
  const wavelane_picture* picture;
  const wavelane_plane* planes;
  size_t plane_count;
} wavelane_encode_item;

/* Start from wavelane_encode_batch_options_init. */
typedef struct wavelane_encode_batch_options {
  size_t struct_size;

  /* For every item; NULL for the defaults. The threads and the memory limit are shared. */
  const wavelane_encode_options* encode;
  /* Where the pixels are, and where the files go. Device memory makes DEVICE_AUTO a GPU. */
  wavelane_memory input, output;
  void* stream; /* For input in device memory: the cudaStream_t whose commands so far come first. */
} wavelane_encode_batch_options;

WAVELANE_API wavelane_status
wavelane_encode_batch_options_init(wavelane_encode_batch_options* options, size_t size);

/* Pictures to encode together, and how each one fared. It can be encoded any number of times. */
typedef struct wavelane_encode_batch wavelane_encode_batch;

WAVELANE_API wavelane_status wavelane_encode_batch_create(
    const wavelane_encode_item* items, size_t count, const wavelane_encode_batch_options* options,
    wavelane_encode_batch** batch, wavelane_error* error);

WAVELANE_API void wavelane_encode_batch_free(wavelane_encode_batch* batch);

/* Keeps working memory and devices from one batch to the next. One call at a time. */
typedef struct wavelane_batch_encoder wavelane_batch_encoder;

WAVELANE_API wavelane_status wavelane_batch_encoder_create(wavelane_batch_encoder** encoder,
                                                           wavelane_error* error);

WAVELANE_API void wavelane_batch_encoder_free(wavelane_batch_encoder* encoder);

/* Returns when every file is complete. Fails only if no item can be encoded. */
WAVELANE_API wavelane_status wavelane_encode_batch_run(wavelane_batch_encoder* encoder,
                                                       wavelane_encode_batch* batch,
                                                       wavelane_error* error);

/* How an item fared; NULL, and its error, if it failed. The result lives until the next call for
 * that item. Its `data` is in the batch's kind of output memory, until the batch ends or is run
 * again. */
WAVELANE_API const wavelane_encode_report* wavelane_encode_batch_item_result(
    wavelane_encode_batch* batch, size_t index, wavelane_error* error);

/* The device, the profile and the peak memory. It lives until this is called again. */
WAVELANE_API const wavelane_report* wavelane_encode_batch_report(wavelane_encode_batch* batch);

#ifdef __cplusplus
}
#endif

#endif
