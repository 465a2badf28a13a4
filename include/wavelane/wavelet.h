/* The C ABI of the wavelet transforms on their own. The conventions of wavelane.h hold. Later
 * releases may add fields at the end of wavelane_wavelet_options. */
#ifndef WAVELANE_WAVELET_H
#define WAVELANE_WAVELET_H

#include "wavelane/batch.h"
#include "wavelane/encode.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Start from wavelane_wavelet_options_init. */
typedef struct wavelane_wavelet_options {
  size_t struct_size;

  /* 5/3, the default, takes planes of I32 within 2^26 of zero. 9/7 takes planes of F32. */
  wavelane_wavelet wavelet;
  int32_t levels;         /* 1 to 32; 5 by default. */
  wavelane_point offset;  /* Of the first sample. Those at even positions give the low bands. */
  wavelane_memory memory; /* Where both planes are. Device memory makes DEVICE_AUTO a GPU. */
  void* stream; /* For device memory: the cudaStream_t whose commands so far come first. */
  /* The rest are as in wavelane_options. */
  int32_t threads;
  wavelane_device device;
  int32_t device_index;
  uint64_t max_memory;
} wavelane_wavelet_options;

WAVELANE_API wavelane_status wavelane_wavelet_options_init(wavelane_wavelet_options* options,
                                                           size_t size);

/* Where one level's bands lie in the plane of coefficients. The next level takes the place of `ll`.
 */
typedef struct wavelane_wavelet_level {
  wavelane_region ll, hl, lh, hh;
} wavelane_wavelet_level;

/* Keeps working memory and devices from one call to the next. One call at a time. */
typedef struct wavelane_wavelet_transform wavelane_wavelet_transform;

WAVELANE_API wavelane_status wavelane_wavelet_create(wavelane_wavelet_transform** transform,
                                                     wavelane_error* error);

WAVELANE_API void wavelane_wavelet_free(wavelane_wavelet_transform* transform);

/* The two planes have one size, do not overlap, and have rows with no gaps that run downwards.
 * `levels` is NULL, or has room for as many as the options ask for; the finest comes first. */
WAVELANE_API wavelane_status wavelane_wavelet_forward(wavelane_wavelet_transform* transform,
                                                      const wavelane_plane* samples,
                                                      const wavelane_plane* coefficients,
                                                      const wavelane_wavelet_options* options,
                                                      wavelane_wavelet_level* levels,
                                                      wavelane_error* error);

WAVELANE_API wavelane_status wavelane_wavelet_inverse(wavelane_wavelet_transform* transform,
                                                      const wavelane_plane* coefficients,
                                                      const wavelane_plane* samples,
                                                      const wavelane_wavelet_options* options,
                                                      wavelane_wavelet_level* levels,
                                                      wavelane_error* error);

#ifdef __cplusplus
}
#endif

#endif
