/* Runs the vertex shader over a chunk, projects its positions into the window, and keeps what the
 * fragment stage will need. */
#include "sim/gpu/binner.h"
#include "sim/simd/simd.h"

/* Below this, 1/w may overflow; the clipper has the range for it. */
#define MIN_W 1e-30f

/* Returns the number of groups. */
static unsigned make_groups(struct qn_binner *binner)
{
    const struct qn_assembly *assembly = &binner->assembly;
    const struct qn_sim_draw *draw = binner->draw;
    unsigned count = 0;

    for (unsigned first = 0; first < assembly->vertex_count; first += QN_LANES) {
        struct qn_vertex_group *group = &binner->groups[count];
        QN_FOR_EACH_PART(part) {
            const unsigned lane = part * QN_VECTOR_LANES;
            *(qn_vu *)&group->vertex_id.u[lane] =
                *(const qn_vu *)&assembly->indices[first + lane] + draw->list.base_vertex;
            *(qn_vu *)&group->instance_id.u[lane] =
                binner->span.instances > 1 ? *(const qn_vu *)&assembly->instances[first + lane]
                                           : qn_splat_uint(binner->span.first_instance);
        }
        group->outputs = &binner->outputs[(size_t)(first / QN_LANES) * draw->output_words];
        group->launched = assembly->used[first / QN_LANES];
        group->base_vertex = draw->list.base_vertex;
        group->base_instance = draw->list.base_instance;
        count += group->launched != 0;
    }
    return count;
}

/* Each test is written so that NaN is outside. */
static QN_ALWAYS_INLINE qn_vi outside(qn_vi inside, int code)
{
    return ~inside & code;
}

static QN_ALWAYS_INLINE void project(const struct qn_sim_draw *draw,
                                     const struct qn_viewport *viewport, const qn_vf *outputs,
                                     struct qn_projected *out)
{
    const qn_vf z = outputs[2 * (size_t)QN_PARTS], w = outputs[3 * (size_t)QN_PARTS];
    const qn_vf reciprocal = 1.0f / w;
    const qn_vf x = outputs[0] * reciprocal * viewport->scale[0] + viewport->translate[0];
    const qn_vf y = outputs[QN_PARTS] * reciprocal * viewport->scale[1] + viewport->translate[1];
    const float *min = viewport->guard_min_px, *max = viewport->guard_max_px;

    const qn_vi in_front = w >= MIN_W;
    qn_vi codes = outside(x >= min[0], QN_OUT_LEFT) | outside(x <= max[0], QN_OUT_RIGHT) |
                  outside(y >= min[1], QN_OUT_TOP) | outside(y <= max[1], QN_OUT_BOTTOM);
    codes = (codes & in_front) | outside(in_front, QN_OUT_BEHIND);
    if (draw->depth_clip)
        codes |= outside(z >= 0, QN_OUT_NEAR) | outside(z <= w, QN_OUT_FAR);
    for (size_t i = 0; i < draw->clip_distance_count; i++)
        codes |= outside(outputs[(draw->first_clip_word + i) * QN_PARTS] >= 0,
                         QN_OUT_FIRST_DISTANCE << i);

    const qn_vi placed = codes == 0;
    qn_store_rows((qn_row *)out, 1, qn_round(x * (float)QN_SUBPIXELS) & placed,
                  qn_round(y * (float)QN_SUBPIXELS) & placed,
                  (qn_vi)(z / w * viewport->scale[2] + viewport->translate[2]), codes);
}

bool QN_VECTORISED(qn_shade_vertices)(struct qn_binner *binner)
{
    const struct qn_sim_draw *draw = binner->draw;
    const struct qn_viewport viewport = draw->viewports[0];
    const unsigned count = draw->rasterizer_discard ? 0 : binner->assembly.vertex_count;
    if (!qn_shader_run_vertices(binner->worker->shader, draw->vertex, binner->groups,
                                make_groups(binner)))
        return false;

    for (unsigned at = 0; at < count; at += QN_VECTOR_LANES) {
        if (binner->assembly.used[at / QN_LANES])
            project(draw, &viewport, (const qn_vf *)qn_vertex_outputs(binner, at),
                    &binner->projected[at]);
    }
    return true;
}

void QN_VECTORISED(qn_keep_vertices)(const struct qn_binner *binner)
{
    const size_t words = binner->draw->kept_words, count = binner->kept_count;
    qn_float_row *out = (qn_float_row *)binner->kept;
    for (size_t i = 0; i < count; i++) {
        const float *in = qn_vertex_outputs(binner, binner->kept_vertices[i]);
        for (size_t word = QN_FIRST_KEPT_WORD; word < QN_FIRST_KEPT_WORD + words; word += 4)
            *out++ = (qn_float_row){qn_output(in, word), qn_output(in, word + 1),
                                    qn_output(in, word + 2), qn_output(in, word + 3)};
    }
}
