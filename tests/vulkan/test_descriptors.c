/* Descriptor sets, of many descriptors or of changing types, and descriptor buffers. */
#include <stdlib.h>

#include "harness.h"

#define STORAGE VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
#define SAMPLED VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE
#define STAGE VK_SHADER_STAGE_COMPUTE_BIT

struct set {
    VkDescriptorSet handle;
    VkPipelineLayout layout;
};

/* Binding 0 is a storage buffer, and binding 1 may be updated after it is bound. */
static struct set make_set(VkDescriptorType type, uint32_t count, const void *next)
{
    const VkDescriptorSetLayoutBinding bindings[] = {{0, STORAGE, 1, STAGE, NULL},
                                                     {1, type, count, STAGE, NULL}};
    const VkDescriptorBindingFlags flags[] = {0, VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT |
                                                     VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT};
    VkDescriptorSetLayout layout =
        CREATE(DescriptorSetLayout,
               VK(DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                  .pNext = VK(DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, .pNext = next,
                              .bindingCount = 2, .pBindingFlags = flags),
                  .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT,
                  .bindingCount = 2, .pBindings = bindings));
    VkDescriptorPool pool = CREATE(
        DescriptorPool,
        VK(DESCRIPTOR_POOL_CREATE_INFO, .flags = VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT,
           .maxSets = 1, .poolSizeCount = 2,
           .pPoolSizes = (VkDescriptorPoolSize[]){{STORAGE, 1}, {type, count}}));
    struct set set = {.layout = make_layout(layout)};
    OK(vkAllocateDescriptorSets(device,
                                VK(DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
                                   .descriptorSetCount = 1, .pSetLayouts = &layout),
                                &set.handle));
    return set;
}

static void write_buffer(struct set set, uint32_t binding, uint32_t element,
                         const struct buffer *buffer)
{
    vkUpdateDescriptorSets(
        device, 1,
        VK(WRITE_DESCRIPTOR_SET, .dstSet = set.handle, .dstBinding = binding,
           .dstArrayElement = element, .descriptorCount = 1, .descriptorType = STORAGE,
           .pBufferInfo = &(VkDescriptorBufferInfo){buffer->handle, 0, VK_WHOLE_SIZE}),
        0, NULL);
}

/* Fills a range of binding 1 with one texture of one colour. */
static void write_textures(struct set set, uint32_t first, uint32_t count, uint32_t colour)
{
    const VkDescriptorImageInfo texture = {.imageView = make_texture(1, 1, colour).view,
                                           .imageLayout = GENERAL};
    VkDescriptorImageInfo *infos = malloc(count * sizeof(*infos));
    assert_non_null(infos);
    for (uint32_t i = 0; i < count; i++)
        infos[i] = texture;
    vkUpdateDescriptorSets(device, 1,
                           VK(WRITE_DESCRIPTOR_SET, .dstSet = set.handle, .dstBinding = 1,
                              .dstArrayElement = first, .descriptorCount = count,
                              .descriptorType = SAMPLED, .pImageInfo = infos),
                           0, NULL);
    free(infos);
}

HEAVY_VULKAN_TEST(a_million_textures_are_indexed_by_each_lane)
{
    const struct buffer buffer = make_buffer((uint32_t[]){0, 65536, 999998, 999999}, 16);
    const struct set set = make_set(SAMPLED, 1000000, NULL);
    write_buffer(set, 0, 0, &buffer);
    use_compute_with(set.layout, 0, GLSL(
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer Words { uint words[]; };
        layout(binding = 1) uniform texture2D textures[];
        void main() {
            uint i = gl_LocalInvocationIndex;
            words[i] = packUnorm4x8(texelFetch(textures[nonuniformEXT(words[i])], ivec2(0), 0));
        }));
    vkCmdBindDescriptorSets(commands, COMPUTE, set.layout, 0, 1, &set.handle, 0, NULL);
    vkCmdDispatch(commands, 1, 1, 1);

    write_textures(set, 0, 1000000, RED);
    write_textures(set, 65536, 1, GREEN);
    write_textures(set, 999999, 1, BLUE);
    expect_words(buffer, RED, GREEN, RED, BLUE);
}

VULKAN_TEST(a_mutable_binding_holds_a_buffer_beside_a_texture)
{
    const VkMutableDescriptorTypeListEXT lists[] = {{0},
                                                    {2, (VkDescriptorType[]){STORAGE, SAMPLED}}};
    const struct buffer results = make_buffer(NULL, 8), given = make_buffer(&(uint32_t){42}, 4);
    const struct set set =
        make_set(VK_DESCRIPTOR_TYPE_MUTABLE_EXT, 2,
                 VK(MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT, .mutableDescriptorTypeListCount = 2,
                    .pMutableDescriptorTypeLists = lists));
    write_buffer(set, 0, 0, &results);
    write_textures(set, 0, 2, GREEN);
    write_buffer(set, 1, 1, &given);
    use_compute_with(set.layout, 0, GLSL(
        layout(binding = 0) buffer Words { uvec2 results; };
        layout(binding = 1) uniform texture2D textures[];
        layout(binding = 1) buffer Given { uint word; } buffers[];
        void main() {
            results = uvec2(packUnorm4x8(texelFetch(textures[value], ivec2(0), 0)), buffers[value + 1].word);
        }));
    vkCmdBindDescriptorSets(commands, COMPUTE, set.layout, 0, 1, &set.handle, 0, NULL);
    vkCmdDispatch(commands, 1, 1, 1);
    expect_words(results, GREEN, 42);
}

VULKAN_TEST(a_mutable_binding_gives_the_sampler_of_a_combined_descriptor)
{
    const VkDescriptorType combined = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    const VkMutableDescriptorTypeListEXT lists[] = {{0},
                                                    {2, (VkDescriptorType[]){combined, SAMPLED}}};
    const struct buffer results = make_buffer(NULL, 8);
    const struct set set =
        make_set(VK_DESCRIPTOR_TYPE_MUTABLE_EXT, 1,
                 VK(MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT, .mutableDescriptorTypeListCount = 2,
                    .pMutableDescriptorTypeLists = lists));
    const VkDescriptorImageInfo bordered = {
        CREATE(Sampler,
               VK(SAMPLER_CREATE_INFO, .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                  .borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE)),
        make_texture(1, 1, GREEN).view, GENERAL};
    write_buffer(set, 0, 0, &results);
    vkUpdateDescriptorSets(device, 1,
                           VK(WRITE_DESCRIPTOR_SET, .dstSet = set.handle, .dstBinding = 1,
                              .descriptorCount = 1, .descriptorType = combined,
                              .pImageInfo = &bordered),
                           0, NULL);
    use_compute_with(set.layout, 0, GLSL(
        layout(binding = 0) buffer Words { uint results[2]; };
        layout(binding = 1) uniform sampler2D both;
        layout(binding = 1) uniform texture2D image;
        layout(binding = 1) uniform sampler alone;
        void main() {
            results[0] = packUnorm4x8(textureLod(both, vec2(-1), 0));
            results[1] = packUnorm4x8(textureLod(sampler2D(image, alone), vec2(-1), 0));
        }));
    vkCmdBindDescriptorSets(commands, COMPUTE, set.layout, 0, 1, &set.handle, 0, NULL);
    vkCmdDispatch(commands, 1, 1, 1);
    expect_words(results, WHITE, WHITE);
}

VULKAN_TEST(descriptors_are_copied_into_their_buffer_by_the_gpu)
{
    const VkBufferUsageFlags usage = VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT |
                                     VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                     VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    VkPhysicalDeviceDescriptorBufferPropertiesEXT *sizes =
        VK(PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT);
    vkGetPhysicalDeviceProperties2(physical, VK(PHYSICAL_DEVICE_PROPERTIES_2, .pNext = sizes));
    const VkDescriptorSetLayoutBinding bindings[] = {{0, STORAGE, 1, STAGE, NULL},
                                                     {1, SAMPLED, 1, STAGE, NULL}};
    VkDescriptorSetLayout set = CREATE(
        DescriptorSetLayout, VK(DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT,
                                .bindingCount = 2, .pBindings = bindings));
    const struct buffer result = make_buffer(NULL, 4), staged = make_buffer(NULL, 4096),
                        heap = make_buffer_for(usage, NULL, 8192);
    const VkDescriptorImageInfo texture = {.imageView = make_texture(1, 1, GREEN).view,
                                           .imageLayout = GENERAL};
    const VkDescriptorGetInfoEXT *descriptors[] = {
        VK(DESCRIPTOR_GET_INFO_EXT, .type = STORAGE,
           .data.pStorageBuffer =
               VK(DESCRIPTOR_ADDRESS_INFO_EXT, .address = result.address, .range = 4)),
        VK(DESCRIPTOR_GET_INFO_EXT, .type = SAMPLED, .data.pSampledImage = &texture)};
    for (uint32_t i = 0; i < 2; i++) {
        VkDeviceSize offset_B;
        FN(vkGetDescriptorSetLayoutBindingOffsetEXT)(device, set, i, &offset_B);
        FN(vkGetDescriptorEXT)(device, descriptors[i],
                               i ? sizes->sampledImageDescriptorSize
                                 : sizes->storageBufferDescriptorSize,
                               (char *)staged.words + offset_B);
    }
    vkCmdCopyBuffer(commands, staged.handle, heap.handle, 1, &(VkBufferCopy){0, 4096, 4096});
    barrier();

    VkPipelineLayout layout = make_layout(set);
    use_compute_with(
        layout, VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT,
        GLSL(
        layout(binding = 0) buffer Words { uint result; };
        layout(binding = 1) uniform texture2D picture;
        void main() { result = packUnorm4x8(texelFetch(picture, ivec2(0), 0)); }));
    FN(vkCmdBindDescriptorBuffersEXT)(
        commands, 1,
        VK(DESCRIPTOR_BUFFER_BINDING_INFO_EXT, .address = heap.address, .usage = usage));
    FN(vkCmdSetDescriptorBufferOffsetsEXT)(commands, COMPUTE, layout, 0, 1, &(uint32_t){0},
                                           &(VkDeviceSize){4096});
    vkCmdDispatch(commands, 1, 1, 1);
    expect_words(result, GREEN);
}
