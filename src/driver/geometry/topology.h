/* How each topology makes primitives of a run of vertices. */
#pragma once

#include <stdbool.h>

#include "compiler/shader_enums.h"
#include "driver/geometry/kernels/values.h"

/* Quads and polygons come out as triangles. Every primitive keeps its winding, and has its
 * provoking vertex first or last. One that keeps its adjacency has the same order either way. */
struct qn_topology {
    enum mesa_prim primitive;
    uint32_t patch_size;
    bool first_vertex_provokes;
    bool drops_adjacency;
};

/* Whether the hardware can draw it as it is. The flat values of its fans cannot be trusted. */
static inline bool qn_primitive_is_native(enum mesa_prim primitive)
{
    return primitive < MESA_PRIM_TRIANGLE_FAN;
}

/* The list that has the same primitives. */
enum mesa_prim qn_topology_list(struct qn_topology topology);
struct qn_primitive_shape qn_topology_shape(struct qn_topology topology);

static inline uint64_t qn_count_primitives(const struct qn_primitive_shape *shape,
                                           uint64_t vertices)
{
    if (vertices < shape->least)
        return 0;
    return ((vertices - shape->least) / shape->step + 1 + shape->closes) << shape->halves;
}
