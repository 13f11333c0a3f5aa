/*
 * Lowers uniform buffers, storage buffers and pointers to accesses of device memory.
 *
 * A pointer into a uniform buffer always shows its binding, so its loads can move to the preamble
 * wherever the binding is known to be good. A pointer into a storage buffer may be chosen as the
 * shader runs, so it carries its buffer's address and size.
 */
#include "driver/compiler/passes/passes.h"
#include "driver/vulkan/lowering.h"

#define SET_SHIFT 24
#define STRIDE_SHIFT 56
#define WORD_B 4

static bool is_uniform(const nir_intrinsic_instr *intr)
{
    return nir_intrinsic_desc_type(intr) == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
}

static bool is_structure(const nir_intrinsic_instr *intr)
{
    return nir_intrinsic_desc_type(intr) == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
}

/* An acceleration structure's index is its descriptor's address, with a stride in the top byte.
 *
 * A storage buffer's index is the two words of its set's address, a stride and an offset. It also
 * stands for a pointer to the whole block, and NIR may compare those without their third word. */
static nir_def *make_index(nir_builder *b, const struct qn_vk_lowering *lowering,
                           const nir_intrinsic_instr *intr)
{
    const unsigned set = nir_intrinsic_desc_set(intr), binding = nir_intrinsic_binding(intr);
    if (is_uniform(intr)) {
        return nir_vec3(b, nir_imm_int(b, (int)(set << SET_SHIFT | binding)), intr->src[0].ssa,
                        nir_imm_int(b, 0));
    }
    const struct qn_vk_place place =
        qn_vk_find_descriptor(b, lowering, set, binding, intr->src[0].ssa);
    if (is_structure(intr)) {
        return nir_ior_imm(b, nir_iadd(b, place.base, nir_u2u64(b, place.offset_B)),
                           (uint64_t)place.binding->stride_B << STRIDE_SHIFT);
    }
    return nir_vec4(b, nir_unpack_64_2x32_split_x(b, place.base),
                    nir_unpack_64_2x32_split_y(b, place.base),
                    nir_imm_int(b, (int)place.binding->stride_B), place.offset_B);
}

static nir_def *move_index(nir_builder *b, const nir_intrinsic_instr *intr)
{
    nir_def *index = intr->src[0].ssa, *step = nir_u2u32(b, intr->src[1].ssa);
    const unsigned word = is_uniform(intr) ? 1 : 3;
    if (is_structure(intr))
        return nir_iadd(b, index,
                        nir_imul(b, nir_u2u64(b, step), nir_ushr_imm(b, index, STRIDE_SHIFT)));
    if (!is_uniform(intr))
        step = nir_imul(b, step, nir_channel(b, index, 2));
    return nir_vector_insert_imm(b, index, nir_iadd(b, nir_channel(b, index, word), step), word);
}

static bool lower_index(nir_builder *b, nir_intrinsic_instr *intr, void *lowering)
{
    b->cursor = nir_before_instr(&intr->instr);
    if (intr->intrinsic == nir_intrinsic_vulkan_resource_index)
        nir_def_replace(&intr->def, make_index(b, lowering, intr));
    else if (intr->intrinsic == nir_intrinsic_vulkan_resource_reindex)
        nir_def_replace(&intr->def, move_index(b, intr));
    else
        return false;
    return true;
}

static struct qn_vk_place find_indexed(nir_builder *b, const struct qn_vk_lowering *lowering,
                                       nir_src index)
{
    const nir_intrinsic_instr *first = nir_src_as_intrinsic(index);
    if (first && first->intrinsic == nir_intrinsic_vulkan_resource_index) {
        return qn_vk_find_descriptor(b, lowering, nir_intrinsic_desc_set(first),
                                     nir_intrinsic_binding(first), first->src[0].ssa);
    }
    if (index.ssa->bit_size == 64) {
        return (struct qn_vk_place){.base =
                                        nir_iand_imm(b, index.ssa, BITFIELD64_MASK(STRIDE_SHIFT)),
                                    .offset_B = nir_imm_int(b, 0)};
    }
    return (struct qn_vk_place){.base = nir_pack_64_2x32(b, nir_trim_vector(b, index.ssa, 2)),
                                .offset_B = nir_channel(b, index.ssa, 3)};
}

/* A storage buffer's descriptor is the first three words of a pointer to its start. */
static bool lower_descriptor(nir_builder *b, nir_intrinsic_instr *intr, void *lowering)
{
    if (intr->intrinsic != nir_intrinsic_load_vulkan_descriptor)
        return false;
    b->cursor = nir_before_instr(&intr->instr);
    if (is_uniform(intr)) {
        nir_def_replace(&intr->def, intr->src[0].ssa);
    } else {
        const struct qn_vk_place place = find_indexed(b, lowering, intr->src[0]);
        nir_def_replace(
            &intr->def,
            is_structure(intr)
                ? nir_pack_64_2x32(b, qn_vk_load_descriptor(b, &place, 0, 2))
                : nir_pad_vector_imm_int(b, qn_vk_load_descriptor(b, &place, 0, 3), 0, 4));
    }
    return true;
}

/* A checked load stays inside a good descriptor's buffer, and so may be hoisted. */
static struct qn_buffer_location
locate_uniforms(nir_builder *b, UNUSED const nir_intrinsic_instr *access, nir_src index, void *data)
{
    const struct qn_vk_lowering *lowering = data;
    const uint32_t name = nir_scalar_as_uint(nir_scalar_resolved(index.ssa, 0));
    const struct qn_vk_place place =
        qn_vk_find_descriptor(b, lowering, name >> SET_SHIFT, name & BITFIELD_MASK(SET_SHIFT),
                              nir_channel(b, index.ssa, 1));
    const struct qn_vk_binding *binding = place.binding;

    if (binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) {
        return (struct qn_buffer_location){
            .address = nir_iadd_imm(b, place.base, binding->offset_B),
            .size_B = nir_imm_int(b, (int)align(binding->count, QN_VK_SET_ALIGN_B)),
            .is_checked = true,
            .is_always_mapped = place.is_always_mapped,
        };
    }
    nir_def *descriptor = qn_vk_load_descriptor(b, &place, 0, 3);
    const bool is_good = place.is_always_mapped && !binding->is_partially_bound &&
                         binding->type != VK_DESCRIPTOR_TYPE_MUTABLE_EXT;
    return (struct qn_buffer_location){
        .address = nir_pack_64_2x32(b, nir_trim_vector(b, descriptor, 2)),
        .size_B = nir_channel(b, descriptor, 2),
        .is_checked =
            is_good || lowering->robustness.null_uniform_buffer_descriptor ||
            lowering->robustness.uniform_buffers != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED,
        .is_always_mapped = is_good,
    };
}

static bool zero_outside(nir_builder *b, nir_intrinsic_instr *load, void *lowering)
{
    if (load->intrinsic != nir_intrinsic_load_ubo)
        return false;
    b->cursor = nir_after_instr(&load->instr);
    nir_def *size_B = locate_uniforms(b, load, load->src[0], lowering).size_B;
    nir_def *value =
        nir_bcsel(b, nir_ult(b, load->src[1].ssa, size_B), &load->def, nir_imm_int(b, 0));
    nir_def_rewrite_uses_after(&load->def, value, value->parent_instr);
    return true;
}

/* Constants are read in words. A load that may cross the end of a robust buffer, which is a
 * multiple of QN_VK_BUFFER_ALIGN_B, is split there. */
static nir_mem_access_size_align fit_to_words(nir_intrinsic_op op, uint8_t size_B,
                                              UNUSED uint8_t bit_size, uint32_t align_mul,
                                              uint32_t align_offset, UNUSED bool offset_is_const,
                                              UNUSED enum gl_access_qualifier access,
                                              const void *is_robust)
{
    unsigned most_B = QN_VK_BUFFER_ALIGN_B;
    if (nir_combined_align(align_mul, align_offset) < WORD_B) {
        most_B = WORD_B;
    } else if (op == nir_intrinsic_load_ubo && *(const bool *)is_robust) {
        const unsigned block_B = MIN2(align_mul, QN_VK_BUFFER_ALIGN_B);
        most_B = block_B - align_offset % block_B;
    }
    return (nir_mem_access_size_align){
        .num_components = DIV_ROUND_UP(MIN2(size_B, most_B), WORD_B),
        .bit_size = 32,
        .align = WORD_B,
        .shift = nir_mem_access_shift_method_scalar,
    };
}

void qn_vk_lower_buffers(nir_shader *nir, struct qn_vk_lowering *lowering)
{
    bool is_robust = lowering->robustness.uniform_buffers ==
                     VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2;
    const nir_lower_mem_access_bit_sizes_options words = {
        .callback = fit_to_words,
        .modes = nir_var_mem_ubo | nir_var_mem_push_const,
        .cb_data = &is_robust,
    };

    NIR_PASS(_, nir, nir_lower_explicit_io, nir_var_mem_push_const,
             nir_address_format_32bit_offset);
    NIR_PASS(_, nir, nir_lower_explicit_io, nir_var_mem_ubo, QN_VK_UNIFORM_ADDRESSES);
    NIR_PASS(_, nir, nir_lower_explicit_io, nir_var_mem_ssbo,
             qn_vk_storage_addresses(lowering->info->robustness));
    NIR_PASS(_, nir, nir_lower_explicit_io, nir_var_mem_global | nir_var_mem_constant,
             nir_address_format_64bit_global);
    NIR_PASS(_, nir, nir_shader_intrinsics_pass, lower_descriptor, nir_metadata_control_flow,
             lowering);
    NIR_PASS(_, nir, nir_shader_intrinsics_pass, lower_index, nir_metadata_control_flow, lowering);

    NIR_PASS(_, nir, nir_lower_mem_access_bit_sizes, &words);
    if (is_robust)
        NIR_PASS(_, nir, nir_shader_intrinsics_pass, zero_outside, nir_metadata_control_flow,
                 lowering);
    NIR_PASS(_, nir, qn_nir_lower_buffers, locate_uniforms, lowering);
}
