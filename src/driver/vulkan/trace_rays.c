/* Launches rays. The shader reads its tables and size from memory, whoever wrote them. */
#include "driver/runtime/dispatch.h"
#include "driver/vulkan/command_buffer.h"

static_assert(sizeof(struct qn_ray_tables) == offsetof(VkTraceRaysIndirectCommand2KHR, width),
              "an indirect command begins with the tables");

static void trace(struct qn_vk_command_buffer *cmd, uint64_t tables, uint64_t size,
                  uint64_t invocations)
{
    struct qn_vk_rays *rays = &cmd->state.rays;
    const struct qn_program *program = qn_vk_compute_program(cmd, rays->shader);
    struct qn_ray_arguments arguments = {.tables = tables, .size = size, .stack_B = rays->stack_B};
    const uint32_t threads = qn_job_plan_rays(&cmd->job, &rays->stacks, invocations, &arguments);
    uint64_t roots[QN_ROOT_COUNT] = {
        [QN_ROOT_STAGE_VALUES] = qn_job_upload(&cmd->job, &arguments, sizeof(arguments)),
    };
    if (!program)
        return;

    roots[QN_ROOT_SHARED_MEMORY] = qn_shared_memory_root(program);
    qn_vk_fill_roots(cmd, QN_VK_POINT_RAYS, roots);
    qn_job_dispatch(&cmd->job, program,
                    qn_job_launch(&cmd->job, program, roots, (struct qn_tile_size){0}),
                    qn_grid_1d(threads));
}

static struct qn_record_table table_of(const VkStridedDeviceAddressRegionKHR *region)
{
    return (struct qn_record_table){region->deviceAddress, region->size, region->stride};
}

static uint64_t upload_tables(struct qn_vk_command_buffer *cmd,
                              const VkStridedDeviceAddressRegionKHR *generation,
                              const VkStridedDeviceAddressRegionKHR *misses,
                              const VkStridedDeviceAddressRegionKHR *hits,
                              const VkStridedDeviceAddressRegionKHR *callables)
{
    const struct qn_ray_tables tables = {generation->deviceAddress, generation->size,
                                         table_of(misses), table_of(hits), table_of(callables)};
    return qn_job_upload(&cmd->job, &tables, sizeof(tables));
}

void qn_vk_CmdTraceRaysKHR(VkCommandBuffer handle,
                           const VkStridedDeviceAddressRegionKHR *generation,
                           const VkStridedDeviceAddressRegionKHR *misses,
                           const VkStridedDeviceAddressRegionKHR *hits,
                           const VkStridedDeviceAddressRegionKHR *callables, uint32_t width,
                           uint32_t height, uint32_t depth)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    const uint32_t size[] = {width, height, depth};
    trace(cmd, upload_tables(cmd, generation, misses, hits, callables),
          qn_job_upload(&cmd->job, size, sizeof(size)), (uint64_t)width * height * depth);
}

void qn_vk_CmdTraceRaysIndirectKHR(VkCommandBuffer handle,
                                   const VkStridedDeviceAddressRegionKHR *generation,
                                   const VkStridedDeviceAddressRegionKHR *misses,
                                   const VkStridedDeviceAddressRegionKHR *hits,
                                   const VkStridedDeviceAddressRegionKHR *callables,
                                   VkDeviceAddress size)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    trace(cmd, upload_tables(cmd, generation, misses, hits, callables), size, UINT32_MAX);
}

void qn_vk_CmdTraceRaysIndirect2KHR(VkCommandBuffer cmd, VkDeviceAddress command)
{
    trace(qn_vk_command_buffer_from_handle(cmd), command, command + sizeof(struct qn_ray_tables),
          UINT32_MAX);
}

void qn_vk_CmdSetRayTracingPipelineStackSizeKHR(VkCommandBuffer cmd, uint32_t size_B)
{
    qn_vk_command_buffer_from_handle(cmd)->state.rays.stack_B = size_B;
}
