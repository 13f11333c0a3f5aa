/*
 * Block-compressed images as plain texels, so that the vector kernels need know no block format.
 *
 * An image is decoded a chunk of 64 x 64 texels at a time, when a kernel first reads there, and the
 * result lasts from job to job. Nobody tells the GPU when memory changes. So a chunk keeps a copy
 * of its blocks, and is compared with memory again in each epoch in which it is read.
 */
#pragma once

#include <stdatomic.h>

#include "sim/image/image.h"
#include "sim/image/view.h"

#define QN_CHUNK_EDGE_BITS 6
#define QN_CHUNK_BITS (2 * QN_CHUNK_EDGE_BITS) /* of a texel's index */

struct qn_decoded_image {
    /* Its tiles are the chunks. It has all levels up to the last. */
    struct qn_sim_image_view view;
    struct qn_hw_channels_info channels;
    const uint64_t *epoch;
    _Atomic uint64_t *stamps; /* for each chunk, the epoch in which it was last found right */

    /* The rest is private. */
    struct qn_decoded_store *store;
    uint8_t *copies;
    size_t copy_B, mapped_B;
    _Atomic size_t touched_B;
    uint64_t source_address, last_job;
    struct qn_decoded_image *next; /* in its bucket */
};

/* Finds or makes that of a view. NULL if there is no memory for it. Any thread may call these. */
struct qn_decoded_image *qn_find_decoded(struct qn_decoded_store *store,
                                         const struct qn_sim_image_view *source);
void qn_refresh_chunk(struct qn_decoded_image *image, const struct qn_sim_image_view *source,
                      uint32_t chunk);

/* 0 if the chunk may be read. */
static inline uint64_t qn_chunk_staleness(const struct qn_decoded_image *image, uint32_t chunk)
{
    return atomic_load_explicit(&image->stamps[chunk], memory_order_acquire) ^ *image->epoch;
}
