/* VkAccelerationStructureKHR. Mesa has the object, and builds the tree. */
#include "driver/runtime/copies.h"
#include "driver/vulkan/command_buffer.h"
#include "vk_acceleration_structure.h"

/* Of Mesa's builder, whose kernels are ordinary compute pipelines. */
static const struct vk_acceleration_structure_build_args build_arguments = {
    .subgroup_size = QN_GROUP_THREADS,
    .bvh_bounds_offset = offsetof(struct qn_bvh_header, low),
};

static struct qn_job *job_of(VkCommandBuffer cmd)
{
    return &qn_vk_command_buffer_from_handle(cmd)->job;
}

uint64_t qn_vk_structure_address(VkAccelerationStructureKHR handle)
{
    VK_FROM_HANDLE(vk_acceleration_structure, structure, handle);
    return structure ? qn_vk_buffer_address(structure->buffer, structure->offset) : 0;
}

static uint64_t room_B(VkAccelerationStructureKHR structure)
{
    return vk_acceleration_structure_from_handle(structure)->size;
}

/* ---- What the builder needs ---- */

static uint32_t leaf_kind(const VkAccelerationStructureBuildGeometryInfoKHR *info)
{
    if (info->type == VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR)
        return QN_LINK_INSTANCE;
    return vk_get_as_geometry_type(info) == VK_GEOMETRY_TYPE_AABBS_KHR ? QN_LINK_AABB
                                                                       : QN_LINK_TRIANGLE;
}

static VkDeviceSize size_B(UNUSED VkDevice device,
                           const VkAccelerationStructureBuildGeometryInfoKHR *info,
                           uint32_t leaf_count)
{
    return qn_bvh_size_B(leaf_kind(info), leaf_count);
}

static void sort(VkCommandBuffer cmd, VkDeviceAddress pairs, VkDeviceAddress spare,
                 VkDeviceAddress scratch, uint32_t count)
{
    qn_job_sort_pairs(job_of(cmd), pairs, spare, scratch, count);
}

static VkResult bind_nothing(UNUSED VkCommandBuffer cmd, UNUSED uint32_t key)
{
    return VK_SUCCESS;
}

static void encode(VkCommandBuffer cmd, const VkAccelerationStructureBuildGeometryInfoKHR *info,
                   UNUSED const VkAccelerationStructureBuildRangeInfoKHR *ranges,
                   VkDeviceAddress tree, UNUSED VkDeviceAddress header, uint32_t leaf_count,
                   UNUSED uint32_t key, UNUSED struct vk_acceleration_structure *structure)
{
    qn_job_encode_bvh(job_of(cmd), qn_vk_structure_address(info->dstAccelerationStructure), tree,
                      leaf_kind(info), leaf_count);
}

static void write_bytes(VkCommandBuffer cmd, VkDeviceAddress to, void *bytes, uint32_t count)
{
    qn_job_copy(job_of(cmd), to, qn_job_upload(job_of(cmd), bytes, count), count);
}

static void await_writes(VkCommandBuffer cmd)
{
    qn_compute_order(&job_of(cmd)->compute);
}

void qn_vk_init_builder(struct vk_device *device)
{
    static const struct vk_acceleration_structure_build_ops ops = {
        .get_as_size = size_B,
        .get_sort_scratch_size = qn_sort_scratch_size_B,
        .sort = sort,
        .encode_bind_pipeline = {bind_nothing},
        .encode_as = {encode},
    };
    device->as_build_ops = &ops;
    device->write_buffer_cp = write_bytes;
    device->flush_buffer_write_cp = await_writes;
    device->cmd_dispatch_unaligned = qn_vk_dispatch_threads;
}

/* ---- Building. An update builds afresh, and the result has the same size. ---- */

void qn_vk_GetAccelerationStructureBuildSizesKHR(
    VkDevice device, VkAccelerationStructureBuildTypeKHR type,
    const VkAccelerationStructureBuildGeometryInfoKHR *info, const uint32_t *counts,
    VkAccelerationStructureBuildSizesInfoKHR *sizes)
{
    uint64_t leaves = 0;
    for (uint32_t i = 0; i < info->geometryCount; i++)
        leaves += counts[i];
    vk_get_as_build_sizes(device, type, info, counts, sizes, &build_arguments);
    if (leaves > QN_MAX_BVH_LEAVES) {
        qn_log("an acceleration structure can hold %u primitives, and not %" PRIu64,
               QN_MAX_BVH_LEAVES, leaves);
        sizes->accelerationStructureSize = 2 * QN_VK_MAX_ALLOCATION_B;
    }
}

void qn_vk_CmdBuildAccelerationStructuresKHR(
    VkCommandBuffer handle, uint32_t count,
    const VkAccelerationStructureBuildGeometryInfoKHR *infos,
    const VkAccelerationStructureBuildRangeInfoKHR *const *ranges)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    struct qn_vk_saved_state saved;
    qn_vk_meta_begin(cmd, &saved);
    vk_cmd_build_acceleration_structures(handle, &cmd->device->vk, &cmd->device->meta, count, infos,
                                         ranges, &build_arguments);
    qn_vk_meta_end(cmd, &saved);
}

/* ---- Copying. A structure has no gaps, so to compact it is to copy it. ---- */

void qn_vk_CmdCopyAccelerationStructureKHR(VkCommandBuffer cmd,
                                           const VkCopyAccelerationStructureInfoKHR *info)
{
    const struct qn_serial_arguments arguments = {qn_vk_structure_address(info->src),
                                                  .serialised = qn_vk_structure_address(info->dst)};
    qn_job_move_bvh(job_of(cmd), QN_BVH_COPY, arguments, room_B(info->src));
}

/* Of the driver, and of the structures' format, which may change with any build. */
static void write_uuids(const struct qn_vk_device *device, uint32_t words[QN_SERIAL_UUID_WORDS])
{
    const struct vk_properties *properties = &device->vk.physical->properties;
    memcpy(words, properties->driverUUID, VK_UUID_SIZE);
    memcpy((uint8_t *)words + VK_UUID_SIZE, properties->pipelineCacheUUID, VK_UUID_SIZE);
}

void qn_vk_GetDeviceAccelerationStructureCompatibilityKHR(
    VkDevice device, const VkAccelerationStructureVersionInfoKHR *info,
    VkAccelerationStructureCompatibilityKHR *compatibility)
{
    uint32_t own[QN_SERIAL_UUID_WORDS];
    write_uuids(qn_vk_device_from_handle(device), own);
    *compatibility = memcmp(own, info->pVersionData, sizeof(own)) == 0
                         ? VK_ACCELERATION_STRUCTURE_COMPATIBILITY_COMPATIBLE_KHR
                         : VK_ACCELERATION_STRUCTURE_COMPATIBILITY_INCOMPATIBLE_KHR;
}

void qn_vk_CmdCopyAccelerationStructureToMemoryKHR(
    VkCommandBuffer handle, const VkCopyAccelerationStructureToMemoryInfoKHR *info)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    struct qn_serial_arguments arguments = {.structure = qn_vk_structure_address(info->src),
                                            .serialised = info->dst.deviceAddress};
    write_uuids(cmd->device, arguments.uuids);
    qn_job_move_bvh(&cmd->job, QN_BVH_SERIALISE, arguments, room_B(info->src));
}

void qn_vk_CmdCopyMemoryToAccelerationStructureKHR(
    VkCommandBuffer cmd, const VkCopyMemoryToAccelerationStructureInfoKHR *info)
{
    const struct qn_serial_arguments arguments = {.structure = qn_vk_structure_address(info->dst),
                                                  .serialised = info->src.deviceAddress};
    qn_job_move_bvh(job_of(cmd), QN_BVH_DESERIALISE, arguments, room_B(info->dst));
}

void qn_vk_CmdWriteAccelerationStructuresPropertiesKHR(VkCommandBuffer handle, uint32_t count,
                                                       const VkAccelerationStructureKHR *structures,
                                                       VkQueryType type, VkQueryPool pool,
                                                       uint32_t first)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    const size_t member_B =
        type == VK_QUERY_TYPE_ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR
            ? offsetof(struct qn_bvh_header, serialised_size_B)
        : type == VK_QUERY_TYPE_ACCELERATION_STRUCTURE_SERIALIZATION_BOTTOM_LEVEL_POINTERS_KHR
            ? offsetof(struct qn_bvh_header, instance_count)
            : offsetof(struct qn_bvh_header, size_B);

    for (uint32_t i = 0; i < count; i++)
        qn_vk_answer_query(cmd, pool, first + i, qn_vk_structure_address(structures[i]) + member_B);
}
