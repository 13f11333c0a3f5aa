/* Binds shaders, and derives their keys from the other state. */
#include "driver/gallium/context.h"
#include "nir/tgsi_to_nir.h"

struct qn_source *qn_start_shader(struct pipe_context *pipe, struct nir_shader *nir, char **message)
{
    struct qn_compile_error error;
    struct qn_source *source = qn_source_start(qn_screen(pipe->screen)->runtime, nir,
                                               qn_lower_gl_bindings, message ? &error : NULL);
    if (!source && message)
        *message = strdup(error.message);
    return source;
}

static void *create_shader(struct pipe_context *pipe, const struct pipe_shader_state *state)
{
    struct nir_shader *nir = state->type == PIPE_SHADER_IR_NIR
                                 ? state->ir.nir
                                 : tgsi_to_nir(state->tokens, pipe->screen, false);
    return qn_start_shader(pipe, nir,
                           state->report_compile_error ? (char **)&state->error_message : NULL);
}

struct qn_program *qn_find_program(struct qn_context *context, struct qn_source *source,
                                   const struct qn_program_key *key)
{
    struct qn_program *program = qn_source_program(source, key);
    if (!program)
        context->job_failed = PIPE_GUILTY_CONTEXT_RESET;
    return program;
}

static void bind_shader(struct pipe_context *pipe, enum pipe_shader_type type, void *source)
{
    struct qn_stage_state *stage = qn_context_stage(pipe, type);
    stage->source = qn_source_wait(source);
    stage->program = NULL;
    qn_context(pipe)->dirty |=
        type == PIPE_SHADER_FRAGMENT ? QN_DIRTY_FRAGMENT_KEY : QN_DIRTY_VERTEX_KEY;
}

#define BINDER(name, type)                                                                         \
    static void name(struct pipe_context *pipe, void *source)                                      \
    {                                                                                              \
        bind_shader(pipe, type, source);                                                           \
    }
BINDER(bind_vertex_shader, PIPE_SHADER_VERTEX)
BINDER(bind_control_shader, PIPE_SHADER_TESS_CTRL)
BINDER(bind_evaluation_shader, PIPE_SHADER_TESS_EVAL)
BINDER(bind_geometry_shader, PIPE_SHADER_GEOMETRY)
BINDER(bind_fragment_shader, PIPE_SHADER_FRAGMENT)

static void delete_shader(struct pipe_context *pipe, void *source)
{
    for (unsigned i = 0; i <= PIPE_SHADER_FRAGMENT; i++) {
        if (qn_context(pipe)->stages[i].source == source)
            bind_shader(pipe, i, NULL);
    }
    qn_source_destroy(source);
}

static void set_patch_size(struct pipe_context *pipe, uint8_t vertices)
{
    qn_context(pipe)->patch_size = vertices;
}

static void set_default_levels(struct pipe_context *pipe, const float outer[4],
                               const float inner[2])
{
    memcpy(qn_context(pipe)->default_levels, outer, 4 * sizeof(float));
    memcpy(qn_context(pipe)->default_levels + 4, inner, 2 * sizeof(float));
}

void qn_describe_attributes(const struct qn_context *context, const struct qn_source *source,
                            struct qn_attribute_key keys[QN_MAX_ATTRIBUTES])
{
    const struct qn_vertex_layout *layout = context->vertex_layout;
    u_foreach_bit (i, source->summary.attribute_mask & BITFIELD_MASK(layout->count)) {
        const struct qn_vertex_element *element = &layout->elements[i];
        keys[i] = element->key;
        keys[i].alignment_B =
            qn_attribute_alignment_B(qn_attribute_offset_B(context, element), element->stride_B);
    }
}

static void make_vertex_key(const struct qn_context *context, struct qn_program_key *key)
{
    const struct pipe_rasterizer_state *rasterizer = &context->rasterizer->base;
    const struct qn_stage_state *stage = context->rasterised;
    const struct qn_shader_summary *summary = &stage->source->summary;

    qn_program_key_init(key, QN_PROGRAM_VERTEX);
    qn_describe_attributes(context, stage->source, key->vertex.attributes);
    key->vertex.emulates_edges = stage->emulated_edges;
    key->vertex.varyings = context->fragment.program->info.fragment.varyings;
    key->vertex.clip_distance_mask =
        rasterizer->clip_plane_enable |
        BITFIELD_RANGE(summary->clip_distances, summary->cull_distances);
    key->vertex.has_first_layer = context->draws_views;
    key->vertex.depth_is_zero_to_one = rasterizer->clip_halfz;
    if (qn_rasterised_primitive(context) == MESA_PRIM_POINTS) {
        key->vertex.point_size =
            rasterizer->point_size_per_vertex ? QN_POINT_SIZE_SHADER : QN_POINT_SIZE_FIXED;
    }
}

static void make_fragment_key(const struct qn_context *context, const struct qn_batch *batch,
                              const struct qn_source *source, struct qn_program_key *program_key)
{
    const struct qn_blend *blend = context->blend;
    struct qn_fragment_key *key = &program_key->fragment;
    qn_program_key_init(program_key, QN_PROGRAM_FRAGMENT);
    key->emulates_edges = context->fragment.emulated_edges;
    key->tile = batch->pass.tile_format;
    u_foreach_bit (i, batch->pass.target.mask & QN_COLOUR_ATTACHMENTS &
                          source->summary.attachment_mask)
        key->blend[i] = blend->attachments[i];
    u_foreach_bit (i, batch->pass.target.mask & source->summary.input_attachment_mask)
        key->tile_inputs[i] = 1 + i;
    key->counts_invocations =
        qn_active_counters(context) & BITFIELD_BIT(QN_COUNT_FRAGMENT_INVOCATIONS);
    key->logic_op_enabled = blend->logic_op_enabled;
    key->logic_op = blend->logic_op;
    key->primitive_ids = source->summary.reads_primitive_id ? context->primitive_ids : 0;
    if (context->primitive == MESA_PRIM_POINTS)
        key->point_coord_slots = (uint8_t)context->rasterizer->base.sprite_coord_enable;
    key->pattern = qn_fragment_pattern(context);
    key->rate = qn_shading_rate(batch);
    key->facing_is_varying = context->rasterizer->draws_outlines;

    if (batch->pass.target.samples > 1 && context->rasterizer->base.multisample) {
        key->alpha_to_coverage = blend->alpha_to_coverage;
        key->alpha_to_one = blend->alpha_to_one;
        key->masks_samples =
            ~context->fragment_values.sample_mask & BITFIELD_MASK(batch->pass.target.samples);
    }
}

/* Returns whether the program changed. */
static bool select_program(struct qn_context *context, struct qn_stage_state *stage,
                           struct qn_source *source, const struct qn_program_key *key)
{
    if (stage->program && qn_program_keys_equal(&stage->program->key, key))
        return false;
    stage->program = qn_find_program(context, source, key);
    stage->dirty = QN_STAGE_DIRTY_ALL;
    return true;
}

bool qn_update_programs(struct qn_context *context, const struct qn_batch *batch)
{
    struct qn_program_key key;
    if (context->dirty & QN_DIRTY_FRAGMENT_KEY) {
        struct qn_source *source = context->fragment.source && !context->rasterizer->raster.discard
                                       ? context->fragment.source
                                       : context->screen->runtime->empty_fragment_shader;
        make_fragment_key(context, batch, source, &key);
        if (!qn_fragment_has_effect(&source->summary, &key.fragment))
            source = context->screen->runtime->empty_fragment_shader;
        if (select_program(context, &context->fragment, source, &key))
            context->dirty |= QN_DIRTY_VERTEX_KEY | QN_DIRTY_FIXED_FUNCTION;
    }
    if (!context->fragment.program)
        return false;

    if (context->dirty & QN_DIRTY_VERTEX_KEY) {
        make_vertex_key(context, &key);
        select_program(context, context->rasterised, context->rasterised->source, &key);
        if (context->rasterised->source->summary.writes_viewport !=
            (context->draw_state.later_viewport_count != 0))
            context->dirty |= QN_DIRTY_FIXED_FUNCTION;
    }
    return context->rasterised->program;
}

void qn_context_init_shaders(struct pipe_context *pipe)
{
    pipe->create_vs_state = pipe->create_tcs_state = pipe->create_tes_state = create_shader;
    pipe->create_gs_state = pipe->create_fs_state = create_shader;
    pipe->delete_vs_state = pipe->delete_tcs_state = pipe->delete_tes_state = delete_shader;
    pipe->delete_gs_state = pipe->delete_fs_state = delete_shader;
    pipe->bind_vs_state = bind_vertex_shader;
    pipe->bind_tcs_state = bind_control_shader;
    pipe->bind_tes_state = bind_evaluation_shader;
    pipe->bind_gs_state = bind_geometry_shader;
    pipe->bind_fs_state = bind_fragment_shader;
    pipe->set_patch_vertices = set_patch_size;
    pipe->set_tess_state = set_default_levels;
}
