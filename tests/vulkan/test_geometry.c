/* Tessellation, geometry shaders and transform feedback. */
#include "harness.h"

static const char numbers[] =
    GLSL(
    layout(location = 0) out int number;
    void main() { number = gl_VertexIndex; });

/* Vertex n becomes column n of the picture, eight pixels wide. */
static const char columns[] = GLSL(
    layout(points) in; layout(triangle_strip, max_vertices = 4) out;
    layout(location = 0) in int number[];
    void main() {
        for (int i = 0; i < 4; i++) {
            gl_Position = vec4(float(number[0] + i % 2) / 4.0 - 1.0, i / 2 * 2 - 1, 0, 1);
            EmitVertex();
        }
    });

static VkQueryPool begin_query(VkQueryType type, VkQueryPipelineStatisticFlags statistics)
{
    VkQueryPool pool = CREATE(QueryPool, VK(QUERY_POOL_CREATE_INFO, .queryType = type,
                                            .queryCount = 1, .pipelineStatistics = statistics));
    vkResetQueryPool(device, pool, 0, 1);
    vkCmdBeginQuery(commands, pool, 0,
                    type == VK_QUERY_TYPE_OCCLUSION ? VK_QUERY_CONTROL_PRECISE_BIT : 0);
    return pool;
}

static struct buffer end_query(VkQueryPool pool)
{
    const struct buffer results = make_buffer(NULL, 64);
    vkCmdEndQuery(commands, pool, 0);
    vkCmdCopyQueryPoolResults(commands, pool, 0, 1, results.handle, 0, 64,
                              VK_QUERY_RESULT_WAIT_BIT);
    return results;
}

VULKAN_TEST(a_tessellated_quad_covers_its_rectangle_and_is_counted)
{
    use_pipeline((struct pipeline_options) {
        .vertex = numbers, .topology = PATCHES,
        .control = GLSL(
            layout(vertices = 1) out;
            void main() {
                gl_TessLevelOuter = float[](3, 3, 3, 3);
                gl_TessLevelInner = float[](3, 3);
            }),
        .evaluation = GLSL(
            layout(quads) in;
            void main() { gl_Position = vec4(mix(rectangle.xy, rectangle.zw, gl_TessCoord.xy), 0, 1); })
    });
    VkQueryPool pool =
        begin_query(VK_QUERY_TYPE_PIPELINE_STATISTICS,
                    VK_QUERY_PIPELINE_STATISTIC_CLIPPING_INVOCATIONS_BIT |
                        VK_QUERY_PIPELINE_STATISTIC_TESSELLATION_CONTROL_SHADER_PATCHES_BIT);
    begin_target();
    set_colour(GREEN);
    set_rectangle(0, 0, 24, SIZE);
    vkCmdDraw(commands, 2, 1, 0, 0);
    vkCmdEndRendering(commands);

    const struct buffer counts = end_query(pool);
    expect_words(counts, 2 * 18, 2);
    expect_rectangle(0, 0, 24, SIZE, GREEN);
    expect_rectangle(24, 0, SIZE - 24, SIZE, BLANK);
}

static uint32_t drawn_in_order(int x, int y)
{
    (void)y;
    return (uint32_t[]){BLUE, RED, RED, BLUE, BLUE, GREEN, BLUE, BLUE}[x / 8];
}

VULKAN_TEST(an_indirect_geometry_draw_keeps_its_place_and_its_query)
{
    const struct buffer arguments = make_buffer(NULL, 32);
    use_compute(GLSL(
        layout(binding = 0) buffer Draws { uvec4 draws[]; };
        void main() { draws[0] = uvec4(2, 1, 1, 0); draws[1] = uvec4(1, 1, 5, 0); }));
    bind_buffer(BUFFER_0, &arguments);
    vkCmdDispatch(commands, 1, 1, 1);
    barrier();

    VkQueryPool pool = begin_query(VK_QUERY_TYPE_OCCLUSION, 0);
    begin_target();
    use_pipeline((struct pipeline_options){0});
    fill_viewport(BLUE);
    use_pipeline(
        (struct pipeline_options){.vertex = numbers, .geometry = columns, .topology = POINTS});
    set_colour(RED);
    vkCmdDrawIndirect(commands, arguments.handle, 0, 2, 16);
    set_colour(GREEN);
    vkCmdDraw(commands, 1, 1, 5, 0);
    vkCmdEndRendering(commands);

    const struct buffer samples = end_query(pool);
    expect_words(samples, (8 + 3 + 1) * 8 * SIZE);
    expect_picture(SIZE, SIZE, drawn_in_order, 0);
}

VULKAN_TEST(transform_feedback_resumes_from_its_counter_until_the_buffer_is_full)
{
    const struct buffer captured =
        make_buffer_for(VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT, NULL, 8 * sizeof(int));
    const struct buffer counter = make_buffer_for(
        VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_COUNTER_BUFFER_BIT_EXT, &(uint32_t){4}, sizeof(int));
    use_pipeline((struct pipeline_options) {
        .vertex = GLSL(
        layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out int number;
        void main() { number = gl_VertexIndex; gl_Position = vec4(0, 0, 0, 1); })
    });
    FN(vkCmdBindTransformFeedbackBuffersEXT)(commands, 0, 1, &captured.handle, &(VkDeviceSize){0},
                                             NULL);

    VkQueryPool pool = begin_query(VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT, 0);
    begin_target();
    FN(vkCmdBeginTransformFeedbackEXT)(commands, 0, 1, &counter.handle, NULL);
    vkCmdDraw(commands, 3, 1, 10, 0);
    vkCmdDraw(commands, 6, 1, 20, 0);
    FN(vkCmdEndTransformFeedbackEXT)(commands, 0, 1, &counter.handle, NULL);
    vkCmdEndRendering(commands);

    const struct buffer primitives = end_query(pool);
    expect_words(primitives, 2, 3);
    expect_words(captured, 0, 10, 11, 12, 20, 21, 22, 0);
    expect_words(counter, 7 * sizeof(int));
}

VULKAN_TEST(without_a_geometry_shader_the_second_stream_is_empty)
{
    only_on_quince();
    use_shaders(NULL, NULL);
    begin_target();
    FN(vkCmdSetRasterizationStreamEXT)(commands, 1);
    fill_viewport(GREEN);
    vkCmdEndRendering(commands);
    expect_all(BLANK);
}
