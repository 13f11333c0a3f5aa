/* VkDescriptorPool: one BO, from which sets are cut. */
#include "driver/device/heap.h"
#include "driver/vulkan/descriptor_set.h"

struct qn_vk_descriptor_pool {
    struct vk_object_base base;
    struct qn_bo *bo;
    struct qn_heap heap;
    uint64_t free_B;
    uint32_t free_sets;
    struct list_head sets;
};

VK_DEFINE_NONDISP_HANDLE_CASTS(qn_vk_descriptor_pool, base, VkDescriptorPool,
                               VK_OBJECT_TYPE_DESCRIPTOR_POOL)

/* At worst each descriptor, and each inline block, is a binding with padding of its own. */
static uint64_t pool_size_B(const VkDescriptorPoolCreateInfo *info)
{
    const VkDescriptorPoolInlineUniformBlockCreateInfo *blocks =
        vk_find_struct_const(info->pNext, DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO);
    uint64_t size_B =
        blocks ? (uint64_t)blocks->maxInlineUniformBlockBindings * QN_VK_SET_ALIGN_B : 0;

    for (uint32_t i = 0; i < info->poolSizeCount; i++) {
        const VkDescriptorPoolSize *entry = &info->pPoolSizes[i];
        uint32_t stride_B = qn_vk_entry_stride_B(entry->type, info->pNext, i);
        if (entry->type != VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
            stride_B = qn_vk_is_dynamic(entry->type) ? 0 : align(stride_B, QN_VK_SET_ALIGN_B);
        size_B += (uint64_t)entry->descriptorCount * stride_B;
    }
    return align64(MAX2(size_B, 1), QN_VK_SET_ALIGN_B);
}

static void free_set(struct vk_device *device, struct qn_vk_descriptor_pool *pool,
                     struct qn_vk_set *set)
{
    if (set->range) {
        pool->free_B += set->range->size_B;
        qn_heap_free(&pool->heap, set->range);
    }
    pool->free_sets++;
    list_del(&set->link);
    vk_descriptor_set_layout_unref(device, &set->contents.layout->vk);
    vk_object_free(device, NULL, set);
}

VkResult qn_vk_ResetDescriptorPool(VkDevice device, VkDescriptorPool handle,
                                   UNUSED VkDescriptorPoolResetFlags flags)
{
    VK_FROM_HANDLE(qn_vk_descriptor_pool, pool, handle);
    list_for_each_entry_safe(struct qn_vk_set, set, &pool->sets, link)
        free_set(vk_device_from_handle(device), pool, set);
    return VK_SUCCESS;
}

void qn_vk_DestroyDescriptorPool(VkDevice device, VkDescriptorPool handle,
                                 const VkAllocationCallbacks *allocator)
{
    VK_FROM_HANDLE(qn_vk_descriptor_pool, pool, handle);
    if (!pool)
        return;
    qn_vk_ResetDescriptorPool(device, handle, 0);
    qn_heap_finish(&pool->heap);
    qn_bo_unref(pool->bo);
    vk_object_free(vk_device_from_handle(device), allocator, pool);
}

VkResult qn_vk_CreateDescriptorPool(VkDevice handle, const VkDescriptorPoolCreateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkDescriptorPool *out)
{
    VK_FROM_HANDLE(qn_vk_device, device, handle);
    struct qn_vk_descriptor_pool *pool =
        vk_object_zalloc(&device->vk, allocator, sizeof(*pool), VK_OBJECT_TYPE_DESCRIPTOR_POOL);
    if (!pool)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    list_inithead(&pool->sets);
    pool->free_sets = info->maxSets;
    pool->free_B = pool_size_B(info);
    pool->bo = qn_bo_create(device->gpu, pool->free_B, QN_WINDOW_GENERAL,
                            QN_BO_READ_ONLY | QN_BO_SHARES_PAGES);
    if (!pool->bo || !qn_heap_add(&pool->heap, pool->bo->address, pool->free_B)) {
        qn_vk_DestroyDescriptorPool(handle, qn_vk_descriptor_pool_to_handle(pool), allocator);
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    *out = qn_vk_descriptor_pool_to_handle(pool);
    return VK_SUCCESS;
}

static VkResult allocate_set(struct qn_vk_device *device, struct qn_vk_descriptor_pool *pool,
                             struct qn_vk_set_layout *layout, uint32_t variable_count,
                             VkDescriptorSet *out)
{
    const uint64_t size_B = qn_vk_set_size_B(layout, variable_count);
    if (!pool->free_sets || size_B > pool->free_B)
        return VK_ERROR_OUT_OF_POOL_MEMORY;
    struct qn_vk_set *set = vk_object_zalloc(
        &device->vk, NULL, sizeof(*set) + layout->dynamic_count * sizeof(*set->dynamic_buffers),
        VK_OBJECT_TYPE_DESCRIPTOR_SET);
    if (!set)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    set->range = size_B ? qn_heap_alloc(&pool->heap, size_B) : NULL;
    if (size_B && !set->range) {
        vk_object_free(&device->vk, NULL, set);
        return VK_ERROR_FRAGMENTED_POOL;
    }
    pool->free_sets--;
    pool->free_B -= size_B;
    list_addtail(&set->link, &pool->sets);

    vk_descriptor_set_layout_ref(&layout->vk);
    set->address = set->range ? set->range->address : pool->bo->address;
    set->contents = (struct qn_vk_set_contents){
        layout, (uint8_t *)pool->bo->map + (set->address - pool->bo->address),
        set->dynamic_buffers};
    memset(set->contents.map, 0, size_B);
    qn_vk_write_immutable_samplers(layout, set->contents.map, variable_count);
    *out = qn_vk_set_to_handle(set);
    return VK_SUCCESS;
}

VkResult qn_vk_FreeDescriptorSets(VkDevice device, VkDescriptorPool pool, uint32_t count,
                                  const VkDescriptorSet *sets)
{
    for (uint32_t i = 0; i < count; i++) {
        if (sets[i])
            free_set(vk_device_from_handle(device), qn_vk_descriptor_pool_from_handle(pool),
                     qn_vk_set_from_handle(sets[i]));
    }
    return VK_SUCCESS;
}

VkResult qn_vk_AllocateDescriptorSets(VkDevice device, const VkDescriptorSetAllocateInfo *info,
                                      VkDescriptorSet *sets)
{
    const VkDescriptorSetVariableDescriptorCountAllocateInfo *counts =
        vk_find_struct_const(info->pNext, DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
    for (uint32_t i = 0; i < info->descriptorSetCount; i++) {
        VkResult result = allocate_set(
            qn_vk_device_from_handle(device),
            qn_vk_descriptor_pool_from_handle(info->descriptorPool),
            qn_vk_set_layout_from_handle(info->pSetLayouts[i]),
            counts && counts->descriptorSetCount ? counts->pDescriptorCounts[i] : 0, &sets[i]);
        if (result != VK_SUCCESS) {
            qn_vk_FreeDescriptorSets(device, info->descriptorPool, i, sets);
            memset(sets, 0, info->descriptorSetCount * sizeof(VkDescriptorSet));
            return result;
        }
    }
    return VK_SUCCESS;
}
