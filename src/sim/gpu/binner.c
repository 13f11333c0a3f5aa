/* Takes a chunk through the geometry stage, and finds the tiles that a large primitive touches. */
#include "sim/gpu/setup.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "sim/alter.h"

/* What is charged to the tiled vertex buffer, beside the vertices' own words. */
#define CHUNK_B 64
#define PRIMITIVE_B 16
#define TILE_ENTRY_B 4

double qn_depth_bias(const struct qn_binner *binner, double a, double b, double max_depth)
{
    const struct qn_hw_depth_bias *state = &binner->draw->bias;
    double unit = 1;
    if (!binner->render->job->depth_bias_is_int || qn_altered(QN_ALTER_DEPTH_BIAS)) {
        int exponent;
        frexp(QN_CLAMP(max_depth, FLT_MIN, 1), &exponent);
        unit = ldexp(1, exponent - FLT_MANT_DIG);
    }

    const double bias = state->slope * QN_MAX(fabs(a), fabs(b)) + state->constant * unit;
    if (state->clamp == 0)
        return bias;
    return state->clamp > 0 ? QN_MIN(bias, state->clamp) : QN_MAX(bias, state->clamp);
}

/* Whether some corner of the tile is inside each edge. */
static bool may_touch(const struct qn_edges *edges, int64_t x, int64_t y, int64_t width,
                      int64_t height)
{
    int64_t signs = 0;
    for (unsigned i = 0; i < 3; i++) {
        const int64_t a = edges->a[i], b = edges->b[i];
        signs |= edges->c[i] + a * (a > 0 ? x + width : x) + b * (b > 0 ? y + height : y);
    }
    return signs >= 0;
}

bool qn_add_to_touched_tiles(struct qn_binner *binner, const struct qn_sim_primitive *primitive,
                             uint32_t layer, struct qn_rect tiles)
{
    const int64_t width = QN_SUBPIXELS << QN_TILE_WIDTH_LOG2;
    const int64_t height = QN_SUBPIXELS << binner->render->tile_height_log2;
    const struct qn_edges edges = qn_primitive_edges(primitive);

    for (int32_t row = tiles.y0; row <= tiles.y1; row++) {
        for (int32_t column = tiles.x0; column <= tiles.x1; column++) {
            if (may_touch(&edges, column * width, row * height, width, height) &&
                !qn_add_to_tile(binner, primitive, layer, column, row))
                return false;
        }
    }
    return true;
}

static bool bin_primitives(struct qn_binner *binner)
{
    const struct qn_sim_draw *draw = binner->draw;
    const unsigned count = qn_primitive_corners(draw->list.primitive);
    if (count == 3 && !draw->unfilled && !draw->layer_word && !draw->needs_primitive_id &&
        !qn_altered(QN_ALTER_FILL_RULE))
        return QN_PICK_VECTORISED(qn_bin_triangles, binner->render->gpu->vector_unit)(binner);

    for (unsigned number = 0; number < binner->assembly.primitive_count; number++) {
        uint16_t corners[3];
        for (unsigned i = 0; i < 3; i++)
            corners[i] = binner->assembly.corners[number * count + QN_MIN(i, count - 1)];
        if (!qn_bin_general(binner, corners, number))
            return false;
    }
    return true;
}

static bool bin_assembly(struct qn_binner *binner, struct qn_chunk *chunk)
{
    const struct qn_sim_draw *draw = chunk->draw;
    const enum qn_vector_unit unit = binner->render->gpu->vector_unit;
    struct qn_worker *worker = binner->worker;
    struct qn_arena *arena = &worker->geometry[QN_ARENA_VERTICES];
    const size_t count = binner->assembly.vertex_count;

    /* Interpolation reads up to a row past the last word. */
    binner->kept =
        qn_arena_alloc(arena, sizeof(float) * (draw->kept_words * count + 4), QN_ARENA_MAX_ALIGN_B);
    binner->kept_count = 0;
    memset(binner->kept_places, UINT8_MAX, count * sizeof(binner->kept_places[0]));
    if (!binner->kept)
        return qn_out_of_memory(&worker->report);
    if (!QN_PICK_VECTORISED(qn_shade_vertices, unit)(binner) ||
        (!draw->rasterizer_discard && !bin_primitives(binner)))
        return false;

    QN_PICK_VECTORISED(qn_keep_vertices, unit)(binner);
    qn_arena_trim(arena, binner->kept + (size_t)draw->kept_words * binner->kept_count);
    chunk->size_B = CHUNK_B + sizeof(uint32_t) * draw->output_words * binner->kept_count +
                    (uint64_t)PRIMITIVE_B * binner->primitive_count +
                    TILE_ENTRY_B * binner->entry_count;
    return true;
}

bool qn_bin_chunk(const struct qn_sim_render *render, struct qn_worker *worker,
                  struct qn_chunk *chunk)
{
    if (!worker->binner) {
        worker->binner = aligned_alloc(_Alignof(struct qn_binner), sizeof(struct qn_binner));
        if (!worker->binner)
            return qn_out_of_memory(&worker->report);
        memset(worker->binner, 0, offsetof(struct qn_binner, outputs));
    }

    struct qn_binner *binner = worker->binner;
    binner->render = render;
    binner->worker = worker;
    binner->draw = chunk->draw;
    binner->span = chunk->span;
    binner->last_link = &chunk->runs;
    binner->primitive_count = 0;
    binner->entry_count = 0;
    binner->chunk_serial++;
    chunk->runs = NULL;

    QN_PICK_VECTORISED(qn_assemble, render->gpu->vector_unit)(chunk->draw, &chunk->span,
                                                              &binner->assembly);
    return binner->assembly.primitive_count == 0 || bin_assembly(binner, chunk) ||
           qn_report_locate(&worker->report, "draw %u", chunk->draw->number);
}
