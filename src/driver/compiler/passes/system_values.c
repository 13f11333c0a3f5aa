/* Reads from memory the system values that no special register holds. */
#include "driver/compiler/passes/passes.h"

static nir_def *system_value(nir_builder *b, struct qn_lowering *state,
                             const nir_intrinsic_instr *intr)
{
    switch (intr->intrinsic) {
    case nir_intrinsic_load_push_constant:
        return qn_load_stage_words(b, state,
                                   nir_intrinsic_base(intr) + nir_src_as_uint(intr->src[0]),
                                   intr->def.num_components);
    case nir_intrinsic_load_first_vertex:
        return QN_STAGE_VALUE(b, state, struct qn_vertex_values, first_vertex);
    case nir_intrinsic_load_base_instance:
        return QN_STAGE_VALUE(b, state, struct qn_vertex_values, base_instance);
    case nir_intrinsic_load_draw_id:
        return QN_STAGE_VALUE(b, state, struct qn_vertex_values, draw_id);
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
