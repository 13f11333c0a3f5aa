/* Texture, export and sampler descriptors. Pack one when its view or sampler is made, and copy it
 * into a table, aligned to QN_HW_DESCRIPTOR_TABLE_ALIGN_B, for each use. */
#pragma once

#include "driver/layout/layout.h"

/* One slot of a texture table or a sampler table. */
struct qn_descriptor {
    uint32_t words[QN_HW_TEXTURE_WORDS];
};

struct qn_image_view {
    const struct qn_layout *layout;
    uint64_t address;               /* of the whole image */
    struct qn_format format;        /* its elements have the size and shape of the layout's */
    enum qn_hw_dimension dimension; /* describe 1D as 2D */
    uint32_t first_level, last_level;
    uint32_t first_layer, layer_count; /* six layers for each cube; a 3D view takes all */
};

struct qn_descriptor qn_texture_descriptor(const struct qn_image_view *view);

/* A descriptor that reads as (0, 0, 0, 1), given the address of a page of zeros. */
struct qn_descriptor qn_null_texture_descriptor(uint64_t zeros_address,
                                                enum qn_hw_dimension dimension);

/* For a tile export or an image store to `first_level`. An array dimension makes it layered. Values
 * are stored as they come: sRGB encoding is the shader's work. */
struct qn_descriptor qn_export_descriptor(const struct qn_image_view *view);

struct qn_sampler_state {
    enum qn_hw_filter magnify, minify;
    enum qn_hw_mip_filter mip_filter;
    enum qn_hw_wrap wrap[3];
    float min_lod, max_lod;  /* any values: they are clamped and ordered */
    uint32_t max_anisotropy; /* 0 and 1 are off; rounded down to a power of two, at most 128 */
    bool compares;
    enum qn_hw_shadow_compare compare;
    bool non_seamless_cube;
    enum qn_hw_border border;
    uint32_t custom_border[4]; /* for each memory channel, in the encoding of the texture */
    float lod_bias;            /* any value */
};

/* The bias as a descriptor holds it. */
int32_t qn_lod_bias_64ths(float bias);

struct qn_descriptor qn_sampler_descriptor(const struct qn_sampler_state *state);

/* The sampler that a texel fetch needs. */
struct qn_descriptor qn_fetch_sampler_descriptor(void);
