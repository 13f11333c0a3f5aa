/* The passes that take NIR from SPIR-V to the compiler's roots, addresses and handles
 * (compiler/bindings.h). They run before qn_preprocess_shader, so a source needs no layout. */
#pragma once

#include "driver/compiler/bindings.h"
#include "driver/vulkan/descriptor_set_layout.h"
#include "driver/vulkan/shader.h"
#include "vk_pipeline.h"

/* A pointer into a uniform buffer is (set and binding, array index, offset). */
#define QN_VK_UNIFORM_ADDRESSES nir_address_format_vec2_index_32bit_offset

static inline nir_address_format
qn_vk_storage_addresses(const struct vk_pipeline_robustness_state *robustness)
{
    return robustness->null_storage_buffer_descriptor ||
                   robustness->storage_buffers != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED
               ? nir_address_format_64bit_bounded_global
               : nir_address_format_64bit_global_32bit_offset;
}

struct qn_vk_lowering {
    struct qn_vk_device *device;
    const struct vk_shader_compile_info *info;
    struct vk_pipeline_robustness_state robustness;
    struct qn_vk_shader_facts facts;
};

void qn_vk_lower_shader(nir_shader *nir, struct qn_vk_lowering *lowering);
void qn_vk_lower_buffers(nir_shader *nir, struct qn_vk_lowering *lowering);
void qn_vk_lower_images(nir_shader *nir, struct qn_vk_lowering *lowering);

/* Where a shader finds one descriptor. */
struct qn_vk_place {
    const struct qn_vk_binding *binding;
    nir_def *base, *offset_B;
    bool is_always_mapped; /* as for qn_load_table_words */
};

struct qn_vk_place qn_vk_find_descriptor(nir_builder *b, const struct qn_vk_lowering *lowering,
                                         unsigned set, unsigned number, nir_def *index);
nir_def *qn_vk_load_descriptor(nir_builder *b, const struct qn_vk_place *place, unsigned offset_B,
                               unsigned words);
