/*
 * Draws polygons as their edges or their corners, with a geometry shader.
 *
 * The hardware can do that only for whole triangles. This shader leaves out the edges that split a
 * quad or a polygon, and those whose first vertex has a false VARYING_SLOT_EDGE. Its lines and
 * points are no longer triangles to the hardware, so it also culls, biases depth, hands on the
 * provoking vertex's flat values, and writes VARYING_SLOT_FACE and VARYING_SLOT_PRIMITIVE_ID.
 */
#pragma once

#include "driver/geometry/topology.h"

struct nir_shader;

/* Compared as bytes. */
struct qn_outline_key {
    uint64_t slots;              /* the vertex shader's outputs that are of use */
    uint64_t flat_slots[4];      /* by component */
    struct qn_topology topology; /* of triangles, quads or a polygon; a polygon may not restart */
    bool as_points;
    uint8_t padding[4];
};

/* The shader's uniform buffer 0. Depths are clip z / w. */
struct qn_outline_values {
    float front_sign; /* of the area, in clip space, of a triangle that faces the front */
    uint32_t keeps_front, keeps_back;
    float bias, bias_per_slope[2]; /* the second for x and y, as the greater of the two products */
    float least_bias, greatest_bias;
};

/* Sets the masks of a key. The shaders are preprocessed; `fragment` may be NULL. */
void qn_outline_link(struct qn_outline_key *key, const struct nir_shader *vertex,
                     const struct nir_shader *fragment);

/* Whether some edge may have to be left out. */
bool qn_outline_hides_edges(const struct qn_outline_key *key);

struct nir_shader *qn_build_outline_shader(const struct qn_outline_key *key);
