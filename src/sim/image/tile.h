/* Moves micro-tiles between their planes and an image, for exports and for depth and stencil. */
#pragma once

#include "base/cpu.h"
#include "sim/image/image.h"

/* The most planes that one attachment has: four words of four samples. */
#define QN_MAX_ATTACHMENT_PLANES 16

/* The part of an image that a micro-tile covers. Its corner lies inside the surface. */
struct qn_tile_window {
    uint8_t *layer;
    const struct qn_surface *surface;
    uint32_t x_px, y_px;
    unsigned samples;
};

struct qn_tile_field {
    uint8_t word, first_bit, bits;
};

/* How an attachment's words in the tile become those of a texel. */
struct qn_tile_conversion {
    enum qn_tile_rule {
        QN_TILE_SAME_BITS,
        QN_TILE_SWAP_RED_BLUE, /* of four bytes */
        QN_TILE_SATURATE,      /* each field is moved, and clamped if it narrows */
        QN_TILE_HALF_TO_UNORM,
        QN_TILE_FLOAT_TO_UNORM,
        QN_TILE_FLOAT_TO_SNORM,
    } rule;
    unsigned channels;
    struct qn_tile_field from[4], to[4];
};

/* Plane `word * samples + sample` holds that word of a texel; a texel of less than a word is in
 * the low bits. The values of a plane are of `value_B` bytes, 1 or 4. */
struct qn_tile_kernels {
    void (*convert)(const struct qn_tile_conversion *conversion, unsigned samples,
                    const uint32_t *planes, uint32_t *converted);
    void (*store)(const struct qn_tile_window *window, const void *planes, unsigned value_B);
    void (*load)(const struct qn_tile_window *window, void *planes, unsigned value_B);
};

QN_DECLARE_VECTORISED(const struct qn_tile_kernels, qn_tile_kernels);

/* Run those kernels on the layer at `layer_B` of an image, whatever the window's own `layer`. */
void qn_tile_store(const struct qn_tile_kernels *kernels, const struct qn_region *image,
                   uint64_t layer_B, struct qn_tile_window window, const void *planes,
                   unsigned value_B);
void qn_tile_load(const struct qn_tile_kernels *kernels, const struct qn_region *image,
                  uint64_t layer_B, struct qn_tile_window window, void *planes, unsigned value_B);
