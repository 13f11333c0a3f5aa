/* What vkd3d-proton counts on, though Vulkan forbids it. */
#include "harness.h"

NAMED_TEST(plain_and_arrayed_views_mix)
{
    const struct image plain = make_texture(1, 1, 5),
                       array = make_image((struct image){.layers = 2});
    const struct buffer results = make_buffer(NULL, 8);

    fill_level(&array, 0, 9);
    bind_buffer(BUFFER_0, &results);
    use_compute(GLSL(
        layout(binding = 0) buffer Results { uint results[]; };
        layout(binding = 2) uniform sampler2DArray image;
        void main() { results[0] = packUnorm4x8(textureLod(image, vec3(0.5, 0.5, 3), 0)); }));
    bind_image(TEXTURE_2, plain.view, VK_NULL_HANDLE);
    vkCmdDispatch(commands, 1, 1, 1);
    use_compute(GLSL(
        layout(binding = 0) buffer Results { uint results[]; };
        layout(binding = 2) uniform sampler2D image;
        void main() { results[1] = packUnorm4x8(texelFetch(image, ivec2(0), 0)); }));
    bind_image(TEXTURE_2, array.view, VK_NULL_HANDLE);
    vkCmdDispatch(commands, 1, 1, 1);
    expect_words(results, 5, 9);
}

NAMED_TEST(occlusion_queries_overlap)
{
    VkQueryPool pool = CREATE(QueryPool, VK(QUERY_POOL_CREATE_INFO,
                                            .queryType = VK_QUERY_TYPE_OCCLUSION, .queryCount = 2));
    const struct buffer results = make_buffer(NULL, 8);

    vkResetQueryPool(device, pool, 0, 2);
    use_pipeline((struct pipeline_options){0});
    begin_target();
    for (uint32_t step = 0; step < 4; step++) {
        if (step < 2)
            vkCmdBeginQuery(commands, pool, step, VK_QUERY_CONTROL_PRECISE_BIT);
        else
            vkCmdEndQuery(commands, pool, step - 2);
        draw_rectangle(0, 0, 1 << step, 1, GREEN);
    }
    vkCmdEndRendering(commands);
    vkCmdCopyQueryPoolResults(commands, pool, 0, 2, results.handle, 0, 4, VK_QUERY_RESULT_WAIT_BIT);
    expect_words(results, 1 + 2, 2 + 4);
}
