/*
 * The driver's own geometry shader, which draws polygons as their edges or their corners, or passes
 * primitives on whole.
 *
 * The hardware outlines only whole triangles, with one mode for both faces and points of one pixel.
 * This shader leaves out the edges that split a quad or a polygon, and those whose first vertex has
 * a false VARYING_SLOT_EDGE. Its lines and points are no longer triangles to the hardware, so it
 * also culls, biases depth and hands on the provoking vertex's flat values.
 *
 * Even primitives that stay whole gain something: they get VARYING_SLOT_PRIMITIVE_ID and their
 * instance from kernels, which can count from anywhere, and the tags of kernels/arguments.h.
 */
#pragma once

#include "driver/commands/state.h"
#include "driver/gallium/kernels/arguments.h"
#include "driver/geometry/topology.h"

struct nir_shader;

/* Compared as bytes. */
struct qn_outline_key {
    uint64_t slots;         /* the outputs of the shader before it that are of use */
    uint64_t flat_slots[4]; /* by component */
    uint8_t primitive;      /* enum mesa_prim: the draw's, or what a geometry shader emits */
    uint8_t mode;           /* enum qn_hw_polygon_mode; filled for lines and points */
    bool first_vertex_provokes;
    bool follows_shader; /* other than the vertex shader */
    uint8_t clip_distances, cull_distances;
    uint8_t padding[2];
};

/* Depths are clip z / w. */
struct qn_outline_values {
    uint64_t marks_address;
    float front_sign; /* of the area, in clip space, of a triangle that faces the front */
    uint32_t keeps_front, keeps_back;
    float bias, bias_per_slope[2]; /* the second for x and y, as the greater of the two products */
    float least_bias, greatest_bias;
};

/* `scale` is the viewport's, from clip z / w to depth. */
struct qn_outline_values qn_outline_values(const struct qn_raster_state *raster,
                                           const float scale[3], bool depth_is_unorm16);

/* Sets the masks of a key, for what `fragment` reads and the `extra_slots`. The shaders are
 * preprocessed; `fragment` may be NULL. */
void qn_outline_link(struct qn_outline_key *key, const struct nir_shader *before,
                     const struct nir_shader *fragment, uint64_t extra_slots);

/* Whether the hardware cannot draw polygons in a mode, where `slots` are the shader's outputs. */
bool qn_polygon_mode_needs_shader(enum qn_hw_polygon_mode mode, enum mesa_prim primitive,
                                  uint64_t slots, bool has_pattern);

struct nir_shader *qn_build_outline_shader(const struct qn_outline_key *key);
