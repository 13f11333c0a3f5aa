/* Compiles the tests' GLSL with glslang, and makes pipelines and shader objects of it. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "harness.h"

#define MAX_SHADERS 512
#define MAX_SPIRV_B 65536
#define VERTEX VK_SHADER_STAGE_VERTEX_BIT
#define FRAGMENT VK_SHADER_STAGE_FRAGMENT_BIT

static const char prelude[] = "#version 460\n"
                              "#extension GL_ARB_fragment_shader_interlock : enable\n"
                              "#extension GL_ARB_shader_stencil_export : enable\n"
                              "#extension GL_ARB_shader_viewport_layer_array : enable\n"
                              "#extension GL_ARB_sparse_texture2 : enable\n"
                              "#extension GL_ARB_sparse_texture_clamp : enable\n"
                              "#extension GL_EXT_buffer_reference : enable\n"
                              "#extension GL_EXT_multiview : enable\n"
                              "#extension GL_EXT_nonuniform_qualifier : enable\n"
                              "#extension GL_EXT_ray_query : enable\n"
                              "#extension GL_EXT_samplerless_texture_functions : enable\n"
                              "#extension GL_EXT_shader_explicit_arithmetic_types : enable\n"
                              "#extension GL_EXT_buffer_reference_uvec2 : enable\n"
                              "#extension GL_KHR_cooperative_matrix : enable\n"
                              "#extension GL_KHR_memory_scope_semantics : enable\n"
                              "#extension GL_KHR_shader_subgroup_arithmetic : enable\n"
                              "#extension GL_KHR_shader_subgroup_ballot : enable\n"
                              "#extension GL_KHR_shader_subgroup_shuffle : enable\n"
                              "layout(push_constant) uniform Pushed {\n"
                              "    vec4 colour, rectangle; uvec2 address; float z; uint value;\n"
                              "};\n";

static const char usual_vertex[] = GLSL(
    layout(location = 0) out vec2 uv;
    void main() {
        uv = vec2(0x32 >> gl_VertexIndex & 1, 0x2c >> gl_VertexIndex & 1);
        gl_Position = vec4(mix(rectangle.xy, rectangle.zw, uv), z, 1);
    });
static const char usual_fragment[] =
    GLSL(
    layout(location = 0) out vec4 result;
    void main() { result = colour; });

const VkPushConstantRange pushed_range = {VK_SHADER_STAGE_ALL, 0, sizeof(struct pushed)};
VkPipelineLayout usual_layout;
VkDescriptorSetLayout usual_set_layout;

static const VkDescriptorSetLayoutBinding usual_bindings[] = {
    {BUFFER_0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL, NULL},
    {BUFFER_1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL, NULL},
    {TEXTURE_2, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_ALL, NULL},
    {STORAGE_IMAGE_3, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1, VK_SHADER_STAGE_ALL, NULL},
    {INPUT_4, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, 1, FRAGMENT, NULL},
};

VkPipelineLayout make_layout(VkDescriptorSetLayout set)
{
    return CREATE(PipelineLayout,
                  VK(PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set,
                     .pushConstantRangeCount = 1, .pPushConstantRanges = &pushed_range));
}

void make_usual_layout(void)
{
    usual_set_layout =
        CREATE(DescriptorSetLayout,
               VK(DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                  .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT,
                  .bindingCount = QN_ARRAY_SIZE(usual_bindings), .pBindings = usual_bindings));
    usual_layout = make_layout(usual_set_layout);
}

/* glslang takes longer to start than most tests take to run, so its results stay on disk. */
static FILE *open_spirv(const char *stage, const char *extension, const char *source)
{
    char path[4096], part[4200], command[4400];
    snprintf(path, sizeof(path), "%s/%016llx.%s.spv", SPIRV_FOLDER,
             (unsigned long long)XXH64(source, strlen(source), XXH64(prelude, sizeof(prelude), 0)),
             stage);
    if (access(path, R_OK) != 0) {
        snprintf(part, sizeof(part), "%s.%d", path, getpid());
        snprintf(command, sizeof(command),
                 "env -u LD_PRELOAD glslangValidator --quiet --target-env vulkan1.2 --stdin -S %s "
                 "-o '%s' >&2",
                 stage, part);
        FILE *compiler = popen(command, "w");
        assert_non_null(compiler);
        fprintf(compiler, "%s%s%s\n", prelude, extension, source);
        assert_int_equal(pclose(compiler), 0);
        assert_int_equal(rename(part, path), 0);
    }
    return fopen(path, "rbe");
}

const VkShaderModuleCreateInfo *compile(VkShaderStageFlagBits stage, const char *source)
{
    static const char *const stage_names[] = {"vert",  "tesc",  "tese", "geom", "frag",
                                              "comp",  "task",  "mesh", "rgen", "rahit",
                                              "rchit", "rmiss", "rint", "rcall"};
    const char *extension =
        stage >= VK_SHADER_STAGE_RAYGEN_BIT_KHR ? "#extension GL_EXT_ray_tracing : enable\n"
        : stage >= VK_SHADER_STAGE_TASK_BIT_EXT ? "#extension GL_EXT_mesh_shader : enable\n"
                                                : "";
    static VkShaderModuleCreateInfo modules[MAX_SHADERS];
    static unsigned count;
    source = source ?: stage == VERTEX ? usual_vertex : usual_fragment;
    FILE *file = open_spirv(stage_names[__builtin_ctz(stage)], extension, source);
    uint32_t *code = malloc(MAX_SPIRV_B);
    assert_true(file && code && count < MAX_SHADERS);
    modules[count] = *VK(SHADER_MODULE_CREATE_INFO, .pCode = code,
                         .codeSize = fread(code, 1, MAX_SPIRV_B, file));
    assert_true(feof(file));
    fclose(file);
    return &modules[count++];
}

VkPipelineShaderStageCreateInfo shader_stage(VkShaderStageFlagBits stage, const char *source)
{
    return *VK(PIPELINE_SHADER_STAGE_CREATE_INFO, .pNext = compile(stage, source), .stage = stage,
               .pName = "main");
}

VkResult try_pipeline(const struct pipeline_options *options, VkPipeline *pipeline)
{
    const VkGraphicsPipelineLibraryCreateInfoEXT *library =
        options->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR ? options->next : NULL;
    static const VkPrimitiveTopology topologies[] = {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
                                                     VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
                                                     VK_PRIMITIVE_TOPOLOGY_PATCH_LIST};
    const char *const middle[] = {options->control, options->evaluation, options->geometry};
    VkPipelineShaderStageCreateInfo stages[2 + QN_ARRAY_SIZE(middle)];
    uint32_t count = 0;
    for (size_t i = 0; i < QN_ARRAY_SIZE(middle); i++) {
        if (middle[i])
            stages[count++] =
                shader_stage(VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT << i, middle[i]);
    }
    if (options->task)
        stages[count++] = shader_stage(VK_SHADER_STAGE_TASK_BIT_EXT, options->task);
    if (options->mesh)
        stages[count++] = shader_stage(VK_SHADER_STAGE_MESH_BIT_EXT, options->mesh);
    else if (!library ||
             library->flags & VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT)
        stages[count++] = shader_stage(VERTEX, options->vertex);
    if (!library || library->flags & VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)
        stages[count++] = shader_stage(FRAGMENT, options->fragment);

    const VkGraphicsPipelineCreateInfo *info = VK(
        GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = VK(PIPELINE_RENDERING_CREATE_INFO, .pNext = options->next,
                    .viewMask = options->view_mask, .colorAttachmentCount = 1,
                    .pColorAttachmentFormats = &(VkFormat){RGBA8}),
        .flags = options->flags, .stageCount = count, .pStages = stages,
        .pVertexInputState = VK(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO),
        .pInputAssemblyState = VK(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                  .topology = topologies[options->topology]),
        .pTessellationState = VK(PIPELINE_TESSELLATION_STATE_CREATE_INFO, .patchControlPoints = 1),
        .pViewportState = VK(PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1,
                             .pViewports = &(VkViewport){0, 0, SIZE, SIZE, 0, 1}, .scissorCount = 1,
                             .pScissors = &(VkRect2D){.extent = {SIZE, SIZE}}),
        .pRasterizationState = VK(PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1),
        .pMultisampleState = VK(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                .rasterizationSamples = options->samples ?: 1),
        .pDepthStencilState = VK(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO),
        .pColorBlendState =
            VK(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1,
               .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf}),
        .layout = options->layout ?: usual_layout, .renderPass = options->render_pass,
        .subpass = options->subpass);
    const VkResult result =
        vkCreateGraphicsPipelines(device, options->cache, 1, info, NULL, pipeline);
    destroy_later("vkDestroyPipeline", *pipeline);
    return result;
}

VkPipeline use_pipeline(struct pipeline_options options)
{
    VkPipeline pipeline;
    OK(try_pipeline(&options, &pipeline));
    vkCmdBindPipeline(commands, GRAPHICS, pipeline);
    return pipeline;
}

VkPipeline use_compute_with(VkPipelineLayout layout, VkPipelineCreateFlags flags,
                            const char *source)
{
    VkPipeline pipeline;
    OK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1,
                                VK(COMPUTE_PIPELINE_CREATE_INFO, .flags = flags, .layout = layout,
                                   .stage = shader_stage(VK_SHADER_STAGE_COMPUTE_BIT, source)),
                                NULL, &pipeline));
    destroy_later("vkDestroyPipeline", pipeline);
    vkCmdBindPipeline(commands, COMPUTE, pipeline);
    return pipeline;
}

VkPipeline use_compute(const char *source)
{
    return use_compute_with(usual_layout, 0, source);
}

static void use_shader(VkShaderStageFlagBits stage, const char *source)
{
    const VkShaderModuleCreateInfo *module = compile(stage, source);
    VkShaderEXT shader;
    OK(FN(vkCreateShadersEXT)(
        device, 1,
        VK(SHADER_CREATE_INFO_EXT, .stage = stage, .nextStage = stage == VERTEX ? FRAGMENT : 0,
           .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT, .codeSize = module->codeSize,
           .pCode = module->pCode, .pName = "main", .setLayoutCount = 1,
           .pSetLayouts = &usual_set_layout, .pushConstantRangeCount = 1,
           .pPushConstantRanges = &pushed_range),
        NULL, &shader));
    destroy_later("vkDestroyShaderEXT", shader);
    FN(vkCmdBindShadersEXT)(commands, 1, &stage, &shader);
}

void use_shaders(const char *vertex, const char *fragment)
{
    static const VkShaderStageFlagBits absent[] = {
        VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
        VK_SHADER_STAGE_GEOMETRY_BIT, VK_SHADER_STAGE_TASK_BIT_EXT, VK_SHADER_STAGE_MESH_BIT_EXT};
    FN(vkCmdBindShadersEXT)(commands, QN_ARRAY_SIZE(absent), absent, NULL);
    use_shader(VERTEX, vertex);
    use_shader(FRAGMENT, fragment);
    set_usual_state();
}

static void push_descriptor(VkWriteDescriptorSet *write)
{
    write->descriptorCount = 1;
    write->descriptorType = usual_bindings[write->dstBinding].descriptorType;
    FN(vkCmdPushDescriptorSet)(commands, GRAPHICS, usual_layout, 0, 1, write);
    FN(vkCmdPushDescriptorSet)(commands, COMPUTE, usual_layout, 0, 1, write);
}

void bind_buffer_range(uint32_t binding, VkBuffer buffer, VkDeviceSize size_B)
{
    push_descriptor(VK(WRITE_DESCRIPTOR_SET, .dstBinding = binding,
                       .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, size_B}));
}

void bind_buffer(uint32_t binding, const struct buffer *buffer)
{
    bind_buffer_range(binding, buffer->handle, VK_WHOLE_SIZE);
}

void bind_image(uint32_t binding, VkImageView view, VkSampler sampler)
{
    if (!sampler && binding == TEXTURE_2)
        sampler = CREATE(Sampler, VK(SAMPLER_CREATE_INFO, .maxLod = VK_LOD_CLAMP_NONE));
    push_descriptor(VK(WRITE_DESCRIPTOR_SET, .dstBinding = binding,
                       .pImageInfo = &(VkDescriptorImageInfo){sampler, view, GENERAL}));
}
