/* A vertex shader's outputs. The hardware takes each in two steps: a publication word is written,
 * and a commit gives it its place among the outputs. The main part does the first, and needs to
 * know nothing of the fragment shader. The epilog does the second. */
#include "driver/compiler/passes/passes.h"
#include "isa/isa.h"

#define SMALLEST_POINT_PX 1.0f

#define LARGEST_SAMPLE_WORDS 10 /* The publication words of a 3D sample with gradients. */

#define VERTEX_VALUE(b, state, member) QN_STAGE_VALUE(b, state, struct qn_vertex_values, member)

bool qn_has_surplus_outputs(unsigned output_words, bool uses_textures)
{
    return output_words + QN_EPILOG_PUBLICATION_WORDS + (uses_textures ? LARGEST_SAMPLE_WORDS : 0) >
           QN_NUM_PUB_WORDS;
}

static nir_def *clamp_point_size(nir_builder *b, nir_def *size)
{
    return nir_fclamp(b, size, nir_imm_float(b, SMALLEST_POINT_PX),
                      nir_imm_float(b, QN_MAX_POINT_SIZE_PX));
}

static nir_def *or_zero(nir_builder *b, nir_def *value)
{
    return value ? value : nir_imm_int(b, 0);
}

/* Brings the position, the point size and the layer to the hardware's forms. */
static void convert_outputs(nir_builder *b, struct qn_lowering *state,
                            const struct qn_vertex_key *key, struct qn_outputs *outputs)
{
    nir_def **position = outputs->values[VARYING_SLOT_POS];
    nir_def **size = outputs->values[VARYING_SLOT_PSIZ];
    nir_def *layer = outputs->values[VARYING_SLOT_LAYER][0];
    nir_def *viewport = outputs->values[VARYING_SLOT_VIEWPORT][0];

    /* The hardware clips to 0 <= z <= w. Exactness keeps an invariant position invariant. */
    if (!key->depth_is_zero_to_one) {
        b->exact = true;
        position[2] =
            nir_fmul_imm(b, nir_fadd(b, or_zero(b, position[2]), or_zero(b, position[3])), 0.5);
        b->exact = false;
    }
    if (*size)
        *size = clamp_point_size(b, *size);
    if (layer || viewport) {
        nir_def **word = &outputs->values[QN_OUTPUT_LAYER_WORD / 4][QN_OUTPUT_LAYER_WORD % 4];
        nir_def *chosen = nir_umin(b, or_zero(b, layer), VERTEX_VALUE(b, state, last_layer));

        *word = nir_iadd(b, chosen, VERTEX_VALUE(b, state, first_layer));
        if (viewport) {
            viewport = nir_umin(b, viewport, VERTEX_VALUE(b, state, last_viewport));
            *word = nir_ior(b, *word, nir_ishl_imm(b, viewport, 16));
        }
    }
}

static bool is_wanted(const struct qn_vertex_key *key, unsigned name)
{
    unsigned slot = name / 4, clip_distance = name - 4 * VARYING_SLOT_CLIP_DIST0;

    return slot == VARYING_SLOT_POS || slot == VARYING_SLOT_PSIZ || name == QN_OUTPUT_LAYER_WORD ||
           (clip_distance < QN_MAX_CLIP_DISTANCES &&
            (key->clip_distance_mask & BITFIELD_BIT(clip_distance))) ||
           memchr(key->varyings.words, (int)name, qn_varying_count(&key->varyings));
}

/* Publishes as soon as the value exists, if that is outside control flow, to free its register. */
static void publish(nir_builder b, unsigned name, nir_def *value)
{
    nir_scalar source = nir_scalar_resolved(value, 0);
    nir_instr *producer = source.def->parent_instr;

    b.cursor = producer->block->cf_node.parent == &b.impl->cf_node && !nir_scalar_is_const(source)
                   ? nir_after_instr_and_phis(producer)
                   : nir_after_impl(b.impl);
    nir_store_output_word_quince(&b, nir_channel(&b, source.def, source.comp), .base = name);
}

bool qn_nir_publish_vertex_outputs(nir_shader *nir, struct qn_lowering *state,
                                   const struct qn_vertex_key *key)
{
    nir_builder b = nir_builder_at(nir_after_impl(nir_shader_get_entrypoint(nir)));
    struct qn_outputs outputs;

    qn_nir_take_outputs(nir, &outputs);
    convert_outputs(&b, state, key, &outputs);
    qn_convert_cull_distances(&b, &outputs);
    for (unsigned name = 0; name < QN_OUTPUT_NAMES; name++) {
        unsigned slot = name / 4;
        nir_def *value = outputs.values[slot][name % 4];

        if (value && slot != VARYING_SLOT_EDGE && slot != VARYING_SLOT_CLIP_VERTEX &&
            (!key->keeps_only_wanted || is_wanted(key, name)))
            publish(b, name, value);
    }
    nir_shader_preserve_all_metadata(nir);
    nir_metadata_preserve(b.impl, nir_metadata_control_flow);
    return true;
}

static nir_def *output_word(nir_builder *b, struct qn_lowering *state, unsigned source)
{
    switch (source) {
    case QN_SOURCE_ZERO:
        return nir_imm_int(b, 0);
    case QN_SOURCE_FIRST_LAYER:
        return VERTEX_VALUE(b, state, first_layer);
    case QN_SOURCE_INSTANCE:
        return nir_load_instance_id(b);
    case QN_SOURCE_FIXED_POINT_SIZE:
        return clamp_point_size(b, VERTEX_VALUE(b, state, point_size));
    default:
        return nir_load_passed_quince(b, .base = source - 1);
    }
}

void qn_nir_commit_vertex_outputs(nir_builder *b, struct qn_lowering *state,
                                  const struct qn_vertex_epilog_key *key)
{
    if (key->count > QN_NUM_PUB_WORDS) {
        qn_lowering_fail(state, "a vertex has %u output components, and the hardware takes %u",
                         key->count, QN_NUM_PUB_WORDS);
        return;
    }
    for (unsigned i = 0; i < key->count; i++)
        nir_store_output_word_quince(b, output_word(b, state, key->sources[i]), .base = i);
}
