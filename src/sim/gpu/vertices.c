/* Runs the vertex shader over a chunk, and projects its positions into the window. */
#include "sim/gpu/binner.h"
#include "sim/gpu/simd.h"

/* Below this, 1/w may overflow; the clipper has the range for it. */
#define MIN_W 1e-30f

static void name_vertices(struct qn_binner *binner, const struct qn_span *span)
{
    const struct qn_assembly *assembly = &binner->assembly;
    const uint32_t base_vertex = binner->draw->list.base_vertex;

    if (span->instances == 1) {
        for (unsigned first = 0; first < assembly->vertex_count; first += QN_LANES) {
            struct qn_vertex_group *group = &binner->groups[first / QN_LANES];
            QN_FOR_EACH_PART(part) {
                const unsigned lane = part * QN_VECTOR_LANES;
                *(qn_vu *)&group->vertex_id.u[lane] =
                    *(const qn_vu *)&assembly->indices[first + lane] + base_vertex;
                *(qn_vu *)&group->instance_id.u[lane] = qn_splat(span->first_instance);
            }
        }
        return;
    }

    for (unsigned instance = 0, at = 0; instance < span->instances; instance++) {
        for (unsigned i = 0; i < assembly->vertex_count; i++, at++) {
            struct qn_vertex_group *group = &binner->groups[at / QN_LANES];
            group->vertex_id.u[at % QN_LANES] = assembly->indices[i] + base_vertex;
            group->instance_id.u[at % QN_LANES] = span->first_instance + instance;
        }
    }
}

/* Each test is written so that NaN is outside. */
static QN_ALWAYS_INLINE qn_vi outside(qn_vi inside, int code)
{
    return ~inside & code;
}

static QN_ALWAYS_INLINE void project(struct qn_binner *binner, const qn_vf *outputs, unsigned at)
{
    const struct qn_draw *draw = binner->draw;
    const struct qn_viewport *viewport = draw->viewports;
    const qn_vf z = outputs[2 * (size_t)QN_PARTS], w = outputs[3 * (size_t)QN_PARTS];
    const qn_vf reciprocal = 1.0f / w;
    const qn_vf x = outputs[0] * reciprocal * viewport->scale[0] + viewport->translate[0];
    const qn_vf y = outputs[QN_PARTS] * reciprocal * viewport->scale[1] + viewport->translate[1];
    const float guard = QN_GUARD_BAND_PX;

    const qn_vi in_front = w >= MIN_W;
    qn_vi codes = outside(x >= -guard, QN_OUT_LEFT) | outside(x <= guard, QN_OUT_RIGHT) |
                  outside(y >= -guard, QN_OUT_TOP) | outside(y <= guard, QN_OUT_BOTTOM);
    codes = (codes & in_front) | outside(in_front, QN_OUT_BEHIND);
    if (draw->depth_clip)
        codes |= outside(z >= 0, QN_OUT_NEAR) | outside(z <= w, QN_OUT_FAR);
    for (size_t i = 0; i < draw->clip_distance_count; i++)
        codes |= outside(outputs[(draw->first_clip_word + i) * QN_PARTS] >= 0,
                         QN_OUT_FIRST_DISTANCE << i);

    struct qn_projected *out = &binner->projected;
    *(qn_vi *)&out->x[at] = qn_round(x * (float)QN_SUBPIXELS);
    *(qn_vi *)&out->y[at] = qn_round(y * (float)QN_SUBPIXELS);
    *(qn_vf *)&out->z[at] = z / w * viewport->scale[2] + viewport->translate[2];
    *(qn_vi *)&out->codes[at] = codes;
}

bool QN_VECTORISED(qn_shade_vertices)(struct qn_binner *binner, const struct qn_span *span)
{
    const struct qn_draw *draw = binner->draw;
    const unsigned count = binner->assembly.vertex_count * span->instances;
    const unsigned group_count = QN_DIV_ROUND_UP(count, QN_LANES);

    name_vertices(binner, span);
    for (unsigned i = 0; i < group_count; i++) {
        struct qn_vertex_group *group = &binner->groups[i];
        group->outputs = &binner->vertices->outputs[(size_t)i * draw->output_words];
        group->launched = qn_first_lanes(QN_MIN(count - i * QN_LANES, QN_LANES));
        group->base_vertex = draw->list.base_vertex;
        group->base_instance = draw->list.base_instance;
    }
    if (!qn_shader_run_vertices(binner->worker->shader, draw->vertex, binner->groups, group_count))
        return false;

    for (unsigned at = 0; at < count && !draw->rasterizer_discard; at += QN_VECTOR_LANES)
        project(binner, (const qn_vf *)qn_vertex_outputs(binner->vertices, at), at);
    return true;
}
