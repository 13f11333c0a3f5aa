/* Shaders. Mesa builds pipelines, libraries and shader objects alike out of these. */
#pragma once

#include "driver/geometry/mesh.h"
#include "driver/vulkan/device.h"
#include "vk_shader.h"

/* What a draw must know of a shader, beyond its source's summary. Has no padding. */
struct qn_vk_shader_facts {
    struct qn_mesh_info mesh;
    bool shades_samples;
    bool reads_images;           /* other than as input attachments */
    bool reads_unnumbered_input; /* the depth or stencil attachment */
    uint8_t stage;               /* gl_shader_stage, which some sources no longer have */
    uint8_t unused[4];
};

struct qn_vk_shader {
    struct vk_shader vk;
    struct qn_source *source;
    struct qn_source *reader; /* of a mesh shader */
    struct qn_vk_shader_facts facts;
    /* What was compiled as the shader was made, and what its binary holds. The source owns it. */
    struct qn_program_key first_key;
    const struct qn_shader *first;
};

static inline struct qn_vk_shader *qn_vk_shader(const struct vk_shader *base)
{
    return base ? container_of(base, struct qn_vk_shader, vk) : NULL;
}

extern const struct vk_device_shader_ops qn_vk_shader_ops;

/* Takes over NIR that is already lowered. */
VkResult qn_vk_create_compute_shader(struct qn_vk_device *device, struct nir_shader *nir,
                                     const VkAllocationCallbacks *allocator,
                                     struct vk_shader **out);

/* For VK_KHR_pipeline_executable_properties. */
VkResult qn_vk_describe_executable(struct vk_device *device, const struct vk_shader *shader,
                                   uint32_t *count, VkPipelineExecutablePropertiesKHR *properties);
VkResult qn_vk_list_statistics(struct vk_device *device, const struct vk_shader *shader,
                               uint32_t index, uint32_t *count,
                               VkPipelineExecutableStatisticKHR *statistics);
VkResult qn_vk_list_representations(struct vk_device *device, const struct vk_shader *shader,
                                    uint32_t index, uint32_t *count,
                                    VkPipelineExecutableInternalRepresentationKHR *representations);
