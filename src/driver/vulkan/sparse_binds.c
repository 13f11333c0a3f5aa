/* Binds the memory of sparse resources in the order of the queue.
 *
 * The kernel's interface binds at once and takes no fences, so the CPU must do the waiting. It does
 * that on the queue's thread, and the application goes on. */
#include "driver/device/timeline.h"
#include "driver/vulkan/sparse.h"
#include "hw/platform.h"
#include "vk_common_entrypoints.h"

VkResult qn_vk_QueueBindSparse(VkQueue queue, uint32_t count, const VkBindSparseInfo *infos,
                               VkFence fence)
{
    VkResult result = vk_queue_enable_submit_thread(vk_queue_from_handle(queue));
    return result == VK_SUCCESS ? vk_common_QueueBindSparse(queue, count, infos, fence) : result;
}

static const struct qn_bo *bo_of(VkDeviceMemory memory)
{
    return memory ? qn_vk_memory_from_handle(memory)->bo : NULL;
}

static void bind_bytes(struct qn_sparse_binder *binder, const struct qn_sparse *sparse,
                       const VkSparseMemoryBind *bind)
{
    qn_sparse_bind(binder, sparse, bind->resourceOffset, align64(bind->size, QN_HW_PAGE_SIZE_B),
                   bo_of(bind->memory), bind->memoryOffset);
}

static void bind_opaque(struct qn_sparse_binder *binder, const struct qn_vk_image *image,
                        const VkSparseMemoryBind *bind)
{
    if (image->vk.create_flags & VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT) {
        const struct qn_sparse_blocks blocks = qn_vk_sparse_blocks(image);
        qn_sparse_bind_opaque(binder, image->sparse, &blocks, bind->resourceOffset, bind->size,
                              bo_of(bind->memory), bind->memoryOffset);
    } else {
        bind_bytes(binder, image->sparse, bind);
    }
}

static void bind_box(struct qn_sparse_binder *binder, const struct qn_vk_image *image,
                     const VkSparseImageMemoryBind *bind)
{
    const struct qn_sparse_blocks blocks = qn_vk_sparse_blocks(image);
    struct qn_image_region region = {
        .level = bind->subresource.mipLevel,
        .layer = bind->subresource.arrayLayer + bind->offset.z,
        .x_px = bind->offset.x,
        .y_px = bind->offset.y,
        .width_px = bind->extent.width,
        .height_px = bind->extent.height,
    };
    uint64_t offset_B = bind->memoryOffset;
    for (uint32_t slice = 0; slice < bind->extent.depth; slice++, region.layer++)
        offset_B = qn_sparse_bind_region(binder, image->sparse, &blocks, &region,
                                         bo_of(bind->memory), offset_B);
}

static int bind_all(const struct vk_queue_submit *submit)
{
    struct qn_sparse_binder binder = {0};
    for (uint32_t i = 0; i < submit->buffer_bind_count; i++) {
        const VkSparseBufferMemoryBindInfo *info = &submit->buffer_binds[i];
        for (uint32_t j = 0; j < info->bindCount; j++)
            bind_bytes(&binder, qn_vk_buffer_from_handle(info->buffer)->sparse, &info->pBinds[j]);
    }
    for (uint32_t i = 0; i < submit->image_opaque_bind_count; i++) {
        const VkSparseImageOpaqueMemoryBindInfo *info = &submit->image_opaque_binds[i];
        for (uint32_t j = 0; j < info->bindCount; j++)
            bind_opaque(&binder, qn_vk_image_from_handle(info->image), &info->pBinds[j]);
    }
    for (uint32_t i = 0; i < submit->image_bind_count; i++) {
        const VkSparseImageMemoryBindInfo *info = &submit->image_binds[i];
        for (uint32_t j = 0; j < info->bindCount; j++)
            bind_box(&binder, qn_vk_image_from_handle(info->image), &info->pBinds[j]);
    }
    return qn_sparse_binder_finish(&binder);
}

/* A kernel unmaps a page before it maps another there, and the texture unit must not meet it then.
 * Any queue may be using the resource, so all of them pause. The public kernel waits for them
 * anyway. Work that it has been given needs no later submission, so this cannot deadlock. */
static int bind_while_idle(struct qn_vk_device *device, const struct vk_queue_submit *submit)
{
    pthread_rwlock_wrlock(&device->binding_lock);
    for (unsigned i = 0; i < device->queue_count; i++) {
        if (device->queues[i].last)
            qn_fence_wait(device->queues[i].last, QN_WAIT_FOREVER);
    }
    const int error = bind_all(submit);
    pthread_rwlock_unlock(&device->binding_lock);
    return error;
}

VkResult qn_vk_bind_sparse(struct qn_vk_queue *queue, const struct vk_queue_submit *submit,
                           const struct qn_point *waits)
{
    int error = qn_timelines_wait(waits, submit->wait_count, 0, QN_WAIT_FOREVER);
    if (!error)
        error = bind_while_idle(qn_vk_device(queue->vk.base.device), submit);
    return error ? vk_queue_set_lost(&queue->vk, "a sparse binding failed: %s", strerror(-error))
                 : qn_vk_queue_check(queue);
}
