/* Work that a host submits properly: what reaches the GPU, in which order, and how it completes. */
#include "host.h"

static struct queue *const compute = &host.queues[COMPUTE];

static void completes_compute_work(STATE)
{
    map_page(FIRMWARE_HALF, 0xfffffc2ffc000000, physical_of(CONTEXT, new_gpu(1)) | UNCACHED);
    struct command command = plan_compute(compute);
    struct qn_hw_stage_inputs *stage = command.stages;
    stage->user_end = 0xfffffc2ffc000008;
    write_compute(compute, &command);
    submit(compute);

    assert_memory_equal(next_event(), ((uint32_t[]){1, 0, 0, 0, 1 << (0x72 - 96)}), 20);
    AWAIT(host.notifications == 1);
    assert_int_equal(host.compute.cdm_stream, command.compute.cdm_ctrl_stream_base + 0x100);
    assert_int_equal(host.compute.cdm_stream_end, command.compute.cdm_ctrl_stream_end);
    assert_int_equal(load32(stage->firmware_stamp), 0xffffff00);
    assert_int_equal(load32(stage->notify_stamp), 0xffffff00);
    assert_int_equal(load32(compute->state + 0x00), 1);
    assert_int_equal(load32(compute->state + 0x30), 1);
    assert_int_equal(load32(compute->address + 0x80), 0);
    assert_int_equal(load32(compute->scheduler) >> 16, 4);
    assert_int_equal(load32(stage->notifier + 0x0c), 1);
    assert_int_equal(load32(stage->notifier + 0x94), 0);
    assert_int_equal(load64(stage->pool + 0x54), 1);
    assert_in_range(load64(stage->timestamps), 1, load64(stage->timestamps + 8) - 1);
    assert_int_equal(load64(0xfffffc2ffc000000), 0);
    assert_int_equal(load64(0xfffffc2ffc000008) / 1000, load64(stage->timestamps + 8) / 24);
}

static void wraps_its_rings_and_stamps(STATE)
{
    for (unsigned i = 0; i < 300; i++) {
        struct command command = run_compute();
        next_event();
        assert_true(is_done(command.stages));
    }
    assert_int_equal(host.jobs, 300);
}

static void takes_a_renders_values_from_its_items(STATE)
{
    struct command command = plan_render();
    struct qn_hw_render_inputs *render = &command.render;
    render->layers = 3;
    render->samples = 4;
    render->utile_height_px = 16;
    render->process_empty_tiles = render->depth_bias_is_int = 1;
    render->ppp_ctrl = 0x202;
    render->isp_oclqry_base = 0x2000001230;
    render->depth_base = 0x2100000000;
    render->stencil_stride = 0x4001;
    render->bg_usc = 0x2044;
    render->partial_bg_usc = 0x3000;
    render->partial_eot_usc = 0x4000;
    write_render(&command);
    submit_render();
    AWAIT(is_done(&command.stages[0]) && is_done(&command.stages[1]));

    const struct qn_gpu_render_job *job = &host.render;
    const uint64_t found[] = {job->width_px,
                              job->height_px,
                              job->layers,
                              job->samples,
                              job->utile_width_px,
                              job->utile_height_px,
                              job->sample_size_B,
                              job->process_empty_tiles,
                              job->depth_bias_is_int,
                              job->ppp_ctrl,
                              job->vdm_stream,
                              job->occlusion_base,
                              job->depth.base,
                              job->stencil.stride,
                              job->bg,
                              job->eot,
                              job->partial_bg,
                              job->partial_eot,
                              job->vertex_buffer.capacity_B};
    const uint64_t expected[] = {100,
                                 70,
                                 3,
                                 4,
                                 32,
                                 16,
                                 8,
                                 1,
                                 1,
                                 0x202,
                                 0x1000100000,
                                 0x2000001230,
                                 0x2100000000,
                                 0x4001,
                                 0x2040,
                                 0x1000,
                                 0x3000,
                                 0x4000,
                                 0x40000};
    assert_memory_equal(found, expected, sizeof(expected));
    assert_int_equal(load64(host.pools[0] + 0x54), 2);
}

static void holds_a_queue_at_a_barrier(STATE)
{
    struct command render = plan_render(), command = plan_compute(compute);
    const struct qn_hw_stage_inputs *fragment = &render.stages[1];
    write_barrier(compute, (struct qn_hw_barrier_inputs){fragment->firmware_stamp, fragment->stamp,
                                                         fragment->event, compute->stamp, true});
    write_compute(compute, &command);
    submit(compute);
    AWAIT(load32(host.channels[COMPUTE].state + 0x10) == 1);
    write_render(&render);
    submit_render();
    AWAIT(is_done(command.stages));
    assert_true(load64(command.stages->timestamps) + 1 >= load64(fragment->timestamps + 8));
    assert_int_equal(load32(compute->state + 0x30), 2);
}

static void runs_the_higher_priority_first(STATE)
{
    struct queue low = new_queue(COMPUTE, 3, 40);
    configure((struct qn_machine_settings){.paused = true});
    struct command first = plan_compute(&low);
    write_compute(&low, &first);
    submit(&low);
    struct command second = run_compute();
    AWAIT(load32(host.channels[COMPUTE].state + 0x10) == 1);
    assert_int_equal(host.jobs, 0);

    configure((struct qn_machine_settings){0});
    AWAIT(is_done(first.stages) && is_done(second.stages));
    assert_int_equal(host.compute.cdm_stream_end, first.compute.cdm_ctrl_stream_end);
}

static void stays_silent_below_a_notifiers_threshold(STATE)
{
    struct command first = plan_compute(compute), second = plan_compute(compute);
    second.stages->notifier = first.stages->notifier;
    write_compute(compute, &first);
    write_compute(compute, &second);
    compute->write--;
    submit(compute);
    AWAIT(load32(first.stages->notifier + 0x0c) == 1);
    assert_int_equal(load32(first.stages->firmware_stamp), first.stages->stamp);
    assert_false(is_done(first.stages));

    compute->write++;
    submit(compute);
    AWAIT(is_done(second.stages));
}

static void lets_go_of_a_scheduler_context(STATE)
{
    run_compute();
    next_event();
    const uint8_t *scheduler = at(compute->scheduler);
    uint8_t record[0x40] = {0x14, [8] = scheduler[0x26], scheduler[0], scheduler[1], scheduler[4]};
    qn_hw_put(record, 0xc, 8, compute->scheduler);
    post_control(record);
    AWAIT(load32(host.init.control_state + 0x10) == 4);
    run_compute();
    expect_report("queue-order", 0, "not marked as the first");
}

static struct command submit_geometry(uint32_t size_B)
{
    struct command command = plan_render();
    command.render.isp_bgobjdepth = size_B;
    write_render(&command);
    submit_render();
    return command;
}

static void answer_growth(uint32_t request, uint64_t blocks)
{
    assert_memory_equal(next_event(), ((uint32_t[]){6, CONTEXT, 5, request}), 16);
    add_blocks(blocks);
    post_control((uint32_t[16]){8, blocks > 0, 5, CONTEXT, request});
}

static void asks_for_growth_until_it_has_enough(STATE)
{
    struct command command = submit_geometry(9 * 0x20000);
    answer_growth(0, 4);
    answer_growth(1, 4);
    AWAIT(is_done(&command.stages[1]));
    assert_int_equal(host.render.vertex_buffer.capacity_B, 10 * 0x20000);
    assert_int_equal(load32(host.manager.address + 0x34), 40);
    assert_int_equal(load32(host.manager.address + 0x54), 39);
    assert_int_equal(load32(host.manager.page_list + 4 * 39),
                     load64(host.manager.block_list + 8 * 9) + 3);
    assert_int_equal(load32(host.init.trace_state + 0x20), 0);
}

static void renders_partially_after_a_refusal(STATE)
{
    struct command command = submit_geometry(9 * 0x20000);
    answer_growth(0, 0);
    AWAIT(is_done(&command.stages[1]));
    assert_int_equal(load32(host.init.trace_ring), 5);
    assert_int_equal(load64(host.init.trace_ring + 0x24), host.queues[VERTEX].address);
}

static void completes_as_usual_when_out_of_memory(STATE)
{
    configure((struct qn_machine_settings){.no_partial_renders = true});
    struct command command = submit_geometry(9 * 0x20000);
    const struct qn_hw_stage_inputs *fragment = &command.stages[1];
    answer_growth(0, 0);
    assert_memory_equal(next_event(), ((uint32_t[]){7, 0, 1, 0x71, fragment->stamp}), 20);
    post_control((uint32_t[16]){9, 1, fragment->queue, fragment->queue >> 32, fragment->stamp});
    AWAIT(is_done(fragment));
    assert_int_equal(host.jobs, 0);
}

static void refuses_a_reply_to_another_request(STATE)
{
    submit_geometry(9 * 0x20000);
    next_event();
    post_control((uint32_t[16]){8, 0, 5, CONTEXT, 1});
    expect_report("wrong-value", 0, "(request) is 0x1, but must be 0");
}

static void loses_and_delays_notifications(STATE)
{
    configure((struct qn_machine_settings){.lose_notifications = true});
    run_compute();
    next_event();
    post_control((uint8_t[0x40]){0x34});
    AWAIT(load32(host.init.control_state + 0x10) == 4);
    assert_int_equal(host.notifications, 0);

    configure((struct qn_machine_settings){.late_notifications = true});
    run_compute();
    AWAIT(host.notifications == 1);
}

static bool clock_stands_still(const struct qn_address_space *space, struct qn_report *report)
{
    (void)space;
    uint64_t before_ns = qn_machine_idle_ns(host.machine);
    pause_briefly();
    return qn_machine_idle_ns(host.machine) == before_ns ||
           qn_report_fail(report, "test", "it ran");
}

static void counts_only_idle_time(STATE)
{
    host.job = clock_stands_still;
    run_compute();
    assert_int_equal(next_event()[0], 1);
    uint64_t after_ns = qn_machine_idle_ns(host.machine);
    AWAIT(qn_machine_idle_ns(host.machine) > after_ns);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        AFTER(boot, completes_compute_work),
        AFTER(boot, wraps_its_rings_and_stamps),
        AFTER(boot, takes_a_renders_values_from_its_items),
        AFTER(boot, holds_a_queue_at_a_barrier),
        AFTER(boot, runs_the_higher_priority_first),
        AFTER(boot, stays_silent_below_a_notifiers_threshold),
        AFTER(boot, lets_go_of_a_scheduler_context),
        AFTER(boot, asks_for_growth_until_it_has_enough),
        AFTER(boot, renders_partially_after_a_refusal),
        AFTER(boot, completes_as_usual_when_out_of_memory),
        AFTER(boot, refuses_a_reply_to_another_request),
        AFTER(boot, loses_and_delays_notifications),
        AFTER(boot, counts_only_idle_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
