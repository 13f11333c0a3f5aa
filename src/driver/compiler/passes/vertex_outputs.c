/* Writes a vertex shader's outputs in the hardware's order. */
#include "driver/compiler/passes/passes.h"

#define SMALLEST_POINT_PX 1.0f
#define LARGEST_POINT_PX 511.9375f /* A larger point is not drawn at all. */

struct writer {
    nir_builder b;
    struct qn_outputs outputs;
    unsigned next_word;
};

static nir_def *output_or_zero(struct writer *writer, unsigned slot, unsigned component)
{
    nir_def *value = writer->outputs.values[slot][component];

    return value ? value : nir_imm_int(&writer->b, 0);
}

/* Writes as soon as the value exists, if that is outside control flow, to free its register. */
static void write_word(struct writer *writer, nir_def *value)
{
    nir_scalar source = nir_scalar_resolved(value, 0);
    nir_instr *producer = source.def->parent_instr;
    nir_builder b = writer->b;

    if (producer->block->cf_node.parent == &b.impl->cf_node && !nir_scalar_is_const(source))
        b.cursor = nir_after_instr_and_phis(producer);
    nir_store_output_word_quince(&b, nir_channel(&b, source.def, source.comp),
                                 .base = writer->next_word++);
    writer->b.cursor = nir_after_impl(b.impl);
}

static void write_position(struct writer *writer, const struct qn_vertex_key *key)
{
    nir_builder *b = &writer->b;
    nir_def *position[4];

    for (unsigned i = 0; i < 4; i++)
        position[i] = output_or_zero(writer, VARYING_SLOT_POS, i);

    /* The hardware clips to 0 <= z <= w. Exactness keeps an invariant position invariant. */
    if (!key->depth_is_zero_to_one) {
        b->exact = true;
        position[2] = nir_fmul_imm(b, nir_fadd(b, position[2], position[3]), 0.5);
        b->exact = false;
    }
    for (unsigned i = 0; i < 4; i++)
        write_word(writer, position[i]);
}

static void write_point_size(struct writer *writer, struct qn_lowering *state,
                             enum qn_point_size source)
{
    nir_builder *b = &writer->b;
    nir_def *size = writer->outputs.values[VARYING_SLOT_PSIZ][0];

    if (!size || source == QN_POINT_SIZE_FIXED)
        size = QN_STAGE_VALUE(b, state, struct qn_vertex_values, point_size);
    write_word(writer, nir_fclamp(b, size, nir_imm_float(b, SMALLEST_POINT_PX),
                                  nir_imm_float(b, LARGEST_POINT_PX)));
}

static void write_layer_and_viewport(struct writer *writer, struct qn_lowering *state)
{
    nir_builder *b = &writer->b;
    nir_def *layer = nir_umin(b, output_or_zero(writer, VARYING_SLOT_LAYER, 0),
                              QN_STAGE_VALUE(b, state, struct qn_vertex_values, last_layer));
    nir_def *viewport = output_or_zero(writer, VARYING_SLOT_VIEWPORT, 0);

    write_word(writer, nir_ior(b, layer, nir_ishl_imm(b, viewport, 16)));
}

bool qn_nir_lower_vertex_outputs(nir_shader *nir, struct qn_lowering *state,
                                 const struct qn_vertex_key *key)
{
    nir_function_impl *impl = nir_shader_get_entrypoint(nir);
    struct qn_vertex_info *info = &state->info.vertex;
    const struct qn_varying_layout *varyings = &key->varyings;
    unsigned count = varyings->smooth_count + varyings->flat_count + varyings->linear_count;
    struct writer writer = {.b = nir_builder_at(nir_after_impl(impl))};

    qn_nir_take_outputs(nir, &writer.outputs);
    writer.outputs.values[QN_SLOT_INSTANCE][0] = nir_load_instance_id(&writer.b);
    info->writes_point_size = key->point_size != QN_POINT_SIZE_NONE;
    info->writes_layer_viewport = writer.outputs.values[VARYING_SLOT_LAYER][0] ||
                                  writer.outputs.values[VARYING_SLOT_VIEWPORT][0];
    info->clip_distance_count = util_bitcount(key->clip_distance_mask);

    write_position(&writer, key);
    for (unsigned i = 0; i < count; i++) {
        unsigned word = varyings->words[i];

        write_word(&writer, output_or_zero(&writer, word / 4, word % 4));
    }
    if (info->writes_point_size)
        write_point_size(&writer, state, key->point_size);
    if (info->writes_layer_viewport)
        write_layer_and_viewport(&writer, state);
    u_foreach_bit(i, key->clip_distance_mask)
        write_word(&writer, output_or_zero(&writer, VARYING_SLOT_CLIP_DIST0 + i / 4, i % 4));

    info->output_words = writer.next_word;
    nir_metadata_preserve(impl, nir_metadata_control_flow);
    return true;
}
