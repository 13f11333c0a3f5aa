/* The steps that every kind of primitive takes on its way into the bins. */
#pragma once

#include "sim/gpu/binner.h"

#define QN_OPEN_RUN_COLUMNS 16

/* What the draw's depth bias adds to a triangle with this gradient and greatest depth. */
double qn_depth_bias(const struct qn_binner *binner, double a, double b, double max_depth);

/* Lists the vertices that are not yet kept, and returns the three's places, packed. */
static QN_ALWAYS_INLINE uint32_t qn_keep_corners(struct qn_binner *binner,
                                                 const uint16_t corners[3])
{
    uint32_t count = binner->kept_count, packed = 0;
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        const unsigned vertex = corners[i], place = QN_MIN(binner->kept_places[vertex], count);
        binner->kept_places[vertex] = place;
        binner->kept_vertices[count] = vertex;
        count += place == count;
        packed |= place << i * QN_CORNER_BITS;
    }
    binner->kept_count = count;
    return packed;
}

/* Room for a triangle or a piece, or NULL after a report. */
static inline void *qn_new_primitive(struct qn_binner *binner, size_t size_B)
{
    void *primitive = qn_arena_alloc(&binner->worker->geometry[QN_ARENA_PRIMITIVES], size_B,
                                     _Alignof(struct qn_sim_primitive));
    if (!primitive)
        qn_out_of_memory(&binner->worker->report);
    binner->primitive_count++;
    return primitive;
}

static QN_ALWAYS_INLINE bool qn_add_to_tile(struct qn_binner *binner,
                                            const struct qn_sim_primitive *primitive,
                                            uint32_t layer, uint32_t column, uint32_t row)
{
    const struct qn_sim_render *render = binner->render;
    const uint32_t tile = (layer * render->rows + row) * render->columns + column;
    struct qn_open_run *open =
        &binner->open_runs[(row * QN_OPEN_RUN_COLUMNS + column) % QN_OPEN_RUNS];
    struct qn_chunk_run *run = open->run;
    binner->entry_count++;

    if (open->chunk_serial == binner->chunk_serial && run->tile == tile) {
        const uintptr_t index =
            ((uintptr_t)primitive - (uintptr_t)run->run.first) / sizeof(*primitive);
        if (index < QN_RUN_PRIMITIVES) {
            run->run.members |= UINT64_C(1) << index;
            return true;
        }
    }

    run = QN_ARENA_NEW(&binner->worker->geometry[QN_ARENA_OTHER], struct qn_chunk_run, 1);
    if (!run)
        return qn_out_of_memory(&binner->worker->report);
    *run = (struct qn_chunk_run){.run = {primitive, 1}, .tile = tile};
    *open = (struct qn_open_run){run, binner->chunk_serial};
    *binner->last_link = run;
    binner->last_link = &run->next;
    return true;
}

/* For a primitive that may miss many tiles of its rectangle. */
bool qn_add_to_touched_tiles(struct qn_binner *binner, const struct qn_sim_primitive *primitive,
                             uint32_t layer, struct qn_rect tiles);

static QN_ALWAYS_INLINE bool
qn_bin_primitive(struct qn_binner *binner, const struct qn_sim_primitive *primitive, uint32_t layer)
{
    const unsigned height_log2 = binner->render->tile_height_log2;
    const struct qn_rect pixels = qn_primitive_pixels(primitive);
    const struct qn_rect tiles = {pixels.x0 >> QN_TILE_WIDTH_LOG2, pixels.y0 >> height_log2,
                                  pixels.x1 >> QN_TILE_WIDTH_LOG2, pixels.y1 >> height_log2};
    if (primitive->first_pixel & QN_PRIMITIVE_LARGE)
        return qn_add_to_touched_tiles(binner, primitive, layer, tiles);

    for (int32_t row = tiles.y0, column = tiles.x0; row <= tiles.y1;) {
        if (!qn_add_to_tile(binner, primitive, layer, column, row))
            return false;
        const int32_t wraps = column == tiles.x1; /* one loop has fewer exits to mispredict */
        row += wraps;
        column += 1 + ((tiles.x0 - column - 1) & -wraps);
    }
    return true;
}
