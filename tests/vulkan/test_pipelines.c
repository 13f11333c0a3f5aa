/* Pipeline libraries, caches and executables. */
#include <stdlib.h>

#include "harness.h"

#define MAX_CACHE_B 65536
#define MAX_ENTRIES 32

static const char reversed_colour[] =
    GLSL(
    layout(location = 0) out vec4 result;
    void main() { result = colour.bgra; });

static void expect_reversed_colour(VkPipeline pipeline)
{
    fill_level(&target, 0, BLANK);
    begin_target();
    vkCmdBindPipeline(commands, GRAPHICS, pipeline);
    fill_viewport(RED);
    vkCmdEndRendering(commands);
    expect_all(BLUE);
}

VULKAN_TEST(four_libraries_link_into_a_pipeline)
{
    VkPipeline libraries[4], linked;
    for (int i = 0; i < 4; i++) {
        OK(try_pipeline(
            &(struct pipeline_options){
                .fragment = reversed_colour,
                .flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
                .next = VK(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, .flags = 1u << i)},
            &libraries[i]));
    }
    OK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1,
                                 VK(GRAPHICS_PIPELINE_CREATE_INFO, .layout = usual_layout,
                                    .pNext = VK(PIPELINE_LIBRARY_CREATE_INFO_KHR, .libraryCount = 4,
                                                .pLibraries = libraries)),
                                 NULL, &linked));
    destroy_later("vkDestroyPipeline", linked);
    expect_reversed_colour(linked);
}

static VkResult try_cached(const void *data, size_t size_B, VkPipelineCreateFlags flags,
                           VkPipeline *pipeline)
{
    VkPipelineCache cache =
        CREATE(PipelineCache,
               VK(PIPELINE_CACHE_CREATE_INFO, .initialDataSize = size_B, .pInitialData = data));
    return try_pipeline(
        &(struct pipeline_options){.fragment = reversed_colour, .cache = cache, .flags = flags},
        pipeline);
}

/* Gives the size of a cache that holds the pipeline, and leaves a device that has not seen it. */
static size_t save_cache(uint8_t data[MAX_CACHE_B])
{
    size_t size_B = MAX_CACHE_B;
    VkPipelineCache cache = CREATE(PipelineCache, VK(PIPELINE_CACHE_CREATE_INFO));
    use_pipeline((struct pipeline_options){.fragment = reversed_colour, .cache = cache});
    OK(vkGetPipelineCacheData(device, cache, &size_B, data));
    replace_device();
    return size_B;
}

/* With the cache on disk turned off. */
NAMED_TEST(a_saved_cache_spares_a_new_device_the_compiler)
{
    only_on_quince();
    const VkPipelineCreateFlags no_compiling =
        VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    static uint8_t data[MAX_CACHE_B];
    const size_t size_B = save_cache(data);
    VkPipeline pipeline;
    assert_int_equal(try_cached(NULL, 0, no_compiling, &pipeline), VK_PIPELINE_COMPILE_REQUIRED);
    OK(try_cached(data, size_B, no_compiling, &pipeline));
    expect_reversed_colour(pipeline);
}

HEAVY_VULKAN_TEST(a_damaged_cache_changes_no_picture)
{
    static uint8_t data[MAX_CACHE_B], damaged[MAX_CACHE_B];
    const size_t size_B = save_cache(data);
    unsigned seed = 1;
    for (size_t round = 0; round < 96; round++) {
        /* The first rounds go through the headers, where the sizes are. */
        const size_t at_B = (round < 48 ? 2 * round : (size_t)rand_r(&seed)) % size_B;
        const bool is_cut = round % 8 == 7;
        VkPipeline pipeline;
        memcpy(damaged, data, size_B);
        damaged[at_B] ^= 1 + rand_r(&seed) % 255;
        OK(try_cached(damaged, is_cut ? at_B : size_B, 0, &pipeline));
        expect_reversed_colour(pipeline);
    }
}

VULKAN_TEST(a_cache_is_saved_into_any_space_without_overflow)
{
    static uint8_t data[MAX_CACHE_B];
    size_t whole_B;
    VkPipelineCache cache = CREATE(PipelineCache, VK(PIPELINE_CACHE_CREATE_INFO));
    use_pipeline((struct pipeline_options) {
        .cache = cache, .fragment = GLSL(
        layout(location = 0) out vec4 result;
        void main() {
            vec4 sum = colour;
            for (uint i = 0; i < value; i++)
                sum *= sum;
            result = sum;
        })
    });
    OK(vkGetPipelineCacheData(device, cache, &whole_B, NULL));
    assert_true(whole_B < MAX_CACHE_B);
    for (size_t room_B = 64; room_B < whole_B; room_B += whole_B / 50) {
        size_t size_B = room_B;
        data[room_B] = 0xa5;
        assert_true(vkGetPipelineCacheData(device, cache, &size_B, data) >= 0);
        assert_true(size_B <= room_B && data[room_B] == 0xa5);
    }
}

static uint64_t statistic(const VkPipelineExecutableInfoKHR *executable, const char *name)
{
    VkPipelineExecutableStatisticKHR all[MAX_ENTRIES];
    uint32_t count = MAX_ENTRIES;
    for (uint32_t i = 0; i < count; i++)
        all[i] = *VK(PIPELINE_EXECUTABLE_STATISTIC_KHR);
    OK(FN(vkGetPipelineExecutableStatisticsKHR)(device, executable, &count, all));
    for (uint32_t i = 0; i < count; i++) {
        if (strcasecmp(all[i].name, name) == 0)
            return all[i].value.u64;
    }
    fail_msg("there is no statistic '%s'", name);
    return 0;
}

static bool any_text_holds(const VkPipelineExecutableInfoKHR *executable, const char *word)
{
    static char texts[4][MAX_CACHE_B];
    VkPipelineExecutableInternalRepresentationKHR all[4];
    uint32_t count = 4;
    for (uint32_t i = 0; i < count; i++) {
        all[i] = *VK(PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR, .dataSize = MAX_CACHE_B,
                     .pData = texts[i]);
    }
    OK(FN(vkGetPipelineExecutableInternalRepresentationsKHR)(device, executable, &count, all));
    for (uint32_t i = 0; i < count; i++) {
        if (all[i].isText && strstr(texts[i], word))
            return true;
    }
    return false;
}

VULKAN_TEST(executables_have_statistics_and_assembly)
{
    only_on_quince();
    const VkPipelineCreateFlags capture =
        VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
        VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    const VkPipelineExecutableInfoKHR *small =
        VK(PIPELINE_EXECUTABLE_INFO_KHR,
           .pipeline = use_compute_with(
               usual_layout, capture,
               GLSL(
            layout(binding = 0) buffer Words { vec4 x; };
            void main() { x.x += 1; })));
    const VkPipelineExecutableInfoKHR *large =
        VK(PIPELINE_EXECUTABLE_INFO_KHR,
           .pipeline = use_compute_with(usual_layout, capture,
                                        GLSL(
            layout(binding = 0) buffer Words { vec4 x; };
            void main() { x = exp2(x * x.yzwx) + log2(x); })));
    assert_in_range(statistic(small, "instructions"), 3, statistic(large, "instructions") - 8);
    assert_true(any_text_holds(small, "stop") && !any_text_holds(small, "exp2"));
    assert_true(any_text_holds(large, "exp2"));

    uint32_t count;
    VkPipeline drawing = use_pipeline((struct pipeline_options){.flags = capture});
    OK(FN(vkGetPipelineExecutablePropertiesKHR)(device, VK(PIPELINE_INFO_KHR, .pipeline = drawing),
                                                &count, NULL));
    assert_int_equal(count, 2);
}
