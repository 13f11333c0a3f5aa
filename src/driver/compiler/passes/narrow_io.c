/* Widens inputs and outputs of 16 bits: no 16-bit varying has run on silicon. */
#include "driver/compiler/passes/passes.h"

static nir_alu_type widened(nir_alu_type type)
{
    return nir_alu_type_get_base_type(type) | 32;
}

static bool widen_access(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    if (!nir_intrinsic_has_io_semantics(intr))
        return false;
    if (nir_intrinsic_has_src_type(intr) && nir_src_bit_size(intr->src[0]) == 16) {
        const nir_alu_type type = nir_intrinsic_src_type(intr);

        b->cursor = nir_before_instr(&intr->instr);
        nir_src_rewrite(
            &intr->src[0],
            nir_convert_to_bit_size(b, intr->src[0].ssa, nir_alu_type_get_base_type(type), 32));
        nir_intrinsic_set_src_type(intr, widened(type));
        return true;
    }
    if (!nir_intrinsic_has_dest_type(intr) || intr->def.bit_size != 16)
        return false;

    const nir_alu_type type = nir_intrinsic_dest_type(intr);

    intr->def.bit_size = 32;
    nir_intrinsic_set_dest_type(intr, widened(type));
    b->cursor = nir_after_instr(&intr->instr);

    nir_def *narrow = nir_convert_to_bit_size(b, &intr->def, nir_alu_type_get_base_type(type), 16);

    nir_def_rewrite_uses_after(&intr->def, narrow, narrow->parent_instr);
    return true;
}

bool qn_nir_widen_io(nir_shader *nir)
{
    return nir_shader_intrinsics_pass(nir, widen_access, nir_metadata_control_flow, NULL);
}
