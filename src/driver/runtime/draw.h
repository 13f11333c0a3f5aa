/* The state of a draw, as it follows from programs and samples. */
#pragma once

#include "driver/commands/state.h"
#include "driver/runtime/runtime.h"

struct qn_vertex_stage qn_vertex_stage(const struct qn_program *program, uint32_t launch_offset);
struct qn_fragment_stage qn_fragment_stage(const struct qn_program *program,
                                           uint32_t launch_offset);

/* For a topology that the hardware has. */
enum qn_hw_primitive qn_primitive_from_mesa(enum mesa_prim primitive);

/* Where a sample lies in its pixel. */
void qn_sample_position(unsigned samples, unsigned sample, float xy[2]);

/* Where an attribute of `size_B` bytes is read, `offset_B` into each element of a buffer. Fetches
 * are clamped to the last element, so no index can leave it. */
static inline struct qn_attribute_values
qn_attribute_values(const struct qn_runtime *runtime, uint64_t address, uint64_t buffer_size_B,
                    uint64_t offset_B, uint32_t size_B, uint32_t stride_B)
{
    if (offset_B + size_B > buffer_size_B)
        return (struct qn_attribute_values){.address = runtime->zeros->address};

    /* The shader finds an element's offset in 32 bits. */
    uint32_t last_start_B = MIN2(buffer_size_B - offset_B, UINT32_MAX) - size_B;
    return (struct qn_attribute_values){address + offset_B, stride_B,
                                        stride_B ? last_start_B / stride_B : UINT32_MAX};
}

/* For qn_attribute_key. Loads must be aligned, so the prolog uses the widest that are. */
static inline uint8_t qn_attribute_alignment_B(uint64_t offset_B, uint32_t stride_B)
{
    uint32_t low_bits = (uint32_t)offset_B | stride_B | 4;
    return low_bits & -low_bits;
}

/* Takes a transform whose clip volume may be -w <= z <= w, which the vertex shader halves. */
struct qn_hw_viewport qn_viewport(const float translate[3], const float scale[3],
                                  bool depth_is_zero_to_one);

/* The GPU clamps interpolated depth, but not what a shader writes: the epilog does, to these.
 * They are the first viewport's range, or else 0 and 1, and heed the state's depth test. */
void qn_limit_written_depth(const struct qn_draw_state *state, bool to_range,
                            struct qn_fragment_values *values);

/* The GPU has no smooth lines. This makes the state's line wide enough to reach every pixel that
 * it touches, at any slope, and tells the shader its true width. */
void qn_widen_smooth_line(struct qn_draw_state *state, struct qn_fragment_values *values);

/*
 * The GPU runs a fragment shader once for a pixel. To shade each sample, a draw with
 * QN_SHADES_ONE_SAMPLE is made once for each; samples do not affect each other, so each may have
 * all its primitives in turn. This calls `draw` for each sample that the mask in `values` allows,
 * with `values` changed to name it, and then puts the mask back.
 */
void qn_draw_each_sample(unsigned samples, struct qn_fragment_values *values,
                         void (*draw)(void *data), void *data);
