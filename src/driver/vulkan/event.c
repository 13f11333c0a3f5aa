/* VkEvent: a word that the host or a kernel writes. */
#include "driver/runtime/copies.h"
#include "driver/vulkan/command_buffer.h"

struct qn_vk_event {
    struct vk_object_base base;
    struct qn_bo *bo; /* NULL if the host may not ask, since nothing else reads the word */
};

VK_DEFINE_NONDISP_HANDLE_CASTS(qn_vk_event, base, VkEvent, VK_OBJECT_TYPE_EVENT)

VkResult qn_vk_CreateEvent(VkDevice handle, const VkEventCreateInfo *info,
                           const VkAllocationCallbacks *allocator, VkEvent *out)
{
    VK_FROM_HANDLE(qn_vk_device, device, handle);
    struct qn_vk_event *event =
        vk_object_zalloc(&device->vk, allocator, sizeof(*event), VK_OBJECT_TYPE_EVENT);
    if (!event)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (!(info->flags & VK_EVENT_CREATE_DEVICE_ONLY_BIT)) {
        event->bo = qn_bo_create(device->gpu, sizeof(uint32_t), QN_WINDOW_GENERAL,
                                 QN_BO_ZEROED | QN_BO_SHARES_PAGES);
        if (!event->bo) {
            vk_object_free(&device->vk, allocator, event);
            return VK_ERROR_OUT_OF_DEVICE_MEMORY;
        }
    }
    *out = qn_vk_event_to_handle(event);
    return VK_SUCCESS;
}

void qn_vk_DestroyEvent(VkDevice device, VkEvent handle, const VkAllocationCallbacks *allocator)
{
    VK_FROM_HANDLE(qn_vk_event, event, handle);
    if (!event)
        return;
    qn_bo_unref(event->bo);
    vk_object_free(vk_device_from_handle(device), allocator, event);
}

static _Atomic uint32_t *word_of(VkEvent event)
{
    return qn_vk_event_from_handle(event)->bo->map;
}

VkResult qn_vk_GetEventStatus(VkDevice device, VkEvent event)
{
    if (*word_of(event))
        return VK_EVENT_SET;
    VkResult result = vk_device_check_status(vk_device_from_handle(device));
    return result == VK_SUCCESS ? VK_EVENT_RESET : result;
}

VkResult qn_vk_SetEvent(UNUSED VkDevice device, VkEvent event)
{
    *word_of(event) = true;
    return VK_SUCCESS;
}

VkResult qn_vk_ResetEvent(UNUSED VkDevice device, VkEvent event)
{
    *word_of(event) = false;
    return VK_SUCCESS;
}

static void record(VkCommandBuffer handle, VkEvent event_handle, uint32_t is_set)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    VK_FROM_HANDLE(qn_vk_event, event, event_handle);
    if (!event->bo)
        return;
    qn_vk_sum_counters(cmd);
    cmd->state.compute_awaits |= QN_VK_RENDERS;
    qn_job_fill(&cmd->job, event->bo->address, sizeof(is_set), &is_set, sizeof(is_set));
}

void qn_vk_CmdSetEvent2(VkCommandBuffer cmd, VkEvent event, UNUSED const VkDependencyInfo *info)
{
    record(cmd, event, true);
}

void qn_vk_CmdResetEvent2(VkCommandBuffer cmd, VkEvent event, UNUSED VkPipelineStageFlags2 stages)
{
    record(cmd, event, false);
}
