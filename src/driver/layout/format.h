/* Pixel formats as the GPU names them: a channel code, a number type, a swizzle and an sRGB bit.
 *
 * qn_hw_channels_info() gives a code's size, block shape and allowed number types. */
#pragma once

#include "hw/images.h"
#include "util/u_math.h"

struct qn_format {
    enum qn_hw_channels channels;
    enum qn_hw_number number;
    enum qn_hw_swizzle swizzle[4]; /* the memory channel, or constant, that gives R, G, B and A */
    bool srgb;
};

/* Finds the plain code whose channels have these widths, lowest bits first and 0 where absent.
 * Codes that no public driver uses are not found. */
bool qn_channels_from_bits(const uint32_t bits[4], enum qn_hw_channels *channels);

/* Whether the code goes with the number type and the sRGB bit. */
bool qn_format_is_valid(const struct qn_format *format);
bool qn_format_is_renderable(const struct qn_format *format);

/* The format with a view's swizzle applied on top of its own. In `view`, X to W mean R to A. */
struct qn_format qn_format_swizzled(const struct qn_format *format,
                                    const enum qn_hw_swizzle view[4]);

/* For each memory channel, the first of R, G, B and A (0 to 3) that reads it, and so the one that a
 * store puts there. A channel that none reads, such as the padding of RGBX, gets its own number;
 * one that the format lacks gets 0. */
void qn_format_stored_components(const struct qn_format *format, uint32_t components[4]);
