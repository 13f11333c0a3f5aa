/* Mesa's pixel formats in the GPU's terms. */
#pragma once

#include "driver/layout/format.h"
#include "util/format/u_format.h"

/* Returns false if the GPU has no such format. One with depth and stencil gives its depth. */
bool qn_format_from_pipe(enum pipe_format pipe, struct qn_format *format);

enum qn_format_feature {
    QN_FORMAT_SAMPLED = 1 << 0,
    QN_FORMAT_STORAGE = 1 << 1,
    QN_FORMAT_COLOUR = 1 << 2, /* as an attachment */
    QN_FORMAT_BLEND = 1 << 3,
    QN_FORMAT_DEPTH_STENCIL = 1 << 4,
    QN_FORMAT_ATTRIBUTE = 1 << 5,
};

/* Masks of enum qn_format_feature. */
unsigned qn_buffer_format_features(enum pipe_format format);
unsigned qn_image_format_features(enum pipe_format format, unsigned samples);

enum qn_hw_swizzle qn_swizzle_from_pipe(enum pipe_swizzle swizzle);

/* For a clear that is drawn. A shader only approximates the sRGB curve; given the value of a code,
 * it stores the same code as a clear that is not drawn. */
void qn_round_to_srgb_codes(float rgb[3]);

static inline bool qn_format_has_depth(enum pipe_format format)
{
    return util_format_has_depth(util_format_description(format));
}

static inline bool qn_format_has_stencil(enum pipe_format format)
{
    return util_format_has_stencil(util_format_description(format));
}

static inline bool qn_format_is_depth16(enum pipe_format format)
{
    return format == PIPE_FORMAT_Z16_UNORM || format == PIPE_FORMAT_Z16_UNORM_S8_UINT;
}

/* The GPU has no 24-bit depth, so it is kept as floats. */
static inline bool qn_format_is_depth24(enum pipe_format format)
{
    return format == PIPE_FORMAT_Z24X8_UNORM || format == PIPE_FORMAT_Z24_UNORM_S8_UINT;
}
