/* Mistakes of a host that stop the firmware, each with its name. */
#include "host.h"

static struct queue *const compute = &host.queues[COMPUTE];

static void expect_refusal(const struct command *command, const char *rule, const char *words)
{
    write_compute(compute, command);
    submit(compute);
    expect_report(rule, 0, words);
}

static void context_0(STATE)
{
    struct command command = plan_compute(compute);
    command.stages->context = 0;
    expect_refusal(&command, "bad-context", "acknowledged but not run");
}

static void an_unmapped_pointer(STATE)
{
    struct command command = plan_compute(compute);
    command.stages->timestamps += PAGE_B;
    expect_refusal(&command, "bad-pointer", "internal timestamps");
}

static void a_cached_notify_stamp(STATE)
{
    struct command command = plan_compute(compute);
    uint64_t cell = command.stages->notify_stamp = new_firmware(4);
    alias(FIRMWARE_HALF, cell, FIRMWARE_HALF, cell, 1, CACHED);
    expect_refusal(&command, "memory-class", "notify stamp");
}

static void a_timestamp_outside_the_aperture(STATE)
{
    struct command command = plan_compute(compute);
    command.stages->user_start = new_firmware(8);
    expect_refusal(&command, "timestamp", "aperture");
}

static void a_skipped_stamp(STATE)
{
    run_compute();
    compute->stamp += 0x100;
    run_compute();
    expect_report("stamp-order", 0, "does not follow 0xffffff00");
}

static void an_event_slot_that_is_not_the_records(STATE)
{
    struct command command = plan_compute(compute);
    command.stages->event++;
    expect_refusal(&command, "wrong-value", "0x814 (event) is 0x73, but must be 0x72");
}

static void two_busy_queues_on_one_event_slot(STATE)
{
    struct queue other = new_queue(COMPUTE, 0, compute->event);
    configure((struct qn_machine_settings){.paused = true});
    run_compute();
    submit(&other);
    expect_report("event-slot", 0, "slot 114 too");
}

static void too_many_unretired_commands(STATE)
{
    configure((struct qn_machine_settings){.paused = true});
    for (unsigned i = 0; i < 127; i++)
        run_compute();
    AWAIT(load32(host.channels[COMPUTE].state + 0x10) == 127);
    run_compute();
    expect_report("queue-overflow", 0, "128");
}

static void work_for_another_engine(STATE)
{
    struct command command = plan_compute(compute);
    write_compute(&host.queues[VERTEX], &command);
    submit(&host.queues[VERTEX]);
    expect_report("wrong-engine", 0, "type 3");
}

static void a_record_ahead_of_its_queue(STATE)
{
    compute->write = 1;
    publish(compute);
    store32(compute->state + 0x40, 0);
    ring(compute);
    expect_report("bad-cursor", 0, "WRITE");
}

static void a_pool_counter_that_was_not_raised(STATE)
{
    store32(host.pools[1] + 0x100, UINT32_MAX);
    run_compute();
    expect_report("counter-not-raised", 0, "pool");
}

static void a_write_to_the_firmwares_cursor(STATE)
{
    run_compute();
    next_event();
    store32(compute->state + 0x30, 0);
    run_compute();
    expect_report("firmware-field", 0, "the queue's READ");
}

static void a_write_to_a_live_pool(STATE)
{
    run_compute();
    next_event();
    store32(host.pools[1] + 0x54, 0);
    run_compute();
    expect_report("firmware-field", 0, "byte 0x54 of a pool");
}

static void two_live_pools_in_one_slot(STATE)
{
    configure((struct qn_machine_settings){.paused = true});
    run_compute();
    struct command command = plan_compute(compute);
    command.stages->pool = host.pools[0];
    store32(host.pools[0] + 0x08, 1);
    expect_refusal(&command, "slot-conflict", "pool slot 1");
}

static void reuse_before_completion(STATE)
{
    configure((struct qn_machine_settings){.paused = true});
    struct command command = run_compute();
    AWAIT(load32(host.channels[COMPUTE].state + 0x10) == 1);
    store32(command.stages->sequence + 0x258, 0);
    configure((struct qn_machine_settings){0});
    expect_report("early-reuse", 0, "byte 0x258 of a microsequence");
}

static void an_item_that_was_not_built_anew(STATE)
{
    struct command first = run_compute();
    next_event();
    struct command second = plan_compute(compute);
    second.stages->item = first.stages->item;
    second.stages->item_gpu = first.stages->item_gpu;
    expect_refusal(&second, "wrong-value", "in no field");
}

static void a_firmware_page_remapped_with_no_invalidation(STATE)
{
    struct command first = run_compute();
    next_event();
    struct command second = plan_compute(compute);
    alias(FIRMWARE_HALF, first.stages->item, FIRMWARE_HALF, second.stages->item, 1, UNCACHED);
    second.stages->item = first.stages->item;
    expect_refusal(&second, "stale-tlb", "the item");
}

static void a_register_that_disagrees_with_the_size(STATE)
{
    struct command command = plan_render();
    write_render(&command);
    store32(command.stages[1].item + 0x80 + 12 * 15 + 4, 0x2002);
    submit_render();
    expect_report("wrong-value", 0, "fragment work: the register 0x100d9 (screen) is 0x2002");
}

static void a_partial_renders_copy_that_differs(STATE)
{
    struct command command = plan_render();
    write_render(&command);
    store32(command.stages[1].item + 0x960, 0x4000);
    submit_render();
    expect_report("wrong-value", 0, "0x960 (depth_base)");
}

static void another_renders_scene(STATE)
{
    struct command command = plan_render();
    write_render(&command);
    store64(command.render.scene + 0x28, 0x4000);
    submit_render();
    expect_report("wrong-value", 0, "scene at 0x28");
}

static void vertex_work_before_its_fragment_work(STATE)
{
    struct command command = plan_render();
    write_render(&command);
    submit(&host.queues[VERTEX]);
    expect_report("render-order", 0, "published first");
}

static void fragment_work_that_does_not_wait(STATE)
{
    struct command command = plan_render();
    write_render(&command);
    store32(command.barrier + 0x14, (uint32_t)command.stages[0].stamp - 0x100);
    submit_render();
    expect_report("render-order", 0, "no barrier");
}

static void a_barrier_on_the_wrong_event_slot(STATE)
{
    struct command command = plan_render();
    write_render(&command);
    store32(command.barrier + 0x20, 0x80);
    submit_render();
    expect_report("event-slot", 0, "slot 128");
}

static void a_manager_that_was_never_initialised(STATE)
{
    struct command command = plan_render();
    host.manager_announced = true;
    write_render(&command);
    submit_render();
    expect_report("slot-conflict", 0, "slot 5");
}

static void a_vertex_buffer_block_that_is_not_mapped(STATE)
{
    struct command command = plan_render();
    map_page(CONTEXT, 0x1000000000 + 0x8000 * load64(host.manager.block_list + 8), 0);
    write_render(&command);
    submit_render();
    expect_report("bad-pointer", 0, "block 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        AFTER(boot, context_0),
        AFTER(boot, an_unmapped_pointer),
        AFTER(boot, a_cached_notify_stamp),
        AFTER(boot, a_timestamp_outside_the_aperture),
        AFTER(boot, a_skipped_stamp),
        AFTER(boot, an_event_slot_that_is_not_the_records),
        AFTER(boot, two_busy_queues_on_one_event_slot),
        AFTER(boot, too_many_unretired_commands),
        AFTER(boot, work_for_another_engine),
        AFTER(boot, a_record_ahead_of_its_queue),
        AFTER(boot, a_pool_counter_that_was_not_raised),
        AFTER(boot, a_write_to_the_firmwares_cursor),
        AFTER(boot, a_write_to_a_live_pool),
        AFTER(boot, two_live_pools_in_one_slot),
        AFTER(boot, reuse_before_completion),
        AFTER(boot, an_item_that_was_not_built_anew),
        AFTER(boot, a_firmware_page_remapped_with_no_invalidation),
        AFTER(boot, a_register_that_disagrees_with_the_size),
        AFTER(boot, a_partial_renders_copy_that_differs),
        AFTER(boot, another_renders_scene),
        AFTER(boot, vertex_work_before_its_fragment_work),
        AFTER(boot, fragment_work_that_does_not_wait),
        AFTER(boot, a_barrier_on_the_wrong_event_slot),
        AFTER(boot, a_manager_that_was_never_initialised),
        AFTER(boot, a_vertex_buffer_block_that_is_not_mapped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
