/* Takes a chunk through the geometry stage, and finds the tiles that a large primitive touches. */
#include "sim/gpu/setup.h"

#include <float.h>
#include <stdlib.h>

/* What is charged to the tiled vertex buffer, beside the vertices' own words. */
#define CHUNK_B 64
#define PRIMITIVE_B 16
#define TILE_ENTRY_B 4

double qn_depth_bias(const struct qn_binner *binner, double a, double b, double max_depth)
{
    const struct qn_hw_depth_bias *state = &binner->draw->bias;
    double unit = 1;
    if (!binner->render->job->depth_bias_is_int) {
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
static bool may_touch(const struct qn_primitive *primitive, int64_t x, int64_t y, int64_t width,
                      int64_t height)
{
    int64_t signs = 0;
    for (unsigned i = 0; i < 3; i++) {
        const int64_t a = primitive->a[i], b = primitive->b[i];
        signs |= primitive->c[i] + a * (a > 0 ? x + width : x) + b * (b > 0 ? y + height : y);
    }
    return signs >= 0;
}

bool qn_add_to_tiles(struct qn_binner *binner, const struct qn_primitive *primitive, uint32_t layer)
{
    const unsigned height_log2 = binner->render->tile_height_log2;
    const int64_t width = QN_SUBPIXELS << QN_TILE_WIDTH_LOG2, height = QN_SUBPIXELS << height_log2;
    const struct qn_rect tiles = {primitive->x0 >> QN_TILE_WIDTH_LOG2, primitive->y0 >> height_log2,
                                  primitive->x1 >> QN_TILE_WIDTH_LOG2,
                                  primitive->y1 >> height_log2};
    const bool in_line = tiles.x0 == tiles.x1 || tiles.y0 == tiles.y1;

    for (int32_t row = tiles.y0; row <= tiles.y1; row++) {
        for (int32_t column = tiles.x0; column <= tiles.x1; column++) {
            if ((in_line || may_touch(primitive, column * width, row * height, width, height)) &&
                !qn_add_to_tile(binner, primitive, layer, column, row))
                return false;
        }
    }
    return true;
}

static bool bin_instance(struct qn_binner *binner, unsigned first_vertex)
{
    const struct qn_draw *draw = binner->draw;
    const unsigned count = qn_primitive_corners(draw->list.primitive);
    if (count == 3 && !draw->unfilled && !draw->layer_word)
        return QN_PICK_VECTORISED(qn_bin_triangles, binner->render->gpu->vector_unit)(binner,
                                                                                      first_vertex);

    for (unsigned number = 0; number < binner->assembly.primitive_count; number++) {
        uint16_t corners[3];
        for (unsigned i = 0; i < 3; i++)
            corners[i] =
                first_vertex + binner->assembly.corners[number * count + QN_MIN(i, count - 1)];
        if (!qn_bin_general(binner, corners, number))
            return false;
    }
    return true;
}

static bool bin_assembly(struct qn_binner *binner, struct qn_chunk *chunk)
{
    const struct qn_draw *draw = chunk->draw;
    struct qn_worker *worker = binner->worker;
    const unsigned vertex_count = binner->assembly.vertex_count * chunk->span.instances;
    const size_t size_B = sizeof(struct qn_vertices) + sizeof(union qn_lanes) * draw->output_words *
                                                           QN_DIV_ROUND_UP(vertex_count, QN_LANES);
    binner->vertices = qn_arena_alloc(&worker->vertices, size_B, _Alignof(struct qn_vertices));
    if (!binner->vertices)
        return qn_out_of_memory(&worker->report);
    binner->vertices->draw = draw;
    binner->vertices->first_primitive_id = chunk->span.first_primitive_id;

    if (!QN_PICK_VECTORISED(qn_shade_vertices, binner->render->gpu->vector_unit)(binner,
                                                                                 &chunk->span))
        return false;
    for (unsigned i = 0; i < chunk->span.instances && !draw->rasterizer_discard; i++) {
        if (!bin_instance(binner, i * binner->assembly.vertex_count))
            return false;
    }

    if (chunk->runs)
        chunk->size_B = CHUNK_B + sizeof(uint32_t) * draw->output_words * vertex_count +
                        (uint64_t)PRIMITIVE_B * binner->primitive_count +
                        TILE_ENTRY_B * binner->entry_count;
    else
        qn_arena_undo(&worker->vertices, binner->vertices, size_B);
    return true;
}

bool qn_bin_chunk(const struct qn_render *render, struct qn_worker *worker, struct qn_chunk *chunk)
{
    if (!worker->binner) {
        worker->binner = aligned_alloc(_Alignof(struct qn_binner), sizeof(struct qn_binner));
        if (!worker->binner)
            return qn_out_of_memory(&worker->report);
        memset(worker->binner, 0, sizeof(struct qn_binner));
    }

    struct qn_binner *binner = worker->binner;
    binner->render = render;
    binner->worker = worker;
    binner->draw = chunk->draw;
    binner->last_link = &chunk->runs;
    binner->primitive_count = 0;
    binner->entry_count = 0;
    binner->chunk_serial++;
    chunk->runs = NULL;
    chunk->size_B = 0;

    qn_assemble(chunk->draw, &chunk->span, &binner->assembly);
    return binner->assembly.primitive_count == 0 || bin_assembly(binner, chunk) ||
           qn_report_locate(&worker->report, "draw %u", chunk->draw->number);
}
