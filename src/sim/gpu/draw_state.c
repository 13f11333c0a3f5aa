/* Turns a draw's checked records, and the array entries that they index, into a qn_draw. */
#include "sim/gpu/vdm.h"

#include <inttypes.h>
#include <math.h>

#include "sim/alter.h"
#include "sim/gpu/binner.h"

#define SIGN_BIT (1u << 31)

static const struct qn_comparison comparisons[] = {
    [QN_HW_COMPARE_NEVER] = {SIGN_BIT, 0},
    [QN_HW_COMPARE_LESS] = {SIGN_BIT, INT32_MAX},
    [QN_HW_COMPARE_EQUAL] = {0, 0},
    [QN_HW_COMPARE_LESS_EQUAL] = {SIGN_BIT, SIGN_BIT},
    [QN_HW_COMPARE_GREATER] = {1, INT32_MAX - 1},
    [QN_HW_COMPARE_NOT_EQUAL] = {1, UINT32_MAX - 1},
    [QN_HW_COMPARE_GREATER_EQUAL] = {0, INT32_MAX},
    [QN_HW_COMPARE_ALWAYS] = {0, UINT32_MAX},
};

static struct qn_face make_face(const struct qn_hw_face_a *face,
                                const struct qn_hw_stencil *stencil, bool culled)
{
    return (struct qn_face){
        .depth = comparisons[face->depth_function],
        .stencil = comparisons[stencil->function],
        .stencil_state = *stencil,
        .stencil_reference = face->stencil_reference,
        .polygon_mode = face->polygon_mode,
        .line_width_16ths = face->line_width_16ths,
        .writes_depth = !face->depth_write_disable,
        .culled = culled,
    };
}

static enum qn_shading choose_shading(const struct qn_hw_control_b *control,
                                      const struct qn_sim_shader_info *info)
{
    if (control->no_shading ||
        !(info->tile_words_written || info->writes_memory || info->runs_tests))
        return QN_SHADING_NONE;
    if (info->runs_tests)
        return QN_SHADING_PUNCH_THROUGH;
    return control->pass_type == QN_HW_PASS_TYPE_OPAQUE ? QN_SHADING_OPAQUE
                                                        : QN_SHADING_TRANSLUCENT;
}

static void read_tests(const struct qn_draw_records *records, struct qn_sim_draw *draw)
{
    const struct qn_hw_ppp_depth_stencil *tests = &records->tests;
    const struct qn_sim_shader_info *info = draw->fragment->info;
    const enum qn_hw_compare function = tests->front.depth_function;
    const bool one_function = function == tests->back.depth_function;

    draw->faces[0] = make_face(&tests->front, &tests->front_stencil, records->cull.cull_front);
    draw->faces[1] = make_face(&tests->back, &tests->back_stencil, records->cull.cull_back);
    draw->shading = choose_shading(&records->pass.control, info);
    draw->orders_pixels = records->pass.control.pixel_order;
    draw->tests_stencil = tests->control.stencil_test && tests->control.two_sided_stencil;
    draw->tests_depth = !one_function || function != QN_HW_COMPARE_ALWAYS ||
                        draw->faces[0].writes_depth || draw->faces[1].writes_depth;

    /* The draw's own writes, which may still be pending, can only make these functions stricter. */
    draw->rejects_early = draw->tests_depth && one_function &&
                          function != QN_HW_COMPARE_NOT_EQUAL && !draw->tests_stencil &&
                          !info->writes_depth && !info->writes_memory;
    /* A test that never passes skips the shader, whatever that would do. */
    draw->rejects_early |= one_function && function == QN_HW_COMPARE_NEVER && !draw->tests_stencil;
}

static void read_geometry(const struct qn_draw_records *records, struct qn_sim_draw *draw)
{
    unsigned word = QN_HW_POSITION_WORDS + qn_varying_words(&records->varyings) +
                    qn_half_varying_words(&records->varyings);
    draw->point_size_word = records->outputs.point_size ? word++ : 0;
    draw->layer_word = records->outputs.layer ? word++ : 0;
    draw->first_clip_word = word;
    draw->output_words = records->vertex.output_words;
    draw->clip_distance_count = draw->output_words - word;

    draw->provoking_vertex = records->vertex.provoking_vertex;
    draw->rasterizer_discard = records->cull.rasterizer_discard;
    draw->front_is_ccw = records->cull.front_is_ccw != qn_altered(QN_ALTER_WINDING);
    draw->depth_clip = records->cull.depth_clip;
    draw->lines_cover_pixel = records->cull.lines_cover_pixel;
    draw->unfilled = records->tests.control.unfilled_triangles;
    draw->sprite_origin_is_lower = records->pass.front.object == QN_HW_OBJECT_POINT_LOWER_LEFT;
}

/* Also turns NaN and -0 into 0. */
static float saturate(float value)
{
    return value > 0 ? QN_MIN(value, 1) : 0;
}

static struct qn_viewport make_viewport(const struct qn_gpu_render_job *job,
                                        const struct qn_hw_viewport *viewport,
                                        const struct qn_hw_region_clip *region,
                                        const struct qn_hw_scissor *scissor)
{
    const uint32_t tile = QN_HW_TILE_SIZE_PX;
    const uint32_t right =
        QN_MIN(QN_MIN(scissor->max_x, (region->max_x + 1) * tile), job->width_px);
    const uint32_t bottom =
        QN_MIN(QN_MIN(scissor->max_y, (region->max_y + 1) * tile), job->height_px);
    return (struct qn_viewport){
        .scale = {viewport->scale_x, viewport->scale_y, viewport->scale_z},
        .translate = {viewport->translate_x, viewport->translate_y, viewport->translate_z},
        .min_depth = saturate(scissor->min_depth),
        .max_depth = saturate(scissor->max_depth),
        .scissor = {(int32_t)QN_MAX(scissor->min_x, region->min_x * tile),
                    (int32_t)QN_MAX(scissor->min_y, region->min_y * tile), (int32_t)right - 1,
                    (int32_t)bottom - 1},
    };
}

/* Nobody has measured the guard band. One driver's comment puts it at 1.5 w. */
static void place_guard_band(struct qn_viewport *viewport)
{
    for (unsigned axis = 0; axis < 2; axis++) {
        const float centre = viewport->translate[axis], reach = 1.5f * fabsf(viewport->scale[axis]);
        viewport->guard_min_px[axis] = -QN_GUARD_BAND_PX;
        viewport->guard_max_px[axis] = QN_GUARD_BAND_PX;
        if (qn_altered(QN_ALTER_GUARD_BAND)) {
            viewport->guard_min_px[axis] = fmaxf(centre - reach, -QN_GUARD_BAND_PX);
            viewport->guard_max_px[axis] = fminf(centre + reach, QN_GUARD_BAND_PX);
        }
    }
}

static const void *array_entry(struct qn_vdm *vdm, uint64_t base, uint32_t index, unsigned size_B,
                               const char *what)
{
    return qn_read_words(vdm->stream.space, &vdm->arrays, base + (uint64_t)index * size_B, size_B,
                         what, vdm->stream.report);
}

static bool read_scissor(struct qn_vdm *vdm, uint32_t index, struct qn_hw_scissor *scissor)
{
    const void *entry = array_entry(vdm, vdm->render->job->scissor_base, index,
                                    QN_HW_SCISSOR_SIZE_B, "the scissor");
    return entry && qn_known_bits(qn_hw_scissor_unpack(scissor, entry), vdm->stream.report);
}

static bool read_viewports(struct qn_vdm *vdm, const struct qn_draw_records *records,
                           struct qn_sim_draw *draw)
{
    const struct qn_gpu_render_job *job = vdm->render->job;
    const unsigned count = records->viewport_header.count;
    struct qn_viewport *viewports =
        QN_ARENA_NEW(&vdm->render->gpu->state, struct qn_viewport, count);
    if (!viewports)
        return qn_out_of_memory(vdm->stream.report);

    for (unsigned i = 0; i < count; i++) {
        struct qn_hw_scissor scissor = {.max_x = UINT16_MAX, .max_y = UINT16_MAX, .max_depth = 1};
        if (records->tests.control.scissor_enable &&
            !read_scissor(vdm, records->indices.scissor + i, &scissor))
            return false;
        viewports[i] = make_viewport(job, &records->viewports[i], &records->regions[i], &scissor);
        place_guard_band(&viewports[i]);
    }
    draw->viewports = viewports;
    draw->viewport_count = count;
    return true;
}

static bool read_depth_bias(struct qn_vdm *vdm, const struct qn_draw_records *records,
                            struct qn_sim_draw *draw)
{
    draw->biased = records->tests.control.depth_bias;
    if (!draw->biased)
        return true;
    const void *entry =
        array_entry(vdm, vdm->render->job->depth_bias_base, records->indices.depth_bias,
                    QN_HW_DEPTH_BIAS_SIZE_B, "the depth bias");
    return entry && qn_known_bits(qn_hw_depth_bias_unpack(&draw->bias, entry), vdm->stream.report);
}

static bool map_occlusion_counter(struct qn_vdm *vdm, const struct qn_hw_ppp_depth_stencil *tests,
                                  struct qn_sim_draw *draw)
{
    if (tests->control.occlusion == QN_HW_OCCLUSION_OFF)
        return true;
    const uint64_t address =
        vdm->render->job->occlusion_base + tests->occlusion_index * sizeof(uint64_t);
    draw->occlusion_is_boolean = tests->control.occlusion == QN_HW_OCCLUSION_BOOLEAN;
    draw->occlusion_counter =
        qn_translate(vdm->stream.space, address, sizeof(uint64_t), QN_ACCESS_WRITE);
    return draw->occlusion_counter ||
           qn_report_fail(vdm->stream.report, "unmapped",
                          "the occlusion counter at %#" PRIx64 " is not mapped writable", address);
}

bool qn_read_draw_state(struct qn_vdm *vdm, const struct qn_draw_records *records,
                        struct qn_sim_draw *draw)
{
    struct qn_sim_render *render = vdm->render;
    read_tests(records, draw);
    read_geometry(records, draw);

    render->depth.tested |= draw->tests_depth;
    render->stencil.tested |= draw->tests_stencil;
    if (draw->shading == QN_SHADING_OPAQUE)
        render->opaque_words &= draw->fragment->info->tile_words_written;

    return read_viewports(vdm, records, draw) && read_depth_bias(vdm, records, draw) &&
           map_occlusion_counter(vdm, &records->tests, draw);
}
