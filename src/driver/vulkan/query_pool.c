/* VkQueryPool: an array of struct qn_query_slot, with one for each value of a query. */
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
    uint32_t timestamps_handle; /* by which commands name the BO; 0 for other queries */
    uint32_t values;            /* of a query */
};

VK_DEFINE_NONDISP_HANDLE_CASTS(qn_vk_query_pool, vk.base, VkQueryPool, VK_OBJECT_TYPE_QUERY_POOL)

static uint32_t values_of(VkQueryPool pool)
{
    return qn_vk_query_pool_from_handle(pool)->values;
}

static uint64_t queries_size_B(VkQueryPool pool, uint32_t count)
{
    return (uint64_t)count * values_of(pool) * sizeof(struct qn_query_slot);
}

static uint64_t slot_address(VkQueryPool pool, uint32_t query)
{
    return qn_vk_query_pool_from_handle(pool)->bo->address + queries_size_B(pool, query);
}

static struct qn_query_slot *mapped_slot(VkQueryPool pool, uint32_t query)
{
    return (struct qn_query_slot *)qn_vk_query_pool_from_handle(pool)->bo->map +
           (size_t)query * values_of(pool);
}

/* Lists what the values of a query are, as enum qn_geometry_counter, and returns how many there
 * are. That is 0 for occlusion and timestamps. */
static unsigned list_counted(const struct vk_query_pool *pool, uint32_t stream,
                             uint8_t counted[QN_GEOMETRY_COUNTERS])
{
    unsigned count = 0;
    if (pool->query_type == VK_QUERY_TYPE_PIPELINE_STATISTICS) {
        u_foreach_bit(i, pool->pipeline_statistics)
            counted[count++] = i;
    } else if (pool->query_type == VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT) {
        counted[count++] = QN_COUNT_WRITTEN + stream;
        counted[count++] = QN_COUNT_NEEDED + stream;
    } else if (pool->query_type == VK_QUERY_TYPE_PRIMITIVES_GENERATED_EXT) {
        counted[count++] = QN_COUNT_GENERATED + stream;
    } else if (pool->query_type == VK_QUERY_TYPE_MESH_PRIMITIVES_GENERATED_EXT) {
        counted[count++] = QN_COUNT_MESH_PRIMITIVES;
    }
    return count;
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

    uint8_t counted[QN_GEOMETRY_COUNTERS];
    pool->values = MAX2(list_counted(&pool->vk, 0, counted), 1);
    pool->bo = qn_bo_create(device->gpu,
                            queries_size_B(qn_vk_query_pool_to_handle(pool), info->queryCount),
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
    memset(mapped_slot(pool, first), 0, queries_size_B(pool, count));
}

static bool is_available(const struct qn_query_slot *slots, uint32_t count)
{
    bool is_ready = true;
    for (uint32_t i = 0; i < count; i++)
        is_ready &= p_atomic_read(&slots[i].is_summed) || p_atomic_read(&slots[i].value);
    return is_ready;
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

        while (!(is_ready = is_available(slot, values_of(pool)))) {
            if (vk_device_check_status(vk_device_from_handle(device)) != VK_SUCCESS)
                return VK_ERROR_DEVICE_LOST;
            if (!(flags & VK_QUERY_RESULT_WAIT_BIT))
                break;
            os_time_sleep(POLL_US);
        }
        for (uint32_t j = 0; j < values_of(pool); j++) {
            if (is_ready || (flags & VK_QUERY_RESULT_PARTIAL_BIT))
                put_result(out, j, is_ready ? p_atomic_read(&slot[j].value) : 0, flags);
        }
        if (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT)
            put_result(out, values_of(pool), is_ready, flags);
        if (!is_ready)
            result = VK_NOT_READY;
    }
    return result;
}

/* ---- Counting ---- */

/* A query in a pass with views stands for one query for each. */
static unsigned views_of(const struct qn_vk_command_buffer *cmd)
{
    return MAX2(util_bitcount(cmd->state.rendering.view_mask), 1);
}

static uint32_t counter_count(const struct qn_vk_command_buffer *cmd)
{
    return util_dynarray_num_elements(&cmd->counters, uint64_t);
}

static bool is_used_up(const struct qn_vk_counter_array *array)
{
    return !array->address || array->used == QN_COUNTERS_PER_PASS;
}

static uint64_t take_counter(struct qn_vk_command_buffer *cmd, struct qn_vk_counter_array *array)
{
    if (is_used_up(array))
        *array = (struct qn_vk_counter_array){.address = qn_job_create_counters(&cmd->job)};
    return array->address + array->used++ * sizeof(uint64_t);
}

static void add_occlusion_counter(struct qn_vk_command_buffer *cmd)
{
    const uint64_t address = take_counter(cmd, &cmd->state.occlusion.array);
    qn_vk_append(cmd, &cmd->occlusions, &address, sizeof(address));
}

bool qn_vk_count_occlusion(struct qn_vk_command_buffer *cmd)
{
    struct qn_vk_occlusion *occlusion = &cmd->state.occlusion;
    cmd->state.graphics.draw_state.occlusion = occlusion->mode;
    if (occlusion->mode == QN_HW_OCCLUSION_OFF || occlusion->has_counter)
        return true;

    if (!occlusion->is_reserved) {
        if (is_used_up(&occlusion->array) && cmd->pass.occlusion_address)
            return false;
        add_occlusion_counter(cmd);
    }
    cmd->pass.occlusion_address = occlusion->array.address;
    cmd->state.graphics.draw_state.occlusion_index = occlusion->array.used - 1;
    occlusion->has_counter = true;
    return true;
}

void qn_vk_reserve_occlusion(struct qn_vk_command_buffer *cmd, struct qn_vk_occlusion *later)
{
    if (cmd->state.occlusion.mode != QN_HW_OCCLUSION_OFF)
        add_occlusion_counter(cmd);
    *later = cmd->state.occlusion;
    later->is_reserved = true;
}

/* Vulkan allows one at a time, but vkd3d-proton opens as many as its program does. */
struct open_occlusion {
    uint64_t slot_address;
    size_t first_counter_B; /* in the command buffer's `occlusions` */
};

void qn_vk_CmdBeginQueryIndexedEXT(VkCommandBuffer handle, VkQueryPool pool, uint32_t query,
                                   VkQueryControlFlags flags, uint32_t stream)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    const struct vk_query_pool *base = &qn_vk_query_pool_from_handle(pool)->vk;
    struct qn_vk_state *state = &cmd->state;
    uint8_t counted[QN_GEOMETRY_COUNTERS];

    if (base->query_type == VK_QUERY_TYPE_OCCLUSION) {
        const struct open_occlusion open = {slot_address(pool, query), cmd->occlusions.size};
        qn_vk_append(cmd, &cmd->open_occlusions, &open, sizeof(open));
        if (state->occlusion.mode != QN_HW_OCCLUSION_COUNT)
            state->occlusion.mode = flags & VK_QUERY_CONTROL_PRECISE_BIT ? QN_HW_OCCLUSION_COUNT
                                                                         : QN_HW_OCCLUSION_BOOLEAN;
        state->occlusion.has_counter = false;
    }
    for (unsigned i = list_counted(base, stream, counted); i--;) {
        state->counts.mask |= BITFIELD_BIT(counted[i]);
        state->counts.addresses[counted[i]] = take_counter(cmd, &state->counts.array);
        state->graphics.dirty |= QN_VK_DIRTY_PASS;
    }
}

/* The first view's query gets the whole count. */
static void add_sum(struct qn_vk_command_buffer *cmd, VkQueryPool pool, uint32_t query,
                    uint32_t value, const uint64_t *counters, uint32_t count)
{
    for (unsigned i = 0; i < views_of(cmd); i++) {
        const struct qn_counter_sum sum = {slot_address(pool, query + i) +
                                               value * sizeof(struct qn_query_slot),
                                           counter_count(cmd), i ? 0 : count};
        qn_vk_append(cmd, &cmd->sums, &sum, sizeof(sum));
    }
    if (count)
        qn_vk_append(cmd, &cmd->counters, counters, count * sizeof(*counters));
}

static void end_occlusion(struct qn_vk_command_buffer *cmd, VkQueryPool pool, uint32_t query)
{
    util_dynarray_foreach(&cmd->open_occlusions, struct open_occlusion, open) {
        if (open->slot_address != slot_address(pool, query))
            continue;
        const size_t size_B = cmd->occlusions.size - open->first_counter_B;
        add_sum(cmd, pool, query, 0,
                size_B ? (uint64_t *)((char *)cmd->occlusions.data + open->first_counter_B) : NULL,
                size_B / sizeof(uint64_t));
        *open = util_dynarray_pop(&cmd->open_occlusions, struct open_occlusion);
        break;
    }
    cmd->state.occlusion.has_counter = false;
    if (!cmd->open_occlusions.size) {
        cmd->state.occlusion.mode = QN_HW_OCCLUSION_OFF;
        util_dynarray_clear(&cmd->occlusions);
    }
}

void qn_vk_CmdEndQueryIndexedEXT(VkCommandBuffer handle, VkQueryPool pool, uint32_t query,
                                 uint32_t stream)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    const struct vk_query_pool *base = &qn_vk_query_pool_from_handle(pool)->vk;
    struct qn_vk_state *state = &cmd->state;
    uint8_t counted[QN_GEOMETRY_COUNTERS];

    if (base->query_type == VK_QUERY_TYPE_OCCLUSION)
        end_occlusion(cmd, pool, query);
    for (unsigned i = list_counted(base, stream, counted); i--;) {
        state->counts.mask &= ~BITFIELD_BIT(counted[i]);
        state->graphics.dirty |= QN_VK_DIRTY_PASS;
        add_sum(cmd, pool, query, i, &state->counts.addresses[counted[i]], 1);
    }
}

void qn_vk_answer_query(struct qn_vk_command_buffer *cmd, VkQueryPool pool, uint32_t query,
                        uint64_t address)
{
    const uint64_t counter = take_counter(cmd, &cmd->state.counts.array);
    qn_job_copy(&cmd->job, counter, address, sizeof(uint64_t));
    add_sum(cmd, pool, query, 0, &counter, 1);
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
            if (last->kind != QN_VK_LATE_DRAWS && !end->handle) {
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
    qn_job_fill(&cmd->job, slot_address(pool, first), queries_size_B(pool, count), &zero,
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
        .values = values_of(pool),
        .writes_unfinished = !!(flags & VK_QUERY_RESULT_PARTIAL_BIT),
        .writes_availability = !!(flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT),
    };
    await_queries(cmd);
    qn_job_copy_slots(&cmd->job, &copy, count);
}
