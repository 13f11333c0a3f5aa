/* How each topology makes primitives of a run of vertices, for the CPU and for kernels. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "compiler/shader_enums.h"

struct nir_builder;
struct nir_def;

#define QN_MAX_CORNERS 6

/* Quads and polygons come out as triangles. Every primitive keeps its winding, and has its
 * provoking vertex first or last. One that keeps its adjacency has the same order either way. */
struct qn_topology {
    uint8_t primitive; /* enum mesa_prim, but not patches */
    bool first_vertex_provokes;
    bool drops_adjacency;
};

/* Whether the hardware can draw it as it is. */
bool qn_topology_is_native(struct qn_topology topology);

/* The list that has the same primitives. */
enum mesa_prim qn_topology_list(struct qn_topology topology);
unsigned qn_topology_corners(struct qn_topology topology);

uint32_t qn_count_primitives(struct qn_topology topology, uint32_t vertices);
struct nir_def *qn_nir_count_primitives(struct nir_builder *b, struct qn_topology topology,
                                        struct nir_def *vertices);

/* Where in a run of `vertices` each corner of one of its primitives is. Only line loops and
 * triangle strips with adjacency look at `vertices`, to see if this primitive is the last. */
void qn_nir_find_corners(struct nir_builder *b, struct qn_topology topology,
                         struct nir_def *primitive, struct nir_def *vertices,
                         struct nir_def *positions[QN_MAX_CORNERS]);
