/* Copies of images, and samplers. */
#include "harness.h"

static const char scaled_sampling[] = GLSL(
    layout(binding = 2) uniform sampler2D picture;
    layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 result;
    void main() { result = texture(picture, uv * vec2(value, 1)); });

static void draw_sampled(const struct image *texture, VkSampler sampler, uint32_t times_across)
{
    begin_target();
    use_shaders(NULL, scaled_sampling);
    bind_image(TEXTURE_2, texture->view, sampler);
    push(value, times_across);
    fill_viewport(BLANK);
    vkCmdEndRendering(commands);
}

static uint32_t gradient(int x, int y)
{
    return RGBA(x, y, x ^ y, 255);
}

static uint32_t mirrored_gradient(int x, int y)
{
    return gradient(SIZE - 1 - x, y);
}

VULKAN_TEST(texels_survive_copies_and_a_mirroring_blit)
{
    const struct image wanted = {.usage = VK_IMAGE_USAGE_SAMPLED_BIT |
                                          VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                          VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    const struct image first = make_image(wanted), second = make_image(wanted);
    const struct buffer rows = make_buffer(NULL, sizeof(uint32_t) * SIZE * SIZE);
    const VkImageSubresourceLayers level = {COLOUR_ASPECT, 0, 0, 1};
    const VkBufferImageCopy all = {.imageSubresource = level, .imageExtent = {SIZE, SIZE, 1}};
    for (int i = 0; i < SIZE * SIZE; i++)
        rows.words[i] = gradient(i % SIZE, i / SIZE);

    vkCmdCopyBufferToImage(commands, rows.handle, first.handle, GENERAL, 1, &all);
    barrier();
    vkCmdCopyImage(commands, first.handle, GENERAL, second.handle, GENERAL, 1,
                   &(VkImageCopy){level, {0}, level, {0}, all.imageExtent});
    barrier();
    vkCmdBlitImage(
        commands, second.handle, GENERAL, target.handle, GENERAL, 1,
        &(VkImageBlit){level, {{SIZE, 0, 0}, {0, SIZE, 1}}, level, {{0}, {SIZE, SIZE, 1}}},
        VK_FILTER_NEAREST);
    barrier();
    vkCmdCopyImageToBuffer(commands, target.handle, GENERAL, rows.handle, 1, &all);
    expect_picture(SIZE, SIZE, mirrored_gradient, 0);
    expect_words(rows, gradient(63, 0), gradient(62, 0));
}

/* The GPU cuts the later levels of this image into other tiles than their own sizes call for. */
enum {
    ODD_WIDTH = 132,
    ODD_HEIGHT = 1028,
    ODD_LEVELS = 11
};

/* Gives a view of one level of that image, whose blocks come from the buffer. */
static VkImageView view_blocks(const struct buffer *blocks, uint32_t level, VkFormat format)
{
    const VkImage image =
        CREATE(Image, VK(IMAGE_CREATE_INFO,
                         .flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT |
                                  VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT,
                         .imageType = VK_IMAGE_TYPE_2D, .format = VK_FORMAT_BC1_RGBA_UNORM_BLOCK,
                         .extent = {ODD_WIDTH, ODD_HEIGHT, 1}, .mipLevels = ODD_LEVELS,
                         .arrayLayers = 1, .samples = 1,
                         .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image, &needs);
    OK(vkBindImageMemory(device, image, make_memory(needs), 0));
    change_layout(image, COLOUR_ASPECT, VK_IMAGE_LAYOUT_UNDEFINED, GENERAL);
    vkCmdCopyBufferToImage(
        commands, blocks->handle, image, GENERAL, 1,
        &(VkBufferImageCopy){.imageSubresource = {COLOUR_ASPECT, level, 0, 1},
                             .imageExtent = {ODD_WIDTH >> level ?: 1, ODD_HEIGHT >> level, 1}});
    barrier();
    return CREATE(ImageView,
                  VK(IMAGE_VIEW_CREATE_INFO, .image = image, .viewType = VK_IMAGE_VIEW_TYPE_2D,
                     .format = format, .subresourceRange = {COLOUR_ASPECT, level, 1, 0, 1}));
}

VULKAN_TEST(the_blocks_of_every_level_can_be_fetched_sampled_and_gathered)
{
    const struct buffer blocks = make_buffer(NULL, (size_t)ODD_WIDTH * ODD_HEIGHT),
                        counts = make_buffer(NULL, sizeof(uint32_t) * ODD_LEVELS);
    for (uint32_t i = 0; i < ODD_WIDTH * ODD_HEIGHT / 4; i++)
        blocks.words[i] = 1 + i;

    use_compute(GLSL(
        layout(binding = 0) buffer Counts { uint counts[]; };
        layout(binding = 2) uniform usampler2D blocks;
        void main() {
            ivec2 size = textureSize(blocks, 0);
            for (int i = 0; i < size.x * size.y; i++) {
                ivec2 at = ivec2(i % size.x, i / size.x);
                uvec3 read = uvec3(texelFetch(blocks, at, 0).x,
                                   textureLod(blocks, (vec2(at) + 0.5) / size + vec2(1, -2), 0).x,
                                   textureGather(blocks, vec2(at) / size).y);
                counts[value] += uint(read == uvec3(1 + 2 * i));
            }
        }));
    bind_buffer(BUFFER_0, &counts);
    for (uint32_t level = 0; level < ODD_LEVELS; level++) {
        bind_image(TEXTURE_2, view_blocks(&blocks, level, VK_FORMAT_R32G32_UINT), VK_NULL_HANDLE);
        push(value, level);
        vkCmdDispatch(commands, 1, 1, 1);
    }
    expect_words(counts, 33 * 257, 17 * 129, 9 * 65, 4 * 32, 2 * 16, 8, 4, 2, 1, 1, 1);
}

/* Each of the level's 4 columns holds 10 more than the last, from 10. */
VULKAN_TEST(the_blocks_of_a_later_level_are_filtered_under_each_wrap_mode)
{
    const struct buffer blocks = make_buffer(NULL, sizeof(uint64_t) * 4 * 32),
                        results = make_buffer(NULL, sizeof(uint32_t) * 10);
    for (size_t i = 0; i < (size_t)4 * 32; i++)
        blocks.words[2 * i] = 1000 * (1 + i % 4);
    const VkImageView view = view_blocks(&blocks, 3, VK_FORMAT_R16G16B16A16_UNORM);

    use_compute(GLSL(
        layout(binding = 0) buffer Results { uvec2 results[]; };
        layout(binding = 2) uniform sampler2D blocks;
        void main() {
            vec2 read = vec2(textureLod(blocks, vec2(1, 0.5), 0).x,
                             textureLod(blocks, vec2(-0.25, 0.5), 0).x);
            results[value] = uvec2(round(read * 655.35));
        }));
    bind_buffer(BUFFER_0, &results);
    for (uint32_t mode = 0; mode <= VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE; mode++) {
        bind_image(TEXTURE_2, view,
                   CREATE(Sampler, VK(SAMPLER_CREATE_INFO, .magFilter = VK_FILTER_LINEAR,
                                      .addressModeU = mode)));
        push(value, mode);
        vkCmdDispatch(commands, 1, 1, 1);
    }
    expect_words(results, 25, 35, 40, 15, 40, 10, 20, 0, 40, 15);
}

VULKAN_TEST(a_border_has_any_colour)
{
    const uint32_t border = RGBA(10, 20, 30, 40);
    const struct image texture = make_texture(4, 4, GREEN);
    VkSampler sampler =
        CREATE(Sampler, VK(SAMPLER_CREATE_INFO,
                           .pNext = VK(SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT,
                                       .customBorderColor = clear_colour(border).color),
                           .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                           .borderColor = VK_BORDER_COLOR_FLOAT_CUSTOM_EXT));
    draw_sampled(&texture, sampler, 2);
    expect_rectangle(0, 0, 32, SIZE, GREEN);
    expect_rectangle(32, 0, 32, SIZE, border);
}

/* A pixel spans 128 texels across and 1 down, so each halving of the anisotropy costs a level. */
VULKAN_TEST(anisotropy_of_128_stays_on_the_first_level)
{
    only_on_quince();
    const struct image texture = make_image((struct image){.levels = 4});
    const uint32_t colours[] = {GREEN, BLUE, RED, WHITE};
    for (uint32_t level = 0; level < 4; level++)
        fill_level(&texture, level, colours[level]);

    for (uint32_t level = 0; level < 4; level++) {
        draw_sampled(&texture,
                     CREATE(Sampler, VK(SAMPLER_CREATE_INFO, .magFilter = VK_FILTER_LINEAR,
                                        .minFilter = VK_FILTER_LINEAR, .anisotropyEnable = true,
                                        .maxAnisotropy = (float)(128 >> level),
                                        .maxLod = VK_LOD_CLAMP_NONE)),
                     128);
        expect_all(colours[level]);
    }
}

VULKAN_TEST(two_planes_of_ycbcr_are_converted)
{
    const VkFormat format = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM;
    VkSamplerYcbcrConversion conversion =
        CREATE(SamplerYcbcrConversion, VK(SAMPLER_YCBCR_CONVERSION_CREATE_INFO, .format = format,
                                          .ycbcrModel = VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_601,
                                          .xChromaOffset = VK_CHROMA_LOCATION_MIDPOINT,
                                          .yChromaOffset = VK_CHROMA_LOCATION_MIDPOINT));
    const void *converted = VK(SAMPLER_YCBCR_CONVERSION_INFO, .conversion = conversion);
    const VkSamplerAddressMode clamp = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    VkSampler sampler =
        CREATE(Sampler, VK(SAMPLER_CREATE_INFO, .pNext = converted, .addressModeU = clamp,
                           .addressModeV = clamp, .addressModeW = clamp));
    const struct image video = make_image((struct image){
        format, 2, 2, .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        .view_next = converted});
    const struct buffer planes = make_buffer((uint8_t[]){100, 100, 100, 100, 148, 178}, 6);
    const VkBufferImageCopy copies[] = {
        {0, .imageSubresource = {VK_IMAGE_ASPECT_PLANE_0_BIT, 0, 0, 1}, .imageExtent = {2, 2, 1}},
        {4, .imageSubresource = {VK_IMAGE_ASPECT_PLANE_1_BIT, 0, 0, 1}, .imageExtent = {1, 1, 1}}};
    vkCmdCopyBufferToImage(commands, planes.handle, video.handle, GENERAL, 2, copies);
    barrier();

    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    const VkDescriptorSetLayoutBinding binding = {TEXTURE_2, type, 1, VK_SHADER_STAGE_ALL,
                                                  &sampler};
    VkPipelineLayout layout = make_layout(
        CREATE(DescriptorSetLayout, VK(DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                       .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT,
                                       .bindingCount = 1, .pBindings = &binding)));
    begin_target();
    use_pipeline((struct pipeline_options){.layout = layout, .fragment = scaled_sampling});
    FN(vkCmdPushDescriptorSet)(
        commands, GRAPHICS, layout, 0, 1,
        VK(WRITE_DESCRIPTOR_SET, .dstBinding = TEXTURE_2, .descriptorCount = 1,
           .descriptorType = type,
           .pImageInfo = &(VkDescriptorImageInfo){sampler, video.view, GENERAL}));
    fill_viewport(BLANK);
    vkCmdEndRendering(commands);
    expect_all_near(RGBA(170, 57, 135, 255), 1);
}

VULKAN_TEST(an_image_that_is_only_written_takes_the_format_of_its_view)
{
    only_on_quince();
    const struct image narrow = make_image((struct image){.format = VK_FORMAT_R8_UNORM});
    const struct buffer row = make_buffer(NULL, 4);
    use_compute(GLSL(
        layout(binding = 3, rgba8) writeonly uniform image2D picture;
        void main() { imageStore(picture, ivec2(gl_WorkGroupID), vec4(gl_WorkGroupID.x + 1) / 255); }));
    bind_image(STORAGE_IMAGE_3, narrow.view, VK_NULL_HANDLE);
    vkCmdDispatch(commands, 4, 1, 1);
    barrier();
    vkCmdCopyImageToBuffer(commands, narrow.handle, GENERAL, row.handle, 1,
                           &(VkBufferImageCopy){.imageSubresource = {COLOUR_ASPECT, 0, 0, 1},
                                                .imageExtent = {4, 1, 1}});
    expect_words(row, 0x04030201);
}

VULKAN_TEST(a_sampler_takes_the_least_or_the_greatest_of_what_it_would_blend)
{
    const struct image image =
        make_image((struct image){VK_FORMAT_R32_SFLOAT, .width = 2, .height = 2});
    const struct buffer results = make_buffer(NULL, 16);
    write_level(&image, 0, (float[]){5, 3, 9, 1});
    use_compute(GLSL(
        layout(binding = 0) buffer Results { uint results[]; };
        layout(binding = 2) uniform sampler2D image;
        void main() {
            results[value] = uint(textureLod(image, vec2(0.5), 0).x);
            /* The lower row has no weight, so it does not count. */
            results[value + 1] = uint(textureLod(image, vec2(0.5, 0.25), 0).x);
        }));
    bind_buffer(BUFFER_0, &results);
    for (uint32_t i = 0; i < 2; i++) {
        const void *reduction = VK(SAMPLER_REDUCTION_MODE_CREATE_INFO,
                                   .reductionMode = VK_SAMPLER_REDUCTION_MODE_MIN + i);
        bind_image(
            TEXTURE_2, image.view,
            CREATE(Sampler, VK(SAMPLER_CREATE_INFO, .pNext = reduction,
                               .magFilter = VK_FILTER_LINEAR, .minFilter = VK_FILTER_LINEAR)));
        push(value, 2 * i);
        vkCmdDispatch(commands, 1, 1, 1);
        barrier();
    }
    expect_words(results, 1, 3, 9, 5);
}
