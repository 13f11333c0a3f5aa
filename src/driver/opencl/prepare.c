/* What the driver does to a kernel before Rusticl lowers it. */
#include "driver/compiler/passes/passes.h"
#include "driver/opencl/kernel.h"
#include "isa/isa.h"
#include "rusticl_nir.h"

/* A patch to Mesa gives index 1 to the variable of get_sub_group_size(). */
static bool count_own_subgroup(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    const nir_variable *variable =
        intr->intrinsic == nir_intrinsic_load_deref ? nir_intrinsic_get_var(intr, 0) : NULL;
    if (!variable || variable->data.mode != nir_var_system_value ||
        variable->data.location != SYSTEM_VALUE_SUBGROUP_SIZE || variable->data.index != 1)
        return false;
    b->cursor = nir_before_instr(&intr->instr);

    nir_def *size = nir_load_workgroup_size(b), *threads = nir_channel(b, size, 0);
    for (unsigned axis = 1; axis < 3; axis++)
        threads = nir_imul(b, threads, nir_channel(b, size, axis));
    nir_def *left = nir_isub(b, threads, nir_imul_imm(b, nir_load_subgroup_id(b), QN_SIMD_WIDTH));
    nir_def_replace(&intr->def, nir_umin_imm(b, left, QN_SIMD_WIDTH));
    return true;
}

bool rusticl_prepare_kernel(nir_shader *nir)
{
    NIR_PASS(_, nir, qn_cl_repair_fma);
    qn_cl_choose_calls(nir);
    NIR_PASS(_, nir, qn_nir_lower_calls);
    nir_shader_intrinsics_pass(nir, count_own_subgroup, nir_metadata_control_flow, NULL);
    return true;
}
