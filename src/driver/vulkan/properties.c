/* The table of properties and limits. */
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "driver/geometry/mesh.h"
#include "driver/runtime/api_limits.h"
#include "driver/runtime/runtime.h"
#include "driver/runtime/tables.h"
#include "driver/runtime/uuids.h"
#include "driver/vulkan/descriptors.h"
#include "hw/packets.h"
#include "hw/platform.h"
#include "isa/isa.h"
#include "vk_shader_module.h"

#define SAMPLE_COUNTS (VK_SAMPLE_COUNT_1_BIT | VK_SAMPLE_COUNT_2_BIT | VK_SAMPLE_COUNT_4_BIT)
#define MESH_OUTPUTS_B 32768
#define MOST QN_VK_MAX_DESCRIPTORS

/* Layouts mean nothing to this GPU, so a host copy takes any. */
static VkImageLayout layouts[] = {
    VK_IMAGE_LAYOUT_GENERAL,
    VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
    VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
    VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL,
    VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL,
    VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
    VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
    VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL,
    VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL,
};

static const struct vk_properties fixed = {
    /* Vulkan 1.0 */
    .apiVersion = QN_VK_VERSION,
    .vendorID = QN_VENDOR_ID,
    .maxImageDimension1D = QN_HW_MAX_IMAGE_SIZE_PX,
    .maxImageDimension2D = QN_HW_MAX_IMAGE_SIZE_PX,
    .maxImageDimension3D = QN_HW_MAX_IMAGE_LAYERS,
    .maxImageDimensionCube = QN_HW_MAX_IMAGE_SIZE_PX,
    .maxImageArrayLayers = QN_HW_MAX_IMAGE_LAYERS,
    .maxTexelBufferElements = QN_MAX_BUFFER_TEXELS,
    .maxUniformBufferRange = 1u << 27,
    .maxStorageBufferRange = INT32_MAX,
    .maxPushConstantsSize = QN_VK_MAX_PUSH_CONSTANTS_B,
    .maxMemoryAllocationCount = 1u << 20,
    .maxSamplerAllocationCount = QN_MAX_TABLE_SAMPLERS,
    .bufferImageGranularity = 1,
    .maxBoundDescriptorSets = QN_VK_MAX_SETS,
    .maxPerStageDescriptorSamplers = MOST,
    .maxPerStageDescriptorUniformBuffers = MOST,
    .maxPerStageDescriptorStorageBuffers = MOST,
    .maxPerStageDescriptorSampledImages = MOST,
    .maxPerStageDescriptorStorageImages = MOST,
    .maxPerStageDescriptorInputAttachments = QN_MAX_INPUT_ATTACHMENTS,
    .maxPerStageResources = MOST,
    .maxDescriptorSetSamplers = MOST,
    .maxDescriptorSetUniformBuffers = MOST,
    .maxDescriptorSetUniformBuffersDynamic = QN_VK_MAX_DYNAMIC_BUFFERS / 2,
    .maxDescriptorSetStorageBuffers = MOST,
    .maxDescriptorSetStorageBuffersDynamic = QN_VK_MAX_DYNAMIC_BUFFERS / 2,
    .maxDescriptorSetSampledImages = MOST,
    .maxDescriptorSetStorageImages = MOST,
    .maxDescriptorSetInputAttachments = QN_MAX_INPUT_ATTACHMENTS,
    .maxVertexInputAttributes = QN_MAX_ATTRIBUTES,
    .maxVertexInputBindings = QN_VK_MAX_VERTEX_BUFFERS,
    .maxVertexInputAttributeOffset = UINT16_MAX,
    .maxVertexInputBindingStride = 2048,
    .maxVertexOutputComponents = 4 * QN_MAX_VERTEX_OUTPUT_VECTORS,
    .maxTessellationGenerationLevel = QN_MAX_TESSELLATION_LEVEL,
    .maxTessellationPatchSize = QN_MAX_PATCH_VERTICES,
    .maxTessellationControlPerVertexInputComponents = 4 * QN_MAX_VERTEX_OUTPUT_VECTORS,
    .maxTessellationControlPerVertexOutputComponents = 4 * QN_MAX_VERTEX_OUTPUT_VECTORS,
    .maxTessellationControlPerPatchOutputComponents = 4 * QN_MAX_PATCH_VECTORS,
    .maxTessellationControlTotalOutputComponents = 4096,
    .maxTessellationEvaluationInputComponents = 4 * QN_MAX_VERTEX_OUTPUT_VECTORS,
    .maxTessellationEvaluationOutputComponents = 4 * QN_MAX_VERTEX_OUTPUT_VECTORS,
    .maxGeometryShaderInvocations = QN_MAX_GEOMETRY_INVOCATIONS,
    .maxGeometryInputComponents = 4 * QN_MAX_VERTEX_OUTPUT_VECTORS,
    .maxGeometryOutputComponents = 4 * QN_MAX_VERTEX_OUTPUT_VECTORS,
    .maxGeometryOutputVertices = QN_MAX_EMITTED_VERTICES,
    .maxGeometryTotalOutputComponents = QN_MAX_EMITTED_COMPONENTS,
    .maxFragmentInputComponents = 4 * QN_MAX_VERTEX_OUTPUT_VECTORS,
    .maxFragmentOutputAttachments = QN_MAX_ATTACHMENTS,
    .maxFragmentDualSrcAttachments = 1,
    .maxFragmentCombinedOutputResources = MOST,
    .maxComputeSharedMemorySize = QN_HW_MAX_SHARED_B,
    .maxComputeWorkGroupCount = {QN_MAX_WORKGROUPS, QN_MAX_WORKGROUPS, QN_MAX_WORKGROUPS},
    .maxComputeWorkGroupInvocations = QN_HW_MAX_WORKGROUP_THREADS,
    .maxComputeWorkGroupSize = {QN_HW_MAX_WORKGROUP_THREADS, QN_HW_MAX_WORKGROUP_THREADS,
                                QN_HW_MAX_WORKGROUP_THREADS},
    .subPixelPrecisionBits = QN_SUBPIXEL_BITS,
    .subTexelPrecisionBits = 8,
    .mipmapPrecisionBits = 6,
    .maxDrawIndexedIndexValue = UINT32_MAX,
    .maxDrawIndirectCount = UINT16_MAX,
    .maxSamplerLodBias = QN_MAX_LOD_BIAS,
    .maxSamplerAnisotropy = QN_MAX_ANISOTROPY,
    .maxViewports = QN_MAX_VIEWPORTS,
    .maxViewportDimensions = {QN_HW_MAX_RENDER_SIZE_PX, QN_HW_MAX_RENDER_SIZE_PX},
    .viewportBoundsRange = {-2.0f * QN_HW_MAX_RENDER_SIZE_PX, 2.0f * QN_HW_MAX_RENDER_SIZE_PX - 1},
    .viewportSubPixelBits = QN_SUBPIXEL_BITS,
    .minMemoryMapAlignment = 64,
    .minTexelBufferOffsetAlignment = QN_VK_BUFFER_ALIGN_B,
    .minUniformBufferOffsetAlignment = QN_VK_BUFFER_ALIGN_B,
    .minStorageBufferOffsetAlignment = sizeof(uint32_t),
    .minTexelOffset = -8,
    .maxTexelOffset = 7,
    .minTexelGatherOffset = -32,
    .maxTexelGatherOffset = 31,
    .minInterpolationOffset = -0.5f,
    .maxInterpolationOffset = 0.5f,
    .subPixelInterpolationOffsetBits = QN_SUBPIXEL_BITS,
    .maxFramebufferWidth = QN_HW_MAX_RENDER_SIZE_PX,
    .maxFramebufferHeight = QN_HW_MAX_RENDER_SIZE_PX,
    .maxFramebufferLayers = QN_HW_MAX_RENDER_LAYERS,
    .framebufferColorSampleCounts = SAMPLE_COUNTS,
    .framebufferDepthSampleCounts = SAMPLE_COUNTS,
    .framebufferStencilSampleCounts = SAMPLE_COUNTS,
    .framebufferNoAttachmentsSampleCounts = SAMPLE_COUNTS,
    .maxColorAttachments = QN_MAX_ATTACHMENTS,
    .sampledImageColorSampleCounts = SAMPLE_COUNTS,
    .sampledImageIntegerSampleCounts = SAMPLE_COUNTS,
    .sampledImageDepthSampleCounts = SAMPLE_COUNTS,
    .sampledImageStencilSampleCounts = SAMPLE_COUNTS,
    .storageImageSampleCounts = SAMPLE_COUNTS,
    .maxSampleMaskWords = 1,
    .timestampComputeAndGraphics = true,
    .maxClipDistances = QN_MAX_CLIP_DISTANCES,
    .maxCullDistances = QN_MAX_CLIP_DISTANCES,
    .maxCombinedClipAndCullDistances = QN_MAX_CLIP_DISTANCES,
    .discreteQueuePriorities = 2,
    .pointSizeRange = {1, QN_MAX_POINT_SIZE_PX},
    .lineWidthRange = {1, QN_MAX_LINE_WIDTH_PX},
    .pointSizeGranularity = QN_SIZE_STEP_PX,
    .lineWidthGranularity = QN_SIZE_STEP_PX,
    .standardSampleLocations = true,
    .optimalBufferCopyOffsetAlignment = QN_VK_BUFFER_ALIGN_B,
    .optimalBufferCopyRowPitchAlignment = QN_VK_BUFFER_ALIGN_B,
    .nonCoherentAtomSize = 64,

    /* Vulkan 1.1 */
    .subgroupSize = QN_SIMD_WIDTH,
    .subgroupSupportedStages =
        VK_SHADER_STAGE_ALL_GRAPHICS | QN_VK_MESH_STAGES | VK_SHADER_STAGE_COMPUTE_BIT,
    .subgroupSupportedOperations =
        VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
        VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
        VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT |
        VK_SUBGROUP_FEATURE_CLUSTERED_BIT | VK_SUBGROUP_FEATURE_QUAD_BIT |
        VK_SUBGROUP_FEATURE_ROTATE_BIT | VK_SUBGROUP_FEATURE_ROTATE_CLUSTERED_BIT,
    .subgroupQuadOperationsInAllStages = true,
    .pointClippingBehavior = VK_POINT_CLIPPING_BEHAVIOR_USER_CLIP_PLANES_ONLY,
    .maxMultiviewViewCount = 32,
    .maxMultiviewInstanceIndex = UINT32_MAX,
    .maxPerSetDescriptors = MOST,
    .maxMemoryAllocationSize = QN_VK_MAX_ALLOCATION_B,

    /* Vulkan 1.2. Khronos has given Quince no driver ID, and it has passed no conformance run. */
    .driverName = "Quince",
    .driverInfo = QN_DRIVER_DESCRIPTION,
    .conformanceVersion = {0},
    .denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
    .roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
    .shaderSignedZeroInfNanPreserveFloat16 = true,
    .shaderSignedZeroInfNanPreserveFloat32 = true,
    .shaderRoundingModeRTEFloat16 = true,
    .shaderRoundingModeRTEFloat32 = true,
    .maxUpdateAfterBindDescriptorsInAllPools = UINT32_MAX,
    .shaderUniformBufferArrayNonUniformIndexingNative = true,
    .shaderStorageBufferArrayNonUniformIndexingNative = true,
    .shaderStorageImageArrayNonUniformIndexingNative = true,
    .robustBufferAccessUpdateAfterBind = true,
    .maxPerStageDescriptorUpdateAfterBindSamplers = MOST,
    .maxPerStageDescriptorUpdateAfterBindUniformBuffers = MOST,
    .maxPerStageDescriptorUpdateAfterBindStorageBuffers = MOST,
    .maxPerStageDescriptorUpdateAfterBindSampledImages = MOST,
    .maxPerStageDescriptorUpdateAfterBindStorageImages = MOST,
    .maxPerStageDescriptorUpdateAfterBindInputAttachments = QN_MAX_INPUT_ATTACHMENTS,
    .maxPerStageUpdateAfterBindResources = MOST,
    .maxDescriptorSetUpdateAfterBindSamplers = MOST,
    .maxDescriptorSetUpdateAfterBindUniformBuffers = MOST,
    .maxDescriptorSetUpdateAfterBindUniformBuffersDynamic = QN_VK_MAX_DYNAMIC_BUFFERS / 2,
    .maxDescriptorSetUpdateAfterBindStorageBuffers = MOST,
    .maxDescriptorSetUpdateAfterBindStorageBuffersDynamic = QN_VK_MAX_DYNAMIC_BUFFERS / 2,
    .maxDescriptorSetUpdateAfterBindSampledImages = MOST,
    .maxDescriptorSetUpdateAfterBindStorageImages = MOST,
    .maxDescriptorSetUpdateAfterBindInputAttachments = QN_MAX_INPUT_ATTACHMENTS,
    .supportedDepthResolveModes = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT | VK_RESOLVE_MODE_AVERAGE_BIT |
                                  VK_RESOLVE_MODE_MIN_BIT | VK_RESOLVE_MODE_MAX_BIT,
    .supportedStencilResolveModes =
        VK_RESOLVE_MODE_SAMPLE_ZERO_BIT | VK_RESOLVE_MODE_MIN_BIT | VK_RESOLVE_MODE_MAX_BIT,
    .independentResolveNone = true,
    .independentResolve = true,
    .filterMinmaxSingleComponentFormats = true,
    .filterMinmaxImageComponentMapping = true,
    .maxTimelineSemaphoreValueDifference = UINT64_MAX,
    .framebufferIntegerColorSampleCounts = SAMPLE_COUNTS,

    /* Vulkan 1.3 */
    .minSubgroupSize = QN_SIMD_WIDTH,
    .maxSubgroupSize = QN_SIMD_WIDTH,
    .maxComputeWorkgroupSubgroups = QN_HW_MAX_WORKGROUP_THREADS / QN_SIMD_WIDTH,
    .requiredSubgroupSizeStages = VK_SHADER_STAGE_COMPUTE_BIT,
    .maxInlineUniformBlockSize = QN_VK_MAX_INLINE_BLOCK_B,
    .maxPerStageDescriptorInlineUniformBlocks = 32,
    .maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks = 32,
    .maxDescriptorSetInlineUniformBlocks = 32,
    .maxDescriptorSetUpdateAfterBindInlineUniformBlocks = 32,
    .maxInlineUniformTotalSize = 32 * QN_VK_MAX_INLINE_BLOCK_B,
    .storageTexelBufferOffsetAlignmentBytes = QN_VK_BUFFER_ALIGN_B,
    .storageTexelBufferOffsetSingleTexelAlignment = true,
    .uniformTexelBufferOffsetAlignmentBytes = QN_VK_BUFFER_ALIGN_B,
    .uniformTexelBufferOffsetSingleTexelAlignment = true,
    .maxBufferSize = QN_VK_MAX_ALLOCATION_B,

    /* Vulkan 1.4 */
    .lineSubPixelPrecisionBits = QN_SUBPIXEL_BITS,
    .maxVertexAttribDivisor = UINT32_MAX,
    .supportsNonZeroFirstInstance = true,
    .maxPushDescriptors = QN_VK_MAX_PUSH_DESCRIPTORS,
    .dynamicRenderingLocalReadDepthStencilAttachments = true,
    .dynamicRenderingLocalReadMultisampledAttachments = true,
    .earlyFragmentMultisampleCoverageAfterSampleCounting = true,
    .depthStencilSwizzleOneSupport = true,
    .polygonModePointSize = true,
    .nonStrictSinglePixelWideLinesUseParallelogram = true,
    .nonStrictWideLinesUseParallelogram = true,
    .maxCombinedImageSamplerDescriptorCount = 1,
    .defaultRobustnessStorageBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED,
    .defaultRobustnessUniformBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED,
    .defaultRobustnessVertexInputs = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS,
    .defaultRobustnessImages = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS_2,
    .copySrcLayoutCount = ARRAY_SIZE(layouts),
    .pCopySrcLayouts = layouts,
    .copyDstLayoutCount = ARRAY_SIZE(layouts),
    .pCopyDstLayouts = layouts,
    .identicalMemoryTypeRequirements = true,

    /* Descriptor buffers */
    .combinedImageSamplerDescriptorSingleArray = true,
    .bufferlessPushDescriptors = true,
    .descriptorBufferOffsetAlignment = QN_VK_SET_ALIGN_B,
    .maxDescriptorBufferBindings = QN_VK_MAX_SETS,
    .maxResourceDescriptorBufferBindings = QN_VK_MAX_SETS,
    .maxSamplerDescriptorBufferBindings = QN_VK_MAX_SETS,
    .maxEmbeddedImmutableSamplerBindings = QN_VK_MAX_SETS,
    .maxEmbeddedImmutableSamplers = QN_MAX_TABLE_SAMPLERS,
    .samplerDescriptorSize = sizeof(struct qn_vk_combined_descriptor),
    .combinedImageSamplerDescriptorSize = sizeof(struct qn_vk_combined_descriptor),
    .sampledImageDescriptorSize = sizeof(struct qn_vk_texture_descriptor),
    .storageImageDescriptorSize = sizeof(struct qn_image_values),
    .uniformTexelBufferDescriptorSize = sizeof(struct qn_image_values),
    .robustUniformTexelBufferDescriptorSize = sizeof(struct qn_image_values),
    .storageTexelBufferDescriptorSize = sizeof(struct qn_image_values),
    .robustStorageTexelBufferDescriptorSize = sizeof(struct qn_image_values),
    .uniformBufferDescriptorSize = sizeof(struct qn_vk_buffer_descriptor),
    .robustUniformBufferDescriptorSize = sizeof(struct qn_vk_buffer_descriptor),
    .storageBufferDescriptorSize = sizeof(struct qn_vk_buffer_descriptor),
    .robustStorageBufferDescriptorSize = sizeof(struct qn_vk_buffer_descriptor),
    .inputAttachmentDescriptorSize = sizeof(struct qn_vk_texture_descriptor),
    .maxSamplerDescriptorBufferRange = INT32_MAX,
    .maxResourceDescriptorBufferRange = INT32_MAX,
    .samplerDescriptorBufferAddressSpaceSize = QN_VK_MAX_ALLOCATION_B,
    .resourceDescriptorBufferAddressSpaceSize = QN_VK_MAX_ALLOCATION_B,
    .descriptorBufferAddressSpaceSize = QN_VK_MAX_ALLOCATION_B,

    /* Transform feedback */
    .maxTransformFeedbackStreams = QN_MAX_STREAMS,
    .maxTransformFeedbackBuffers = QN_MAX_XFB_BUFFERS,
    .maxTransformFeedbackBufferSize = UINT32_MAX,
    .maxTransformFeedbackStreamDataSize = 2048,
    .maxTransformFeedbackBufferDataSize = 512,
    .maxTransformFeedbackBufferDataStride = 2048,
    .transformFeedbackQueries = true,
    .transformFeedbackRasterizationStreamSelect = true,
    .transformFeedbackDraw = true,

    .cooperativeMatrixSupportedStages = VK_SHADER_STAGE_COMPUTE_BIT,
    .transformFeedbackPreservesTriangleFanProvokingVertex = true,

    /* Ray tracing. Memory runs out long before the count of primitives that Vulkan demands. */
    .maxGeometryCount = QN_MAX_BVH_LEAVES - 1,
    .maxInstanceCount = QN_MAX_BVH_LEAVES - 1,
    .maxPrimitiveCount = (1u << 29) - 1,
    .maxPerStageDescriptorAccelerationStructures = MOST,
    .maxPerStageDescriptorUpdateAfterBindAccelerationStructures = MOST,
    .maxDescriptorSetAccelerationStructures = MOST,
    .maxDescriptorSetUpdateAfterBindAccelerationStructures = MOST,
    .minAccelerationStructureScratchOffsetAlignment = QN_VK_BUFFER_ALIGN_B,
    .accelerationStructureDescriptorSize = sizeof(uint64_t),
    .shaderGroupHandleSize = sizeof(struct qn_ray_handle),
    .shaderGroupHandleCaptureReplaySize = sizeof(struct qn_ray_handle),
    .shaderGroupHandleAlignment = QN_VK_BUFFER_ALIGN_B,
    .shaderGroupBaseAlignment = QN_VK_BUFFER_ALIGN_B,
    .maxShaderGroupStride = 1u << 20,
    .maxRayRecursionDepth = QN_MAX_RAY_RECURSION,
    .maxRayDispatchInvocationCount = 1u << 30,
    .maxRayHitAttributeSize = QN_MAX_HIT_ATTRIBUTES_B,

    /* Task and mesh shaders. Payloads and outputs are in device memory. */
    .maxTaskWorkGroupTotalCount = QN_MAX_MESH_WORKGROUPS,
    .maxTaskWorkGroupCount = {QN_MAX_WORKGROUPS, QN_MAX_WORKGROUPS, QN_MAX_WORKGROUPS},
    .maxTaskWorkGroupInvocations = QN_MAX_MESH_THREADS,
    .maxTaskWorkGroupSize = {QN_MAX_MESH_THREADS, QN_MAX_MESH_THREADS, QN_MAX_MESH_THREADS},
    .maxTaskPayloadSize = QN_MAX_TASK_PAYLOAD_B,
    .maxTaskSharedMemorySize = QN_HW_MAX_SHARED_B,
    .maxTaskPayloadAndSharedMemorySize = QN_MAX_TASK_PAYLOAD_B + QN_HW_MAX_SHARED_B,
    .maxMeshWorkGroupTotalCount = QN_MAX_MESH_WORKGROUPS,
    .maxMeshWorkGroupCount = {QN_MAX_WORKGROUPS, QN_MAX_WORKGROUPS, QN_MAX_WORKGROUPS},
    .maxMeshWorkGroupInvocations = QN_MAX_MESH_THREADS,
    .maxMeshWorkGroupSize = {QN_MAX_MESH_THREADS, QN_MAX_MESH_THREADS, QN_MAX_MESH_THREADS},
    .maxMeshSharedMemorySize = QN_HW_MAX_SHARED_B,
    .maxMeshPayloadAndSharedMemorySize = QN_MAX_TASK_PAYLOAD_B + QN_HW_MAX_SHARED_B,
    .maxMeshOutputMemorySize = MESH_OUTPUTS_B,
    .maxMeshPayloadAndOutputMemorySize = QN_MAX_TASK_PAYLOAD_B + MESH_OUTPUTS_B,
    .maxMeshOutputComponents = 128,
    .maxMeshOutputVertices = QN_MAX_MESH_OUTPUTS,
    .maxMeshOutputPrimitives = QN_MAX_MESH_OUTPUTS,
    .maxMeshOutputLayers = QN_HW_MAX_RENDER_LAYERS,
    .maxMeshMultiviewViewCount = 32,
    .meshOutputPerVertexGranularity = 1,
    .meshOutputPerPrimitiveGranularity = 1,
    .maxPreferredTaskWorkGroupInvocations = QN_SIMD_WIDTH,
    .maxPreferredMeshWorkGroupInvocations = QN_SIMD_WIDTH,
    .prefersCompactVertexOutput = true,

    /* The other extensions */
    .dynamicPrimitiveTopologyUnrestricted = true,
    .graphicsPipelineLibraryFastLinking = true,
    .graphicsPipelineLibraryIndependentInterpolationDecoration = true,
    .maxCommandBufferNestingLevel = 64,
    .maxDescriptorSetTotalUniformBuffersDynamic = QN_VK_MAX_DYNAMIC_BUFFERS,
    .maxDescriptorSetTotalStorageBuffersDynamic = QN_VK_MAX_DYNAMIC_BUFFERS,
    .maxDescriptorSetTotalBuffersDynamic = QN_VK_MAX_DYNAMIC_BUFFERS,
    .maxDescriptorSetUpdateAfterBindTotalUniformBuffersDynamic = QN_VK_MAX_DYNAMIC_BUFFERS,
    .maxDescriptorSetUpdateAfterBindTotalStorageBuffersDynamic = QN_VK_MAX_DYNAMIC_BUFFERS,
    .maxDescriptorSetUpdateAfterBindTotalBuffersDynamic = QN_VK_MAX_DYNAMIC_BUFFERS,
    .maxCustomBorderColorSamplers = QN_MAX_TABLE_BORDER_SAMPLERS,
    .maxMultiDrawCount = UINT32_MAX,
    .provokingVertexModePerPipeline = true,
    .robustStorageBufferAccessSizeAlignment = 1,
    .robustUniformBufferAccessSizeAlignment = QN_VK_BUFFER_ALIGN_B,
    .shaderBinaryVersion = 1,
};

static uint32_t driver_version(void)
{
    char *rest;
    unsigned long major = strtoul(QN_VERSION, &rest, 10), minor = strtoul(rest + 1, &rest, 10);
    return VK_MAKE_VERSION(major, minor, strtoul(rest + 1, NULL, 10));
}

void qn_vk_list_properties(const struct qn_device_info *info, struct vk_properties *properties)
{
    *properties = fixed;
    properties->driverVersion = driver_version();
    properties->deviceID = info->params.chip_id;
    properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
    snprintf(properties->deviceName, sizeof(properties->deviceName), "%s", info->name);
    properties->timestampPeriod = 1e9f / (float)info->params.command_timestamp_frequency_hz;

    qn_make_uuid(properties->pipelineCacheUUID, info->gpu, true);
    qn_make_uuid(properties->shaderBinaryUUID, info->gpu, true);
    qn_device_uuid(info, properties->deviceUUID);
    qn_driver_uuid(properties->driverUUID);
    qn_make_uuid(properties->optimalTilingLayoutUUID, info->gpu, false);
    memcpy(properties->shaderModuleIdentifierAlgorithmUUID, vk_shaderModuleIdentifierAlgorithmUUID,
           VK_UUID_SIZE);

    struct stat node;
    properties->drmHasRender = qn_vk_can_share(info) && fstat(info->fd, &node) == 0;
    if (properties->drmHasRender) {
        properties->drmRenderMajor = major(node.st_rdev);
        properties->drmRenderMinor = minor(node.st_rdev);
    }
}
