/* The life of a command buffer, and its list of GPU commands. */
#include "driver/vulkan/command_buffer.h"

#include "driver/runtime/dispatch.h"
#include "vk_alloc.h"
#include "vk_command_pool.h"

void qn_vk_release_work(struct qn_vk_command_buffer *cmd)
{
    qn_job_release(&cmd->job);
    util_dynarray_foreach(&cmd->commands, struct qn_vk_command, command) {
        util_dynarray_fini(&command->stream);
        if (command->kind == QN_VK_LATE_DRAWS)
            free(command->late);
    }
    util_dynarray_foreach(&cmd->heap_bos, struct qn_bo *, bo)
        qn_bo_unref(*bo);
    util_dynarray_fini(&cmd->heap_bos);
    util_dynarray_fini(&cmd->occlusions);
    util_dynarray_fini(&cmd->open_occlusions);
    util_dynarray_fini(&cmd->commands);
    util_dynarray_fini(&cmd->counters);
    util_dynarray_fini(&cmd->sums);
    util_dynarray_fini(&cmd->timestamps);
}

void qn_vk_start_work(struct qn_vk_command_buffer *cmd)
{
    qn_job_init(&cmd->job, cmd->device->runtime);
    cmd->job.compute.has_no_aliases = !cmd->device->vk.enabled_features.sparseBinding &&
                                      !cmd->device->vk.enabled_extensions.KHR_external_memory_fd;
    cmd->vk.dynamic_graphics_state.vi = &cmd->state.graphics.vertex_input;
    cmd->vk.dynamic_graphics_state.ms.sample_locations = &cmd->state.graphics.sample_locations;
}

/* A barrier at the end of an earlier command buffer may bind the first commands of this one. */
static void start_afresh(struct qn_vk_command_buffer *cmd)
{
    struct qn_vk_state *state = &cmd->state;
    const uint64_t zeros = cmd->device->runtime->zeros->address;

    qn_vk_start_work(cmd);
    memset(state, 0, sizeof(*state));
    state->render_awaits = state->compute_awaits = QN_VK_BOTH_KINDS;
    for (unsigned point = 0; point < ARRAY_SIZE(state->bindings); point++) {
        for (unsigned set = 0; set < QN_VK_MAX_SETS; set++)
            state->bindings[point].sets[set] = (struct qn_vk_set_addresses){zeros, zeros};
    }
}

static VkResult create(struct vk_command_pool *pool, VkCommandBufferLevel level,
                       struct vk_command_buffer **out)
{
    struct qn_vk_command_buffer *cmd =
        vk_zalloc(&pool->alloc, sizeof(*cmd), alignof(uint64_t), VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    if (!cmd)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    VkResult result = vk_command_buffer_init(pool, &cmd->vk, &qn_vk_command_buffer_ops, level);
    if (result != VK_SUCCESS) {
        vk_free(&pool->alloc, cmd);
        return result;
    }
    cmd->device = qn_vk_device(pool->base.device);
    cmd->heap = &cmd->own_heap;
    start_afresh(cmd);
    *out = &cmd->vk;
    return VK_SUCCESS;
}

static void reset(struct vk_command_buffer *base, VkCommandBufferResetFlags flags)
{
    if (flags & VK_COMMAND_BUFFER_RESET_RELEASE_RESOURCES_BIT)
        qn_shared_heap_release(qn_vk_command_buffer(base)->heap);
    vk_command_buffer_reset(base);
    qn_vk_release_work(qn_vk_command_buffer(base));
    start_afresh(qn_vk_command_buffer(base));
}

static void destroy(struct vk_command_buffer *base)
{
    struct qn_vk_command_buffer *cmd = qn_vk_command_buffer(base);
    const VkAllocationCallbacks *allocator = &base->pool->alloc;
    qn_vk_release_work(cmd);
    qn_shared_heap_release(cmd->heap);
    qn_pass_release(&cmd->pass);
    vk_command_buffer_finish(base);
    vk_free(allocator, cmd);
}

const struct vk_command_buffer_ops qn_vk_command_buffer_ops = {create, reset, destroy};

VkResult qn_vk_BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
    vk_command_buffer_begin(vk_command_buffer_from_handle(handle), info);
    return VK_SUCCESS;
}

VkResult qn_vk_EndCommandBuffer(VkCommandBuffer handle)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    if (cmd->state.rendering.is_suspended)
        qn_vk_end_rendering(cmd);
    qn_vk_sum_counters(cmd);
    qn_vk_end_dispatches(cmd);
    if (cmd->job.out_of_memory)
        vk_command_buffer_set_error(&cmd->vk, VK_ERROR_OUT_OF_DEVICE_MEMORY);
    return vk_command_buffer_end(&cmd->vk);
}

bool qn_vk_append(struct qn_vk_command_buffer *cmd, struct util_dynarray *array, const void *entry,
                  size_t size_B)
{
    void *place = util_dynarray_grow_bytes(array, 1, size_B);
    if (place)
        memcpy(place, entry, size_B);
    cmd->job.out_of_memory |= !place;
    return place;
}

bool qn_vk_keep_heap(struct qn_vk_command_buffer *cmd, struct qn_bo *bo)
{
    const bool is_new =
        !cmd->heap_bos.size || util_dynarray_top(&cmd->heap_bos, struct qn_bo *) != bo;
    if (!is_new || !qn_vk_append(cmd, &cmd->heap_bos, &bo, sizeof(struct qn_bo *)))
        qn_bo_unref(bo);
    return !cmd->job.out_of_memory;
}

void qn_vk_reuse_heap(struct qn_vk_command_buffer *cmd)
{
    cmd->state.heap_claim = (struct qn_heap_claim){0};
    cmd->state.compute_awaits |= QN_VK_RENDERS;
}

/* Dispatches see what earlier ones wrote within a command, and so they do across two. */
void qn_vk_end_dispatches(struct qn_vk_command_buffer *cmd)
{
    struct qn_compute *compute = &cmd->job.compute;
    struct qn_vk_command command = {.kind = QN_VK_COMPUTES,
                                    .awaited = cmd->state.compute_awaits | QN_VK_COMPUTES,
                                    .stream = compute->stream};
    if (!compute->stream.size)
        return;
    cmd->job.out_of_memory |= !qn_compute_finish(compute, &cmd->job.pools, &command.compute);
    if (!cmd->job.out_of_memory)
        qn_vk_append(cmd, &cmd->commands, &command, sizeof(command));
    if (cmd->job.out_of_memory)
        return;
    util_dynarray_init(&compute->stream, NULL);
    cmd->state.compute_awaits = 0;
}

void qn_vk_add_render(struct qn_vk_command_buffer *cmd)
{
    struct qn_vk_command command = {.kind = QN_VK_RENDERS, .awaited = cmd->state.render_awaits};
    if (!qn_pass_finish(&cmd->pass, &command.render))
        return;
    qn_vk_end_dispatches(cmd);
    cmd->state.render_awaits = 0;
    qn_vk_append(cmd, &cmd->commands, &command, sizeof(command));
}

const struct qn_program *qn_vk_find_program(struct qn_vk_command_buffer *cmd,
                                            struct qn_source *source,
                                            const struct qn_program_key *key)
{
    const struct qn_program *program = qn_source_program(source, key);
    cmd->job.out_of_memory |= !program;
    return program;
}
