/* Writes and copies runs of descriptors. */
#include "driver/vulkan/descriptor_set.h"
#include "vk_descriptor_update_template.h"

/* A place in a set. A run that passes the end of a binding goes on in the next. */
struct cursor {
    const struct qn_vk_set_contents *set;
    const struct qn_vk_binding *binding;
    uint32_t element;
};

static struct cursor cursor_at(const struct qn_vk_set_contents *set, uint32_t binding,
                               uint32_t element)
{
    return (struct cursor){set, &set->layout->bindings[binding], element};
}

/* Gives the descriptor at the cursor, and moves on. */
static uint8_t *take(struct cursor *cursor)
{
    while (cursor->element >= cursor->binding->count)
        cursor->element -= cursor->binding++->count;
    const struct qn_vk_binding *binding = cursor->binding;
    uint8_t *memory = qn_vk_is_dynamic(binding->type) ? (uint8_t *)cursor->set->dynamic_buffers
                                                      : cursor->set->map;
    return memory + binding->offset_B + (size_t)cursor->element++ * binding->stride_B;
}

static void write_run(const struct qn_vk_device *device, const struct qn_vk_set_contents *set,
                      const struct vk_descriptor_template_entry *run, const void *data)
{
    struct cursor cursor = cursor_at(set, run->binding, run->array_element);
    const uint8_t *info = (const uint8_t *)data + run->offset;
    for (uint32_t i = 0; i < run->array_count; i++) {
        uint8_t *out = take(&cursor);
        if (run->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
            *out = info[i];
        else
            qn_vk_write_descriptor(device, out, run->type, info + i * run->stride,
                                   cursor.binding->has_immutable_samplers);
    }
}

void qn_vk_apply_write(const struct qn_vk_device *device, const struct qn_vk_set_contents *set,
                       const VkWriteDescriptorSet *write)
{
    struct vk_descriptor_template_entry run = {write->descriptorType, write->dstBinding,
                                               write->dstArrayElement, write->descriptorCount,
                                               .stride = sizeof(VkDescriptorImageInfo)};
    const VkWriteDescriptorSetInlineUniformBlock *block;
    const VkWriteDescriptorSetAccelerationStructureKHR *structures;
    const void *data = write->pImageInfo;

    switch (write->descriptorType) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
        data = write->pTexelBufferView;
        run.stride = sizeof(VkBufferView);
        break;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
        data = write->pBufferInfo;
        run.stride = sizeof(VkDescriptorBufferInfo);
        break;
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK:
        block = vk_find_struct_const(write->pNext, WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK);
        data = block->pData;
        break;
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
        structures =
            vk_find_struct_const(write->pNext, WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR);
        data = structures->pAccelerationStructures;
        run.stride = sizeof(VkAccelerationStructureKHR);
        break;
    default:
        break;
    }
    write_run(device, set, &run, data);
}

void qn_vk_apply_template(const struct qn_vk_device *device, const struct qn_vk_set_contents *set,
                          const struct vk_descriptor_update_template *template, const void *data)
{
    for (uint32_t i = 0; i < template->entry_count; i++)
        write_run(device, set, &template->entries[i], data);
}

static const struct qn_vk_set_contents *contents_of(VkDescriptorSet set)
{
    return &qn_vk_set_from_handle(set)->contents;
}

/* Mutable descriptors may be longer than what they hold. An immutable sampler stays. */
static void apply_copy(const VkCopyDescriptorSet *copy)
{
    struct cursor from =
        cursor_at(contents_of(copy->srcSet), copy->srcBinding, copy->srcArrayElement);
    struct cursor to =
        cursor_at(contents_of(copy->dstSet), copy->dstBinding, copy->dstArrayElement);
    for (uint32_t i = 0; i < copy->descriptorCount; i++) {
        const uint8_t *source = take(&from);
        uint8_t *target = take(&to);
        memmove(
            target, source,
            MIN2(from.binding->stride_B, to.binding->stride_B) -
                (to.binding->has_immutable_samplers ? sizeof(struct qn_vk_sampler_descriptor) : 0));
    }
}

void qn_vk_UpdateDescriptorSets(VkDevice device, uint32_t write_count,
                                const VkWriteDescriptorSet *writes, uint32_t copy_count,
                                const VkCopyDescriptorSet *copies)
{
    for (uint32_t i = 0; i < write_count; i++)
        qn_vk_apply_write(qn_vk_device_from_handle(device), contents_of(writes[i].dstSet),
                          &writes[i]);
    for (uint32_t i = 0; i < copy_count; i++)
        apply_copy(&copies[i]);
}

void qn_vk_UpdateDescriptorSetWithTemplate(VkDevice device, VkDescriptorSet set,
                                           VkDescriptorUpdateTemplate template, const void *data)
{
    qn_vk_apply_template(qn_vk_device_from_handle(device), contents_of(set),
                         vk_descriptor_update_template_from_handle(template), data);
}
