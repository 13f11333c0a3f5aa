/* Translates and binds the rasteriser's state. */
#include "driver/gallium/context.h"
#include "driver/runtime/api_limits.h"
#include "nir.h"

static enum qn_hw_polygon_mode polygon_mode(unsigned fill)
{
    switch (fill) {
    case PIPE_POLYGON_MODE_LINE:
        return QN_HW_POLYGON_MODE_LINE;
    case PIPE_POLYGON_MODE_POINT:
        return QN_HW_POLYGON_MODE_POINT;
    default:
        return QN_HW_POLYGON_MODE_FILL;
    }
}

/* The polygon mode is that of a face which is drawn. */
static struct qn_rasterizer translate(const struct pipe_rasterizer_state *state)
{
    enum qn_hw_polygon_mode mode =
        polygon_mode(state->cull_face & PIPE_FACE_FRONT ? state->fill_back : state->fill_front);
    const bool biased[] = {
        [QN_HW_POLYGON_MODE_FILL] = state->offset_tri,
        [QN_HW_POLYGON_MODE_LINE] = state->offset_line,
        [QN_HW_POLYGON_MODE_POINT] = state->offset_point,
    };
    const struct qn_raster_state raster = {
        .cull_front = state->cull_face & PIPE_FACE_FRONT,
        .cull_back = state->cull_face & PIPE_FACE_BACK,
        .front_is_ccw = state->front_ccw,
        .first_vertex_provokes = state->flatshade_first,
        .depth_clamp = !state->depth_clip_near,
        .discard = state->rasterizer_discard,
        .point_origin_lower_left = state->sprite_coord_mode == PIPE_SPRITE_COORD_LOWER_LEFT,
        .polygon_mode = mode,
        .line_width_px = state->line_rectangular ? state->line_width : roundf(state->line_width),
        .depth_bias = biased[mode],
        .bias_units = state->offset_units,
        .bias_slope = state->offset_scale,
        .bias_clamp = state->offset_clamp,
    };
    return (struct qn_rasterizer){.base = *state, .raster = raster};
}

static struct qn_rasterizer translate_culling(struct pipe_rasterizer_state state, unsigned face)
{
    state.cull_face |= face;
    return translate(&state);
}

static void *create_rasterizer(UNUSED struct pipe_context *pipe,
                               const struct pipe_rasterizer_state *state)
{
    bool faces_differ = !state->cull_face && state->fill_front != state->fill_back;
    struct qn_rasterizer *rasterizer =
        malloc((faces_differ ? 1 + QN_FACES : 1) * sizeof(*rasterizer));
    if (!rasterizer)
        return NULL;
    *rasterizer = translate(state);
    if (faces_differ) {
        rasterizer->faces = rasterizer + 1;
        rasterizer->faces[0] = translate_culling(*state, PIPE_FACE_FRONT);
        rasterizer->faces[1] = translate_culling(*state, PIPE_FACE_BACK);
    }
    return rasterizer;
}

static void bind_rasterizer(struct pipe_context *pipe, void *state)
{
    struct qn_context *context = qn_context(pipe);
    context->rasterizer = state;
    context->dirty |= QN_DIRTY_VERTEX_KEY | QN_DIRTY_FRAGMENT_KEY | QN_DIRTY_FIXED_FUNCTION;
    context->vertex.dirty |= QN_STAGE_DIRTY_VALUES;
}

static void delete_rasterizer(UNUSED struct pipe_context *pipe, void *state)
{
    free(state);
}

static void set_polygon_stipple(struct pipe_context *pipe, const struct pipe_poly_stipple *pattern)
{
    struct qn_context *context = qn_context(pipe);
    memcpy(context->fragment_values.polygon_stipple, pattern->stipple, sizeof(pattern->stipple));
    context->fragment.dirty |= QN_STAGE_DIRTY_VALUES;
}

static void set_min_samples(struct pipe_context *pipe, unsigned samples)
{
    qn_context(pipe)->least_shaded_samples = samples;
    qn_context(pipe)->dirty |= QN_DIRTY_FRAGMENT_KEY;
}

/* Mesa passes clip planes to the vertex shader as uniforms. */
static void set_clip_state(UNUSED struct pipe_context *pipe,
                           UNUSED const struct pipe_clip_state *planes)
{
}

enum mesa_prim qn_rasterised_primitive(const struct qn_context *context)
{
    static const enum mesa_prim of_triangles[] = {
        [QN_HW_POLYGON_MODE_FILL] = MESA_PRIM_TRIANGLES,
        [QN_HW_POLYGON_MODE_LINE] = MESA_PRIM_LINES,
        [QN_HW_POLYGON_MODE_POINT] = MESA_PRIM_POINTS,
    };
    return context->primitive == MESA_PRIM_TRIANGLES
               ? of_triangles[context->rasterizer->raster.polygon_mode]
               : context->primitive;
}

bool qn_lines_are_smooth(const struct qn_context *context)
{
    const struct pipe_rasterizer_state *state = &context->rasterizer->base;
    const struct qn_source *fragment = context->fragment.source;
    const uint64_t built_in = VARYING_BIT_POS | VARYING_BIT_FACE | VARYING_BIT_PRIMITIVE_ID;
    const uint64_t varyings = fragment ? fragment->nir->info.inputs_read & ~built_in : 0;
    return state->line_smooth && !state->multisample &&
           util_bitcount64(varyings) <= QN_MAX_SMOOTH_LINE_VECTORS;
}

enum qn_pattern qn_fragment_pattern(const struct qn_context *context)
{
    const struct pipe_rasterizer_state *state = &context->rasterizer->base;
    if (qn_lines_are_smooth(context) && context->primitive == MESA_PRIM_LINES)
        return state->line_stipple_enable ? QN_PATTERN_SMOOTH_STIPPLED_LINE
                                          : QN_PATTERN_SMOOTH_LINE;
    if (state->line_stipple_enable && context->primitive == MESA_PRIM_LINES)
        return QN_PATTERN_LINE_STIPPLE;
    if (state->point_smooth && context->primitive == MESA_PRIM_POINTS)
        return QN_PATTERN_ROUND_POINT;
    if (state->poly_stipple_enable && qn_rasterised_primitive(context) == MESA_PRIM_TRIANGLES)
        return QN_PATTERN_POLYGON_STIPPLE;
    return QN_PATTERN_NONE;
}

enum qn_shading_rate qn_shading_rate(const struct qn_batch *batch)
{
    const struct qn_context *context = batch->context;
    if (batch->pass.target.samples == 1)
        return QN_SHADES_PIXEL;
    if (!context->rasterizer->base.multisample)
        return QN_SHADES_ALIASED_PIXEL;

    const struct qn_source *fragment = context->fragment.source;
    const bool fetches = fragment && fragment->summary.input_attachment_mask;
    return fetches || context->least_shaded_samples > 1 ? QN_SHADES_ONE_SAMPLE : QN_SHADES_PIXEL;
}

void qn_context_init_rasterizer(struct pipe_context *pipe)
{
    pipe->create_rasterizer_state = create_rasterizer;
    pipe->bind_rasterizer_state = bind_rasterizer;
    pipe->delete_rasterizer_state = delete_rasterizer;
    pipe->set_polygon_stipple = set_polygon_stipple;
    pipe->set_min_samples = set_min_samples;
    pipe->set_clip_state = set_clip_state;
}
