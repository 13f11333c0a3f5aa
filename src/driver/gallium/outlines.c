/* Finds the outline shaders that a draw needs (outline_shader.h), and records them. */
#include "driver/gallium/outlines.h"

#include "driver/geometry/steps.h"
#include "util/hash_table.h"
#include "util/u_prim.h"

struct outline_shader {
    struct qn_outline_key key;
    struct qn_source *source;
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
static struct qn_source *find_shader(struct qn_context *context, const struct qn_outline_key *key)
{
    if (!context->outline_shaders)
        context->outline_shaders = _mesa_hash_table_create(NULL, hash_key, keys_equal);
    struct hash_table *shaders = context->outline_shaders;
    struct hash_entry *entry = shaders ? _mesa_hash_table_search(shaders, key) : NULL;
    if (entry)
        return ((struct outline_shader *)entry->data)->source;

    struct outline_shader *shader = shaders ? rzalloc(shaders, struct outline_shader) : NULL;
    if (!shader)
        return NULL;
    shader->key = *key;
    if (_mesa_hash_table_insert(shaders, &shader->key, shader))
        shader->source = qn_source_create(context->screen->runtime, qn_build_outline_shader(key));
    return shader->source;
}

void qn_context_release_outlines(struct qn_context *context)
{
    if (!context->outline_shaders)
        return;
    hash_table_foreach(context->outline_shaders, entry)
        qn_source_destroy(((struct outline_shader *)entry->data)->source);
    _mesa_hash_table_destroy(context->outline_shaders, NULL);
}

bool qn_needs_outline_shader(const struct qn_context *context, const struct qn_source *last,
                             enum mesa_prim primitive)
{
    const struct qn_rasterizer *state = context->rasterizer;
    if (u_reduced_prim(primitive) != MESA_PRIM_TRIANGLES || state->base.rasterizer_discard)
        return false;
    return state->faces || qn_polygon_mode_needs_shader(
                               state->raster.polygon_mode, primitive, last->stage.output_slots,
                               state->base.line_stipple_enable || qn_lines_are_smooth(context));
}

static struct qn_geometry_part record_outline(struct qn_geometry_encoder *encoder,
                                              const struct qn_geometry_request *request,
                                              struct qn_geometry_list list,
                                              const struct qn_outline *outline)
{
    struct qn_outline_values values = outline->values;
    struct qn_step step;
    static_assert(sizeof(values) <= sizeof(step.values.step.api), "they fit");

    list.primitive = outline->shader.info->input_primitive;
    values.marks_address = list.marks_address;
    qn_step_begin(&step, encoder, request, &list, outline->shader.info);
    memcpy(step.values.step.api, &values, sizeof(values));
    qn_record_geometry_shader(&step, &outline->shader);
    return (struct qn_geometry_part){
        .list = qn_record_stream(&step, &outline->shader, &outline->reader, 0),
        .slots = outline->shader.info->output_slots,
    };
}

static void record_steps(struct qn_geometry_encoder *encoder,
                         const struct qn_geometry_request *request,
                         const struct qn_geometry_list *list)
{
    struct qn_geometry_call *call = request->steps_data;
    for (unsigned i = 0; i < MAX2(call->outline_count, 1); i++) {
        struct qn_geometry_part *part = &call->parts[i];
        *part = call->outline_count ? record_outline(encoder, request, *list, &call->outlines[i])
                                    : (struct qn_geometry_part){.list = *list};
        if (call->stipple_period_px && u_reduced_prim(part->list.primitive) == MESA_PRIM_LINES)
            part->line_table = qn_record_stipple(encoder, request, &part->list);
    }
}

/* The shader does what `shaded` says, and the hardware what `drawn` says. */
static bool add_outline(struct qn_geometry_call *call, const struct qn_raster_state *shaded,
                        const struct qn_rasterizer *drawn)
{
    struct qn_context *context = call->context;
    struct qn_geometry_request *request = &call->request;
    const struct qn_source *fragment = context->draw_module ? NULL : context->fragment.source;
    const struct pipe_surface *depth = context->framebuffer.zsbuf;
    struct qn_outline_key key = {
        .primitive = call->last_primitive,
        .mode = shaded->polygon_mode,
        .first_vertex_provokes = request->first_vertex_provokes,
        .follows_shader = qn_request_has_later_stage(request),
    };
    qn_outline_link(&key, qn_last_shader(request)->source->nir, fragment ? fragment->nir : NULL,
                    context->draw_module ? QN_FEEDBACK_SLOTS : 0);

    struct qn_source *source = find_shader(context, &key);
    struct qn_outline *outline = &call->outlines[call->outline_count++];
    *outline = (struct qn_outline){
        .shader = qn_geometry_shader(source, MESA_SHADER_NONE),
        .reader = qn_find_reader(source),
        .values = qn_outline_values(shaded, context->viewports[0].scale,
                                    depth && depth->format == PIPE_FORMAT_Z16_UNORM),
        .state = *drawn,
    };
    request->add_steps = record_steps;
    request->marks_strips = !key.follows_shader;
    return outline->reader.source;
}

/* The shader alone decides the facing, or a thin triangle could be culled as each face in turn. */
static bool add_face(struct qn_geometry_call *call, const struct qn_rasterizer *face)
{
    struct qn_rasterizer drawn = *face;
    drawn.raster.cull_front = drawn.raster.cull_back = false;
    drawn.draws_outlines = true;
    return add_outline(call, &face->raster, &drawn);
}

bool qn_add_outlines(struct qn_geometry_call *call)
{
    const struct qn_rasterizer *state = call->context->rasterizer;
    if (!state->faces)
        return add_face(call, state);
    return add_face(call, &state->faces[0]) && add_face(call, &state->faces[1]);
}

bool qn_add_whole_outline(struct qn_geometry_call *call)
{
    const struct qn_raster_state keeps_all = {.polygon_mode = QN_HW_POLYGON_MODE_FILL};
    return add_outline(call, &keeps_all, call->context->rasterizer);
}

void qn_add_stipple(struct qn_geometry_call *call)
{
    const struct pipe_rasterizer_state *state = &call->context->rasterizer->base;
    bool draws_lines = u_reduced_prim(call->last_primitive) == MESA_PRIM_LINES;
    for (unsigned i = 0; i < call->outline_count; i++)
        draws_lines |= call->outlines[i].shader.info->output_primitive == MESA_PRIM_LINE_STRIP;
    if (!state->line_stipple_enable || !draws_lines || call->context->draw_module)
        return;
    call->stipple_period_px = QN_LINE_STIPPLE_BITS * (state->line_stipple_factor + 1);
    call->request.add_steps = record_steps;
}
