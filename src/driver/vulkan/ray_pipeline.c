/* Ray-tracing pipelines and their libraries. A linked one is a compute shader (rays/pipeline.h). */
#include "compiler/spirv/nir_spirv.h"
#include "driver/vulkan/command_buffer.h"
#include "driver/vulkan/lowering.h"
#include "util/os_time.h"
#include "vk_pipeline_layout.h"

/* SPIR-V's flags of a ray. */
#define SKIPS_TRIANGLES 0x100
#define SKIPS_AABBS 0x200

struct ray_pipeline {
    struct vk_pipeline vk;
    struct vk_shader *shader; /* NULL in a library */
    uint32_t stack_B;
    bool has_dynamic_stack;
    /* Its own come first, and then its libraries'. A group may name any of the shaders. */
    uint32_t shader_count, group_count;
    struct qn_ray_shader **shaders;
    struct qn_ray_group groups[];
};

static struct ray_pipeline *ray_pipeline(struct vk_pipeline *base)
{
    return container_of(base, struct ray_pipeline, vk);
}

static struct ray_pipeline *from_handle(VkPipeline handle)
{
    return ray_pipeline(vk_pipeline_from_handle(handle));
}

static void destroy(struct vk_device *device, struct vk_pipeline *base,
                    const VkAllocationCallbacks *allocator)
{
    struct ray_pipeline *pipeline = ray_pipeline(base);
    for (uint32_t i = 0; i < pipeline->shader_count; i++)
        qn_ray_shader_unref(pipeline->shaders[i]);
    if (pipeline->shader)
        vk_shader_destroy(device, pipeline->shader, allocator);
    vk_pipeline_free(device, allocator, base);
}

static VkResult describe(struct vk_device *device, struct vk_pipeline *base, uint32_t *count,
                         VkPipelineExecutablePropertiesKHR *properties)
{
    if (!ray_pipeline(base)->shader) {
        *count = 0;
        return VK_SUCCESS;
    }
    const VkResult result =
        qn_vk_describe_executable(device, ray_pipeline(base)->shader, count, properties);
    if (properties && *count)
        properties->stages = base->stages;
    return result;
}

static VkResult list_statistics(struct vk_device *device, struct vk_pipeline *base, uint32_t index,
                                uint32_t *count, VkPipelineExecutableStatisticKHR *statistics)
{
    return qn_vk_list_statistics(device, ray_pipeline(base)->shader, index, count, statistics);
}

static VkResult list_code(struct vk_device *device, struct vk_pipeline *base, uint32_t index,
                          uint32_t *count, VkPipelineExecutableInternalRepresentationKHR *texts)
{
    return qn_vk_list_representations(device, ray_pipeline(base)->shader, index, count, texts);
}

static void bind_pipeline(struct vk_command_buffer *cmd, struct vk_pipeline *base)
{
    const struct ray_pipeline *pipeline = ray_pipeline(base);
    struct qn_vk_rays *rays = &qn_vk_command_buffer(cmd)->state.rays;
    rays->shader = qn_vk_shader(pipeline->shader);
    if (!pipeline->has_dynamic_stack)
        rays->stack_B = pipeline->stack_B;
}

static const struct vk_pipeline_ops ops = {
    .destroy = destroy,
    .get_executable_properties = describe,
    .get_executable_statistics = list_statistics,
    .get_internal_representations = list_code,
    .cmd_bind = bind_pipeline,
};

static VkResult create_shader(struct qn_vk_device *device,
                              const VkRayTracingPipelineCreateInfoKHR *info,
                              const VkPipelineShaderStageCreateInfo *stage,
                              struct qn_ray_shader **out)
{
    VK_FROM_HANDLE(vk_pipeline_layout, layout, info->layout);
    struct qn_vk_lowering lowering = {.device = device};
    const struct vk_shader_compile_info compiling = {.robustness = &lowering.robustness,
                                                     .set_layouts = layout->set_layouts};
    nir_shader *nir;

    if (vk_pipeline_shader_stage_has_identifier(stage))
        return VK_PIPELINE_COMPILE_REQUIRED;
    lowering.info = &compiling;
    vk_pipeline_robustness_state_fill(&device->vk, &lowering.robustness, info->pNext, stage->pNext);

    const struct spirv_to_nir_options options = qn_vk_shader_ops.get_spirv_options(
        device->vk.physical, vk_to_mesa_shader_stage(stage->stage), &lowering.robustness);
    const VkResult result =
        vk_pipeline_shader_stage_to_nir(&device->vk, vk_rt_pipeline_create_flags(info), stage,
                                        &options, qn_nir_options(), NULL, &nir);
    if (result != VK_SUCCESS)
        return result;
    qn_vk_lower_shader(nir, &lowering);
    *out = qn_ray_shader_create(nir);
    return *out ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

static void add_shader(struct ray_pipeline *pipeline, struct qn_ray_shader *shader)
{
    pipeline->vk.stages |= mesa_to_vk_shader_stage(shader->stage);
    pipeline->shaders[pipeline->shader_count++] = shader;
}

static struct qn_ray_group make_group(const VkRayTracingShaderGroupCreateInfoKHR *info,
                                      struct qn_ray_shader *const *shaders)
{
#define SHADER(name) (info->name == VK_SHADER_UNUSED_KHR ? NULL : shaders[info->name])
    if (info->type == VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR)
        return (struct qn_ray_group){.main = SHADER(generalShader)};
    return (struct qn_ray_group){SHADER(closestHitShader), SHADER(anyHitShader),
                                 SHADER(intersectionShader)};
}

static VkResult gather(struct qn_vk_device *device, struct ray_pipeline *pipeline,
                       const VkRayTracingPipelineCreateInfoKHR *info)
{
    for (uint32_t i = 0; i < info->stageCount; i++) {
        struct qn_ray_shader *shader;
        const VkResult result = create_shader(device, info, &info->pStages[i], &shader);
        if (result != VK_SUCCESS)
            return result;
        add_shader(pipeline, shader);
    }
    pipeline->group_count = info->groupCount;
    for (uint32_t i = 0; info->pLibraryInfo && i < info->pLibraryInfo->libraryCount; i++) {
        const struct ray_pipeline *library = from_handle(info->pLibraryInfo->pLibraries[i]);
        for (uint32_t j = 0; j < library->shader_count; j++)
            add_shader(pipeline, qn_ray_shader_ref(library->shaders[j]));
        for (uint32_t j = 0; j < library->group_count; j++)
            pipeline->groups[pipeline->group_count++] = library->groups[j];
    }
    for (uint32_t i = 0; i < info->groupCount; i++)
        pipeline->groups[i] = make_group(&info->pGroups[i], pipeline->shaders);
    return VK_SUCCESS;
}

/* By the specification's formula. Any-hit and intersection shaders take no stack. */
static uint32_t usual_stack_B(const struct ray_pipeline *pipeline, uint32_t depth)
{
    uint32_t most_B[MESA_VULKAN_SHADER_STAGES] = {0};
    for (uint32_t i = 0; i < pipeline->group_count; i++) {
        const struct qn_ray_shader *shader = pipeline->groups[i].main;
        if (shader)
            most_B[shader->stage] = MAX2(most_B[shader->stage], shader->stack_B);
    }
    return most_B[MESA_SHADER_RAYGEN] +
           depth * MAX2(most_B[MESA_SHADER_CLOSEST_HIT], most_B[MESA_SHADER_MISS]) +
           2 * most_B[MESA_SHADER_CALLABLE];
}

static VkResult link_shaders(struct qn_vk_device *device, struct ray_pipeline *pipeline,
                             const VkRayTracingPipelineCreateInfoKHR *info,
                             const VkAllocationCallbacks *allocator)
{
    const VkPipelineCreateFlags2 flags = pipeline->vk.flags;
    const uint32_t ray_flags =
        (flags & VK_PIPELINE_CREATE_RAY_TRACING_SKIP_TRIANGLES_BIT_KHR ? SKIPS_TRIANGLES : 0) |
        (flags & VK_PIPELINE_CREATE_RAY_TRACING_SKIP_AABBS_BIT_KHR ? SKIPS_AABBS : 0);

    pipeline->stack_B = usual_stack_B(pipeline, info->maxPipelineRayRecursionDepth);
    for (uint32_t i = 0; info->pDynamicState && i < info->pDynamicState->dynamicStateCount; i++) {
        pipeline->has_dynamic_stack |= info->pDynamicState->pDynamicStates[i] ==
                                       VK_DYNAMIC_STATE_RAY_TRACING_PIPELINE_STACK_SIZE_KHR;
    }
    nir_shader *nir = qn_link_ray_pipeline(pipeline->groups, pipeline->group_count, ray_flags,
                                           &device->traversal);
    return nir ? qn_vk_create_compute_shader(device, nir, allocator, &pipeline->shader)
               : VK_ERROR_OUT_OF_HOST_MEMORY;
}

/* A pipeline cache holds none of these. The driver's cache on disk has their code. */
static VkResult create(struct qn_vk_device *device, const VkRayTracingPipelineCreateInfoKHR *info,
                       const VkAllocationCallbacks *allocator, VkPipeline *out)
{
    const VkPipelineCreateFlags2 flags = vk_rt_pipeline_create_flags(info);
    const uint32_t library_count = info->pLibraryInfo ? info->pLibraryInfo->libraryCount : 0;
    size_t group_count = info->groupCount, shader_count = info->stageCount;

    if (flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT)
        return VK_PIPELINE_COMPILE_REQUIRED;
    for (uint32_t i = 0; i < library_count; i++) {
        group_count += from_handle(info->pLibraryInfo->pLibraries[i])->group_count;
        shader_count += from_handle(info->pLibraryInfo->pLibraries[i])->shader_count;
    }

    struct ray_pipeline *pipeline = vk_pipeline_zalloc(
        &device->vk, &ops, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, flags, allocator,
        sizeof(*pipeline) + group_count * sizeof(*pipeline->groups) +
            shader_count * sizeof(struct qn_ray_shader *));
    if (!pipeline)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    pipeline->shaders = (struct qn_ray_shader **)(pipeline->groups + group_count);
    VkResult result = gather(device, pipeline, info);
    if (result == VK_SUCCESS && !(flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR))
        result = link_shaders(device, pipeline, info, allocator);
    if (result == VK_SUCCESS)
        *out = vk_pipeline_to_handle(&pipeline->vk);
    else
        destroy(&device->vk, &pipeline->vk, allocator);
    return result;
}

static void give_feedback(const VkRayTracingPipelineCreateInfoKHR *info, int64_t duration_ns)
{
    const VkPipelineCreationFeedbackCreateInfo *feedback =
        vk_find_struct_const(info->pNext, PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
    if (!feedback)
        return;
    *feedback->pPipelineCreationFeedback =
        (VkPipelineCreationFeedback){VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT, duration_ns};
    for (uint32_t i = 0; i < feedback->pipelineStageCreationFeedbackCount; i++)
        feedback->pPipelineStageCreationFeedbacks[i] = (VkPipelineCreationFeedback){0};
}

VkResult qn_vk_CreateRayTracingPipelinesKHR(VkDevice device, VkDeferredOperationKHR deferred,
                                            UNUSED VkPipelineCache cache, uint32_t count,
                                            const VkRayTracingPipelineCreateInfoKHR *infos,
                                            const VkAllocationCallbacks *allocator, VkPipeline *out)
{
    VkResult worst = VK_SUCCESS;

    memset(out, 0, count * sizeof(VkPipeline));
    for (uint32_t i = 0; i < count; i++) {
        const int64_t start_ns = os_time_get_nano();
        const VkResult result =
            create(qn_vk_device_from_handle(device), &infos[i], allocator, &out[i]);

        give_feedback(&infos[i], os_time_get_nano() - start_ns);
        worst = worst < 0 || result == VK_SUCCESS ? worst : result;
        if (result != VK_SUCCESS &&
            vk_rt_pipeline_create_flags(&infos[i]) & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT)
            break;
    }
    return worst == VK_SUCCESS && deferred ? VK_OPERATION_NOT_DEFERRED_KHR : worst;
}

VkResult qn_vk_GetRayTracingShaderGroupHandlesKHR(UNUSED VkDevice device, VkPipeline pipeline,
                                                  uint32_t first, uint32_t count,
                                                  UNUSED size_t size_B, void *data)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct qn_ray_handle handle =
            qn_ray_group_handle(&from_handle(pipeline)->groups[first + i]);
        memcpy((uint8_t *)data + i * sizeof(handle), &handle, sizeof(handle));
    }
    return VK_SUCCESS;
}

/* Handles are hashes, so a replay gets the same ones unasked. */
VkResult qn_vk_GetRayTracingCaptureReplayShaderGroupHandlesKHR(VkDevice device, VkPipeline pipeline,
                                                               uint32_t first, uint32_t count,
                                                               size_t size_B, void *data)
{
    return qn_vk_GetRayTracingShaderGroupHandlesKHR(device, pipeline, first, count, size_B, data);
}

VkDeviceSize qn_vk_GetRayTracingShaderGroupStackSizeKHR(UNUSED VkDevice device, VkPipeline pipeline,
                                                        uint32_t group,
                                                        VkShaderGroupShaderKHR which)
{
    const struct qn_ray_shader *shader = from_handle(pipeline)->groups[group].main;
    const bool is_main = which == VK_SHADER_GROUP_SHADER_GENERAL_KHR ||
                         which == VK_SHADER_GROUP_SHADER_CLOSEST_HIT_KHR;
    return is_main && shader ? shader->stack_B : 0;
}
