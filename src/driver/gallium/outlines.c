/* Polygons in line or point mode that have hidden edges or a stipple: see geometry/outline.h. */
#include "driver/gallium/outlines.h"

#include "base/loss.h"
#include "driver/gallium/geometry.h"
#include "driver/geometry/outline.h"
#include "nir.h"
#include "util/hash_table.h"
#include "util/u_prim_restart.h"

/* The depth units of commands/ppp.c. That of float depth is for the greatest depths, and twice as
 * large again because clip z rounds once more. */
#define UNORM16_BIAS_UNIT 0x1p-15f
#define FLOAT_BIAS_UNIT 0x1p-22f

struct outline_shader {
    struct qn_outline_key key;
    void *state;
};

static uint32_t hash_key(const void *key)
{
    return _mesa_hash_data(key, sizeof(struct qn_outline_key));
}

static bool keys_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct qn_outline_key)) == 0;
}

/* NULL if memory ran out. */
static void *find_shader(struct qn_context *context, const struct qn_outline_key *key)
{
    struct pipe_context *pipe = &context->base;
    if (!context->outline_shaders)
        context->outline_shaders = _mesa_hash_table_create(NULL, hash_key, keys_equal);
    struct hash_table *shaders = context->outline_shaders;
    struct hash_entry *entry = shaders ? _mesa_hash_table_search(shaders, key) : NULL;
    if (entry)
        return ((struct outline_shader *)entry->data)->state;

    struct outline_shader *shader = shaders ? rzalloc(shaders, struct outline_shader) : NULL;
    if (!shader)
        return NULL;
    shader->key = *key;
    if (_mesa_hash_table_insert(shaders, &shader->key, shader)) {
        const struct pipe_shader_state source = {.type = PIPE_SHADER_IR_NIR,
                                                 .ir.nir = qn_build_outline_shader(key)};
        shader->state = pipe->create_gs_state(pipe, &source);
    }
    return shader->state;
}

void qn_context_release_outlines(struct qn_context *context)
{
    if (!context->outline_shaders)
        return;
    hash_table_foreach(context->outline_shaders, entry)
    {
        const struct outline_shader *shader = entry->data;
        if (shader->state)
            context->base.delete_gs_state(&context->base, shader->state);
    }
    _mesa_hash_table_destroy(context->outline_shaders, NULL);
}

static struct qn_outline_key make_key(const struct qn_context *context, enum mesa_prim mode)
{
    const struct qn_source *fragment = context->fragment.source;
    struct qn_outline_key key = {
        .topology = {mode, context->rasterizer->base.flatshade_first, false},
        .as_points = context->rasterizer->raster.polygon_mode == QN_HW_POLYGON_MODE_POINT,
    };
    qn_outline_link(&key, context->vertex.source->nir, fragment ? fragment->nir : NULL);
    return key;
}

bool qn_needs_outline_shader(const struct qn_context *context, enum mesa_prim mode)
{
    const struct pipe_rasterizer_state *state = &context->rasterizer->base;
    if (mode < MESA_PRIM_TRIANGLES || mode > MESA_PRIM_POLYGON || context->geometry_shader ||
        state->rasterizer_discard)
        return false;
    const struct qn_outline_key key = {.slots = context->vertex.source->nir->info.outputs_written,
                                       .topology.primitive = mode};
    return state->line_stipple_enable || qn_outline_hides_edges(&key);
}

static void set_bias(const struct qn_context *context, struct qn_outline_values *values)
{
    const struct qn_raster_state *raster = &context->rasterizer->raster;
    const struct pipe_surface *depth = context->framebuffer.zsbuf;
    const float *scale = context->viewport.scale;
    if (!raster->depth_bias || scale[2] == 0)
        return;

    float unit =
        depth && depth->format == PIPE_FORMAT_Z16_UNORM ? UNORM16_BIAS_UNIT : FLOAT_BIAS_UNIT;
    float limit = raster->bias_clamp / scale[2];
    values->bias = raster->bias_units * unit / scale[2];
    for (unsigned i = 0; i < 2; i++)
        values->bias_per_slope[i] = raster->bias_slope / copysignf(scale[i], scale[2]);
    values->least_bias = limit < 0 ? limit : -INFINITY;
    values->greatest_bias = limit > 0 ? limit : INFINITY;
}

static struct qn_outline_values make_values(const struct qn_context *context)
{
    const struct qn_raster_state *raster = &context->rasterizer->raster;
    const float *scale = context->viewport.scale;
    bool mirrors = (scale[0] < 0) != (scale[1] < 0);
    struct qn_outline_values values = {
        .front_sign = raster->front_is_ccw == mirrors ? 1 : -1,
        .keeps_front = !raster->cull_front,
        .keeps_back = !raster->cull_back,
    };
    set_bias(context, &values);
    return values;
}

/* The arguments of draw_vbo. */
struct call {
    const struct pipe_draw_info *info;
    const struct pipe_draw_indirect_info *indirect;
    const struct pipe_draw_start_count_bias *range;
};

static void draw_with(struct qn_context *context, struct qn_rasterizer rasterizer,
                      const struct call *call)
{
    struct pipe_context *pipe = &context->base;
    struct qn_rasterizer *bound = context->rasterizer;
    pipe->bind_rasterizer_state(pipe, &rasterizer);
    pipe->draw_vbo(pipe, call->info, 0, call->indirect, call->range, 1);
    pipe->bind_rasterizer_state(pipe, bound);
}

/* Transform feedback and its queries see the polygons, not their outlines. */
static void capture_and_then_draw(struct qn_context *context, const struct call *call)
{
    struct qn_rasterizer discarding = *context->rasterizer;
    discarding.base.rasterizer_discard = true;
    draw_with(context, discarding, call);

    unsigned targets = context->capture_target_count;
    struct qn_bo *generated = context->generated_count;
    context->capture_target_count = 0;
    context->generated_count = NULL;
    draw_with(context, *context->rasterizer, call);
    context->capture_target_count = targets;
    context->generated_count = generated;
}

static void draw_with_shader(struct qn_context *context, const struct call *call)
{
    struct pipe_context *pipe = &context->base;
    const struct qn_outline_key key = make_key(context, call->info->mode);
    const struct qn_outline_values values = make_values(context);
    const struct pipe_constant_buffer bound = context->geometry.buffers[0];
    struct qn_rasterizer rasterizer = *context->rasterizer;
    void *shader = find_shader(context, &key);
    if (!shader) {
        qn_report_loss(QN_LOSS_WORK_DROPPED, "cannot allocate a shader, so a draw is dropped");
        return;
    }

    rasterizer.draws_outlines = true;
    context->geometry.buffers[0] =
        (struct pipe_constant_buffer){.user_buffer = &values, .buffer_size = sizeof(values)};
    pipe->bind_gs_state(pipe, shader);
    draw_with(context, rasterizer, call);
    pipe->bind_gs_state(pipe, NULL);
    context->geometry.buffers[0] = bound;
}

/* Each case but the last takes a difficulty away, and draws again. */
void qn_draw_outlines(struct qn_context *context, const struct pipe_draw_info *info,
                      const struct pipe_draw_indirect_info *indirect,
                      const struct pipe_draw_start_count_bias *range)
{
    const struct call call = {info, indirect, range};
    const struct qn_rasterizer *faces = context->rasterizer->faces;
    if (qn_geometry_is_active(context)) {
        capture_and_then_draw(context, &call);
    } else if (faces) {
        for (unsigned i = 0; i < QN_FACES; i++)
            draw_with(context, faces[i], &call);
    } else if (info->mode == MESA_PRIM_POLYGON && info->index_size && info->primitive_restart) {
        qn_perf_warning("reading indices on the CPU to outline polygons that restart");
        util_draw_vbo_without_prim_restart(&context->base, info, 0, indirect, range);
    } else {
        draw_with_shader(context, &call);
    }
}
