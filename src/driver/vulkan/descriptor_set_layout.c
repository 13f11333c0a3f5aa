/* Lays descriptor sets out. */
#include "driver/vulkan/descriptor_set_layout.h"

#include "driver/vulkan/sampler.h"
#include "vk_alloc.h"

uint32_t qn_vk_entry_stride_B(VkDescriptorType type, const void *next, uint32_t index)
{
    const VkMutableDescriptorTypeCreateInfoEXT *mutable =
        vk_find_struct_const(next, MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT);
    if (type != VK_DESCRIPTOR_TYPE_MUTABLE_EXT || !mutable ||
        index >= mutable->mutableDescriptorTypeListCount)
        return qn_vk_descriptor_size_B(type);

    const VkMutableDescriptorTypeListEXT *list = &mutable->pMutableDescriptorTypeLists[index];
    uint32_t stride_B = 1;
    for (uint32_t i = 0; i < list->descriptorTypeCount; i++)
        stride_B = MAX2(stride_B, qn_vk_descriptor_size_B(list->pDescriptorTypes[i]));
    return stride_B;
}

static bool has_immutable_samplers(const VkDescriptorSetLayoutBinding *binding)
{
    return (binding->descriptorType == VK_DESCRIPTOR_TYPE_SAMPLER ||
            binding->descriptorType == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) &&
           binding->descriptorCount && binding->pImmutableSamplers;
}

static struct qn_vk_binding describe_binding(const VkDescriptorSetLayoutCreateInfo *info,
                                             uint32_t index)
{
    const VkDescriptorSetLayoutBindingFlagsCreateInfo *all_flags =
        vk_find_struct_const(info->pNext, DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
    const VkDescriptorBindingFlags flags =
        all_flags && all_flags->bindingCount ? all_flags->pBindingFlags[index] : 0;
    const VkDescriptorSetLayoutBinding *binding = &info->pBindings[index];
    return (struct qn_vk_binding){
        .type = binding->descriptorType,
        .count = binding->descriptorCount,
        .stride_B = qn_vk_entry_stride_B(binding->descriptorType, info->pNext, index),
        .has_immutable_samplers = has_immutable_samplers(binding),
        .is_variable = flags & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT,
        .is_partially_bound =
            (flags & VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT) ||
            (info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT),
    };
}

static void add_bindings(struct qn_vk_set_layout *layout,
                         const VkDescriptorSetLayoutCreateInfo *info)
{
    uint32_t sampler_count = 0;
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        struct qn_vk_binding *binding = &layout->bindings[info->pBindings[i].binding];
        *binding = describe_binding(info, i);
        if (!binding->has_immutable_samplers)
            continue;
        binding->first_sampler = sampler_count;
        for (uint32_t j = 0; j < binding->count; j++) {
            VK_FROM_HANDLE(qn_vk_sampler, sampler, info->pBindings[i].pImmutableSamplers[j]);
            struct qn_vk_immutable_sampler *kept = &layout->samplers[sampler_count++];
            kept->descriptor = sampler->descriptor;
            if (sampler->vk.ycbcr_conversion)
                memcpy(&kept->conversion, &sampler->vk.ycbcr_conversion->state,
                       sizeof(kept->conversion));
        }
    }
}

static uint64_t binding_size_B(const struct qn_vk_binding *binding, uint32_t count)
{
    return align64((uint64_t)binding->stride_B * MIN2(count, binding->count), QN_VK_SET_ALIGN_B);
}

static void place_bindings(struct qn_vk_set_layout *layout)
{
    for (uint32_t i = 0; i < layout->binding_count; i++) {
        struct qn_vk_binding *binding = &layout->bindings[i];
        if (qn_vk_is_dynamic(binding->type)) {
            binding->offset_B = layout->dynamic_count * binding->stride_B;
            layout->dynamic_count += binding->count;
        } else {
            binding->offset_B = layout->fixed_size_B;
            layout->fixed_size_B += binding->is_variable ? 0 : binding_size_B(binding, UINT32_MAX);
        }
    }
}

/* Shaders read samplers from the set, so only a conversion becomes code. */
static void hash_layout(struct qn_vk_set_layout *layout, uint32_t sampler_count)
{
    struct mesa_blake3 hash;
    _mesa_blake3_init(&hash);
    _mesa_blake3_update(&hash, layout->bindings, layout->binding_count * sizeof(*layout->bindings));
    for (uint32_t i = 0; i < sampler_count; i++) {
        _mesa_blake3_update(&hash, &layout->samplers[i].conversion,
                            sizeof(layout->samplers[i].conversion));
    }
    _mesa_blake3_final(&hash, layout->vk.blake3);
}

uint64_t qn_vk_set_size_B(const struct qn_vk_set_layout *layout, uint32_t variable_count)
{
    const struct qn_vk_binding *last =
        layout->binding_count ? &layout->bindings[layout->binding_count - 1] : NULL;
    return layout->fixed_size_B +
           (last && last->is_variable ? binding_size_B(last, variable_count) : 0);
}

void qn_vk_write_immutable_samplers(const struct qn_vk_set_layout *layout, uint8_t *set,
                                    uint32_t variable_count)
{
    for (uint32_t i = 0; i < layout->binding_count; i++) {
        const struct qn_vk_binding *binding = &layout->bindings[i];
        if (!binding->has_immutable_samplers)
            continue;
        /* A sampler is the last part of its descriptor. */
        uint8_t *out =
            set + binding->offset_B + binding->stride_B - sizeof(struct qn_vk_sampler_descriptor);
        for (uint32_t j = 0; j < MIN2(binding->count, binding->is_variable ? variable_count : ~0u);
             j++, out += binding->stride_B) {
            memcpy(out, &layout->samplers[binding->first_sampler + j].descriptor,
                   sizeof(struct qn_vk_sampler_descriptor));
        }
    }
}

static void destroy_layout(struct vk_device *device, struct vk_descriptor_set_layout *base)
{
    qn_bo_unref(qn_vk_set_layout(base)->embedded);
    vk_descriptor_set_layout_destroy(device, base);
}

static bool embed_samplers(struct qn_vk_device *device, struct qn_vk_set_layout *layout)
{
    layout->embedded = qn_bo_create(device->gpu, layout->fixed_size_B, QN_WINDOW_GENERAL,
                                    QN_BO_READ_ONLY | QN_BO_SHARES_PAGES);
    if (layout->embedded)
        qn_vk_write_immutable_samplers(layout, layout->embedded->map, 0);
    return layout->embedded;
}

VkResult qn_vk_CreateDescriptorSetLayout(VkDevice handle,
                                         const VkDescriptorSetLayoutCreateInfo *info,
                                         UNUSED const VkAllocationCallbacks *allocator,
                                         VkDescriptorSetLayout *out)
{
    VK_FROM_HANDLE(qn_vk_device, device, handle);
    uint32_t binding_count = 0, sampler_count = 0;
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        const VkDescriptorSetLayoutBinding *binding = &info->pBindings[i];
        binding_count = MAX2(binding_count, binding->binding + 1);
        sampler_count += has_immutable_samplers(binding) ? binding->descriptorCount : 0;
    }
    VK_MULTIALLOC(parts);
    VK_MULTIALLOC_DECL(&parts, struct qn_vk_set_layout, layout, 1);
    VK_MULTIALLOC_DECL(&parts, struct qn_vk_binding, bindings, binding_count);
    VK_MULTIALLOC_DECL(&parts, struct qn_vk_immutable_sampler, samplers, sampler_count);
    if (!vk_descriptor_set_layout_multizalloc(&device->vk, &parts))
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    layout->vk.destroy = destroy_layout;
    layout->binding_count = binding_count;
    layout->bindings = bindings;
    layout->samplers = samplers;
    add_bindings(layout, info);
    place_bindings(layout);
    hash_layout(layout, sampler_count);
    if ((info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_EMBEDDED_IMMUTABLE_SAMPLERS_BIT_EXT) &&
        !embed_samplers(device, layout)) {
        vk_descriptor_set_layout_unref(&device->vk, &layout->vk);
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    *out = qn_vk_set_layout_to_handle(layout);
    return VK_SUCCESS;
}

/* Shaders find a descriptor by a 31-bit offset. */
void qn_vk_GetDescriptorSetLayoutSupport(UNUSED VkDevice device,
                                         const VkDescriptorSetLayoutCreateInfo *info,
                                         VkDescriptorSetLayoutSupport *support)
{
    struct qn_vk_binding variable = {0};
    uint64_t fixed_B = 0, dynamic_count = 0;
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        const struct qn_vk_binding binding = describe_binding(info, i);
        if (binding.is_variable)
            variable = binding;
        else
            fixed_B += binding_size_B(&binding, UINT32_MAX);
        dynamic_count += qn_vk_is_dynamic(binding.type) ? binding.count : 0;
    }
    const uint64_t room_B = ROUND_DOWN_TO(INT32_MAX - MIN2(fixed_B, INT32_MAX), QN_VK_SET_ALIGN_B);
    uint32_t most = variable.is_variable ? room_B / variable.stride_B : 0;
    if (variable.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
        most = MIN2(most, QN_VK_MAX_INLINE_BLOCK_B);
    support->supported =
        room_B && dynamic_count <= QN_VK_MAX_DYNAMIC_BUFFERS && variable.count <= most;

    VkDescriptorSetVariableDescriptorCountLayoutSupport *counts =
        vk_find_struct(support->pNext, DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_LAYOUT_SUPPORT);
    if (counts)
        counts->maxVariableDescriptorCount = most;
}

void qn_vk_GetDescriptorSetLayoutSizeEXT(UNUSED VkDevice device, VkDescriptorSetLayout layout,
                                         VkDeviceSize *size_B)
{
    *size_B = qn_vk_set_size_B(qn_vk_set_layout_from_handle(layout), UINT32_MAX);
}

void qn_vk_GetDescriptorSetLayoutBindingOffsetEXT(UNUSED VkDevice device,
                                                  VkDescriptorSetLayout layout, uint32_t binding,
                                                  VkDeviceSize *offset_B)
{
    *offset_B = qn_vk_set_layout_from_handle(layout)->bindings[binding].offset_B;
}
