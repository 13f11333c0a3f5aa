/* Makes a kernel of a vertex shader: it finds its own vertex, and stores its outputs in memory. */
#include "driver/geometry/lowering.h"
#include "nir_xfb_info.h"

/* `vertex` is as describe_vertex gives it, in kernels/stages.comp. */
static bool replace_system_value(nir_builder *b, nir_intrinsic_instr *intr, void *vertex)
{
    static const nir_intrinsic_op values[] = {
        nir_intrinsic_load_vertex_id, nir_intrinsic_load_instance_id,
        nir_intrinsic_load_first_vertex, nir_intrinsic_load_base_instance};

    for (unsigned i = 0; i < ARRAY_SIZE(values); i++) {
        if (intr->intrinsic == values[i]) {
            b->cursor = nir_before_instr(&intr->instr);
            nir_def_replace(&intr->def, nir_channel(b, vertex, i));
            return true;
        }
    }
    return false;
}

/* The components of a mask, without gaps. Those that the shader leaves unwritten are 0. */
static nir_def *gather(nir_builder *b, nir_def *const components[4], unsigned mask)
{
    nir_def *words[4];
    unsigned count = 0;
    u_foreach_bit(i, mask)
        words[count++] = components[i] ? components[i] : nir_imm_int(b, 0);
    return nir_vec(b, words, count);
}

static void store_record(nir_builder *b, const struct qn_outputs *outputs, uint64_t slots)
{
    nir_def *record = nir_imul_imm(b, qn_thread(b), qn_record_words(slots));
    u_foreach_bit64(slot, slots) {
        qn_store_words(b, QN_WIDE_VALUE(b, step.fed),
                       nir_iadd_imm_nuw(b, record, qn_slot_offset_words(slots, slot)),
                       gather(b, outputs->values[slot], BITFIELD_MASK(QN_SLOT_WORDS)));
    }
}

static void store_xfb_output(nir_builder *b, const struct qn_outputs *outputs,
                             const nir_xfb_output_info *output)
{
    unsigned stride_B = b->shader->xfb_info->buffers[output->buffer].stride;
    nir_def *start_B = QN_POINTED_WORD(b, step.plan, struct qn_plan, xfb_starts_B[output->buffer]);
    nir_def *record_B = nir_iadd(b, start_B, nir_imul_imm(b, qn_thread(b), stride_B));
    const struct qn_memory_access access = {
        .base = QN_WIDE_VALUE(b, step.xfb[output->buffer].address),
        .index = nir_iadd_imm_nuw(b, record_B, output->offset),
        .element_size_B = sizeof(uint32_t),
    };
    if (output->component_mask)
        qn_nir_store(b, &access,
                     gather(b, outputs->values[output->location], output->component_mask));
}

/* The attributes' values lie before all else in qn_geometry_values, so that what the compiler later
 * finds to be read of those covers them. */
static void fetch_attributes(nir_shader *nir, const struct qn_geometry_key *key)
{
    struct qn_lowering state = qn_lowering_begin(QN_WHOLE_SHADER);
    qn_nir_lower_vertex_fetch(nir, &state, key->attributes, key->zeroes_outside);
}

void qn_lower_vertex_to_kernel(nir_shader *nir, const nir_shader *library,
                               const struct qn_geometry_key *key)
{
    nir_function_impl *impl = nir_shader_get_entrypoint(nir);
    nir_builder builder = nir_builder_at(nir_after_impl(impl)), *b = &builder;
    struct qn_outputs outputs;

    qn_nir_take_outputs(nir, &outputs);
    b->cursor = nir_after_impl(impl);
    if (key->variant.role == QN_ROLE_FEED) {
        store_record(b, &outputs, key->variant.fed_slots);
    } else {
        for (unsigned i = 0; nir->xfb_info && i < nir->xfb_info->output_count; i++) {
            if (key->variant.xfb_buffers & BITFIELD_BIT(nir->xfb_info->outputs[i].buffer))
                store_xfb_output(b, &outputs, &nir->xfb_info->outputs[i]);
        }
    }
    qn_nir_sweep(nir);
    fetch_attributes(nir, key);

    b->cursor = nir_before_impl(impl);
    nir_def *vertex = qn_call(
        b, library, key->variant.role == QN_ROLE_FEED ? "fed_vertex" : "xfb_vertex", 4, NULL);
    nir_shader_intrinsics_pass(nir, replace_system_value, nir_metadata_none, vertex);
}
