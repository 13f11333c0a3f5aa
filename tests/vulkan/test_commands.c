/* Semaphores, events, queries and conditions. */
#include "harness.h"

static VkSemaphore make_timeline(void)
{
    return CREATE(Semaphore, VK(SEMAPHORE_CREATE_INFO,
                                .pNext = VK(SEMAPHORE_TYPE_CREATE_INFO,
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE)));
}

static VkResult wait_for(VkSemaphore timeline, uint64_t value, uint64_t patience_ns)
{
    return vkWaitSemaphores(
        device,
        VK(SEMAPHORE_WAIT_INFO, .semaphoreCount = 1, .pSemaphores = &timeline, .pValues = &value),
        patience_ns);
}

VULKAN_TEST(work_waits_for_a_value_that_the_host_signals_later)
{
    const struct buffer from = make_buffer(NULL, 4), to = make_buffer(NULL, 4);
    const VkPipelineStageFlags2 all = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
    VkSemaphore timeline = make_timeline();
    vkCmdCopyBuffer(commands, from.handle, to.handle, 1, &(VkBufferCopy){.size = 4});
    OK(start_commands(VK(SUBMIT_INFO_2, .waitSemaphoreInfoCount = 1,
                         .pWaitSemaphoreInfos = VK(SEMAPHORE_SUBMIT_INFO, .semaphore = timeline,
                                                   .value = 5, .stageMask = all),
                         .signalSemaphoreInfoCount = 1,
                         .pSignalSemaphoreInfos = VK(SEMAPHORE_SUBMIT_INFO, .semaphore = timeline,
                                                     .value = 9, .stageMask = all))));

    const VkResult early = wait_for(timeline, 9, 1000000);
    from.words[0] = 42;
    OK(vkSignalSemaphore(device, VK(SEMAPHORE_SIGNAL_INFO, .semaphore = timeline, .value = 5)));
    OK(wait_for(timeline, 9, UINT64_MAX));
    assert_int_equal(early, VK_TIMEOUT);
    assert_int_equal(to.words[0], 42);
}

VULKAN_TEST(an_event_orders_commands_and_tells_the_host)
{
    const struct buffer from = make_buffer(NULL, 4), to = make_buffer(NULL, 4);
    VkEvent event = CREATE(Event, VK(EVENT_CREATE_INFO));
    const VkDependencyInfo *transfers =
        VK(DEPENDENCY_INFO, .memoryBarrierCount = 1,
           .pMemoryBarriers = VK(MEMORY_BARRIER_2, .srcStageMask = VK_PIPELINE_STAGE_2_TRANSFER_BIT,
                                 .srcAccessMask = VK_ACCESS_2_TRANSFER_WRITE_BIT,
                                 .dstStageMask = VK_PIPELINE_STAGE_2_TRANSFER_BIT,
                                 .dstAccessMask = VK_ACCESS_2_TRANSFER_READ_BIT));
    vkCmdFillBuffer(commands, from.handle, 0, 4, 42);
    vkCmdSetEvent2(commands, event, transfers);
    vkCmdWaitEvents2(commands, 1, &event, transfers);
    vkCmdCopyBuffer(commands, from.handle, to.handle, 1, &(VkBufferCopy){.size = 4});

    assert_int_equal(vkGetEventStatus(device, event), VK_EVENT_RESET);
    expect_words(to, 42);
    assert_int_equal(vkGetEventStatus(device, event), VK_EVENT_SET);
}

VULKAN_TEST(a_command_buffer_runs_again_on_new_data)
{
    const struct buffer counts = make_buffer(NULL, 8);
    VkQueryPool pool = CREATE(QueryPool, VK(QUERY_POOL_CREATE_INFO, .queryCount = 1));
    const struct buffer draw = make_buffer(&(VkDrawIndirectCommand){6, 1, 0, 0}, 16);
    vkCmdResetQueryPool(commands, pool, 0, 1);
    begin_target();
    use_shaders(NULL, NULL);
    vkCmdBeginQuery(commands, pool, 0, VK_QUERY_CONTROL_PRECISE_BIT);
    set_rectangle(0, 0, 10, 3);
    vkCmdDrawIndirect(commands, draw.handle, 0, 1, 0);
    vkCmdEndQuery(commands, pool, 0);
    vkCmdEndRendering(commands);
    vkCmdCopyQueryPoolResults(commands, pool, 0, 1, counts.handle, 0, 8,
                              VK_QUERY_RESULT_WAIT_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
    barrier();
    OK(vkEndCommandBuffer(commands));

    for (uint32_t instances = 1; instances <= 3; instances++) {
        draw.words[1] = instances;
        OK(vkQueueSubmit(queue, 1,
                         VK(SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands),
                         VK_NULL_HANDLE));
        OK(vkQueueWaitIdle(queue));
        assert_memory_equal(counts.words, ((uint32_t[]){30 * instances, 1}), 8);
    }
}

static uint64_t device_time(void)
{
    uint64_t now, deviation_ns;
    OK(FN(vkGetCalibratedTimestampsKHR)(device, 1, VK(CALIBRATED_TIMESTAMP_INFO_KHR), &now,
                                        &deviation_ns));
    return now;
}

VULKAN_TEST(timestamps_lie_between_calibrated_ones)
{
    VkQueryPool pool = CREATE(QueryPool, VK(QUERY_POOL_CREATE_INFO,
                                            .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2));
    uint64_t stamps[2];
    const uint64_t before = device_time();
    vkResetQueryPool(device, pool, 0, 2);
    vkCmdWriteTimestamp2(commands, VK_PIPELINE_STAGE_2_NONE, pool, 0);
    begin_target();
    use_shaders(NULL, NULL);
    fill_viewport(GREEN);
    vkCmdEndRendering(commands);
    vkCmdWriteTimestamp2(commands, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, pool, 1);
    expect_all(GREEN);

    OK(vkGetQueryPoolResults(device, pool, 0, 2, sizeof(stamps), stamps, 8,
                             VK_QUERY_RESULT_64_BIT));
    assert_in_range(stamps[0], before, stamps[1]);
    assert_in_range(stamps[1], stamps[0], device_time());
}

VULKAN_TEST(conditions_that_the_gpu_wrote_choose_draws_within_a_pass)
{
    const struct buffer conditions = make_buffer((uint32_t[]){1, 0}, 8);
    vkCmdUpdateBuffer(commands, conditions.handle, 0, 8, (uint32_t[]){0, 7});
    barrier();
    begin_target();
    use_shaders(NULL, NULL);
    for (uint32_t i = 0; i < 4; i++) {
        FN(vkCmdBeginConditionalRenderingEXT)(
            commands, VK(CONDITIONAL_RENDERING_BEGIN_INFO_EXT, .buffer = conditions.handle,
                         .offset = i % 2 * sizeof(uint32_t),
                         .flags = i < 2 ? 0 : VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT));
        draw_rectangle(16 * (int)i, 0, 16, SIZE, GREEN);
        FN(vkCmdEndConditionalRenderingEXT)(commands);
    }
    vkCmdEndRendering(commands);

    expect_rectangle(0, 0, 16, SIZE, BLANK);
    expect_rectangle(16, 0, 32, SIZE, GREEN);
    expect_rectangle(48, 0, 16, SIZE, BLANK);
}

VULKAN_TEST(a_buffer_gives_the_number_of_draws)
{
    const struct buffer draws =
        make_buffer((VkDrawIndirectCommand[]){{1, 1, 3, 0}, {1, 1, 5, 20}, {1, 1, 7, 0}}, 48);
    const struct buffer count = make_buffer(&(uint32_t){2}, 4), seen = make_buffer(NULL, 12);
    begin_target();
    use_shaders(GLSL(
        layout(binding = 0) buffer Seen { uint seen[]; };
        void main() {
            seen[gl_DrawID] = gl_BaseVertex + gl_InstanceIndex;
            gl_Position = vec4(0, 0, 0, 1);
            gl_PointSize = 1;
        }), NULL);
    vkCmdSetPrimitiveTopology(commands, VK_PRIMITIVE_TOPOLOGY_POINT_LIST);
    bind_buffer(BUFFER_0, &seen);
    vkCmdDrawIndirectCount(commands, draws.handle, 0, count.handle, 0, 3, 16);
    vkCmdEndRendering(commands);
    expect_words(seen, 3, 25, 0);
}
