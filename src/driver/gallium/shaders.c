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

void *qn_create_shader(struct pipe_context *pipe, const struct pipe_shader_state *state)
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

static void bind_source(struct qn_stage_state *stage, struct qn_source *source)
{
    stage->source = qn_source_wait(source);
    stage->program = NULL;
}

static void bind_vertex_shader(struct pipe_context *pipe, void *source)
{
    bind_source(&qn_context(pipe)->vertex, source);
    qn_context(pipe)->dirty |= QN_DIRTY_VERTEX_KEY;
}

static void bind_fragment_shader(struct pipe_context *pipe, void *source)
{
    bind_source(&qn_context(pipe)->fragment, source);
    qn_context(pipe)->dirty |= QN_DIRTY_FRAGMENT_KEY;
}

static void delete_shader(struct pipe_context *pipe, void *source)
{
    if (qn_context(pipe)->vertex.source == source)
        bind_vertex_shader(pipe, NULL);
    if (qn_context(pipe)->fragment.source == source)
        bind_fragment_shader(pipe, NULL);
    qn_source_destroy(source);
}

void qn_vertex_key_init(const struct qn_context *context, struct qn_program_key *key)
{
    const struct qn_source *source = context->vertex.source;
    const struct qn_vertex_layout *layout = context->vertex_layout;
    qn_program_key_init(key, QN_PROGRAM_VERTEX);
    key->vertex.emulates_edges = context->vertex.emulated_edges;
    u_foreach_bit (i, source->summary.attribute_mask & BITFIELD_MASK(layout->count)) {
        const struct qn_vertex_element *element = &layout->elements[i];
        key->vertex.attributes[i] = element->key;
        key->vertex.attributes[i].alignment_B =
            qn_attribute_alignment_B(qn_attribute_offset_B(context, element), element->stride_B);
    }
}

static void make_vertex_key(const struct qn_context *context, struct qn_program_key *key)
{
    const struct pipe_rasterizer_state *rasterizer = &context->rasterizer->base;
    qn_vertex_key_init(context, key);
    key->vertex.varyings = context->fragment.program->info.fragment.varyings;
    key->vertex.clip_distance_mask = rasterizer->clip_plane_enable;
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
        struct qn_source *source = context->fragment.source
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
        select_program(context, &context->vertex, context->vertex.source, &key);
    }
    return context->vertex.program;
}

void qn_context_init_shaders(struct pipe_context *pipe)
{
    pipe->create_vs_state = pipe->create_fs_state = qn_create_shader;
    pipe->delete_vs_state = pipe->delete_fs_state = delete_shader;
    pipe->bind_vs_state = bind_vertex_shader;
    pipe->bind_fs_state = bind_fragment_shader;
}
