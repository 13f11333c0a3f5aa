/* Moves private arrays that are too large for the frame to device memory. */
#include "driver/compiler/passes/passes.h"
#include "driver/opencl/kernel.h"

/* The thread's number in its piece. The hardware's workgroup ID counts from there. */
static nir_def *thread_number(nir_builder *b)
{
    nir_def *id = nir_load_workgroup_id(b), *counts = QN_CL_PIECE_VALUE(b, workgroups);
    nir_def *size = nir_load_workgroup_size(b), *number = nir_channel(b, id, 2);
    for (int axis = 1; axis >= 0; axis--)
        number = nir_imad(b, number, nir_channel(b, counts, axis), nir_channel(b, id, axis));
    for (unsigned axis = 0; axis < 3; axis++)
        number = nir_imul(b, number, nir_channel(b, size, axis));
    return nir_iadd(b, number, nir_load_local_invocation_index(b));
}

/* As in the frame, an index out of range reaches only the thread's own arrays. */
static nir_def *find_address(nir_builder *b, nir_intrinsic_instr *intr, const nir_def *value)
{
    const unsigned stride_B = (unsigned)qn_cl_private_stride_B(b->shader->scratch_size);
    const unsigned last_B = stride_B - value->num_components * value->bit_size / 8;
    nir_def *offset_B = nir_umin_imm(b, nir_get_io_offset_src(intr)->ssa,
                                     ROUND_DOWN_TO(last_B, nir_intrinsic_align(intr)));
    offset_B = nir_iadd(b, offset_B, nir_imul_imm(b, thread_number(b), stride_B));
    return nir_iadd(b, nir_pack_64_2x32(b, QN_CL_PIECE_VALUE(b, private_address)),
                    nir_u2u64(b, offset_B));
}

static bool move_access(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    const bool is_load = intr->intrinsic == nir_intrinsic_load_scratch;
    if (!is_load && intr->intrinsic != nir_intrinsic_store_scratch)
        return false;
    b->cursor = nir_before_instr(&intr->instr);

    nir_def *value = is_load ? &intr->def : intr->src[0].ssa;
    nir_def *address = find_address(b, intr, value);
    const unsigned align_B = MIN2(nir_intrinsic_align(intr), sizeof(uint32_t));
    if (is_load) {
        nir_def_rewrite_uses(
            value, nir_load_global(b, address, align_B, value->num_components, value->bit_size));
    } else {
        nir_store_global(b, address, align_B, value, nir_intrinsic_write_mask(intr));
    }
    nir_instr_remove(&intr->instr);
    return true;
}

bool qn_cl_move_private_arrays(nir_shader *nir)
{
    if (!qn_cl_private_stride_B(nir->scratch_size))
        return false;
    nir_shader_intrinsics_pass(nir, move_access, nir_metadata_control_flow, NULL);
    nir->scratch_size = 0;
    return true;
}
