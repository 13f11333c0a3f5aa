/* The topologies as a table. */
#include "driver/geometry/topology.h"

#define MAX_CORNERS 6

enum {
    HUB = QN_PLACE_HUB,
    CLOSING = QN_PLACE_CLOSING,
    BEHIND = QN_PLACE_BEHIND,
    AHEAD = QN_PLACE_AHEAD,
};

struct corners {
    uint8_t even[MAX_CORNERS], odd[MAX_CORNERS];
};

struct shape {
    uint8_t list;  /* enum mesa_prim */
    uint8_t least; /* vertices that make a primitive */
    uint8_t step;  /* vertices that make one more */
    bool halved;   /* each step gives two triangles, an even and an odd one */
    struct corners last_provokes, first_provokes;
};

#define ALIKE(...)                                                                                 \
    {                                                                                              \
        {__VA_ARGS__},                                                                             \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define ALWAYS(...) ALIKE(__VA_ARGS__), ALIKE(__VA_ARGS__)

/* clang-format off */
static const struct shape shapes[] = {
    [MESA_PRIM_POINTS] = {MESA_PRIM_POINTS, 1, 1, false, ALWAYS(0)},
    [MESA_PRIM_LINES] = {MESA_PRIM_LINES, 2, 2, false, ALWAYS(0, 1)},
    [MESA_PRIM_LINE_LOOP] = {MESA_PRIM_LINES, 2, 1, false, ALWAYS(0, CLOSING)},
    [MESA_PRIM_LINE_STRIP] = {MESA_PRIM_LINES, 2, 1, false, ALWAYS(0, 1)},
    [MESA_PRIM_TRIANGLES] = {MESA_PRIM_TRIANGLES, 3, 3, false, ALWAYS(0, 1, 2)},
    [MESA_PRIM_TRIANGLE_STRIP] = {MESA_PRIM_TRIANGLES, 3, 1, false,
        {{0, 1, 2}, {1, 0, 2}}, {{0, 1, 2}, {0, 2, 1}}},
    [MESA_PRIM_TRIANGLE_FAN] = {MESA_PRIM_TRIANGLES, 3, 1, false,
        ALIKE(HUB, 1, 2), ALIKE(1, 2, HUB)},
    [MESA_PRIM_QUADS] = {MESA_PRIM_TRIANGLES, 4, 4, true,
        {{0, 1, 3}, {1, 2, 3}}, {{0, 1, 2}, {0, 2, 3}}},
    [MESA_PRIM_QUAD_STRIP] = {MESA_PRIM_TRIANGLES, 4, 2, true,
        {{2, 0, 3}, {0, 1, 3}}, {{0, 1, 3}, {0, 3, 2}}},
    [MESA_PRIM_POLYGON] = {MESA_PRIM_TRIANGLES, 3, 1, false,
        ALIKE(1, 2, HUB), ALIKE(HUB, 1, 2)},
    [MESA_PRIM_LINES_ADJACENCY] = {MESA_PRIM_LINES_ADJACENCY, 4, 4, false, ALWAYS(0, 1, 2, 3)},
    [MESA_PRIM_LINE_STRIP_ADJACENCY] = {MESA_PRIM_LINES_ADJACENCY, 4, 1, false, ALWAYS(0, 1, 2, 3)},
    [MESA_PRIM_TRIANGLES_ADJACENCY] = {MESA_PRIM_TRIANGLES_ADJACENCY, 6, 6, false,
        ALWAYS(0, 1, 2, 3, 4, 5)},
    [MESA_PRIM_TRIANGLE_STRIP_ADJACENCY] = {MESA_PRIM_TRIANGLES_ADJACENCY, 6, 2, false,
        {{0, BEHIND, 2, AHEAD, 4, 3}, {2, BEHIND, 0, 3, 4, AHEAD}},
        {{0, BEHIND, 2, AHEAD, 4, 3}, {0, 3, 4, AHEAD, 2, BEHIND}}},
};
/* clang-format on */

enum mesa_prim qn_topology_list(struct qn_topology topology)
{
    if (topology.primitive == MESA_PRIM_PATCHES)
        return MESA_PRIM_PATCHES;

    enum mesa_prim list = shapes[topology.primitive].list;
    if (topology.drops_adjacency && list == MESA_PRIM_LINES_ADJACENCY)
        return MESA_PRIM_LINES;
    if (topology.drops_adjacency && list == MESA_PRIM_TRIANGLES_ADJACENCY)
        return MESA_PRIM_TRIANGLES;
    return list;
}

/* Which of the table's corners is this one of the primitive. */
static unsigned table_corner(struct qn_topology topology, unsigned corner)
{
    enum mesa_prim whole = shapes[topology.primitive].list;
    if (whole == qn_topology_list(topology))
        return corner;
    return whole == MESA_PRIM_LINES_ADJACENCY ? corner + 1 : 2 * corner;
}

struct qn_primitive_shape qn_topology_shape(struct qn_topology topology)
{
    const uint32_t size = topology.patch_size;
    if (topology.primitive == MESA_PRIM_PATCHES)
        return (struct qn_primitive_shape){.least = size, .step = size, .corners = size};

    const struct shape *row = &shapes[topology.primitive];
    struct qn_primitive_shape shape = {
        .least = row->least,
        .step = row->step,
        .halves = row->halved,
        .closes = topology.primitive == MESA_PRIM_LINE_LOOP,
        .corners = mesa_vertices_per_prim(qn_topology_list(topology)),
    };
    const bool first = topology.first_vertex_provokes && shape.corners <= 3;
    const struct corners *corners = first ? &row->first_provokes : &row->last_provokes;
    for (unsigned i = 0; i < shape.corners; i++) {
        shape.even_places |= corners->even[table_corner(topology, i)] << QN_PLACE_BITS * i;
        shape.odd_places |= corners->odd[table_corner(topology, i)] << QN_PLACE_BITS * i;
    }
    return shape;
}
