/* Finds the outline shaders that a draw needs: see geometry/outline.h. */
#include "driver/gallium/outlines.h"

#include "nir.h"
#include "util/hash_table.h"
#include "util/u_prim.h"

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

static const nir_shader *last_shader(const struct qn_context *context)
{
    return (context->geometry_shader ? context->geometry.source : context->vertex.source)->nir;
}

bool qn_needs_outline_shader(const struct qn_context *context, enum mesa_prim mode)
{
    const struct qn_rasterizer *state = context->rasterizer;
    const enum mesa_prim primitive = qn_last_primitive(context, mode);
    if (u_reduced_prim(primitive) != MESA_PRIM_TRIANGLES || state->base.rasterizer_discard)
        return false;
    return state->faces || qn_polygon_mode_needs_shader(state->raster.polygon_mode, primitive,
                                                        last_shader(context)->info.outputs_written,
                                                        state->base.line_stipple_enable ||
                                                            qn_lines_are_smooth(context));
}

/* The shader does what `shaded` says, and the hardware what `drawn` says. */
static bool add_outline(struct qn_context *context, struct qn_geometry_call *call,
                        const struct qn_raster_state *shaded, const struct qn_rasterizer *drawn)
{
    const struct qn_source *fragment = context->draw_module ? NULL : context->fragment.source;
    const struct pipe_surface *depth = context->framebuffer.zsbuf;
    struct qn_outline_key key = {
        .primitive = qn_last_primitive(context, call->info.mode),
        .mode = shaded->polygon_mode,
        .first_vertex_provokes = call->request.first_vertex_provokes,
        .follows_shader = context->geometry_shader,
    };
    qn_outline_link(&key, last_shader(context), fragment ? fragment->nir : NULL,
                    context->draw_module ? QN_FEEDBACK_SLOTS : 0);
    struct qn_geometry_shader *shader = find_shader(context, &key);
    if (!shader)
        return false;

    const unsigned i = call->request.outline_count++;
    call->outline_shaders[i] = shader;
    call->outline_states[i] = *drawn;
    call->request.outlines[i].shader = qn_geometry_shader_info(shader);
    call->request.outlines[i].values = qn_outline_values(
        shaded, context->viewport.scale, depth && depth->format == PIPE_FORMAT_Z16_UNORM);
    return true;
}

/* The shader alone decides the facing, or a thin triangle could be culled as each face in turn. */
static bool add_face(struct qn_context *context, struct qn_geometry_call *call,
                     const struct qn_rasterizer *face)
{
    struct qn_rasterizer drawn = *face;
    drawn.raster.cull_front = drawn.raster.cull_back = false;
    drawn.draws_outlines = true;
    return add_outline(context, call, &face->raster, &drawn);
}

bool qn_add_outlines(struct qn_context *context, struct qn_geometry_call *call)
{
    const struct qn_rasterizer *faces = context->rasterizer->faces;
    if (!faces)
        return add_face(context, call, context->rasterizer);
    return add_face(context, call, &faces[0]) && add_face(context, call, &faces[1]);
}

bool qn_add_whole_outline(struct qn_context *context, struct qn_geometry_call *call)
{
    const struct qn_raster_state keeps_all = {.polygon_mode = QN_HW_POLYGON_MODE_FILL};
    return add_outline(context, call, &keeps_all, context->rasterizer);
}
