/* Derives the PPP records from a draw's state. */
#include "driver/commands/ppp.h"

#include <math.h>

#include "driver/commands/coefficients.h"
#include "driver/commands/emit.h"

#define MAX_LINE_WIDTH_16THS 256
#define VARYING_GROUP_WORDS 8

/* 16-bit depth takes the constant bias in depth units. One step is 2^-16; two always resolve. */
#define UNORM16_BIAS_UNIT 0x1p-15f
/* Float depth scales the constant to the last bit of the primitive's depth. Two steps outlast the
 * rounding of the interpolation. */
#define FLOAT_BIAS_UNIT 2.0f

uint32_t qn_output_words(const struct qn_draw_state *state)
{
    const struct qn_vertex_stage *vertex = &state->vertex;
    return QN_HW_POSITION_WORDS + qn_varying_words(&state->fragment.inputs) +
           vertex->writes_point_size + vertex->writes_layer_viewport + vertex->clip_distance_count;
}

uint32_t qn_provoking_vertex(const struct qn_draw_state *state, enum qn_hw_primitive primitive)
{
    if (!state->raster.first_vertex_provokes)
        return 2;
    /* Vertex 0 of every triangle of a fan is its centre. */
    return primitive == QN_HW_PRIMITIVE_TRIANGLE_FAN ? 1 : 0;
}

static bool is_triangle(enum qn_hw_primitive primitive)
{
    return primitive == QN_HW_PRIMITIVE_TRIANGLES || primitive == QN_HW_PRIMITIVE_TRIANGLE_STRIP ||
           primitive == QN_HW_PRIMITIVE_TRIANGLE_FAN;
}

static enum qn_hw_polygon_mode polygon_mode(const struct qn_ppp_source *source)
{
    return is_triangle(source->primitive) ? source->state->raster.polygon_mode
                                          : QN_HW_POLYGON_MODE_FILL;
}

static enum qn_hw_object object_type(const struct qn_ppp_source *source)
{
    const struct qn_raster_state *raster = &source->state->raster;
    if (source->primitive == QN_HW_PRIMITIVE_POINTS) {
        return raster->point_origin_lower_left ? QN_HW_OBJECT_POINT_LOWER_LEFT
                                               : QN_HW_OBJECT_POINT_UPPER_LEFT;
    }
    if (!is_triangle(source->primitive))
        return QN_HW_OBJECT_LINE;
    if (raster->polygon_mode == QN_HW_POLYGON_MODE_FILL)
        return QN_HW_OBJECT_TRIANGLE;
    return raster->polygon_mode == QN_HW_POLYGON_MODE_LINE ? QN_HW_OBJECT_TRIANGLE_AS_LINES
                                                           : QN_HW_OBJECT_TRIANGLE_AS_POINTS;
}

bool qn_uses_depth_bias(const struct qn_ppp_source *source)
{
    return source->state->raster.depth_bias && is_triangle(source->primitive);
}

/* NaN gives `low`. */
static float clamp_float(float value, float low, float high)
{
    return value > low ? MIN2(value, high) : low;
}

/* The first pixel whose centre is not before an edge, as the top-left rule has it. */
static uint32_t pixel_at_edge(float edge_px, uint32_t size_px)
{
    return size_px - (uint32_t)((float)size_px - clamp_float(edge_px, 0, (float)size_px) + 0.5f);
}

static struct qn_window_transform window_transform(const struct qn_draw_state *state,
                                                   unsigned index)
{
    return index ? state->later_viewports[index - 1]
                 : (struct qn_window_transform){state->viewport, state->scissor};
}

/* The hardware clips x and y only to a guard band, so the scissor must do the viewport's work. */
static ALWAYS_INLINE struct qn_rectangle find_bounds(const struct qn_render_target *target,
                                                     const struct qn_draw_state *state,
                                                     unsigned index)
{
    const struct qn_window_transform window = window_transform(state, index);
    const struct qn_hw_viewport *view = &window.viewport;
    struct qn_rectangle bounds = {
        .min_x = pixel_at_edge(view->translate_x - fabsf(view->scale_x), target->width_px),
        .max_x = pixel_at_edge(view->translate_x + fabsf(view->scale_x), target->width_px),
        .min_y = pixel_at_edge(view->translate_y - fabsf(view->scale_y), target->height_px),
        .max_y = pixel_at_edge(view->translate_y + fabsf(view->scale_y), target->height_px),
    };
    if (state->scissor_test) {
        bounds.min_x = MAX2(bounds.min_x, window.scissor.min_x);
        bounds.max_x = MIN2(bounds.max_x, window.scissor.max_x);
        bounds.min_y = MAX2(bounds.min_y, window.scissor.min_y);
        bounds.max_y = MIN2(bounds.max_y, window.scissor.max_y);
    }
    if (bounds.min_x >= bounds.max_x || bounds.min_y >= bounds.max_y)
        return (struct qn_rectangle){0};
    return bounds;
}

struct qn_rectangle qn_draw_bounds(const struct qn_render_target *target,
                                   const struct qn_draw_state *state)
{
    struct qn_rectangle all = find_bounds(target, state, 0);
    for (unsigned i = 1; i <= state->later_viewport_count; i++) {
        const struct qn_rectangle one = find_bounds(target, state, i);
        all = (struct qn_rectangle){MIN2(all.min_x, one.min_x), MIN2(all.min_y, one.min_y),
                                    MAX2(all.max_x, one.max_x), MAX2(all.max_y, one.max_y)};
    }
    return all;
}

void qn_scissor_pack(uint32_t *out, const struct qn_ppp_source *source)
{
    const struct qn_draw_state *state = source->state;
    const bool is_unbounded = state->raster.depth_is_unbounded;

    for (unsigned i = 0; i <= state->later_viewport_count; i++, out += QN_HW_SCISSOR_WORDS) {
        const struct qn_hw_viewport view = window_transform(state, i).viewport;
        const struct qn_rectangle bounds =
            state->later_viewport_count ? find_bounds(source->target, state, i) : source->bounds;
        float near = is_unbounded ? 0 : view.translate_z;
        float far = is_unbounded ? 1 : view.translate_z + view.scale_z;
        if (qn_fails_depth_late(state))
            near = far = 1;
        qn_hw_scissor_pack(out, &(struct qn_hw_scissor){.min_x = bounds.min_x,
                                                        .max_x = bounds.max_x,
                                                        .min_y = bounds.min_y,
                                                        .max_y = bounds.max_y,
                                                        .min_depth = MIN2(near, far),
                                                        .max_depth = MAX2(near, far)});
    }
}

void qn_depth_bias_pack(uint32_t out[QN_HW_DEPTH_BIAS_WORDS], const struct qn_ppp_source *source)
{
    const struct qn_raster_state *raster = &source->state->raster;
    bool is_unorm =
        source->target->has_depth && source->target->depth_format == QN_HW_DEPTH_FORMAT_UNORM16;
    const struct qn_hw_depth_bias bias = {
        .constant = raster->bias_units * (is_unorm ? UNORM16_BIAS_UNIT : FLOAT_BIAS_UNIT) *
                    (raster->bias_is_exact ? 0.5f : 1),
        .slope = raster->bias_slope,
        .clamp = raster->bias_clamp,
    };
    qn_hw_depth_bias_pack(out, &bias);
}

static void pack_linkage(struct qn_ppp_records *out, const struct qn_ppp_source *source)
{
    const struct qn_draw_state *state = source->state;
    const struct qn_fragment_inputs *inputs = &state->fragment.inputs;
    const struct qn_hw_ppp_varyings varyings = {
        .smooth_words = inputs->smooth_words,
        .flat_words = inputs->flat_words,
        .linear_words = inputs->linear_words,
    };
    const struct qn_hw_ppp_fragment_shader shader = {
        .bindings = source->coefficient_bindings,
        .coefficients_offset = source->coefficients_offset,
        .launch_offset = state->fragment.launch_offset,
        .varying_groups = MAX2(qn_varying_words(inputs) / VARYING_GROUP_WORDS, 1),
    };
    const struct qn_hw_ppp_outputs outputs = {
        .clip_distances = (1u << state->vertex.clip_distance_count) - 1,
        .point_size = state->vertex.writes_point_size,
        .viewport = state->vertex.writes_layer_viewport,
        .layer = state->vertex.writes_layer_viewport,
        .fragment_z = inputs->reads_depth,
        .output_words = qn_output_words(state),
    };
    const struct qn_hw_ppp_primitive_id primitive_id = {.enable = inputs->reads_primitive_id};

    qn_hw_ppp_varyings_pack(out->varyings, &varyings);
    qn_hw_ppp_fragment_shader_pack(out->fragment_shader, &shader);
    qn_hw_ppp_outputs_pack(out->outputs, &outputs);
    qn_hw_ppp_primitive_id_pack(out->primitive_id, &primitive_id);
}

static void pack_depth_stencil(struct qn_ppp_records *out, const struct qn_ppp_source *source)
{
    static const struct qn_hw_stencil stencil_off = {
        .write_mask = UINT8_MAX, .read_mask = UINT8_MAX, .function = QN_HW_COMPARE_ALWAYS};
    const struct qn_draw_state *state = source->state;
    const struct qn_depth_stencil_state *tests = &state->depth_stencil;
    bool depth = tests->depth_test && source->target->has_depth;
    bool stencil = tests->stencil_test && source->target->has_stencil;
    enum qn_hw_compare function =
        qn_fails_depth_late(state) ? QN_HW_COMPARE_LESS : tests->depth_function;
    const struct qn_hw_face_a face = {
        .line_width_16ths =
            (uint32_t)clamp_float(16 * state->raster.line_width_px, 1, MAX_LINE_WIDTH_16THS),
        .polygon_mode = polygon_mode(source),
        .depth_write_disable = !(depth && tests->depth_write),
        .depth_function = depth ? function : QN_HW_COMPARE_ALWAYS,
    };
    struct qn_hw_ppp_depth_stencil record = {
        .control =
            {
                .occlusion = state->occlusion,
                .depth_bias = qn_uses_depth_bias(source),
                .stencil_test = stencil,
                .two_sided_stencil = stencil,
                .no_shading = state->raster.discard,
                .unfilled_triangles = face.polygon_mode != QN_HW_POLYGON_MODE_FILL,
            },
        .front = face,
        .back = face,
        .front_stencil = stencil ? tests->stencil[0] : stencil_off,
        .back_stencil = stencil ? tests->stencil[1] : stencil_off,
        .occlusion_index = state->occlusion != QN_HW_OCCLUSION_OFF ? state->occlusion_index : 0,
    };
    if (stencil) {
        record.front.stencil_reference = tests->stencil_reference[0];
        record.back.stencil_reference = tests->stencil_reference[1];
    }
    qn_hw_ppp_depth_stencil_pack(out->depth_stencil, &record);
}

static enum qn_hw_pass_type pass_type(const struct qn_ppp_source *source)
{
    const struct qn_fragment_stage *fragment = &source->state->fragment;
    if (fragment->triggers_tests)
        return QN_HW_PASS_TYPE_TRANSLUCENT_PUNCH_THROUGH;
    if (fragment->needs_earlier_fragments || source->target->tile.samples > 1)
        return QN_HW_PASS_TYPE_TRANSLUCENT;
    return QN_HW_PASS_TYPE_OPAQUE;
}

static void pack_pass(struct qn_ppp_records *out, const struct qn_ppp_source *source)
{
    const struct qn_draw_state *state = source->state;
    const struct qn_hw_face_b face = {
        .polygon_mode = polygon_mode(source),
        .shader_depth = state->fragment.writes_depth ? QN_HW_SHADER_DEPTH_WRITTEN
                                                     : QN_HW_SHADER_DEPTH_UNCHANGED,
        .object = object_type(source),
    };
    const struct qn_hw_ppp_pass record = {
        .control =
            {
                .occlusion = state->occlusion,
                .no_shading = state->raster.discard,
                .pixel_order = state->fragment.orders_pixels && source->target->tile.samples > 1,
                .no_merge = state->fragment.triggers_tests || state->fragment.needs_whole_quads ||
                            face.object != QN_HW_OBJECT_TRIANGLE,
                .pass_type = pass_type(source),
            },
        .front = face,
        .back = face,
        .write_word = source->target->tile.sample_size_B ? QN_HW_WRITE_WORD_COLOUR : 0,
    };
    qn_hw_ppp_pass_pack(out->pass, &record);
}

static ALWAYS_INLINE void pack_viewports(void *record, const struct qn_ppp_source *source,
                                         unsigned count)
{
    const struct qn_rectangle *bounds = &source->bounds;
    uint8_t *out = record;

    QN_EMIT(out, ppp_viewports, PPP_VIEWPORTS, .count = count);
    for (unsigned i = 0; i < count; i++) {
        QN_EMIT(out, region_clip, REGION_CLIP, .min_x = bounds->min_x / QN_HW_TILE_SIZE_PX,
                .max_x = (MAX2(bounds->max_x, 1) - 1) / QN_HW_TILE_SIZE_PX,
                .min_y = bounds->min_y / QN_HW_TILE_SIZE_PX,
                .max_y = (MAX2(bounds->max_y, 1) - 1) / QN_HW_TILE_SIZE_PX);
    }
    QN_EMIT(out, viewport_control, VIEWPORT_CONTROL, .multiple = count > 1);
    for (unsigned i = 0; i < count; i++, out += QN_HW_VIEWPORT_SIZE_B) {
        const struct qn_window_transform window = window_transform(source->state, i);
        qn_hw_viewport_pack(out, &window.viewport);
    }
}

void qn_viewports_pack(void *out, const struct qn_ppp_source *source)
{
    pack_viewports(out, source, 1 + source->state->later_viewport_count);
}

static void pack_cull(struct qn_ppp_records *out, const struct qn_ppp_source *source)
{
    const struct qn_raster_state *raster = &source->state->raster;
    const struct qn_hw_ppp_cull record = {
        .cull_front = raster->cull_front,
        .cull_back = raster->cull_back,
        .provoking_vertex_plus_one = qn_provoking_vertex(source->state, source->primitive) + 1,
        .depth_clip = !raster->depth_clamp,
        .depth_clamp = raster->depth_clamp,
        .lines_cover_pixel = raster->lines_cover_pixel && source->target->tile.samples > 1,
        .front_is_ccw = raster->front_is_ccw,
        .rasterizer_discard = raster->discard,
    };
    qn_hw_ppp_cull_pack(out->cull, &record);
}

void qn_ppp_pack(struct qn_ppp_records *out, const struct qn_ppp_source *source)
{
    const struct qn_hw_ppp_indices indices = {
        .scissor = source->scissor_index,
        .depth_bias = source->depth_bias_index,
    };
    pack_linkage(out, source);
    pack_depth_stencil(out, source);
    pack_pass(out, source);
    pack_viewports(out->viewport, source, 1);
    pack_cull(out, source);
    qn_hw_ppp_indices_pack(out->indices, &indices);
}
