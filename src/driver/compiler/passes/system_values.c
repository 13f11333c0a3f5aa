/* Reads from memory the system values that no special register holds. */
#include "driver/compiler/passes/passes.h"

/* An indirect draw has the two words in its own arguments. */
static nir_def *draw_parameter(nir_builder *b, struct qn_lowering *state, unsigned word)
{
    const unsigned own_B = offsetof(struct qn_vertex_values, draw.first_vertex);
    struct qn_shader_resources *resources = &state->info.resources;
    nir_def *given = QN_STAGE_VALUE(b, state, struct qn_vertex_values, draw.address);
    nir_def *is_direct =
        nir_ieq_imm(b, nir_ior(b, nir_channel(b, given, 0), nir_channel(b, given, 1)), 0);
    nir_def *base = nir_bcsel(b, is_direct, qn_load_root(b, state->stage_values_root),
                              nir_pack_64_2x32(b, given));

    resources->stage_values_size_B =
        MAX2(resources->stage_values_size_B, own_B + 2 * sizeof(uint32_t));
    return qn_load_table_words(
        b, base,
        nir_bcsel(b, is_direct, nir_imm_int(b, (int)(own_B / 4 + word)), nir_imm_int(b, (int)word)),
        2, 1);
}

/* Only kernels compute an offset, and they are given all their arguments. */
static nir_def *load_argument(nir_builder *b, struct qn_lowering *state,
                              const nir_intrinsic_instr *load)
{
    const unsigned base_B = nir_intrinsic_base(load), words = load->def.num_components;

    if (nir_src_is_const(load->src[0]))
        return qn_load_stage_words(b, state, base_B + nir_src_as_uint(load->src[0]), words);
    return qn_load_constant_words(b, qn_load_root(b, state->stage_values_root),
                                  nir_iadd_imm(b, load->src[0].ssa, base_B), 0, words);
}

static nir_def *system_value(nir_builder *b, struct qn_lowering *state,
                             const nir_intrinsic_instr *intr)
{
    switch (intr->intrinsic) {
    case nir_intrinsic_load_push_constant:
        return load_argument(b, state, intr);
    case nir_intrinsic_load_first_vertex:
        return draw_parameter(b, state, 0);
    case nir_intrinsic_load_base_instance:
        return draw_parameter(b, state, 1);
    case nir_intrinsic_load_is_indexed_draw:
        return QN_STAGE_VALUE(b, state, struct qn_vertex_values, draw.is_indexed);
    case nir_intrinsic_load_draw_id:
        return QN_STAGE_VALUE(b, state, struct qn_vertex_values, draw.draw_id);
    case nir_intrinsic_load_num_workgroups:
        return QN_STAGE_VALUE(b, state, struct qn_compute_values, workgroup_count);
    case nir_intrinsic_load_blend_const_color_rgba:
        return QN_STAGE_VALUE(b, state, struct qn_fragment_values, blend_constant);
    default:
        return NULL;
    }
}

static bool lower_intrinsic(nir_builder *b, nir_intrinsic_instr *intr, void *state)
{
    if (!nir_intrinsic_infos[intr->intrinsic].has_dest || nir_def_is_unused(&intr->def))
        return false;
    b->cursor = nir_before_instr(&intr->instr);

    nir_def *value = system_value(b, state, intr);

    if (value)
        nir_def_replace(&intr->def, value);
    return value;
}

bool qn_nir_lower_system_values(nir_shader *nir, struct qn_lowering *state)
{
    return nir_shader_intrinsics_pass(nir, lower_intrinsic, nir_metadata_control_flow, state);
}
