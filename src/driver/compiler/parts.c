/* Compiles the parts of vertex and fragment shaders. */
#include "driver/compiler/parts.h"

#include "driver/compiler/passes/passes.h"
#include "util/format/u_format.h"

/* ---- What a main part depends on ---- */

void qn_keep_vertex_main_key(struct qn_vertex_key *key, const struct qn_shader_summary *summary)
{
    memset(key->attributes, 0, sizeof(key->attributes));
    key->emulates_edges &= summary->uses_samplers;
    key->keeps_only_wanted = summary->has_surplus_outputs;
    if (!key->keeps_only_wanted) {
        memset(&key->varyings, 0, sizeof(key->varyings));
        key->clip_distance_mask = 0;
    }
    key->point_size = QN_POINT_SIZE_NONE;
    key->zeroes_outside = key->has_first_layer = false;
}

/* Of the tile, only two facts count. Each is kept as the simplest tile that has it. */
static void simplify_tile(struct qn_fragment_key *key, const struct qn_shader_summary *summary)
{
    bool rounds_integers =
        key->pattern >= QN_PATTERN_ROUND_POINT && qn_tile_has_integers(&key->tile);
    bool has_centroid = summary->reads_centroid && key->tile.samples > 1;

    memset(&key->tile, 0, sizeof(key->tile));
    key->tile.formats[0] = rounds_integers ? PIPE_FORMAT_R32_UINT : PIPE_FORMAT_NONE;
    key->tile.samples = has_centroid ? 2 : 0;
}

void qn_keep_fragment_main_key(struct qn_fragment_key *key, const struct qn_shader_summary *summary)
{
    bool reads_tile = false;

    u_foreach_bit(i, summary->input_attachment_mask)
        reads_tile |= key->tile_inputs[i];
    if (!reads_tile)
        simplify_tile(key, summary);

    memset(key->moved_outputs, 0, sizeof(key->moved_outputs));
    memset(key->blend, 0, sizeof(key->blend));
    key->logic_op_enabled = key->alpha_to_coverage = key->alpha_to_one = key->masks_samples = false;
    key->logic_op = 0;
    key->emulates_edges &= summary->uses_samplers;
    key->point_coord_slots &= summary->texture_coordinate_slots;
    key->facing_is_varying &= summary->reads_facing;
    if (!summary->reads_primitive_id)
        key->primitive_ids = QN_PRIMITIVE_IDS_COUNTED;
    if (key->rate == QN_SHADES_ALIASED_PIXEL && !summary->reads_coverage)
        key->rate = QN_SHADES_PIXEL;
}

bool qn_fragment_has_effect(const struct qn_shader_summary *summary,
                            const struct qn_fragment_key *key)
{
    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++) {
        if (key->blend[i].write_mask &&
            (summary->attachment_mask & BITFIELD_BIT(qn_colour_output(key, i))))
            return true;
    }
    return summary->writes_memory || summary->affects_tests || key->alpha_to_coverage;
}

/* ---- Main parts ---- */

static void lower_vertex(nir_shader *nir, struct qn_lowering *state, const void *data)
{
    const struct qn_vertex_key *key = data;

    NIR_PASS(_, nir, qn_nir_publish_vertex_outputs, state, key);
    qn_nir_sweep(nir);
    NIR_PASS(_, nir, qn_nir_receive_attributes, state->info.vertex.interface.attribute_components);
    qn_nir_lower_handles(nir, state, key->emulates_edges);
}

struct qn_shader *qn_compile_vertex_main(const nir_shader *source, const struct qn_vertex_key *key,
                                         struct qn_compile_error *error)
{
    const struct qn_lowering state = qn_lowering_begin(QN_MAIN_PART);

    return qn_compile_copy(source, &state, lower_vertex, key, error);
}

static void lower_fragment(nir_shader *nir, struct qn_lowering *state, const void *data)
{
    const struct qn_fragment_key *key = data;

    if (key->counts_invocations)
        qn_nir_count_invocations(nir, state);
    NIR_PASS(_, nir, qn_nir_lower_pattern, state, key);
    NIR_PASS(_, nir, qn_nir_lower_input_attachments, state, key);
    NIR_PASS(_, nir, qn_nir_lower_sample_values, state, key);
    qn_nir_send_fragment(nir, state, key);
    if (!exec_list_is_empty(&nir_shader_get_entrypoint(nir)->locals)) {
        NIR_PASS(_, nir, nir_lower_vars_to_ssa);
        NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_function_temp, NULL);
    }
    qn_nir_sweep(nir);
    NIR_PASS(_, nir, qn_nir_lower_fragment_inputs, state, key);
    NIR_PASS(_, nir, qn_nir_receive_coverage, state);
    qn_nir_lower_handles(nir, state, key->emulates_edges);
}

struct qn_shader *qn_compile_fragment_main(const nir_shader *source,
                                           const struct qn_fragment_key *key,
                                           struct qn_compile_error *error)
{
    const struct qn_lowering state = qn_lowering_begin(QN_MAIN_PART);

    return qn_compile_copy(source, &state, lower_fragment, key, error);
}

/* ---- Prologs and epilogs ---- */

static void build_fragment_epilog(nir_builder *b, struct qn_lowering *state,
                                  const struct qn_fragment_epilog_key *key)
{
    struct qn_outputs outputs;
    nir_def *live_samples = qn_nir_receive_fragment(b, state, key, &outputs);

    qn_nir_write_colours(b->shader, state, &key->state, &outputs, live_samples);
    /* Fragments hold the colour in turn. The fence shows this one's writes to the next. */
    if (key->main.interlocks) {
        b->cursor = nir_after_impl(b->impl);
        nir_end_invocation_interlock(b);
    }
    NIR_PASS(_, b->shader, qn_nir_receive_coverage, state);
}

static void build_part(nir_shader *nir, struct qn_lowering *state, const void *data)
{
    const struct qn_part_key *key = data;
    nir_builder b = nir_builder_at(nir_after_impl(nir_shader_get_entrypoint(nir)));

    switch (key->kind) {
    case QN_VERTEX_PROLOG:
        qn_nir_send_attributes(&b, state, &key->vertex_prolog);
        break;
    case QN_VERTEX_EPILOG:
        state->backend.taken_publication_words = key->vertex_epilog.taken_publication_words;
        qn_nir_commit_vertex_outputs(&b, state, &key->vertex_epilog);
        break;
    case QN_FRAGMENT_PROLOG:
        state->backend.other_parts = key->fragment_prolog.later_uses;
        state->backend.taken_publication_words = key->fragment_prolog.taken_publication_words;
        qn_nir_begin_fragment(&b, state, &key->fragment_prolog);
        break;
    default:
        state->backend.other_parts.tile_loads = key->fragment_epilog.main.reads_tile;
        build_fragment_epilog(&b, state, &key->fragment_epilog);
    }
}

struct qn_shader *qn_compile_part(const struct qn_part_key *key, struct qn_compile_error *error)
{
    bool is_vertex = key->kind == QN_VERTEX_PROLOG || key->kind == QN_VERTEX_EPILOG;
    bool is_prolog = key->kind == QN_VERTEX_PROLOG || key->kind == QN_FRAGMENT_PROLOG;
    struct qn_lowering state = qn_lowering_begin(is_prolog ? QN_PROLOG : QN_EPILOG);

    state.info.stage = is_vertex ? MESA_SHADER_VERTEX : MESA_SHADER_FRAGMENT;
    state.first_uniform_word = key->first_uniform_word;
    return qn_compile_copy(NULL, &state, build_part, key, error);
}
