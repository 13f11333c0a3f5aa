/* Running out of memory, and losing the device. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"

#define MIB (1 << 20)

static void expect_a_working_device(void)
{
    begin_target();
    use_shaders(NULL, NULL);
    fill_viewport(GREEN);
    vkCmdEndRendering(commands);
    expect_all(GREEN);
}

/* ---- The host's memory ---- */

struct heap {
    _Atomic int countdown; /* The allocation that takes this to 0 fails. */
    _Atomic int live;
};

static void *allocate(void *data, size_t size_B, size_t alignment_B, VkSystemAllocationScope scope)
{
    struct heap *heap = data;
    (void)scope;
    if (--heap->countdown == 0)
        return NULL;
    heap->live++;
    return memalign(alignment_B, size_B);
}

static void release(void *data, void *pointer)
{
    ((struct heap *)data)->live -= pointer != NULL;
    free(pointer);
}

static void *reallocate(void *data, void *old, size_t size_B, size_t alignment_B,
                        VkSystemAllocationScope scope)
{
    void *moved = size_B ? allocate(data, size_B, alignment_B, scope) : NULL;
    if (moved && old)
        memcpy(moved, old, QN_MIN(size_B, malloc_usable_size(old)));
    if (moved || !size_B)
        release(data, old);
    return moved;
}

struct attempt {
    VkDevice device;
    VkDeviceMemory memory;
    VkBuffer buffer;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    VkCommandPool pool;
    VkFence fence;
};

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const VkResult result_ = call;                                                             \
        if (result_ != VK_SUCCESS)                                                                 \
            return result_;                                                                        \
    } while (0)

/* From a new device to a finished dispatch. */
static VkResult do_everything(struct attempt *made, const VkAllocationCallbacks *heap,
                              const VkShaderModuleCreateInfo *code)
{
    TRY(vkCreateDevice(physical,
                       VK(DEVICE_CREATE_INFO,
                          .pNext = VK(PHYSICAL_DEVICE_VULKAN_1_4_FEATURES, .maintenance5 = true),
                          .queueCreateInfoCount = 1,
                          .pQueueCreateInfos = VK(DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                                  .pQueuePriorities = &(float){1})),
                       heap, &made->device));
    VkDevice own = made->device;
    TRY(vkAllocateMemory(own, VK(MEMORY_ALLOCATE_INFO, .allocationSize = MIB), heap,
                         &made->memory));
    TRY(vkCreateBuffer(
        own, VK(BUFFER_CREATE_INFO, .size = 64, .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT), heap,
        &made->buffer));
    TRY(vkBindBufferMemory(own, made->buffer, made->memory, 0));
    TRY(vkCreatePipelineLayout(own,
                               VK(PIPELINE_LAYOUT_CREATE_INFO, .pushConstantRangeCount = 1,
                                  .pPushConstantRanges = &pushed_range),
                               heap, &made->layout));
    TRY(vkCreateComputePipelines(
        own, VK_NULL_HANDLE, 1,
        VK(COMPUTE_PIPELINE_CREATE_INFO, .layout = made->layout,
           .stage = *VK(PIPELINE_SHADER_STAGE_CREATE_INFO, .pNext = code,
                        .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main")),
        heap, &made->pipeline));
    TRY(vkCreateCommandPool(own, VK(COMMAND_POOL_CREATE_INFO), heap, &made->pool));
    TRY(vkCreateFence(own, VK(FENCE_CREATE_INFO), heap, &made->fence));

    VkCommandBuffer work;
    VkQueue own_queue;
    TRY(vkAllocateCommandBuffers(
        own, VK(COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = made->pool, .commandBufferCount = 1),
        &work));
    TRY(vkBeginCommandBuffer(work, VK(COMMAND_BUFFER_BEGIN_INFO)));
    vkCmdFillBuffer(work, made->buffer, 0, VK_WHOLE_SIZE, 1);
    vkCmdBindPipeline(work, COMPUTE, made->pipeline);
    vkCmdDispatch(work, 1, 1, 1);
    TRY(vkEndCommandBuffer(work));
    vkGetDeviceQueue(own, 0, 0, &own_queue);
    TRY(vkQueueSubmit(own_queue, 1,
                      VK(SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &work),
                      made->fence));
    return vkWaitForFences(own, 1, &made->fence, true, UINT64_MAX);
}

static void destroy_everything(const struct attempt *made, const VkAllocationCallbacks *heap)
{
    if (!made->device)
        return;
    vkDestroyFence(made->device, made->fence, heap);
    vkDestroyCommandPool(made->device, made->pool, heap);
    vkDestroyPipeline(made->device, made->pipeline, heap);
    vkDestroyPipelineLayout(made->device, made->layout, heap);
    vkDestroyBuffer(made->device, made->buffer, heap);
    vkFreeMemory(made->device, made->memory, heap);
    vkDestroyDevice(made->device, heap);
}

static VkDeviceSize heap_usage_B(void)
{
    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget =
        VK(PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);
    vkGetPhysicalDeviceMemoryProperties2(physical,
                                         VK(PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, .pNext = budget));
    return budget->heapUsage[0];
}

/* Without the validation layer, which does not survive a failed allocation. */
NAMED_TEST(each_failed_allocation_is_an_error_and_leaks_nothing)
{
    only_on_quince();
    const VkShaderModuleCreateInfo *code = compile(VK_SHADER_STAGE_COMPUTE_BIT, "void main() {}");
    const VkDeviceSize usage_B = heap_usage_B();
    int refusals = 0;
    for (int nth = 1, left = 0; left <= 0; nth++) {
        struct heap heap = {.countdown = nth};
        const VkAllocationCallbacks callbacks = {&heap, allocate, reallocate, .pfnFree = release};
        struct attempt made = {0};
        const VkResult result = do_everything(&made, &callbacks, code);
        destroy_everything(&made, &callbacks);

        left = heap.countdown;
        if (result != VK_SUCCESS && (left > 0 || result != VK_ERROR_OUT_OF_HOST_MEMORY))
            fail_msg("failing allocation %d gives VkResult %d", nth, result);
        if (heap.live || heap_usage_B() != usage_B)
            fail_msg("failing allocation %d leaks", nth);
        refusals += result != VK_SUCCESS;
    }
    assert_true(refusals >= 10);
}

/* ---- The GPU's memory ---- */

/* Takes all that there is, and gives the number of pieces. */
static unsigned exhaust(VkDeviceMemory *pieces, unsigned most)
{
    unsigned count = 0;
    for (VkDeviceSize size_B = 16 * MIB; size_B >= 4096; size_B /= 4) {
        VkResult result;
        while (
            (result = vkAllocateMemory(device, VK(MEMORY_ALLOCATE_INFO, .allocationSize = size_B),
                                       NULL, &pieces[count])) == VK_SUCCESS)
            assert_true(++count < most);
        assert_int_equal(result, VK_ERROR_OUT_OF_DEVICE_MEMORY);
    }
    return count;
}

/* Under QUINCE_DEBUG=lowmem. */
NAMED_TEST(recording_without_memory_is_an_error_and_all_comes_back)
{
    static VkDeviceMemory pieces[1024];
    static const uint32_t words[16384];
    const struct buffer buffer = make_buffer(NULL, sizeof(words));
    VkDeviceSize first_B = 0;
    for (int round = 0; round < 4; round++) {
        expect_a_working_device();
        const VkDeviceSize before_B = heap_usage_B();
        const unsigned count = exhaust(pieces, QN_ARRAY_SIZE(pieces));
        const VkDeviceSize taken_B = heap_usage_B() - before_B;
        first_B = first_B ?: taken_B;
        assert_in_range(taken_B, QN_MAX(first_B - MIB, 32 * MIB), 96 * MIB);

        for (int i = 0; i < 256; i++) {
            vkCmdUpdateBuffer(commands, buffer.handle, 0, sizeof(words), words);
            barrier();
        }
        assert_int_equal(vkEndCommandBuffer(commands), VK_ERROR_OUT_OF_DEVICE_MEMORY);
        for (unsigned i = 0; i < count; i++)
            vkFreeMemory(device, pieces[i], NULL);
        assert_int_equal(heap_usage_B(), before_B);
        await_commands();
    }
}

/* ---- The device ---- */

NAMED_TEST(an_endless_shader_loses_the_device_and_a_new_one_works)
{
    const struct buffer buffer = make_buffer(NULL, 4);
    use_compute(GLSL(
        layout(binding = 0) buffer Words { float x; };
        void main() {
            float sum = x;
            while (sum < 2.0)
                sum += z;
            x = sum;
        }));
    bind_buffer(BUFFER_0, &buffer);
    vkCmdDispatch(commands, 1, 1, 1);
    assert_int_equal(start_commands(NULL) ?: vkQueueWaitIdle(queue), VK_ERROR_DEVICE_LOST);
    assert_int_equal(vkDeviceWaitIdle(device), VK_ERROR_DEVICE_LOST);

    VkDeviceFaultInfoEXT *fault = VK(DEVICE_FAULT_INFO_EXT);
    assert_true(FN(vkGetDeviceFaultInfoEXT)(device, VK(DEVICE_FAULT_COUNTS_EXT), fault) >= 0);
    printf("fault: %s\n", fault->description);

    replace_device();
    expect_a_working_device();
}

NAMED_TEST(the_validation_layer_is_listening)
{
    const struct buffer buffer = make_buffer(NULL, 4);
    vkCmdFillBuffer(commands, buffer.handle, 0, 8, 0);
    assert_int_equal(take_complaints(), 1);
}
