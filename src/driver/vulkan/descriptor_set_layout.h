/* VkDescriptorSetLayout: where each binding lies in a set. */
#pragma once

#include "driver/vulkan/descriptors.h"
#include "vk_descriptor_set_layout.h"
#include "vk_ycbcr_conversion.h"

/* Has no padding, and is hashed as bytes. */
struct qn_vk_binding {
    VkDescriptorType type;
    uint32_t count; /* 0 for a number that is not used; bytes, of an inline block */
    /* Of a dynamic buffer, among those of the set; else in the set's memory. */
    uint32_t offset_B, stride_B;
    uint32_t first_sampler; /* among the layout's */
    bool has_immutable_samplers;
    bool is_variable;        /* A set may have fewer descriptors. */
    bool is_partially_bound; /* A descriptor that no invocation uses may hold anything. */
    uint8_t padding;
};

struct qn_vk_immutable_sampler {
    struct qn_vk_sampler_descriptor descriptor;
    struct vk_ycbcr_conversion_state conversion; /* with an undefined format for none */
};

struct qn_vk_set_layout {
    struct vk_descriptor_set_layout vk;
    uint32_t binding_count;
    struct qn_vk_binding *bindings; /* by number */
    struct qn_vk_immutable_sampler *samplers;
    uint32_t fixed_size_B; /* without a binding of variable size, which comes last */
    uint32_t dynamic_count;
    struct qn_bo *embedded; /* the one set of a layout of embedded samplers */
};

VK_DEFINE_NONDISP_HANDLE_CASTS(qn_vk_set_layout, vk.base, VkDescriptorSetLayout,
                               VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT)

static inline struct qn_vk_set_layout *qn_vk_set_layout(struct vk_descriptor_set_layout *base)
{
    return container_of(base, struct qn_vk_set_layout, vk);
}

/* `variable_count` is that of a binding of variable size, and is clamped to the layout's. */
uint64_t qn_vk_set_size_B(const struct qn_vk_set_layout *layout, uint32_t variable_count);
void qn_vk_write_immutable_samplers(const struct qn_vk_set_layout *layout, uint8_t *set,
                                    uint32_t variable_count);

/* The size of one descriptor of entry `index` of a list of bindings or of pool sizes, whose
 * structure has the chain `next`. */
uint32_t qn_vk_entry_stride_B(VkDescriptorType type, const void *next, uint32_t index);
