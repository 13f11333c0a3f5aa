/* How shaders reach the texture unit: one indirect call for each texture instruction and SIMD
 * group.
 *
 * The GPU model binds every texture instruction of a program, once a draw, to a kernel that the
 * texture unit has specialised for the descriptors. So host code never depends on descriptors, and
 * the interpreter and compiled code get the same bits. */
#pragma once

#include "sim/simd/lanes.h"

/* What one texture instruction asks for. It has no padding, so it can be hashed and compared. */
struct qn_texture_site {
    uint32_t texture; /* table indices */
    uint16_t sampler;
    uint16_t mode;    /* the instruction's field: target, LOD source and parameter layout */
    uint8_t channels; /* bit 0 for R to bit 3 for A; a gather has only its source's bit */
    bool plain, gather, query;
    int8_t offset_el[3];
    bool indirect; /* the indices are in registers, so the site is bound as the shader runs */
};

/* `parameters` are the instruction's publication words, raw, from its first on. The kernel writes
 * `results[c]` for each channel c of the site (all four for a gather), and may write the others.
 * Only the results of `active` lanes are used. Any lane may hold any bits, which must not lead to
 * an access outside the image: a kernel cannot fail, so all else is checked when it is bound.
 *
 * A fetch returns the lanes whose texel, level, layer or sample the view does not have, and any
 * other instruction 0.
 *
 * It is called on any thread, rounding to nearest and with FP32 denormals flushed. */
typedef uint32_t qn_texture_kernel(const void *state, const union qn_lanes *parameters,
                                   union qn_lanes results[4], uint32_t active);

struct qn_texture_binding {
    qn_texture_kernel *kernel;
    const void *state;
};
