/* The topologies as a table, and the code that reads it. */
#include "driver/geometry/topology.h"

#include "nir_builder.h"

/* Places that are not at a fixed distance from the primitive's start. */
enum {
    HUB = INT8_MIN, /* the run's first vertex */
    CLOSING,        /* the next vertex, or the first if there is none */
    BEHIND,         /* opposite the edge that a triangle shares with the one before */
    AHEAD,          /* the same for the one after */
};

struct corners {
    int8_t even[QN_MAX_CORNERS], odd[QN_MAX_CORNERS];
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

bool qn_topology_is_native(struct qn_topology topology)
{
    /* The flat values of the hardware's fans cannot be trusted. */
    return topology.primitive < MESA_PRIM_TRIANGLE_FAN;
}

enum mesa_prim qn_topology_list(struct qn_topology topology)
{
    enum mesa_prim list = shapes[topology.primitive].list;
    if (topology.drops_adjacency && list == MESA_PRIM_LINES_ADJACENCY)
        return MESA_PRIM_LINES;
    if (topology.drops_adjacency && list == MESA_PRIM_TRIANGLES_ADJACENCY)
        return MESA_PRIM_TRIANGLES;
    return list;
}

unsigned qn_topology_corners(struct qn_topology topology)
{
    return mesa_vertices_per_prim(qn_topology_list(topology));
}

static unsigned least_steps(struct qn_topology topology)
{
    return topology.primitive == MESA_PRIM_LINE_LOOP ? 2 : 1;
}

uint32_t qn_count_primitives(struct qn_topology topology, uint32_t vertices)
{
    const struct shape *shape = &shapes[topology.primitive];
    if (vertices < shape->least)
        return 0;
    return ((vertices - shape->least) / shape->step + least_steps(topology)) << shape->halved;
}

nir_def *qn_nir_count_primitives(nir_builder *b, struct qn_topology topology, nir_def *vertices)
{
    const struct shape *shape = &shapes[topology.primitive];
    nir_def *more = nir_udiv_imm(b, nir_iadd_imm(b, vertices, -(int64_t)shape->least), shape->step);
    nir_def *count = nir_ishl_imm(b, nir_iadd_imm(b, more, least_steps(topology)), shape->halved);
    return nir_bcsel(b, nir_ult_imm(b, vertices, shape->least), nir_imm_int(b, 0), count);
}

static nir_def *position_of(nir_builder *b, int place, nir_def *start, nir_def *vertices)
{
    /* A triangle with adjacency spans six vertices. A strip has one more only if it goes on. */
    const int span = shapes[MESA_PRIM_TRIANGLE_STRIP_ADJACENCY].least;
    nir_def *left = nir_isub(b, vertices, start);

    switch (place) {
    case HUB:
        return nir_imm_int(b, 0);
    case CLOSING:
        return nir_bcsel(b, nir_ieq_imm(b, left, 1), nir_imm_int(b, 0), nir_iadd_imm(b, start, 1));
    case BEHIND:
        return nir_bcsel(b, nir_ieq_imm(b, start, 0), nir_imm_int(b, 1),
                         nir_iadd_imm(b, start, -2));
    case AHEAD:
        return nir_iadd(b, nir_iadd_imm(b, start, span - 1),
                        nir_b2i32(b, nir_uge_imm(b, left, span + 2)));
    default:
        return nir_iadd_imm(b, start, place);
    }
}

/* Which of the table's corners is this one of the primitive. */
static unsigned table_corner(struct qn_topology topology, unsigned corner)
{
    enum mesa_prim whole = shapes[topology.primitive].list;
    if (whole == qn_topology_list(topology))
        return corner;
    return whole == MESA_PRIM_LINES_ADJACENCY ? corner + 1 : 2 * corner;
}

void qn_nir_find_corners(nir_builder *b, struct qn_topology topology, nir_def *primitive,
                         nir_def *vertices, nir_def *positions[QN_MAX_CORNERS])
{
    const struct shape *shape = &shapes[topology.primitive];
    const bool first = topology.first_vertex_provokes && qn_topology_corners(topology) <= 3;
    const struct corners *corners = first ? &shape->first_provokes : &shape->last_provokes;
    nir_def *start = nir_imul_imm(b, nir_ushr_imm(b, primitive, shape->halved), shape->step);

    for (unsigned i = 0; i < qn_topology_corners(topology); i++) {
        unsigned corner = table_corner(topology, i);
        positions[i] = nir_bcsel(b, nir_test_mask(b, primitive, 1),
                                 position_of(b, corners->odd[corner], start, vertices),
                                 position_of(b, corners->even[corner], start, vertices));
    }
}
