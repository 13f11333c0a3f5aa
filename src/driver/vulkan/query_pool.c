/* VkQueryPool: an array of struct qn_query_slot, for occlusion or for timestamps. */
#include "driver/runtime/copies.h"
#include "driver/runtime/dispatch.h"
#include "driver/runtime/queries.h"
#include "driver/vulkan/command_buffer.h"
#include "util/os_time.h"
#include "vk_query_pool.h"

#define POLL_US 50

struct qn_vk_query_pool {
    struct vk_query_pool vk;
    struct qn_bo *bo;
    uint32_t timestamps_handle; /* by which commands name the BO; 0 for occlusion */
};

VK_DEFINE_NONDISP_HANDLE_CASTS(qn_vk_query_pool, vk.base, VkQueryPool, VK_OBJECT_TYPE_QUERY_POOL)

static uint64_t slot_address(VkQueryPool pool, uint32_t query)
{
    return qn_vk_query_pool_from_handle(pool)->bo->address + query * sizeof(struct qn_query_slot);
}

static struct qn_query_slot *mapped_slot(VkQueryPool pool, uint32_t query)
{
    return (struct qn_query_slot *)qn_vk_query_pool_from_handle(pool)->bo->map + query;
}

void qn_vk_DestroyQueryPool(VkDevice device_handle, VkQueryPool handle,
                            const VkAllocationCallbacks *allocator)
{
    VK_FROM_HANDLE(qn_vk_device, device, device_handle);
    VK_FROM_HANDLE(qn_vk_query_pool, pool, handle);
    if (!pool)
        return;
    if (pool->timestamps_handle)
        qn_device_unbind_timestamps(device->gpu, pool->timestamps_handle);
    qn_bo_unref(pool->bo);
    vk_query_pool_destroy(&device->vk, allocator, &pool->vk);
}

VkResult qn_vk_CreateQueryPool(VkDevice handle, const VkQueryPoolCreateInfo *info,
                               const VkAllocationCallbacks *allocator, VkQueryPool *out)
{
    VK_FROM_HANDLE(qn_vk_device, device, handle);
    const bool is_timed = info->queryType == VK_QUERY_TYPE_TIMESTAMP;
    struct qn_vk_query_pool *pool =
        vk_query_pool_create(&device->vk, info, allocator, sizeof(*pool));
    if (!pool)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    pool->bo = qn_bo_create(device->gpu, info->queryCount * sizeof(struct qn_query_slot),
                            QN_WINDOW_GENERAL, QN_BO_ZEROED | (is_timed ? 0 : QN_BO_SHARES_PAGES));
    if (pool->bo && is_timed)
        pool->timestamps_handle = qn_bo_bind_timestamps(pool->bo);
    if (!pool->bo || (is_timed && !pool->timestamps_handle)) {
        qn_vk_DestroyQueryPool(handle, qn_vk_query_pool_to_handle(pool), allocator);
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    *out = qn_vk_query_pool_to_handle(pool);
    return VK_SUCCESS;
}

/* ---- On the host ---- */

void qn_vk_ResetQueryPool(UNUSED VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count)
{
    memset(mapped_slot(pool, first), 0, count * sizeof(struct qn_query_slot));
}

static bool is_available(const struct qn_query_slot *slot)
{
    return p_atomic_read(&slot->is_summed) || p_atomic_read(&slot->value);
}

static void put_result(void *out, unsigned index, uint64_t value, VkQueryResultFlags flags)
{
    if (flags & VK_QUERY_RESULT_64_BIT)
        ((uint64_t *)out)[index] = value;
    else
        ((uint32_t *)out)[index] = (uint32_t)value;
}

VkResult qn_vk_GetQueryPoolResults(VkDevice device, VkQueryPool pool, uint32_t first,
                                   uint32_t count, UNUSED size_t size_B, void *data,
                                   VkDeviceSize stride_B, VkQueryResultFlags flags)
{
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        const struct qn_query_slot *slot = mapped_slot(pool, first + i);
        void *out = (uint8_t *)data + i * stride_B;
        bool is_ready;

        while (!(is_ready = is_available(slot))) {
            if (vk_device_check_status(vk_device_from_handle(device)) != VK_SUCCESS)
                return VK_ERROR_DEVICE_LOST;
            if (!(flags & VK_QUERY_RESULT_WAIT_BIT))
                break;
            os_time_sleep(POLL_US);
        }
        if (is_ready || (flags & VK_QUERY_RESULT_PARTIAL_BIT))
            put_result(out, 0, is_ready ? p_atomic_read(&slot->value) : 0, flags);
        if (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT)
            put_result(out, 1, is_ready, flags);
        if (!is_ready)
            result = VK_NOT_READY;
    }
    return result;
}

/* ---- Occlusion ---- */

/* A query in a pass with views stands for one query for each. */
static unsigned views_of(const struct qn_vk_command_buffer *cmd)
{
    return MAX2(util_bitcount(cmd->state.rendering.view_mask), 1);
}

static uint32_t counter_count(const struct qn_vk_command_buffer *cmd)
{
    return util_dynarray_num_elements(&cmd->counters, uint64_t);
}

bool qn_vk_count_occlusion(struct qn_vk_command_buffer *cmd)
{
    struct qn_vk_occlusion *occlusion = &cmd->state.occlusion;
    cmd->state.graphics.draw_state.occlusion = occlusion->mode;
    if (occlusion->mode == QN_HW_OCCLUSION_OFF || occlusion->has_counter)
        return true;

    if (!occlusion->array || occlusion->used == QN_COUNTERS_PER_PASS) {
        if (cmd->pass.occlusion_address)
            return false;
        occlusion->array = qn_job_create_counters(&cmd->job);
        occlusion->used = 0;
    }
    const uint64_t address = occlusion->array + occlusion->used * sizeof(uint64_t);
    qn_vk_append(cmd, &cmd->counters, &address, sizeof(address));
    cmd->pass.occlusion_address = occlusion->array;
    cmd->state.graphics.draw_state.occlusion_index = occlusion->used++;
    occlusion->has_counter = true;
    return true;
}

void qn_vk_CmdBeginQuery(VkCommandBuffer handle, UNUSED VkQueryPool pool, UNUSED uint32_t query,
                         VkQueryControlFlags flags)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    struct qn_vk_occlusion *occlusion = &cmd->state.occlusion;
    occlusion->mode =
        flags & VK_QUERY_CONTROL_PRECISE_BIT ? QN_HW_OCCLUSION_COUNT : QN_HW_OCCLUSION_BOOLEAN;
    occlusion->has_counter = false;
    occlusion->first = counter_count(cmd);
}

/* The first view's query gets the whole count. */
void qn_vk_CmdEndQuery(VkCommandBuffer handle, VkQueryPool pool, uint32_t query)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    struct qn_vk_occlusion *occlusion = &cmd->state.occlusion;
    occlusion->mode = QN_HW_OCCLUSION_OFF;
    for (unsigned i = 0; i < views_of(cmd); i++) {
        const struct qn_counter_sum sum = {slot_address(pool, query + i), occlusion->first,
                                           i ? 0 : counter_count(cmd) - occlusion->first};
        qn_vk_append(cmd, &cmd->sums, &sum, sizeof(sum));
    }
}

void qn_vk_sum_counters(struct qn_vk_command_buffer *cmd)
{
    if (!cmd->sums.size)
        return;
    cmd->state.compute_awaits |= QN_VK_RENDERS;
    qn_job_sum_counters(&cmd->job, cmd->sums.data,
                        util_dynarray_num_elements(&cmd->sums, struct qn_counter_sum),
                        cmd->counters.data, counter_count(cmd));
    util_dynarray_clear(&cmd->sums);
    if (cmd->state.occlusion.mode == QN_HW_OCCLUSION_OFF)
        util_dynarray_clear(&cmd->counters);
}

/* ---- Timestamps ---- */

/* The firmware notes the time only as a command ends. The last one serves if it has no timestamp
 * yet, once it waits for all before it. */
static void write_timestamp(struct qn_vk_command_buffer *cmd, struct drm_asahi_timestamp place)
{
    qn_vk_end_dispatches(cmd);
    while (!cmd->job.out_of_memory) {
        if (cmd->commands.size) {
            struct qn_vk_command *last =
                util_dynarray_top_ptr(&cmd->commands, struct qn_vk_command);
            struct drm_asahi_timestamp *end =
                last->kind == QN_VK_RENDERS ? &last->render.ts_frag.end : &last->compute.ts.end;
            if (!end->handle) {
                *end = place;
                last->awaited = QN_VK_BOTH_KINDS;
                return;
            }
        }
        qn_job_run_nothing(&cmd->job);
        qn_vk_end_dispatches(cmd);
    }
}

void qn_vk_write_waiting_timestamps(struct qn_vk_command_buffer *cmd)
{
    util_dynarray_foreach(&cmd->timestamps, struct drm_asahi_timestamp, place)
        write_timestamp(cmd, *place);
    util_dynarray_clear(&cmd->timestamps);
}

void qn_vk_CmdWriteTimestamp2(VkCommandBuffer handle, UNUSED VkPipelineStageFlags2 stage,
                              VkQueryPool pool, uint32_t query)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    for (unsigned i = 0; i < views_of(cmd); i++) {
        const struct drm_asahi_timestamp place = {
            qn_vk_query_pool_from_handle(pool)->timestamps_handle,
            (query + i) * (uint32_t)sizeof(struct qn_query_slot)};
        qn_vk_append(cmd, &cmd->timestamps, &place, sizeof(place));
    }
    if (!cmd->state.rendering.target.layers)
        qn_vk_write_waiting_timestamps(cmd);
}

/* ---- On the GPU. These follow all earlier work on their queries, with no barrier. ---- */

static void await_queries(struct qn_vk_command_buffer *cmd)
{
    qn_vk_sum_counters(cmd);
    cmd->state.compute_awaits |= QN_VK_RENDERS;
}

void qn_vk_CmdResetQueryPool(VkCommandBuffer handle, VkQueryPool pool, uint32_t first,
                             uint32_t count)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    const uint32_t zero = 0;
    await_queries(cmd);
    qn_job_fill(&cmd->job, slot_address(pool, first), count * sizeof(struct qn_query_slot), &zero,
                sizeof(zero));
}

void qn_vk_CmdCopyQueryPoolResults(VkCommandBuffer handle, VkQueryPool pool, uint32_t first,
                                   uint32_t count, VkBuffer buffer, VkDeviceSize offset_B,
                                   VkDeviceSize stride_B, VkQueryResultFlags flags)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    const struct qn_slot_copy copy = {
        .to = qn_vk_buffer_address(buffer, offset_B),
        .from = slot_address(pool, first),
        .stride_B = stride_B,
        .words = flags & VK_QUERY_RESULT_64_BIT ? 2 : 1,
        .writes_unfinished = !!(flags & VK_QUERY_RESULT_PARTIAL_BIT),
        .writes_availability = !!(flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT),
    };
    await_queries(cmd);
    qn_job_copy_slots(&cmd->job, &copy, count);
}
