/* Orders the passes, and lowers variables, constants and system values. */
#include "driver/compiler/passes/passes.h"
#include "driver/vulkan/lowering.h"
#include "nir_xfb_info.h"

/* An index is clamped to its array, so that a descriptor can be loaded ahead of the branch that
 * uses it. */
struct qn_vk_place qn_vk_find_descriptor(nir_builder *b, const struct qn_vk_lowering *lowering,
                                         unsigned set, unsigned number, nir_def *index)
{
    const struct qn_vk_binding *binding =
        &qn_vk_set_layout(lowering->info->set_layouts[set])->bindings[number];
    const unsigned table_B =
        set * sizeof(struct qn_vk_set_addresses) +
        (qn_vk_is_dynamic(binding->type) ? offsetof(struct qn_vk_set_addresses, dynamic_buffers)
                                         : 0);
    nir_def *base = qn_load_table_words(b, qn_load_root(b, QN_VK_ROOT_SETS),
                                        nir_imm_int(b, (int)table_B), 0, 2);

    index = nir_umin_imm(b, nir_u2u32(b, index), MAX2(binding->count, 1) - 1);
    return (struct qn_vk_place){
        .binding = binding,
        .base = nir_pack_64_2x32(b, base),
        .offset_B =
            nir_iadd_imm_nuw(b, nir_imul_imm(b, index, binding->stride_B), binding->offset_B),
        .is_always_mapped = !binding->is_variable,
    };
}

nir_def *qn_vk_load_descriptor(nir_builder *b, const struct qn_vk_place *place, unsigned offset_B,
                               unsigned words)
{
    return (place->is_always_mapped ? qn_load_table_words : qn_load_constant_words)(
        b, place->base, nir_iadd_imm_nuw(b, place->offset_B, offset_B), 0, words);
}

static nir_def *load_constants(nir_builder *b, nir_def *offset_B, unsigned words)
{
    return qn_load_table_words(b, qn_load_root(b, QN_VK_ROOT_CONSTANTS), offset_B, 0, words);
}

#define LOAD_CONSTANT(b, member)                                                                   \
    load_constants(b, nir_imm_int(b, offsetof(struct qn_vk_constants, member)),                    \
                   sizeof(((struct qn_vk_constants *)0)->member) / sizeof(uint32_t))

static nir_def *load_pushed(nir_builder *b, const nir_intrinsic_instr *load)
{
    const unsigned words = load->def.num_components;
    nir_def *offset_B = nir_umin_imm(b, nir_iadd_imm(b, load->src[0].ssa, nir_intrinsic_base(load)),
                                     QN_VK_MAX_PUSH_CONSTANTS_B - words * sizeof(uint32_t));
    return load_constants(
        b, nir_iadd_imm_nuw(b, offset_B, offsetof(struct qn_vk_constants, pushed)), words);
}

static bool lower_value(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    nir_def *value;

    b->cursor = nir_before_instr(&intr->instr);
    switch (intr->intrinsic) {
    case nir_intrinsic_load_push_constant:
        value = load_pushed(b, intr);
        break;
    case nir_intrinsic_load_base_workgroup_id:
        value = nir_u2uN(b, LOAD_CONSTANT(b, base_workgroup), intr->def.bit_size);
        break;
    case nir_intrinsic_load_view_index:
        value = LOAD_CONSTANT(b, view_index);
        break;
    default:
        return false;
    }
    nir_def_replace(&intr->def, value);
    return true;
}

/* Leaves each descriptor's deref, and each constant index, in plain sight. */
static void simplify_variables(nir_shader *nir)
{
    NIR_PASS(_, nir, nir_lower_memcpy);
    NIR_PASS(_, nir, nir_lower_global_vars_to_local);
    NIR_PASS(_, nir, nir_split_var_copies);
    NIR_PASS(_, nir, nir_split_struct_vars, nir_var_function_temp);
    NIR_PASS(_, nir, nir_lower_var_copies);
    NIR_PASS(_, nir, nir_lower_vars_to_ssa);
    NIR_PASS(_, nir, nir_opt_remove_phis);
    NIR_PASS(_, nir, nir_copy_prop);
    NIR_PASS(_, nir, nir_opt_deref);
    NIR_PASS(_, nir, nir_opt_constant_folding);
    NIR_PASS(_, nir, nir_opt_dce);
    NIR_PASS(_, nir, nir_lower_memory_model);
}

static void shared_type_size(const struct glsl_type *type, unsigned *size_B, unsigned *alignment_B)
{
    *alignment_B = glsl_type_is_boolean(type) ? sizeof(uint32_t) : glsl_get_bit_size(type) / 8;
    *size_B = *alignment_B * glsl_get_vector_elements(type);
}

static void lower_compute(nir_shader *nir, const struct qn_vk_lowering *lowering)
{
    const nir_lower_compute_system_values_options options = {
        .has_base_workgroup_id = lowering->info->flags & VK_SHADER_CREATE_DISPATCH_BASE_BIT_EXT,
    };
    const unsigned chunk_B = 4 * sizeof(uint32_t);

    if (!nir->info.shared_memory_explicit_layout)
        NIR_PASS(_, nir, nir_lower_vars_to_explicit_types, nir_var_mem_shared, shared_type_size);
    NIR_PASS(_, nir, nir_lower_explicit_io, nir_var_mem_shared, nir_address_format_32bit_offset);
    if (nir->info.zero_initialize_shared_memory && nir->info.shared_size) {
        nir->info.shared_size = align(nir->info.shared_size, chunk_B);
        NIR_PASS(_, nir, nir_zero_initialize_shared_memory, nir->info.shared_size, chunk_B);
    }
    NIR_PASS(_, nir, nir_lower_compute_system_values, &options);
}

static void lower_interface(nir_shader *nir, struct qn_vk_lowering *lowering)
{
    nir_foreach_shader_in_variable(input, nir) {
        if (nir->info.stage == MESA_SHADER_VERTEX)
            input->data.driver_location = input->data.location - VERT_ATTRIB_GENERIC0;
        else if (lowering->facts.shades_samples)
            input->data.sample = true;
        /* A mesh shader's reader gives every corner its primitive's values. */
        if (input->data.per_primitive) {
            input->data.per_primitive = false;
            input->data.interpolation = INTERP_MODE_FLAT;
        }
    }
    if (nir->info.has_transform_feedback_varyings)
        nir_shader_gather_xfb_info(nir);
    nir_lower_io_passes(nir, false);
    NIR_PASS(_, nir, qn_nir_widen_io);
}

void qn_vk_lower_shader(nir_shader *nir, struct qn_vk_lowering *lowering)
{
    if (nir->info.stage == MESA_SHADER_FRAGMENT)
        lowering->facts.shades_samples |= nir->info.fs.uses_sample_shading;
    NIR_PASS(_, nir, nir_lower_continue_constructs);
    if (nir->info.stage == MESA_SHADER_COMPUTE)
        NIR_PASS(_, nir, qn_nir_lower_matrices);
    simplify_variables(nir);
    NIR_PASS(_, nir, nir_lower_system_values);
    NIR_PASS(_, nir, nir_lower_alu);
    if (gl_shader_stage_uses_workgroup(nir->info.stage))
        lower_compute(nir, lowering);
    else if (gl_shader_stage_is_rt(nir->info.stage))
        qn_prepare_ray_shader(nir);
    else
        lower_interface(nir, lowering);

    qn_vk_lower_images(nir, lowering);
    qn_vk_lower_buffers(nir, lowering);
    NIR_PASS(_, nir, nir_shader_intrinsics_pass, lower_value, nir_metadata_control_flow, NULL);
    NIR_PASS(_, nir, qn_lower_ray_queries, &lowering->device->traversal);
    if (gl_shader_stage_is_mesh(nir->info.stage))
        qn_lower_mesh_stage(nir, &lowering->facts.mesh);
    NIR_PASS(_, nir, nir_opt_dce);
    NIR_PASS(_, nir, nir_remove_dead_variables, ~(nir_var_shader_in | nir_var_shader_out), NULL);
    nir_shader_gather_info(nir, nir_shader_get_entrypoint(nir));
}
