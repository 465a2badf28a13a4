/* The C ABI for encoding and recoding. The conventions of wavelane.h hold.
 *
 * To encode: describe a picture, and take the file from the encoder's report or through a callback.
 *
 *   wavelane_encoder_create(&encoder, &error);
 *   wavelane_encode_packed(encoder, &picture, NULL, pixels, size, NULL, NULL, &error);
 *   report = wavelane_encoder_report(encoder);
 */
#ifndef WAVELANE_ENCODE_H
#define WAVELANE_ENCODE_H

#include "wavelane/wavelane.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Options ---- */

/* Takes the preset's or the default value in an encode, and stays as it is in a recode. */
enum { WAVELANE_UNSET = -1 };
/* 1, 0 or WAVELANE_UNSET. */
typedef int32_t wavelane_switch;

typedef struct wavelane_size {
  uint32_t width, height;
} wavelane_size;

typedef struct wavelane_point {
  uint32_t x, y;
} wavelane_point;

/* A run of packets in one order: an entry of the POC marker. Ends are exclusive. */
typedef struct wavelane_progression_change {
  int32_t first_resolution, end_resolution;
  int32_t first_component, end_component;
  int32_t end_layer;
  wavelane_progression order;
} wavelane_progression_change;

/* Flags. A new tile-part begins wherever one of the chosen indices changes. */
enum { WAVELANE_BY_RESOLUTION = 1, WAVELANE_BY_LAYER = 2, WAVELANE_BY_COMPONENT = 4 };

/* Where packet headers are stored: with their bodies, in PPT markers, or in PPM markers. */
typedef int32_t wavelane_header_place;
enum { WAVELANE_HEADERS_PACKETS, WAVELANE_HEADERS_TILE_PARTS, WAVELANE_HEADERS_MAIN };

/* How packets are ordered and marked. Each number starts as WAVELANE_UNSET. */
typedef struct wavelane_packet_options {
  wavelane_progression progression;
  const wavelane_progression_change* changes; /* Together they must cover every packet. */
  size_t change_count;
  int32_t tile_parts; /* WAVELANE_BY_ flags; 0 for one part in a tile. */
  wavelane_header_place headers;
  wavelane_switch sop, eph, tlm, plt;
} wavelane_packet_options;

typedef int32_t wavelane_preset;
enum {
  WAVELANE_PRESET_NONE,
  WAVELANE_PRESET_DCI_2K,
  WAVELANE_PRESET_DCI_4K,
  WAVELANE_PRESET_IMF,
  WAVELANE_PRESET_IMF_HT,
  WAVELANE_PRESET_NDNP,
  WAVELANE_PRESET_ARCHIVE_MASTER,
  WAVELANE_PRESET_ARCHIVE_ACCESS,
  WAVELANE_PRESET_IIIF,
  WAVELANE_PRESET_DICOM_HT_RPCL,
  WAVELANE_PRESET_SENTINEL2
};

typedef int32_t wavelane_unit;
enum {
  WAVELANE_UNIT_RATIO, /* The picture's bits at its declared depths, over the file's bits. */
  WAVELANE_UNIT_BITS_PER_PIXEL,
  WAVELANE_UNIT_BYTES,
  WAVELANE_UNIT_PSNR /* Decibels. */
};

/* 5/3 with the RCT, or 9/7 with the ICT. */
typedef int32_t wavelane_wavelet;
enum { WAVELANE_WAVELET_REVERSIBLE, WAVELANE_WAVELET_IRREVERSIBLE };

/* The flags of a block style (T.800 table A.19). */
enum {
  WAVELANE_STYLE_BYPASS = 0x01,
  WAVELANE_STYLE_RESET = 0x02,
  WAVELANE_STYLE_TERMINATE = 0x04,
  WAVELANE_STYLE_CAUSAL = 0x08,
  WAVELANE_STYLE_PREDICTABLE = 0x10,
  WAVELANE_STYLE_SEGMENTATION = 0x20
};

/* Start from wavelane_encode_options_init. With no target the result is lossless. */
typedef struct wavelane_encode_options {
  size_t struct_size;

  wavelane_preset preset;
  double frame_rate;     /* For the cinema and IMF presets; 24 by default. */
  wavelane_switch ht;    /* The block coder of Part 15, not that of Part 1. */
  wavelane_switch boxed; /* JP2, or JPH for HT, and not a bare codestream. On by default. */

  /* What the file reaches with each quality layer, from the worst picture to the best. A size is a
   * hard cap that counts every header and box. */
  const double* targets;
  size_t target_count;
  wavelane_unit unit;
  double quality;      /* 1 to 100 on a scale like JPEG's, or WAVELANE_UNSET. Excludes `targets`. */
  bool lossless;       /* After the layers of `targets`, one that makes them exact. */
  bool visual_weights; /* Spends bytes where the eye sees error, at some cost in PSNR. */
  int32_t layers;      /* If more than the targets make; or WAVELANE_UNSET. */
  const wavelane_region* roi; /* Coded before, and so better than, the rest. NULL for none. */

  wavelane_wavelet wavelet; /* This and the next three start as WAVELANE_UNSET. */
  wavelane_switch color_transform;
  int32_t levels;
  int32_t block_style;            /* WAVELANE_STYLE_ flags. */
  wavelane_size block;            /* 0 by 0 leaves it unset. */
  wavelane_size tile;             /* The same. */
  const wavelane_size* precincts; /* From the highest resolution down; the last repeats. */
  size_t precinct_count;
  wavelane_point offset;      /* Of the image on the reference grid. */
  wavelane_point tile_offset; /* Of the first tile. */
  /* Each component's steps on the reference grid. None for what the channels' sizes imply. */
  const wavelane_point* subsampling;
  size_t subsampling_count;
  wavelane_packet_options packets;

  const wavelane_bytes* comments;
  size_t comment_count;
  const wavelane_bytes* xml_boxes;
  size_t xml_box_count;
  const wavelane_uuid_box* uuid_boxes;
  size_t uuid_box_count;

  bool verify; /* Decodes the result and compares it before anything is written. */
  /* The rest are as in wavelane_options. */
  bool profile;
  int32_t threads;
  wavelane_device device;
  uint32_t max_box_depth;
  uint64_t max_box_size, max_memory, max_samples;
  wavelane_progress progress;
  void* progress_user;
  int32_t device_index;
} wavelane_encode_options;

WAVELANE_API wavelane_status wavelane_encode_options_init(wavelane_encode_options* options,
                                                          size_t size);

/* Start from wavelane_recode_options_init, which changes nothing. */
typedef struct wavelane_recode_options {
  size_t struct_size;

  wavelane_switch ht, boxed;
  int32_t layers; /* Keeps at most this many quality layers; 0 for all. */
  int32_t reduce; /* Drops this many of the highest resolutions. */
  wavelane_packet_options packets;

  bool verify; /* Decodes the input and the result, and compares them before anything is written. */
  /* The rest are as in wavelane_options. */
  bool profile;
  int32_t threads;
  wavelane_device device;
  uint32_t max_box_depth;
  uint64_t max_box_size, max_memory, max_samples;
  wavelane_progress progress;
  void* progress_user;
  int32_t device_index;
} wavelane_recode_options;

WAVELANE_API wavelane_status wavelane_recode_options_init(wavelane_recode_options* options,
                                                          size_t size);

/* ---- Encoding and recoding ---- */

/* What the samples to encode are. Start from wavelane_picture_init. The fields are as in
 * wavelane_shape. */
typedef struct wavelane_picture {
  size_t struct_size;

  const wavelane_channel* channels;
  size_t channel_count;
  wavelane_sample_type sample_type; /* Of packed input. */
  wavelane_layout layout;           /* Of packed input. Unlike sizes are always planar. */
  wavelane_color_space color_space;
  uint32_t lab_range[3], lab_offset[3];
  uint32_t lab_illuminant;
  wavelane_bytes icc_profile;
  wavelane_density density;
} wavelane_picture;

WAVELANE_API wavelane_status wavelane_picture_init(wavelane_picture* picture, size_t size);

/* Keeps working memory and devices from one job to the next. It stays usable after an error. */
typedef struct wavelane_encoder wavelane_encoder;

WAVELANE_API wavelane_status wavelane_encoder_create(wavelane_encoder** encoder,
                                                     wavelane_error* error);

WAVELANE_API void wavelane_encoder_free(wavelane_encoder* encoder);

/* Takes the next `size` bytes of the output, on the caller's thread, and only once all coding and
 * checking have succeeded. Returns as wavelane_read does. Where a call is given NULL for it, the
 * output is in the report. */
typedef wavelane_status (*wavelane_write)(void* user, const void* data, size_t size);

/* Encodes the `size` bytes of `buffer`, which has no gaps and is aligned for its sample type. */
WAVELANE_API wavelane_status wavelane_encode_packed(wavelane_encoder* encoder,
                                                    const wavelane_picture* picture,
                                                    const wavelane_encode_options* options,
                                                    const void* buffer, size_t size,
                                                    wavelane_write write, void* user,
                                                    wavelane_error* error);

/* Encodes one plane of integers for each channel of `picture`. The planes are only read. */
WAVELANE_API wavelane_status wavelane_encode_planes(wavelane_encoder* encoder,
                                                    const wavelane_picture* picture,
                                                    const wavelane_encode_options* options,
                                                    const wavelane_plane* planes,
                                                    size_t plane_count, wavelane_write write,
                                                    void* user, wavelane_error* error);

/* Rewrites `image` by the least change that `options` allow, and keeps every box. */
WAVELANE_API wavelane_status wavelane_recode(wavelane_encoder* encoder, const wavelane_image* image,
                                             const wavelane_recode_options* options,
                                             wavelane_write write, void* user,
                                             wavelane_error* error);

/* The way from the input to the codestream. */
typedef int32_t wavelane_method;
enum {
  WAVELANE_METHOD_COPY,         /* The codestream is unchanged. */
  WAVELANE_METHOD_PACKETS,      /* Packets were dropped, reordered or marked. */
  WAVELANE_METHOD_COEFFICIENTS, /* Blocks were decoded and coded again, with no wavelet between. */
  WAVELANE_METHOD_PIXELS
};

/* The binary decisions that classic blocks were coded from, by the kind of their pass. */
typedef struct wavelane_symbol_counts {
  uint64_t cleanup, propagation, refinement;
  uint64_t raw;     /* Those of them that bypass the arithmetic coder. */
  uint64_t samples; /* Of the picture. */
} wavelane_symbol_counts;

typedef struct wavelane_encode_report {
  const void* data; /* The output; NULL if it went to a callback. */
  uint64_t size;    /* Of the whole output, in bytes. */
  wavelane_method method;
  bool exact; /* It decodes to the very samples of the input. */
  bool verified;
  bool has_psnr;
  double psnr; /* Of a result that is not exact: measured if `verified`, else estimated. */
  /* After an encode: for each layer, the size of a file that ends with it. */
  const uint64_t* layer_sizes;
  size_t layer_count;
  const wavelane_warning* warnings;
  size_t warning_count;
  wavelane_device device;
  const char* device_note;      /* What ran the job, and why. */
  const wavelane_stage* stages; /* With `profile`. */
  size_t stage_count;
  wavelane_symbol_counts symbols; /* With `profile`, from a classic encode on a GPU; else zeros. */
} wavelane_encode_report;

/* How the latest encode or recode went; NULL if it failed or there was none. The result lives until
 * the encoder's next job ends, or the encoder does. */
WAVELANE_API const wavelane_encode_report* wavelane_encoder_report(const wavelane_encoder* encoder);

#ifdef __cplusplus
}
#endif

#endif
